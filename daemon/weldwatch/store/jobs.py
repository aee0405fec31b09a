"""The ledger's note of each inspection that is still owed. A film has at most one such job."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, false, func, select, update

from weldwatch.domain import FileState
from weldwatch.reasons import Reason, write_reasons
from weldwatch.store.tables.ledger import films

# Not the present time, so that setting the clock back holds up no film.
_AT_ONCE = datetime.fromtimestamp(0, UTC)
_IS_OPEN = films.c.due_at.is_not(None)
NEXT_JOB = {"job_number": films.c.job_number + 1, "enqueued": False}
"""Column values that make a film's present job void."""


class Priority(IntEnum):
    """The lowest runs first."""

    ARRIVAL = 0
    LATE = 1
    BACKLOG = 2
    REINSPECTION = 3


class JobId(NamedTuple):
    film_id: int
    job_number: int


@dataclass(frozen=True, kw_only=True)
class Job:
    """One inspection that is owed, with what it needs to know of its film."""

    film_id: int
    job_number: int
    priority: int
    due_at: datetime
    starts: int
    crashes: int
    source: str
    path: str
    sha256: str
    state: str
    reason: str | None
    backlog: bool

    @property
    def id(self) -> JobId:
        return JobId(self.film_id, self.job_number)


_JOBS = select(films.c.id.label("film_id"), *(films.c[each.name] for each in fields(Job)[1:])).where(_IS_OPEN)


def first_job(priority: Priority) -> dict[str, Any]:
    """Column values for a film that has not been tried yet."""
    return {"due_at": _AT_ONCE, "priority": priority, "starts": 0, "crashes": 0}


def because(reason: Reason | None) -> dict[str, Any]:
    """Column values that say why a film is in its state."""
    return {"reason_codes": write_reasons(reason), "reason": reason and reason.text}


def add_reinspections(connection: Connection, film_ids: Collection[int]) -> None:
    """Gives finished films a job again. Their present results stand until new ones are recorded."""
    finished = films.c.state.in_((FileState.INSPECTED, FileState.FAILED))
    files = select(func.coalesce(films.c.part_of, films.c.id)).where(films.c.id.in_(film_ids)).correlate(None)
    connection.execute(
        update(films)
        .where(films.c.id.in_(files), finished, films.c.sha256.is_not(None), ~_IS_OPEN)
        .values(first_job(Priority.REINSPECTION) | NEXT_JOB | {"pruned_at": None})
    )


def find_job(connection: Connection, job_id: JobId) -> Job | None:
    """None once it is done or void."""
    row = connection.execute(_JOBS.where(*_is(job_id))).mappings().first()
    return Job(**row) if row else None


def count_jobs(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(_IS_OPEN)).scalar_one()


def count_jobs_due(connection: Connection, now: datetime, up_to: Priority) -> int:
    due = (_IS_OPEN, films.c.due_at <= now, films.c.priority <= up_to)
    return connection.execute(select(func.count()).where(*due)).scalar_one()


def jobs_to_enqueue(connection: Connection, count: int) -> list[Job]:
    """The most urgent of those that the queue has not been given."""
    query = _JOBS.where(films.c.enqueued == false()).order_by(films.c.priority, films.c.id).limit(count)
    return [Job(**row) for row in connection.execute(query).mappings()]


def mark_enqueued(connection: Connection, job_ids: Iterable[JobId]) -> None:
    for job_id in sorted(job_ids):
        _update(connection, job_id, {"enqueued": True})


def mark_none_enqueued(connection: Connection) -> None:
    connection.execute(update(films).where(_IS_OPEN, films.c.enqueued).values(enqueued=False))


def end_delays(connection: Connection, now: datetime) -> None:
    """Replaces each job that is due later with one that is due at once."""
    connection.execute(update(films).where(_IS_OPEN, films.c.due_at > now).values(NEXT_JOB | {"due_at": _AT_ONCE}))


def count_start(connection: Connection, job_id: JobId, step: int = 1) -> bool:
    """False if the job is void."""
    return _update(connection, job_id, {"starts": films.c.starts + step})


def replace_job(connection: Connection, job_id: JobId, **film_values: object) -> bool:
    """Gives the film a new job in this one's place. False, and no change, if this one is void."""
    return _update(connection, job_id, NEXT_JOB | film_values)


def close_job(connection: Connection, job_id: JobId, **film_values: object) -> bool:
    """Leaves the film with no job. False, and no change, if this one is void."""
    return replace_job(connection, job_id, due_at=None, **film_values)


def _is(job_id: JobId) -> tuple[ColumnElement[bool], ...]:
    return films.c.id == job_id.film_id, films.c.job_number == job_id.job_number


def _update(connection: Connection, job_id: JobId, values: dict[str, Any]) -> bool:
    return connection.execute(update(films).where(_IS_OPEN, *_is(job_id)).values(values)).rowcount > 0
