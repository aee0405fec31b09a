"""The line of films to inspect. It is kept in the ledger; the queue only hands out its first few."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select, tuple_, update

from weldwatch.domain import FileState
from weldwatch.store.tables.ledger import films

# Not the present time, so that setting the clock back holds up no film.
_AT_ONCE = datetime.fromtimestamp(0, UTC)
_IN_LINE = films.c.due_at.is_not(None)


class Priority(IntEnum):
    ARRIVAL = 0
    LATE = 1
    BACKLOG = 2
    AGAIN = 3

    @classmethod
    def of(cls, *, backlog: bool, fresh: bool) -> "Priority":
        """An old file that has just arrived ranks with a new one that was there at the first scan."""
        return cls(backlog + (not fresh))


class Ticket(NamedTuple):
    """The right to inspect one film once. Any change to the film makes it void."""

    film_id: int
    turn: int


@dataclass(frozen=True, kw_only=True)
class QueuedFilm:
    id: int
    turn: int
    source: str
    path: str
    sha256: str
    state: str
    reason: str | None
    backlog: bool
    starts: int
    crashes: int

    @property
    def ticket(self) -> Ticket:
        return Ticket(self.id, self.turn)


def in_line(priority: Priority) -> dict[str, Any]:
    return {"due_at": _AT_ONCE, "priority": priority, "starts": 0, "crashes": 0}


def front_of_line(connection: Connection, due_by: datetime, count: int) -> list[Ticket]:
    """Of films with the same bytes only the first is offered, so that it becomes the original."""
    twin = films.alias("twin")
    twin_is_ahead = exists().where(
        twin.c.sha256 == films.c.sha256,
        twin.c.due_at <= due_by,
        tuple_(twin.c.priority, twin.c.id) < tuple_(films.c.priority, films.c.id),
    )
    rows = connection.execute(
        select(films.c.id, films.c.turn)
        .where(_IN_LINE, films.c.due_at <= due_by, ~twin_is_ahead)
        .order_by(films.c.priority, films.c.id)
        .limit(count)
    )
    return [Ticket(*row) for row in rows]


def line_length(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(_IN_LINE)).scalar_one()


def first_tries_due(connection: Connection, now: datetime) -> int:
    due = (_IN_LINE, films.c.due_at <= now, films.c.priority <= Priority.BACKLOG)
    return connection.execute(select(func.count()).where(*due)).scalar_one()


def queued_film(connection: Connection, ticket: Ticket) -> QueuedFilm | None:
    columns = [films.c[field.name] for field in fields(QueuedFilm)]
    row = connection.execute(select(*columns).where(*_holds(ticket))).mappings().first()
    return QueuedFilm(**row) if row else None


def count_start(connection: Connection, ticket: Ticket, step: int = 1) -> bool:
    """Counted before the pixels are touched, since a film may take the whole machine down."""
    return _change(connection, ticket, {"starts": films.c.starts + step})


def count_crash(connection: Connection, ticket: Ticket) -> None:
    """Its next try comes after the other films of its rank."""
    spend(connection, ticket, {"crashes": films.c.crashes + 1, "priority": films.c.priority + 1})


def defer(connection: Connection, ticket: Ticket, reason: str, wait: timedelta) -> None:
    now = datetime.now(UTC)
    spend(connection, ticket, {"due_at": now + wait, "reason": reason, "changed_at": now})


def excuse(connection: Connection, ticket: Ticket, wait: timedelta) -> None:
    """This try does not count. Other films go first for a while."""
    spend(connection, ticket, {"due_at": datetime.now(UTC) + wait, "starts": films.c.starts - 1})


def distrust_copy(connection: Connection, ticket: Ticket) -> None:
    """The file is then copied from the share again."""
    _change(connection, ticket, {"signature": None})


def spend(connection: Connection, ticket: Ticket, values: dict[str, Any]) -> bool:
    """False if the ticket was void, and nothing changed."""
    return _change(connection, ticket, values | {"turn": films.c.turn + 1})


def ask_again(connection: Connection, film_ids: Sequence[int]) -> None:
    """Their present results stand until new ones are recorded."""
    finished = films.c.state.in_((FileState.INSPECTED, FileState.FAILED))
    connection.execute(
        update(films)
        .where(films.c.id.in_(film_ids), finished, films.c.sha256.is_not(None), ~_IN_LINE)
        .values(in_line(Priority.AGAIN) | {"turn": films.c.turn + 1, "pruned_at": None})
    )


def _holds(ticket: Ticket) -> tuple[ColumnElement[bool], ...]:
    return films.c.id == ticket.film_id, films.c.turn == ticket.turn, _IN_LINE


def _change(connection: Connection, ticket: Ticket, values: dict[str, Any]) -> bool:
    return connection.execute(update(films).where(*_holds(ticket)).values(values)).rowcount > 0
