"""Counts of the ledger's files, for `status`, the metrics and the daemon's checks."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, func, select

from weldwatch.domain import FileState
from weldwatch.reasons import in_words, read_reasons
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import inspections

_WAITING_ARRIVAL = (films.c.state == FileState.WAITING, films.c.backlog.is_(False))


@dataclass(frozen=True, kw_only=True)
class Failure:
    id: int
    path: str
    reason: str
    changed_at: datetime


def files_by_state(connection: Connection) -> dict[FileState, int]:
    """Call it in a snapshot. Inspected files are what is left over, since SQLite counts a whole table far faster."""
    rare = films.c.state.in_([state for state in FileState if state is not FileState.INSPECTED])
    rows = connection.execute(select(films.c.state, func.count()).where(rare).group_by(films.c.state))
    counts = dict.fromkeys(FileState, 0) | {FileState(state): count for state, count in rows}
    entries = connection.execute(select(func.count()).select_from(films)).scalar_one()
    further = connection.execute(select(func.count()).where(films.c.part_of.is_not(None))).scalar_one()
    counts[FileState.INSPECTED] = entries - further - sum(counts.values())
    return counts


def latest_failures(connection: Connection, count: int) -> list[Failure]:
    rows = connection.execute(
        select(*films.c["id", "path", "reason_codes", "reason", "changed_at"])
        .where(films.c.state == FileState.FAILED)
        .order_by(films.c.changed_at.desc())
        .limit(count)
    )
    return [Failure(id=row.id, path=row.path, reason=_reason(row), changed_at=row.changed_at) for row in rows]


def last_inspected_at(connection: Connection) -> datetime | None:
    moment: datetime | None = connection.scalar(
        select(inspections.c.inspected_at).order_by(inspections.c.id.desc()).limit(1)
    )
    return moment


def arrivals_waiting(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(*_WAITING_ARRIVAL)).scalar_one()


def arrivals_waiting_since(connection: Connection, moment: datetime) -> int:
    """New films that were copied before this moment and still have no result."""
    query = select(func.count()).where(*_WAITING_ARRIVAL, films.c.copied_at < moment)
    return connection.execute(query).scalar_one()


def failures_since(connection: Connection, moment: datetime) -> list[str]:
    """Path and reason of each new film that has failed since, the newest first."""
    rows = connection.execute(
        select(*films.c["path", "reason_codes", "reason"])
        .where(films.c.state == FileState.FAILED, films.c.backlog.is_(False), films.c.changed_at >= moment)
        .order_by(films.c.changed_at.desc())
    )
    return [f"{row.path}: {_reason(row)}" for row in rows]


def _reason(row: Row[Any]) -> str:
    return in_words(read_reasons(row.reason_codes, row.reason)) or ""
