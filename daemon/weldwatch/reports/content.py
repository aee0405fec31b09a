"""Gathers all that a report says, from one consistent view of the records."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from weldwatch.assessment.repair_rates import RepairRates
from weldwatch.assessment.seriousness import Seriousness
from weldwatch.assessment.standing import is_repaired, is_reshot
from weldwatch.config import Settings
from weldwatch.domain import Disposition, FileState, Kind, ReviewState
from weldwatch.history import FilmRow, IndicationRow, films_by_id, indications_of
from weldwatch.history.joints import repair_rates
from weldwatch.incidents import Incident
from weldwatch.reports.subject import Subject
from weldwatch.reports.triage import (
    NAMES_IN_A_TASK,
    Need,
    Task,
    earlier_crack_need,
    flaw_need,
    headline,
    needs_reshoot,
    worst_first,
)
from weldwatch.store import figures
from weldwatch.store.database import Connection
from weldwatch.store.incidents import outages_between
from weldwatch.store.reports import ReportKind
from weldwatch.store.review_queue import QueueSize, queue_size, unread_among
from weldwatch.store.summaries import FileCounts, FilmSummary, followed_up, summaries_in, summaries_of, undecided_cracks

MAX_CARDS = 100
MAX_ROWS = 1000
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

    cards: list[FlawedFilm]
    """Shown with pictures. Those in `listed` get a line each."""
    listed: list[FlawedFilm]
    flawed_total: int
    reshoots: FilmList
    outages: list[Incident]

    counts: FileCounts
    backlog_left_out: int
    outside_shifts: int
    files: FilmList
    duplicates: FilmList
    originals: dict[int, FilmRow]
    """Of the duplicates, by ID."""
    waiting: FilmList
    late: FilmList

    queue: QueueSize
    earlier_cracks: FilmList
    backlog_cracks: int
    dispositions: Counter[Disposition]
    kinds: list[figures.KindCount]

    rates_from: date
    rates_to: date
    rates: RepairRates
    pareto: list[figures.KindCount]
    trend: list[figures.DayFigures]
    models: list[figures.ModelUse]
    codes: list[figures.CodeUse]

    @property
    def needs_action(self) -> bool:
        return any(task.need.is_urgent for task in self.tasks)


def films_of(connection: Connection, subject: Subject) -> list[FilmSummary]:
    if subject.film_ids is None:
        return summaries_in(connection, subject.period)
    return summaries_of(connection, subject.film_ids)


def gather(
    connection: Connection,
    settings: Settings,
    subject: Subject,
    now: datetime,
    seen: Sequence[FilmSummary],
    late: Sequence[FilmSummary] = (),
) -> Report:
    """Reads all that a report says.

    `seen` are the subject's own films. `late` are those of earlier days that this report is the first to tell of.
    """
    calendar, period = settings.calendar, subject.period
    # The nightly report is mailed, and a backlog sends no mail.
    own = [film for film in seen if not (film.backlog and subject.kind is ReportKind.NIGHTLY)]
    told = [*own, *late]
    told_ids = {film.id for film in told}

    flawed = _flawed(connection, told)
    reshoots = [film for film in told if needs_reshoot(film)]
    reshot = followed_up(connection, _ids(reshoots), is_reshot)
    reshoots = [film for film in reshoots if film.id not in reshot]
    cracks = [f for f in undecided_cracks(connection, dated_before=period.end) if f.id not in told_ids]
    outages = outages_between(connection, period.start, period.end)

    needs: dict[Need, list[FilmSummary]] = defaultdict(list)
    for film, need in flawed:
        needs[need].append(film)
    needs[Need.RESHOOT] = reshoots
    for film in reversed(cracks):
        needs[earlier_crack_need(film)].append(film)
    needs[Need.DUPLICATE] = [film for film in told if film.state == FileState.DUPLICATE]
    needs[Need.WAITING] = [film for film in told if film.state == FileState.WAITING]
    unread = unread_among(connection, told_ids, settings.spot_check_share)
    needs[Need.UNREAD] = [film for film in told if film.id in unread]
    tasks = _tasks(connection, needs, outages)

    days = [calendar.day_at(f.digitized_at) for f in (own[0], own[-1])] if own else [subject.day]
    last_day = days[-1] if subject.kind is ReportKind.BATCH else subject.day
    first_day = min(days[0], last_day - timedelta(days=TREND_DAYS - 1))
    window = calendar.working_days(first_day, last_day)
    counts = FileCounts.of(own)
    duplicates = _listed(connection, needs[Need.DUPLICATE])
    originals = films_by_id(connection, sorted({f.duplicate_of for f in duplicates.rows if f.duplicate_of}))
    shown = _with_flaws(connection, flawed[:MAX_ROWS])
    models, codes = figures.versions_on(connection, _ids(told))
    return Report(
        subject=subject,
        written_at=now,
        headline=headline(tasks, len(seen), counts.inspected + len(late), len(outages)),
        tasks=tasks,
        cards=shown[:MAX_CARDS],
        listed=shown[MAX_CARDS:],
        flawed_total=len(flawed),
        reshoots=_listed(connection, reshoots),
        outages=outages,
        counts=counts,
        backlog_left_out=len(seen) - len(own),
        outside_shifts=_outside_shifts(settings, subject, own),
        files=_listed(connection, own),
        duplicates=duplicates,
        originals={film.id: film for film in originals},
        waiting=_listed(connection, needs[Need.WAITING], 50),
        late=_listed(connection, sorted(late, key=lambda film: film.review_version > 0)),
        queue=queue_size(connection, settings.spot_check_share),
        earlier_cracks=_listed(connection, needs[Need.EARLIER_CONFIRMED_CRACK] + needs[Need.EARLIER_CRACK], 20),
        backlog_cracks=len(needs[Need.BACKLOG_CRACK]),
        dispositions=Counter(Disposition(given) for film in own if (given := film.standing.in_force)),
        kinds=figures.kinds_on(connection, _ids(own)),
        rates_from=first_day,
        rates_to=last_day,
        rates=repair_rates(connection, window),
        pareto=figures.pareto(connection, window),
        trend=figures.trend(connection, calendar, last_day, TREND_DAYS),
        models=models,
        codes=codes,
    )


def _flawed(connection: Connection, films: Sequence[FilmSummary]) -> list[tuple[FilmSummary, Need]]:
    flawed = [(film, need) for film in films if (need := flaw_need(film))]
    repaired = followed_up(connection, [f.id for f, need in flawed if need is Need.REPAIR], is_repaired)
    return worst_first([(film, need) for film, need in flawed if film.id not in repaired])


def _tasks(connection: Connection, needs: dict[Need, list[FilmSummary]], outages: list[Incident]) -> list[Task]:
    tasks = [
        Task.of(need, len(films), _listed(connection, films, 0 if need is Need.BACKLOG_CRACK else NAMES_IN_A_TASK).rows)
        for need, films in needs.items()
        if films
    ]
    if ongoing := sum(outage.ended_at is None for outage in outages):
        tasks.append(Task.of(Need.OUTAGE, ongoing))
    return sorted(tasks, key=lambda task: task.need.rank)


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
