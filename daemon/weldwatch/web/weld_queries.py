"""The period and the filter of joints in an address, for the Welds pages and their exports alike."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Literal

from fastapi import Depends, Query

from weldwatch.errors import InputError
from weldwatch.history.joints import JointFilter, JointVerdict, Owed
from weldwatch.history.periods import read_span
from weldwatch.shifts import ONE_DAY, Period
from weldwatch.web.site import Site, ThisSite

Name = Annotated[str, Query(max_length=300)]
USUAL_DAYS = 30
_EARLIEST, _LATEST = date(1900, 1, 1), date(2999, 12, 31)


@dataclass(frozen=True)
class Days:
    """Working days. Both ends are included."""

    first: date
    last: date

    @property
    def query(self) -> dict[str, str]:
        return {"since": self.first.isoformat(), "until": self.last.isoformat()}

    @property
    def label(self) -> str:
        first, last = (f"{day.day} {day:%b %Y}" for day in (self.first, self.last))
        return first if first == last else f"{first} to {last}"

    def period(self, site: Site) -> Period:
        return site.calendar.working_days(self.first, self.last)


def last_days(site: Site, count: int) -> Days:
    today = site.calendar.day_at(datetime.now(UTC))
    return Days(today - timedelta(days=count - 1), today)


def usual_periods(site: Site) -> list[tuple[str, Days]]:
    """Some spans up to today, and the last three months."""
    choices = [(f"{count} days", last_days(site, count)) for count in (7, USUAL_DAYS, 90, 365)]
    end = (choices[0][1].last.replace(day=28) + 4 * ONE_DAY).replace(day=1) - ONE_DAY
    for _ in range(3):
        choices.append((f"{end:%b %Y}", Days(end.replace(day=1), end)))
        end = end.replace(day=1) - ONE_DAY
    return choices


def _asked_days(
    site: ThisSite,
    since: Annotated[Name, Query(description="The first day.")] = "",
    until: Annotated[Name, Query(description="The last day. Default: today.")] = "",
    month: Annotated[Name, Query(description="Such as 2026-12.")] = "",
    days: Annotated[int | None, Query(ge=1, le=3660, description="So many days, up to today.")] = None,
) -> Days | None:
    if not (since or until or month):
        return last_days(site, days) if days else None
    start, end = (
        read_span(text, site.calendar, order=site.settings.date_order)
        for text in (month or since or _EARLIEST.isoformat(), month or until or "today")
    )
    asked = Days(site.calendar.day_at(start.start), site.calendar.day_at(end.end - timedelta.resolution))
    if asked.first > asked.last:
        raise InputError("the period ends before it starts")
    if asked.first < _EARLIEST or asked.last > _LATEST:
        raise InputError(f"give days from {_EARLIEST.year} to {_LATEST.year}")
    return asked


AskedDays = Annotated[Days | None, Depends(_asked_days)]


def _days_or_usual(site: ThisSite, days: AskedDays) -> Days:
    return days or last_days(site, USUAL_DAYS)


ShownDays = Annotated[Days, Depends(_days_or_usual)]


def _asked_joints(
    site: ThisSite,
    days: AskedDays,
    project: Name = "",
    line: Name = "",
    joint: Name = "",
    welder: Name = "",
    lot_key: Name = "",
    verdict: JointVerdict | Literal[""] = "",
    owed: Owed | Literal["", "anything"] = "",
) -> JointFilter:
    return JointFilter(
        project=project,
        line=line,
        joint=joint,
        welder=welder,
        lot_key=lot_key,
        verdicts=(verdict,) if verdict else (),
        owes=(owed,) if isinstance(owed, Owed) else (),
        is_open=owed == "anything",
        period=days.period(site) if days else None,
    )


AskedJoints = Annotated[JointFilter, Depends(_asked_joints)]
