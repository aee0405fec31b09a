"""Tells how many rows a search finds, and where a page lies among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import ColumnElement, Connection, Text, cast, func, literal, select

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
    places = list(islice(_places(connection, where, calendar, of_films), MOST_COUNTED + 1))
    start = Place.read(after)
    skipped = sum(place.comes_before(start) for place in places) if start else 0
    return Tally(
        total=len(places) if len(places) <= MOST_COUNTED else None,
        skipped=skipped if skipped <= MOST_COUNTED else None,
        previous=str(places[skipped - page_size]) if page_size < skipped <= MOST_COUNTED else None,
    )


def _places(connection: Connection, where: HistoryFilter, calendar: ShiftCalendar, of_films: bool) -> Iterator[Place]:
    numbers: ColumnElement[str] = literal("0")
    if not of_films:
        numbers = (
            select(func.aggregate_strings(cast(findings.c.number, Text), ","))
            .where(findings.c.film_id == assessments.c.film_id, *finding_tests(where))
            .correlate(assessments)
            .scalar_subquery()
        )
    for query in film_queries(connection, walk_for(where, with_indications=not of_films), where, calendar):
        with connection.execute(query.add_columns(numbers).limit(MOST_COUNTED + 1)) as rows:
            for digitized_at, film_id, listed in rows:
                yield from (Place(digitized_at, film_id, number) for number in sorted(map(int, listed.split(","))))
