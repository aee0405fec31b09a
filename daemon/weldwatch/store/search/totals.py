"""Tells how many rows a search finds, and where a page lies among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, false, func, literal, select, tuple_

from weldwatch.shifts import ShiftCalendar
from weldwatch.store.search.conditions import finding_tests, walk_for
from weldwatch.store.search.filters import HistoryFilter
from weldwatch.store.search.paging import Place, film_queries
from weldwatch.store.tables.welds import assessments, findings

MOST_COUNTED = 10_000
"""To count a million would take seconds, on every page."""


@dataclass(frozen=True, kw_only=True)
class Tally:
    total: int | None
    """None if there are more than MOST_COUNTED."""
    skipped: int | None
    """The rows before the page. None if it lies beyond those counted."""
    previous: str | None
    """The `after` of the page before. None if that is the first, or lies beyond those counted."""


def tally(
    connection: Connection,
    where: HistoryFilter,
    *,
    of_films: bool,
    page_size: int,
    after: str | None,
    calendar: ShiftCalendar,
) -> Tally:
    start = Place.read(after)
    total = skipped = 0
    by_first_row = {}
    for query in _row_queries(connection, where, calendar, of_films):
        rows = query.limit(MOST_COUNTED + 1 - total).subquery()
        counts = select(func.count(), func.count().filter(_comes_before(start, *rows.c))).select_from(rows)
        found, before = connection.execute(counts).one()
        by_first_row[total] = query
        total, skipped = total + found, skipped + before
        if total > MOST_COUNTED:
            break
    previous = None
    if page_size < skipped <= MOST_COUNTED:
        wanted = skipped - page_size
        first = max(row for row in by_first_row if row <= wanted)
        previous = str(Place(*connection.execute(by_first_row[first].offset(wanted - first).limit(1)).one()))
    return Tally(
        total=total if total <= MOST_COUNTED else None,
        skipped=skipped if skipped <= MOST_COUNTED else None,
        previous=previous,
    )


def _row_queries(
    connection: Connection, where: HistoryFilter, calendar: ShiftCalendar, of_films: bool
) -> Iterator[Select[datetime, int, int]]:
    """Queries that, one after another, give the `Place` of each row."""
    for query in film_queries(connection, walk_for(where, with_indications=not of_films), where, calendar):
        if of_films:
            yield query.add_columns(literal(0).label("number"))
        else:
            # Every film has such a finding. The outer join only keeps the database walking the films.
            is_own = and_(findings.c.film_id == assessments.c.film_id, *finding_tests(where))
            number = findings.c.number
            yield query.outerjoin_from(assessments, findings, is_own).add_columns(number).order_by(number)


def _comes_before(start: Place | None, *place: ColumnElement[Any]) -> ColumnElement[bool]:
    digitized_at, film_id, number = place
    if start is None:
        return false()
    return tuple_(digitized_at, film_id, -number) > (start.digitized_at, start.film_id, -start.number)
