"""Shift arithmetic. Shifts and days are half-open UTC intervals, set by a wall clock.

A shift belongs to the date on which it starts. A working day ends at midnight, or with its last shift
if that runs later. So working days cover all time, also the hours that no shift does.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from weldwatch.errors import InputError, SettingsError

ONE_DAY = timedelta(days=1)
EVERY_DAY = frozenset(range(7))


@dataclass(frozen=True, kw_only=True)
class Period:
    start: datetime
    end: datetime

    def __contains__(self, moment: datetime) -> bool:
        return self.start <= moment < self.end


@dataclass(frozen=True, kw_only=True)
class Shift(Period):
    name: str
    day: date


@dataclass(frozen=True, kw_only=True)
class ShiftRule:
    name: str
    start: time
    end: time
    """At or before `start`, it falls on the next date."""
    weekdays: frozenset[int] = EVERY_DAY
    """On which it starts. Monday is 0."""

    def wall_times(self, day: date) -> tuple[datetime, datetime]:
        last_day = day if self.end > self.start else day + ONE_DAY
        return datetime.combine(day, self.start), datetime.combine(last_day, self.end)


@dataclass(frozen=True, kw_only=True)
class ShiftCalendar:
    zone: ZoneInfo
    rules: tuple[ShiftRule, ...]

    def __post_init__(self) -> None:
        # Eight days show every pair of neighbours, Sunday night and Monday morning too.
        week = [
            (*rule.wall_times(day), rule.name)
            for day in dates(date(2001, 1, 1), date(2001, 1, 8))
            for rule in self._rules_on(day)
        ]
        for (_, end, name), (start, _, next_name) in pairwise(week):
            if start < end:
                raise SettingsError(
                    f"shifts '{name}' and '{next_name}' overlap on {start:%A at %H:%M}: end one when the other starts"
                )
        starts = [(start.date(), name.casefold()) for start, _, name in week]
        for day, name in starts:
            if starts.count((day, name)) > 1:
                raise SettingsError(f"two shifts on {day:%A} are called '{name}': rename one")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(rule.name for rule in self.rules))

    def known_name(self, typed: str) -> str:
        """A shift's name as it is set, from any spelling of its case."""
        for name in self.names:
            if name.casefold() == typed.strip().casefold():
                return name
        raise InputError(f"no shift is called {typed!r}: choose from {', '.join(self.names)}")

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone)

    def instant(self, wall: datetime) -> datetime:
        """When the wall clock first shows this time or, if a clock change skips it, jumps past it."""
        late = wall.replace(tzinfo=self.zone, fold=0).astimezone(UTC)
        early = wall.replace(tzinfo=self.zone, fold=1).astimezone(UTC)
        if late <= early:
            return late
        after_jump = self.local(late).utcoffset()
        seconds = bisect_left(
            range(int((late - early).total_seconds())),
            True,
            key=lambda second: self.local(early + timedelta(seconds=second)).utcoffset() == after_jump,
        )
        return early + timedelta(seconds=seconds)

    def shifts_on(self, day: date) -> list[Shift]:
        """The shifts that start on this date, in order."""
        shifts = []
        for rule in self._rules_on(day):
            start, end = map(self.instant, rule.wall_times(day))
            if start < end:
                shifts.append(Shift(name=rule.name, day=day, start=start, end=end))
        return shifts

    def shift(self, day: date, name: str) -> Shift:
        name = self.known_name(name)
        for shift in self.shifts_on(day):
            if shift.name == name:
                return shift
        raise InputError(f"there is no '{name}' shift on {day:%A %Y-%m-%d}")

    def shift_at(self, moment: datetime) -> Shift | None:
        return next((shift for shift in self.shifts_on(self.day_at(moment)) if moment in shift), None)

    def between(self, start: datetime, end: datetime) -> Iterator[Shift]:
        """The shifts that overlap [start, end), in order."""
        for day in dates(self.day_at(start), self.day_at(end)):
            yield from (shift for shift in self.shifts_on(day) if max(start, shift.start) < min(end, shift.end))

    def working_days(self, first: date, last: date | None = None) -> Period:
        """One working day, or all from `first` to `last`, both included."""
        return Period(start=self._end_of(first - ONE_DAY), end=self._end_of(last or first))

    def day_at(self, moment: datetime) -> date:
        day = self.local(moment).date() - ONE_DAY
        while self._end_of(day) <= moment:
            day += ONE_DAY
        return day

    def _rules_on(self, day: date) -> list[ShiftRule]:
        return sorted((rule for rule in self.rules if day.weekday() in rule.weekdays), key=lambda r: r.start)

    def _end_of(self, day: date) -> datetime:
        midnight = datetime.combine(day + ONE_DAY, time())
        return self.instant(max([midnight, *(rule.wall_times(day)[1] for rule in self._rules_on(day))]))


def dates(first: date, last: date) -> Iterator[date]:
    """Both ends are included."""
    return (first + timedelta(days=offset) for offset in range((last - first).days + 1))
