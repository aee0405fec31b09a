"""Times as people type them. A date stands for its working day, as in the reports."""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, timedelta

from weldwatch.errors import InputError
from weldwatch.shifts import ONE_DAY, Period, ShiftCalendar
from weldwatch.welds.dates import DateOrder, read_moment

_AGO = re.compile(r"(?:last |past |-)?(\d{1,5}) ?(min|minute|h|hr|hour|d|day|w|wk|week|mo|month|y|yr|year)s?(?: ago)?")
_RANGE = re.compile(r"(?:from )?(?P<first>.+?)(?: (?:to|until|-) | ?(?:\.\.+|[\u2013\u2014]) ?)(?P<last>.+)")
_DAYS_OF_A_MONTH = re.compile(r"(?P<first>\d\d?)(?: to | ?[-\u2013] ?)(?P<last>\d\d?(?P<month> [a-z]{3}.*))")
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]+)\.?"
_SPANS = {"mi": timedelta(minutes=1), "h": timedelta(hours=1), "d": ONE_DAY, "w": 7 * ONE_DAY}
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"


def read_period(
    text: str, calendar: ShiftCalendar, now: datetime | None = None, order: DateOrder | None = None
) -> Period:
    """Reads a typed time. A moment, such as 7d or 2026-03-25 14:00, is a period that ends where it starts."""
    now = now or datetime.now(UTC)
    return _read(text, calendar, now, order, latest=calendar.day_at(now))


def read_span(
    text: str, calendar: ShiftCalendar, now: datetime | None = None, order: DateOrder | None = None
) -> Period:
    """Reads a time that must have a length: also a range, or "last 30 days". Any other moment stands for its day."""
    now = now or datetime.now(UTC)
    today, words = calendar.day_at(now), " ".join(text.casefold().split())
    if not (ends := _DAYS_OF_A_MONTH.fullmatch(words) or _RANGE.fullmatch(words)):
        period = _read(text, calendar, now, order, latest=today)
        if period.start < period.end:
            return period
        if _AGO.fullmatch(words) and not words.endswith("ago"):
            return Period(start=period.start, end=calendar.working_days(today).end)
        return calendar.working_days(calendar.day_at(period.start))
    first, last = ends["first"] + ends.groupdict().get("month", ""), ends["last"]
    # An end with no year takes it from the other.
    start = _read(first, calendar, now, order, latest=today).start
    end = _read(last, calendar, now, order, latest=calendar.day_at(start) + 364 * ONE_DAY).end
    start = _read(first, calendar, now, order, latest=min(today, calendar.day_at(end - timedelta.resolution))).start
    if start >= end:
        raise InputError(f"{text!r} ends before it starts")
    return Period(start=start, end=end)


def _read(text: str, calendar: ShiftCalendar, now: datetime, order: DateOrder | None, latest: date) -> Period:
    """A day or a month with no year is the last such up to `latest`."""
    words = " ".join(text.casefold().split())
    try:
        if moment := _ago(words, now):
            return Period(start=moment, end=moment)
        if days := _named_days(words, calendar.day_at(now)) or _days_of_a_named_month(words, latest):
            return calendar.working_days(*days)
        typed = read_moment(text.strip().upper(), order)
        if not re.search(r"\d:\d|\d ?[ap]m\b|\dt\d", words):
            return calendar.working_days(typed.date())
        moment = typed.astimezone(UTC) if typed.tzinfo else calendar.instant(typed)
        return Period(start=moment, end=moment)
    except (ValueError, OverflowError) as error:
        if "day first" in str(error):
            raise InputError(f"{text!r} could be day first or month first: write it as year-month-day") from None
        raise InputError(f"{text!r} is not a date: write 2026-03-25, 25 Mar, March, yesterday or 7d") from None


def _ago(words: str, now: datetime) -> datetime | None:
    found = _AGO.fullmatch(words)
    if not found:
        return now if words == "now" else None
    count, unit = int(found[1]), found[2]
    if span := _SPANS.get(unit[:2]) or _SPANS.get(unit[0]):
        return now - count * span
    year, month = divmod(now.year * 12 + now.month - 1 - count * (12 if unit[0] == "y" else 1), 12)
    return now.replace(year=year, month=month + 1, day=min(now.day, monthrange(year, month + 1)[1]))


def _named_days(words: str, today: date) -> tuple[date, date] | None:
    if words in ("today", "yesterday"):
        day = today - ONE_DAY * (words == "yesterday")
        return day, day
    if (weekday := _place_in(_WEEKDAYS, words.removeprefix("last "))) is not None:
        back = (today.weekday() - weekday) % 7 or 7 * words.startswith("last ")
        return today - back * ONE_DAY, today - back * ONE_DAY
    if found := re.fullmatch(r"(this|last) (week|month|year)", words):
        first, last = _around(today, found[2])
        return (first, last) if found[1] == "this" else _around(first - ONE_DAY, found[2])
    if found := re.fullmatch(r"(\d{4})-?w(\d\d?)", words):
        return _around(date.fromisocalendar(int(found[1]), int(found[2]), 1), "week")
    if re.fullmatch(r"(19|20)\d\d", words):
        return _around(date(int(words), 1, 1), "year")
    if found := re.fullmatch(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)", words) or re.fullmatch(
        r"(?P<month>\d\d?)[-/.](?P<year>\d{4})", words
    ):
        return _around(date(int(found["year"]), int(found["month"]), 1), "month")
    return None


def _days_of_a_named_month(words: str, latest: date) -> tuple[date, date] | None:
    name, _, year = words.partition(" ")
    if (month := _place_in(_MONTHS, name)) is not None and re.fullmatch(r"(\d{4})?", year):
        return _around(date(int(year or latest.year - (month + 1 > latest.month)), month + 1, 1), "month")
    found = re.fullmatch(f"{_DAY}[ -]?{_MONTH}", words) or re.fullmatch(f"{_MONTH} ?{_DAY}", words)
    if found and (month := _place_in(_MONTHS, found["month"])) is not None:
        in_year = (month + 1, int(found["day"]))
        day = date(latest.year - (in_year > (latest.month, latest.day)), *in_year)
        return day, day
    return None


def _place_in(names: str, word: str) -> int | None:
    return next((i for i, name in enumerate(names.split()) if len(word) >= 3 and name.startswith(word)), None)


def _around(day: date, unit: str) -> tuple[date, date]:
    if unit == "week":
        monday = day - day.weekday() * ONE_DAY
        return monday, monday + 6 * ONE_DAY
    if unit == "month":
        return day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])
    return date(day.year, 1, 1), date(day.year, 12, 31)
