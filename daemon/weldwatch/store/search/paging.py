"""Finds films and indications, newest film first, a page at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Engine, Select, select

from weldwatch.errors import InputError
from weldwatch.shifts import ShiftCalendar
from weldwatch.store.search.conditions import Walk, finding_tests, has_finding, walk_for
from weldwatch.store.search.filters import HistoryFilter
from weldwatch.store.search.loading import films_by_id, indications_of
from weldwatch.store.search.rows import FilmRow, IndicationRow, ResultPage
from weldwatch.store.search.windows import stretches

_FILMS_PER_BATCH = 500
_INDICATIONS_PER_BATCH = 1000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Place:
    """Where a page starts. Unlike an offset, it stays put while new films arrive."""

    digitized_at: datetime
    film_id: int
    number: int = 0

    def __str__(self) -> str:
        return f"{(self.digitized_at - _EPOCH) // _TICK}.{self.film_id}.{self.number}"

    @staticmethod
    def read(text: str | None) -> "Place | None":
        if not text:
            return None
        found = re.fullmatch(r"(-[0-9]{1,16}|[0-9]{1,17})\.([0-9]{1,18})\.([0-9]{1,9})", text)
        if not found:
            raise InputError(f"{text!r} is not a place in a list: start again from the first page")
        return Place(_EPOCH + int(found[1]) * _TICK, int(found[2]), int(found[3]))


def find_films(
    connection: Connection,
    where: HistoryFilter,
    *,
    limit: int = 50,
    after: str | None = None,
    calendar: ShiftCalendar | None = None,
) -> ResultPage[FilmRow]:
    return _film_page(connection, where, limit, Place.read(after), calendar, with_indications=False)


def find_indications(
    connection: Connection,
    where: HistoryFilter,
    *,
    limit: int = 50,
    after: str | None = None,
    calendar: ShiftCalendar | None = None,
) -> ResultPage[IndicationRow]:
    start = Place.read(after)
    # Each film gives at least one row, except perhaps the one in which the page starts.
    page = _film_page(connection, where, limit + 2, start, calendar, with_indications=True)
    rows: list[IndicationRow] = []
    for batch in _by_weight(page.rows, limit):
        found = indications_of(connection, batch, finding_tests(where))
        rows += [row for row in found if not start or row.film.id != start.film_id or row.number >= start.number]
        if len(rows) > limit:
            following = rows[limit]
            place = Place(following.film.digitized_at, following.film.id, following.number)
            return ResultPage(rows=rows[:limit], next=str(place))
    return ResultPage(rows=rows, next=page.next)


def iter_films(database: Engine, where: HistoryFilter, calendar: ShiftCalendar | None = None) -> Iterator[FilmRow]:
    """Yields every film that matches. No connection is held between batches, so a slow reader blocks nothing."""
    for batch in _film_batches(database, where, calendar, with_indications=False):
        yield from batch


def iter_indications(
    database: Engine, where: HistoryFilter, calendar: ShiftCalendar | None = None
) -> Iterator[IndicationRow]:
    tests = finding_tests(where)
    for film_rows in _film_batches(database, where, calendar, with_indications=True):
        for batch in _by_weight(film_rows, _INDICATIONS_PER_BATCH):
            with database.connect() as connection:
                rows = indications_of(connection, batch, tests)
            yield from rows


def film_queries(
    connection: Connection, walk: Walk, where: HistoryFilter, calendar: ShiftCalendar | None
) -> Iterator[Select[datetime, int]]:
    """Queries that, one after another, give the time and the ID of each film that passes, the newest first."""
    if tests := finding_tests(where):
        walk.tests.append(has_finding(tests))
    query = (
        select(walk.digitized_at, walk.film_id)
        .where(*walk.tests)
        .order_by(walk.digitized_at.desc(), walk.film_id.desc())
    )
    if not where.shifts:
        return iter([query])
    return (query.where(*stretch.tests) for stretch in stretches(connection, walk, where, calendar))


def _film_batches(
    database: Engine, where: HistoryFilter, calendar: ShiftCalendar | None, *, with_indications: bool
) -> Iterator[list[FilmRow]]:
    # The first batch is small, since most readers want only a screenful.
    start, size = None, _FILMS_PER_BATCH // 8 + 1
    while True:
        with database.connect() as connection:
            page = _film_page(connection, where, size, start, calendar, with_indications=with_indications)
        yield page.rows
        if (start := Place.read(page.next)) is None:
            return
        size = _FILMS_PER_BATCH


def _by_weight(film_rows: list[FilmRow], most: int) -> Iterator[list[FilmRow]]:
    """Runs of films with just over `most` indications in all, since one porous film has hundreds."""
    batch, weight = [], 0
    for film in film_rows:
        batch.append(film)
        weight += film.indications
        if weight > most:
            yield batch
            batch, weight = [], 0
    yield batch


def _film_page(
    connection: Connection,
    where: HistoryFilter,
    limit: int,
    start: Place | None,
    calendar: ShiftCalendar | None,
    *,
    with_indications: bool,
) -> ResultPage[FilmRow]:
    places = film_places(connection, where, limit + 1, start, calendar, with_indications=with_indications)
    rows = films_by_id(connection, [place.film_id for place in places[:limit]])
    return ResultPage(rows=rows, next=str(places[limit]) if len(places) > limit else None)


def film_places(
    connection: Connection,
    where: HistoryFilter,
    count: int,
    start: Place | None,
    calendar: ShiftCalendar | None,
    *,
    with_indications: bool,
) -> list[Place]:
    """The first films that pass, from `start` on."""
    if start:
        until = start.digitized_at + _TICK
        where = replace(where, until=min(until, where.until or until))
    walk = walk_for(where, with_indications=with_indications)
    if start:
        walk.tests.append((walk.digitized_at < start.digitized_at) | (walk.film_id <= start.film_id))
    places: list[Place] = []
    for query in film_queries(connection, walk, where, calendar):
        places += [Place(*row) for row in connection.execute(query.limit(count - len(places)))]
        if len(places) == count:
            break
    return places
