"""Gathers all that a report says, from one consistent view of the records."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from weldwatch.assessment.drift import Drift
from weldwatch.assessment.repair_rates import RepairRates
from weldwatch.assessment.seriousness import Gravity, Seriousness
from weldwatch.config import Settings
from weldwatch.domain import Disposition, Kind, ReviewState
from weldwatch.history import FilmRow, IndicationRow, films_by_id, indications_of
from weldwatch.history.drift import read_drift
from weldwatch.history.joints import repair_rates
from weldwatch.incidents import Incident
from weldwatch.reports.agenda import Agenda
from weldwatch.reports.joint_status import JointStatus, joint_status
from weldwatch.reports.subject import Subject
from weldwatch.reports.tasks import NAMES_IN_A_TASK, Mention, Task, headline
from weldwatch.reports.triage import FLAWS, REMEDIES, Need, remedy_for
from weldwatch.reports.wording import film_name
from weldwatch.store import figures
from weldwatch.store.assignment import count_unassigned
from weldwatch.store.database import Connection
from weldwatch.store.reports import ReportKind
from weldwatch.store.review_queue import QueueSize, queue_size
from weldwatch.store.summaries import FileCounts, FilmSummary, open_backlog

MAX_CARDS = 100
MAX_ROWS = 1000
MAX_CARRIED = 20
"""Of each need. The queue has the rest, and the same long list in every report would hide what is new."""
FLAWS_ON_A_CARD = 3
TREND_DAYS = 30


@dataclass(frozen=True, kw_only=True)
class FlawedFilm:
    film: FilmRow
    need: Need
    flaws: list[IndicationRow]
    """The worst few that stand."""
    other_flaws: Counter[Kind]


@dataclass(frozen=True, kw_only=True)
class FilmList:
    rows: list[FilmRow]
    total: int

    @property
    def left_out(self) -> int:
        return self.total - len(self.rows)


@dataclass(frozen=True, kw_only=True)
class Report:
    subject: Subject
    written_at: datetime
    headline: str
    tasks: list[Task]

    joints: JointStatus
    in_doubt: FilmList
    """Films that may show another weld than they are filed under."""
    cards: list[FlawedFilm]
    """Shown with pictures. Those in `listed` get a line each."""
    listed: list[FlawedFilm]
    flawed_total: int
    carried: list[FlawedFilm]
    """Flawed films of other reports that are still open."""
    carried_total: int
    unjudged: dict[Need, FilmList]
    """By who can mend the cause."""
    outages: list[Incident]
    unread_logs: list[Incident]

    counts: FileCounts
    backlog_left_out: int
    outside_shifts: int
    files: FilmList
    duplicates: FilmList
    originals: dict[int, FilmRow]
    """Of the duplicates, by ID."""
    set_aside: FilmList
    waiting: FilmList
    late: FilmList

    queue: QueueSize
    dispositions: Counter[Disposition]
    kinds: list[figures.KindCount]

    rates_from: date
    rates_to: date
    rates: RepairRates
    pareto: list[figures.KindCount]
    trend: list[figures.DayFigures]
    models: list[figures.ModelUse]
    codes: list[figures.CodeUse]
    drift: Drift | None
    """Only in a nightly report."""

    @property
    def needs_action(self) -> bool:
        return any(task.need.is_urgent for task in self.tasks)


def gather(connection: Connection, settings: Settings, agenda: Agenda, now: datetime) -> Report:
    calendar, subject, own, needs = settings.calendar, agenda.subject, agenda.own, agenda.needs
    queue = queue_size(connection, settings.spot_check_share)
    joints = joint_status(connection, agenda.joints)
    tasks = _tasks(connection, agenda, queue, joints)
    flawed, carried = _flawed(agenda, told=True), _flawed(agenda, told=False)

    days = [calendar.day_at(f.digitized_at) for f in (own[0], own[-1])] if own else [subject.day]
    last_day = days[-1] if subject.kind is ReportKind.BATCH else subject.day
    first_day = min(days[0], last_day - timedelta(days=TREND_DAYS - 1))
    window = calendar.working_days(first_day, last_day)
    counts = FileCounts.of(own)
    duplicates = _listed(connection, needs[Need.DUPLICATE])
    originals = films_by_id(connection, sorted({f.duplicate_of for f in duplicates.rows if f.duplicate_of}))
    shown = _with_flaws(connection, _first_of_each(flawed, MAX_ROWS))
    models, codes = figures.versions_on(connection, sorted(agenda.told))
    judged, outages = counts.inspected + len(agenda.late), agenda.outages
    return Report(
        subject=subject,
        written_at=now,
        headline=headline(tasks, files=len(agenda.seen), judged=judged, outages=len(outages), queued=queue.total),
        tasks=tasks,
        joints=joints,
        in_doubt=_with_carried(connection, agenda, Need.IDENTITY),
        cards=shown[:MAX_CARDS],
        listed=shown[MAX_CARDS:],
        flawed_total=len(flawed),
        carried=_with_flaws(connection, _first_of_each(carried, MAX_CARRIED)),
        carried_total=len(carried),
        unjudged={need: _with_carried(connection, agenda, need) for need in REMEDIES if needs[need]},
        outages=outages,
        unread_logs=agenda.unread_logs,
        counts=counts,
        backlog_left_out=FileCounts.of(agenda.seen).seen - counts.seen,
        outside_shifts=_outside_shifts(settings, subject, own),
        files=_listed(connection, own),
        duplicates=duplicates,
        originals={film.id: film for film in originals},
        set_aside=_with_carried(connection, agenda, Need.SET_ASIDE),
        waiting=_listed(connection, needs[Need.WAITING], 50),
        late=_listed(connection, sorted(agenda.late, key=lambda film: film.review_version > 0)),
        queue=queue,
        dispositions=Counter(Disposition(given) for film in own if (given := film.standing.in_force)),
        kinds=figures.kinds_on(connection, _ids(own)),
        rates_from=first_day,
        rates_to=last_day,
        rates=repair_rates(connection, window),
        pareto=figures.pareto(connection, window),
        trend=figures.trend(connection, calendar, last_day, TREND_DAYS),
        models=models,
        codes=codes,
        drift=read_drift(connection, settings.archive_folder) if subject.kind is ReportKind.NIGHTLY else None,
    )


def _tasks(connection: Connection, agenda: Agenda, queue: QueueSize, joints: JointStatus) -> list[Task]:
    only_counted = {
        Need.WELD_LOG: len(agenda.unread_logs),
        Need.OUTAGE: sum(outage.ended_at is None for outage in agenda.outages),
        Need.UNSETTLED: joints.unsettled,
        # Otherwise a joint would be shot again, whose film only lacks a name.
        Need.UNASSIGNED: joints.lacking_total and count_unassigned(connection)[1],
        Need.SAMPLE: joints.samples_total,
        Need.COVERAGE: joints.coverage_unknown,
        Need.LATER: len(set(_ids(agenda.needs[Need.LATER]))),
        Need.BACKLOG: len(open_backlog(connection) - agenda.told),
        Need.UNREAD: queue.spot_checks,
    }
    tasks = [Task(need=need, count=count) for need, count in only_counted.items() if count]
    tasks += [_task(connection, agenda, need) for need in Need if agenda.needs[need] and need not in only_counted]
    if named := [
        Mention(row.label, f"joint-{joints.owing.index(row) + 1}") for row in joints.lacking[:NAMES_IN_A_TASK]
    ]:
        count = joints.lacking_total
        tasks.append(Task(need=Need.UNFILMED, count=count, named=named, more=count - len(named)))
    return sorted(tasks, key=lambda task: task.need.rank)


def _task(connection: Connection, agenda: Agenda, need: Need) -> Task:
    films = agenda.needs[need]
    named = _listed(connection, films, NAMES_IN_A_TASK)
    count, carried = len(films), sum(film.id not in agenda.told for film in films)
    if need is Need.SETUP:
        count, carried = len({code for film in films for code in film.reason_codes if remedy_for(code) is need}), 0
    return Task(
        need=need,
        count=count,
        named=[Mention(film_name(film), f"{need}-{film.id}") for film in named.rows],
        more=named.left_out,
        carried=0 if need is Need.BACKLOG_CRACK else carried,
        carried_from=agenda.subject.others,
    )


def _flawed(agenda: Agenda, *, told: bool) -> list[tuple[FilmSummary, Need]]:
    """The report's own flawed films, or else those that it carries over. Cracks come first, whatever was decided."""
    found = [(film, need) for need in FLAWS for film in agenda.needs[need] if (film.id in agenda.told) == told]
    return sorted(found, key=lambda each: each[0].gravity != Gravity.CRACK)


