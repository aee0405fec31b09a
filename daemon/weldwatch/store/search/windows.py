"""Lets SQL tell shifts and working days apart, by joining films to a list of their time windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Integer, column, select, values

from weldwatch.errors import InputError
from weldwatch.shifts import Period, ShiftCalendar, dates
from weldwatch.store.search.conditions import Tests, Walk
from weldwatch.store.search.filters import HistoryFilter
from weldwatch.store.tables.base import UtcTime

_FIRST_STRETCH, _LONGEST_STRETCH = timedelta(days=4), timedelta(days=256)
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True, kw_only=True)
class Stretch:
    tests: Tests
    day: ColumnElement[int]
    """The ordinal of the working day that holds the film."""


def stretches(
    connection: Connection, walk: Walk, where: HistoryFilter, calendar: ShiftCalendar | None
) -> Iterator[Stretch]:
    """Ever longer stretches of time, newest first, as the filter's shifts or else as working days."""
    if calendar is None:
        raise InputError("a query by shift or by day needs the shift calendar")
    names = {calendar.known_name(name) for name in where.shifts}
    at = walk.digitized_at
    until: datetime | None = None
    span = _FIRST_STRETCH
    while True:
        # Starting at the next film that passes skips the years in which none does.
        bounds = [*walk.tests, *([at < until] if until else [])]
        newest: datetime | None = connection.scalar(select(at).where(*bounds).order_by(at.desc()).limit(1))
        if newest is None:
            return
        end = newest + _TICK
        start = max(end - span, where.since) if where.since else end - span
        windows: list[tuple[Period, date]]
        if names:
            windows = [(each, each.day) for each in calendar.between(start, end) if each.name in names]
        else:
            days = dates(calendar.day_at(start), calendar.day_at(newest))
            windows = [(calendar.working_days(day), day) for day in days]
        if windows:
            table = (
                values(column("opens", UtcTime), column("closes", UtcTime), column("day", Integer))
                .data([(max(each.start, start), min(each.end, end), day.toordinal()) for each, day in windows])
                .cte("windows")
            )
            # The windows imply these bounds, but without them PostgreSQL may compare every film with every window.
            within = [at >= start, at < end] if connection.dialect.name == "postgresql" else []
            yield Stretch(tests=[*within, at >= table.c.opens, at < table.c.closes], day=table.c.day)
        until, span = start, min(span * 4, _LONGEST_STRETCH)
