"""Searches the audit trail."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, select

from weldwatch.store.search.conditions import walk_for
from weldwatch.store.search.filters import HistoryFilter
from weldwatch.store.tables.reviews import decisions

if TYPE_CHECKING:
    from weldwatch.assessment.decisions import Decision

_BATCH = 500


@dataclass(frozen=True, kw_only=True)
class TrailFilter:
    where: HistoryFilter
    """Its times bound when the decision was made. The rest chooses the films."""
    by: str | None = None


def find_decisions(
    connection: Connection, wanted: TrailFilter, *, limit: int, before: int | None = None
) -> list["Decision"]:
    """The newest first. `before` is a decision's ID."""
    # Only now, since its rules would slow the start of every search.
    from weldwatch.store.reviews import list_decisions

    where, column = wanted.where, decisions.c
    query = select(column.id).order_by(column.id.desc()).limit(limit)
    films = walk_for(replace(where, since=None, until=None), with_indications=False)
    if films.tests:
        query = query.where(column.film_id.in_(select(films.film_id).where(*films.tests)))
    if where.since:
        query = query.where(column.decided_at >= where.since)
    if where.until:
        query = query.where(column.decided_at < where.until)
    if wanted.by:
        query = query.where(column.decided_by == wanted.by)
    if before:
        query = query.where(column.id < before)
    return list_decisions(connection, ids=connection.scalars(query).all())


def iter_decisions(database: Engine, wanted: TrailFilter) -> Iterator[list["Decision"]]:
    """Yields all that match, in batches. No connection is held between them."""
    before = None
    while True:
        with database.connect() as connection:
            batch = find_decisions(connection, wanted, limit=_BATCH, before=before)
        if not batch:
            return
        yield batch
        before = batch[-1].id