def _first_of_each(flawed: Sequence[tuple[FilmSummary, Need]], limit: int) -> list[tuple[FilmSummary, Need]]:
    taken, counts = [], Counter[Need]()
    for film, need in flawed:
        counts[need] += 1
        if counts[need] <= limit:
            taken.append((film, need))
    return taken


def _with_carried(connection: Connection, agenda: Agenda, need: Need) -> FilmList:
    films = agenda.needs[need]
    return _listed(connection, films, min(MAX_ROWS, sum(film.id in agenda.told for film in films) + MAX_CARRIED))


def _with_flaws(connection: Connection, flawed: Sequence[tuple[FilmSummary, Need]]) -> list[FlawedFilm]:
    films = films_by_id(connection, [film.id for film, _ in flawed])
    standing = defaultdict(list)
    for flaw in sorted(indications_of(connection, films), key=_order_on_a_card):
        if flaw.relevant and flaw.review is not ReviewState.DISMISSED:
            standing[flaw.film.id].append(flaw)
    return [
        FlawedFilm(
            film=film,
            need=need,
            flaws=standing[film.id][:FLAWS_ON_A_CARD],
            other_flaws=Counter(flaw.kind for flaw in standing[film.id][FLAWS_ON_A_CARD:]),
        )
        for film, (_, need) in zip(films, flawed, strict=True)
    ]


def _order_on_a_card(flaw: IndicationRow) -> tuple[Seriousness, bool, float]:
    return flaw.seriousness, flaw.review is not ReviewState.CONFIRMED, -flaw.length_px


def _outside_shifts(settings: Settings, subject: Subject, films: Sequence[FilmSummary]) -> int:
    if subject.kind is not ReportKind.NIGHTLY:
        return 0
    shifts = list(settings.calendar.between(subject.period.start, subject.period.end))
    return sum(not any(film.digitized_at in shift for shift in shifts) for film in films)


def _listed(connection: Connection, films: Sequence[FilmSummary], limit: int = MAX_ROWS) -> FilmList:
    return FilmList(rows=films_by_id(connection, _ids(films[:limit])), total=len(films))


def _ids(films: Sequence[FilmSummary]) -> list[int]:
    return [film.id for film in films]
