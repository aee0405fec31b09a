"""Runs the demo from an empty folder to its reports."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from weldwatch.config import Settings
from weldwatch.demo.films import FAULTY_FILES, LINE, DemoFile, add_faulty_files, joint_name, plan_films, shoot
from weldwatch.demo.folder import prepare_folder, share_of
from weldwatch.demo.history import DAYS, TECHNIQUE, plan_history, record_history, write_weld_log
from weldwatch.domain import Box, Disposition, Kind
from weldwatch.history import FilmRow, IndicationRow, films_by_id, indications_of
from weldwatch.incidents import IncidentKind
from weldwatch.records.decisions import Review
from weldwatch.records.joints import enter_technique
from weldwatch.records.simulated import NAME_MARK
from weldwatch.records.weld_logs import import_log
from weldwatch.reports.due import GRACE, write_due_reports
from weldwatch.reports.publishing import Publisher
from weldwatch.service.batch import drain
from weldwatch.shifts import Period
from weldwatch.store.database import Connection, Database, opened
from weldwatch.store.incidents import close_incident, open_incident
from weldwatch.store.reports import ReportKind, begin_schedule, list_reports

OnProgress = Callable[[str, int, int], None]
"""Gets the step's name, how much of it is done, and of how much."""


@dataclass(frozen=True, kw_only=True)
class FileResult:
    """What was planted in one file, and what the daemon made of it."""

    planted: DemoFile
    film: FilmRow
    found: list[IndicationRow]

    @property
    def hits(self) -> list[IndicationRow]:
        """The flags that lie on a planted flaw."""
        return [flag for flag in self.found if any(_overlap(flag.box, flaw.box) for flaw in self.planted.flaws)]

    @property
    def false_calls(self) -> list[IndicationRow]:
        hits = self.hits
        return [flag for flag in self.found if flag not in hits]


@dataclass(frozen=True, kw_only=True)
class Demo:
    outcomes: list[FileResult]
    report: Path


def demo_settings(folder: Path, web_port: int) -> Settings:
    """Makes settings without any variable or file, so that no real database, archive or mail server can come in."""
    pattern = "{line}/{joint}_" + NAME_MARK
    return Settings(data=folder.absolute(), web_port=web_port, settle_seconds=0, name_patterns=(pattern,))


def run_demo(settings: Settings, film_count: int, on_progress: OnProgress) -> Demo:
    prepare_folder(settings)
    with opened(settings) as database:
        return _run(database, settings, film_count, on_progress)


def _run(database: Database, settings: Settings, film_count: int, on_progress: OnProgress) -> Demo:
    calendar, share, started_at = settings.calendar, share_of(settings), datetime.now(UTC)
    last_day = calendar.day_at(started_at - GRACE) - timedelta(days=1)
    day = calendar.working_days(last_day)
    publisher = Publisher(database, settings)

    planned = plan_films(film_count, day)
    joints = [(LINE, joint_name(number)) for number in range(1, film_count + FAULTY_FILES + 1)]
    with ThreadPoolExecutor(1) as background:
        past = background.submit(_make_past, publisher, day, joints, started_at)
        films = []
        for done, film in enumerate(planned):
            on_progress("Simulating films of 9280 x 6944", done, film_count)
            films.append(shoot(film, share))
        on_progress("Simulating films of 9280 x 6944", film_count, film_count)
        on_progress(f"Simulating {DAYS} days of history", 0, 1)
        past.result()
        on_progress(f"Simulating {DAYS} days of history", 1, 1)
    files = [*films, *add_faulty_files(films, share, day)]

    on_progress("Inspecting", 0, len(files))
    scale = median(film.mm_per_px for film in films if film.mm_per_px)
    batch = drain(
        settings.model_copy(update={"watch": (share,), "mm_per_px": scale}),
        lambda done, total: on_progress("Inspecting", done, max(total, len(files))),
        backlog=False,
    )

    on_progress("Writing reports", 0, 1)
    with database.begin() as connection:
        outcomes = _outcomes(connection, files, batch.film_ids)
        _review_one(connection, outcomes)
    now = datetime.now(UTC)
    list(write_due_reports(publisher, now, now))
    publisher.write_index(now)
    with database.connect() as connection:
        nightly = next(r for r in list_reports(connection, kind=ReportKind.NIGHTLY) if r.day == last_day)
    on_progress("Writing reports", 1, 1)
    return Demo(outcomes=outcomes, report=settings.reports_folder / nightly.path)


def _make_past(publisher: Publisher, day: Period, new_joints: list[tuple[str, str]], now: datetime) -> None:
    """Writes the weld log, the history, and the reports that a daemon would have written before `day`."""
    database, settings = publisher.database, publisher.settings
    calendar = settings.calendar
    last_day = calendar.day_at(day.start)
    past = plan_history(calendar, last_day, now)
    log = settings.data / f"weld-log-{NAME_MARK}.csv"
    write_weld_log(log, past, new_joints)
    import_log(database, log, settings)
    enter_technique(database, TECHNIQUE, "inspector1")
    with database.begin() as connection:
        begin_schedule(connection, calendar.working_days(last_day - timedelta(days=1)).start)
        record_history(connection, (film for film in past if film.digitized_at < day.start))
    list(write_due_reports(publisher, day.start + GRACE, day.start))
    lost_at = day.start + timedelta(hours=4, minutes=12)
    with database.begin() as connection:
        record_history(connection, (film for film in past if film.digitized_at >= day.start))
        open_incident(connection, IncidentKind.SHARE_LOST, NAME_MARK, "The file server did not answer", lost_at)
        close_incident(connection, IncidentKind.SHARE_LOST, NAME_MARK, lost_at + timedelta(minutes=17))


def _outcomes(connection: Connection, files: Sequence[DemoFile], film_ids: Sequence[int]) -> list[FileResult]:
    films = {film.relative_path: film for film in films_by_id(connection, film_ids)}
    found = [flaw for flaw in indications_of(connection, list(films.values())) if flaw.relevant]
    return [
        FileResult(planted=file, film=films[file.name], found=[f for f in found if f.film.relative_path == file.name])
        for file in files
    ]


def _review_one(connection: Connection, outcomes: Sequence[FileResult]) -> None:
    """Plays an inspector on one film, by what was planted there. The others are left for the user."""
    outcome = next(each for each in outcomes if Kind.LACK_OF_PENETRATION in each.planted.kinds)
    if not outcome.hits:
        return
    review = Review(connection, outcome.film.id, by="inspector1")
    for flag in outcome.hits:
        review.confirm(flag.number, flag.kind, "Simulated review")
    for flag in outcome.false_calls:
        review.dismiss(flag.number, "Simulated review")
    review.dispose(Disposition.REPAIR, "Simulated review")


def _overlap(a: Box, b: Box) -> bool:
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height
