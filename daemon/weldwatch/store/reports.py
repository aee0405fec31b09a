"""Which reports have been written, and how far the schedule has come."""

from dataclasses import asdict, dataclass, fields
from datetime import date, datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from weldwatch.store.tables.reports import report_schedule, reports


class ReportKind(StrEnum):
    SHIFT = "shift"
    NIGHTLY = "nightly"
    BATCH = "batch"
    REQUEST = "request"


@dataclass(frozen=True, kw_only=True)
class ReportRow:
    """One revision of a report."""

    id: int = 0
    name: str
    revision: int
    kind: ReportKind
    title: str
    day: date
    start: datetime
    end: datetime
    path: str
    """Below the reports folder."""
    written_at: datetime
    fingerprint: str
    headline: str
    summary: list[str]
    needs_action: bool
    films: int
    early: bool = False
    """A clock that was ahead wrote it, so it is owed again when its period really ends."""


class ScheduleState(NamedTuple):
    since: datetime
    written_until: datetime
    revised_until: datetime


_COLUMN_OF = {"start": "start_at", "end": "end_at"}
_SCHEDULED = reports.c.kind.in_([ReportKind.SHIFT, ReportKind.NIGHTLY])


def lock_reports(connection: Connection) -> None:
    """Takes the lock on the reports folder.

    Until the transaction ends, no other process or machine writes a report or the index.
    """
    if connection.execute(select(report_schedule.c.id).with_for_update()).first() is None:
        try:
            with connection.begin_nested():
                connection.execute(insert(report_schedule).values(id=1))
        except IntegrityError:
            lock_reports(connection)


def begin_schedule(connection: Connection, now: datetime) -> ScheduleState:
    """Returns how far the schedule has come. Reports are owed from the first time that this is called."""
    lock_reports(connection)
    first_time = update(report_schedule).where(report_schedule.c.since.is_(None))
    connection.execute(first_time.values(since=now, written_until=now, revised_until=now))
    return ScheduleState(*connection.execute(select(*report_schedule.c[ScheduleState._fields])).one())


def schedule_time(connection: Connection) -> datetime | None:
    """When the schedule last ran."""
    moment: datetime | None = connection.scalar(select(report_schedule.c.revised_until))
    return moment


def database_time(connection: Connection) -> datetime | None:
    """The time by the database server's clock. SQLite has none of its own."""
    return connection.scalar(select(func.now())) if connection.dialect.name == "postgresql" else None


def advance_schedule(connection: Connection, mark: Literal["written_until", "revised_until"], moment: datetime) -> None:
    connection.execute(update(report_schedule).where(report_schedule.c[mark] < moment).values({mark: moment}))


def rewind_schedule(connection: Connection, now: datetime) -> None:
    """Takes back whatever the schedule holds of a later time than now, after the clock was set back."""
    schedule = report_schedule.c
    connection.execute(update(report_schedule).where(schedule.since > now).values(since=now, written_until=now))
    connection.execute(update(report_schedule).where(schedule.revised_until > now).values(revised_until=now))


def mark_early(connection: Connection, now: datetime) -> None:
    """Marks the scheduled reports on periods that have not ended yet."""
    unended = update(reports).where(reports.c.current, _SCHEDULED, reports.c.end_at > now, ~reports.c.early)
    connection.execute(unended.values(early=True))


def unmark_early(connection: Connection, report_id: int) -> None:
    connection.execute(update(reports).where(reports.c.id == report_id).values(early=False))


def early_reports(connection: Connection, ended_by: datetime) -> list[ReportRow]:
    """The oldest first."""
    return _rows(connection, _newest_first(reports.c.current, reports.c.early, reports.c.end_at <= ended_by))[::-1]


def add_report(connection: Connection, report: ReportRow, late_films: list[int]) -> int:
    connection.execute(update(reports).where(reports.c.name == report.name).values(current=False))
    values = {_COLUMN_OF.get(name, name): value for name, value in asdict(report).items() if name != "id"}
    added = insert(reports).values(**values, current=True, late_films=late_films).returning(reports.c.id)
    report_id: int = connection.execute(added).scalar_one()
    return report_id


def latest_revision(connection: Connection, name: str) -> ReportRow | None:
    return next(iter(_rows(connection, _newest_first(reports.c.current, reports.c.name == name))), None)


def report_at(connection: Connection, path: str) -> ReportRow | None:
    """The revision with this path below the reports folder."""
    return next(iter(_rows(connection, _newest_first(reports.c.path == path))), None)


def report_by_id(connection: Connection, report_id: int) -> ReportRow:
    return _rows(connection, _newest_first(reports.c.id == report_id))[0]


def late_films_of(connection: Connection, report_id: int) -> list[int]:
    return list(connection.execute(select(reports.c.late_films).where(reports.c.id == report_id)).scalar_one())


def scheduled_between(connection: Connection, first: datetime, last: datetime) -> list[ReportRow]:
    """The latest revisions of the shift and nightly reports that touch this time, both ends included."""
    touches = (reports.c.end_at > first, reports.c.start_at <= last)
    return _rows(connection, _newest_first(reports.c.current, _SCHEDULED, *touches))


def list_reports(
    connection: Connection,
    limit: int | None = None,
    offset: int = 0,
    kind: ReportKind | None = None,
    until: date | None = None,
) -> list[ReportRow]:
    """The latest revision of each report, the newest first. `until` is the last working day to list."""
    query = _newest_first(reports.c.current, *([reports.c.kind == kind] if kind else []))
    if until:
        query = query.where(reports.c.day <= until)
    return _rows(connection, query.limit(limit).offset(offset))


def _newest_first(*conditions: ColumnElement[bool]) -> Select[*tuple[object, ...]]:
    columns = (reports.c[_COLUMN_OF.get(f.name, f.name)].label(f.name) for f in fields(ReportRow))
    order = (reports.c.end_at.desc(), reports.c.start_at, reports.c.id.desc())
    return select(*columns).where(*conditions).order_by(*order)


def _rows(connection: Connection, query: Select[*tuple[object, ...]]) -> list[ReportRow]:
    return [ReportRow(**{**row, "kind": ReportKind(row["kind"])}) for row in connection.execute(query).mappings()]
