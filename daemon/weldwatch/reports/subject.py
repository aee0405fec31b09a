"""What a report is about, and what it is called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Self

from weldwatch.reports.wording import day_name
from weldwatch.shifts import Period, Shift, ShiftCalendar
from weldwatch.store.reports import ReportKind, ReportRow

_OTHERS = {ReportKind.SHIFT: "other shifts", ReportKind.NIGHTLY: "other days", ReportKind.BATCH: "other runs"}


@dataclass(frozen=True, kw_only=True)
class Subject:
    kind: ReportKind
    name: str
    """Its path below the reports folder, less revision and suffix."""
    title: str
    day: date
    """The last working day that it covers."""
    period: Period
    film_ids: Sequence[int] | None = None
    """A batch's films. Other reports hold those that were digitized in the period."""

    @classmethod
    def shift(cls, shift: Shift, calendar: ShiftCalendar) -> Self:
        slug = re.sub("[^a-z0-9]+", "-", shift.name.lower()).strip("-") or "shift"
        label = shift.name[0].upper() + shift.name[1:] + ("" if "shift" in slug else " shift")
        return cls(
            kind=ReportKind.SHIFT,
            name=f"{shift.day:%Y-%m}/{shift.day}-{calendar.local(shift.start):%H%M}-{slug}",
            title=f"{label}, {day_name(shift.day)}",
            day=shift.day,
            period=Period(start=shift.start, end=shift.end),
        )

    @classmethod
    def nightly(cls, day: date, calendar: ShiftCalendar) -> Self:
        return cls(
            kind=ReportKind.NIGHTLY,
            name=f"{day:%Y-%m}/{day}-nightly",
            title=f"Nightly report, {day_name(day)}",
            day=day,
            period=calendar.working_days(day),
        )

    @classmethod
    def days(cls, first: date, last: date, calendar: ShiftCalendar) -> Self:
        ends = sorted({first, last})
        return cls(
            kind=ReportKind.REQUEST,
            name="requested/" + "-to-".join(map(str, ends)),
            title=" to ".join(map(day_name, ends)),
            day=last,
            period=calendar.working_days(first, last),
        )

    @classmethod
    def batch(cls, film_ids: Sequence[int], now: datetime, calendar: ShiftCalendar) -> Self:
        local = calendar.local(now)
        return cls(
            kind=ReportKind.BATCH,
            name=f"batch-{local:%Y-%m-%d-%H%M%S}",
            title=f"Batch of {day_name(local)}, {local:%H:%M}",
            day=calendar.day_at(now),
            period=Period(start=now - timedelta(seconds=1), end=now),
            film_ids=sorted(set(film_ids)),
        )

    @classmethod
    def of(cls, report: ReportRow) -> Self:
        """A report's subject as it was first written, whatever the shifts have been set to since."""
        period = Period(start=report.start, end=report.end)
        return cls(kind=report.kind, name=report.name, title=report.title, day=report.day, period=period)

    @property
    def others(self) -> str:
        """Where the films come from that its report carries over."""
        return _OTHERS.get(self.kind, "outside this period")

    def on_request(self) -> Self:
        return replace(self, kind=ReportKind.REQUEST, name=f"requested/{self.name.rpartition('/')[2]}")

    def path(self, revision: int) -> str:
        return f"{self.name}.html" if revision == 1 else f"{self.name}.r{revision}.html"
