from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldwatch.config import load_settings
from weldwatch.errors import InputError, SettingsError
from weldwatch.shifts import ShiftCalendar, ShiftRule, dates

HOUR = timedelta(hours=1)
# Changes at 02:00, at midnight, by half an hour, and by a whole date.
CLOCK_CHANGES = [
    ("Europe/Berlin", date(2026, 3, 29)),
    ("Europe/Berlin", date(2026, 10, 25)),
    ("America/Santiago", date(2024, 9, 8)),
    ("America/Santiago", date(2024, 4, 7)),
    ("America/Havana", date(2024, 11, 3)),
    ("Australia/Lord_Howe", date(2024, 10, 6)),
    ("Pacific/Apia", date(2011, 12, 30)),
]


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def berlin(*shifts):
    return load_settings(time_zone="Europe/Berlin", shifts=shifts or None).calendar


@st.composite
def calendars_at_a_clock_change(draw):
    zone, day = draw(st.sampled_from(CLOCK_CHANGES))
    half_hours = sorted(draw(st.sets(st.integers(0, 7) | st.integers(0, 47), min_size=1, max_size=5)))
    edges = [time(half // 2, half % 2 * 30) for half in half_hours]
    rules = tuple(
        ShiftRule(name=f"s{n}", start=start, end=end, weekdays=draw(st.frozensets(st.integers(0, 6), min_size=4)))
        for n, (start, end) in enumerate(pairwise([*edges, edges[0]]))
    )
    return ShiftCalendar(zone=ZoneInfo(zone), rules=rules), day


@given(calendars_at_a_clock_change())
def test_days_tile_time_and_hold_their_shifts_without_overlap(drawn):
    calendar, change = drawn
    days = list(dates(change - timedelta(days=2), change + timedelta(days=2)))
    for before, after in pairwise(map(calendar.working_days, days)):
        assert before.start <= before.end == after.start
    shifts = [shift for day in days for shift in calendar.shifts_on(day)]
    for before, after in pairwise(shifts):
        assert before.start < before.end <= after.start
    for shift in shifts:
        day = calendar.working_days(shift.day)
        assert day.start <= shift.start < shift.end <= day.end
    whole = calendar.working_days(days[0], days[-1])
    assert list(calendar.between(whole.start, whole.end)) == shifts


@given(calendars_at_a_clock_change(), st.integers(-96, 96))
def test_a_moment_is_in_one_day_and_at_most_one_shift(drawn, half_hours):
    calendar, change = drawn
    moment = datetime.combine(change, time(), UTC) + half_hours * HOUR / 2
    days = list(dates(change - timedelta(days=4), change + timedelta(days=4)))
    assert [day for day in days if moment in calendar.working_days(day)] == [calendar.day_at(moment)]
    holders = [shift for day in days for shift in calendar.shifts_on(day) if moment in shift]
    assert (holders or [None]) == [calendar.shift_at(moment)]


@pytest.mark.parametrize(("day", "hours"), [("2026-03-28", 7), ("2026-06-01", 8), ("2026-10-24", 9)])
def test_a_night_over_a_clock_change_is_shorter_or_longer(day, hours):
    night = berlin().shift(date.fromisoformat(day), "Night")
    assert night.end - night.start == hours * HOUR


def test_a_boundary_belongs_to_the_shift_that_starts():
    calendar = berlin()
    assert calendar.shift_at(utc(2026, 6, 2, 4)).name == "morning"
    night = calendar.shift_at(utc(2026, 6, 2, 3, 59, 59))
    assert (night.name, night.day) == ("night", date(2026, 6, 1))


def test_a_boundary_at_a_skipped_or_repeated_time_comes_once():
    calendar = berlin({"name": "all", "start": "02:30", "end": "02:30"})
    assert calendar.shift(date(2026, 3, 29), "all").start == utc(2026, 3, 29, 1)
    assert calendar.shift(date(2026, 10, 25), "all").start == utc(2026, 10, 25, 0, 30)


def test_hours_outside_any_shift_still_have_a_day():
    calendar = berlin({"name": "office", "start": "7:00", "end": "16:00", "days": ["Mon", "friday"]})
    saturday = utc(2026, 6, 6, 10)
    assert calendar.shift_at(saturday) is None
    assert calendar.day_at(saturday) == date(2026, 6, 6)
    assert calendar.working_days(date(2026, 6, 5)).end == utc(2026, 6, 5, 22)
    with pytest.raises(InputError, match="no 'office' shift on Saturday"):
        calendar.shift(date(2026, 6, 6), "office")
    with pytest.raises(InputError, match="choose from office"):
        calendar.shift(date(2026, 6, 5), "night")


def shift(name, start, end, **more):
    return {"name": name, "start": start, "end": end, **more}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_zone": "Berlin"}, "time_zone.*Europe/Berlin"),
        ({"shifts": [shift("a", 6, 14)]}, "not a time of day"),
        ({"shifts": [shift("a", "06:00", "14:00", days=["mo"])]}, "not a weekday"),
        ({"shifts": [shift("a", "06:00", "12:00"), shift("A", "13:00", "24:00")]}, "two shifts"),
        (
            {"shifts": [shift("a", "22:00", "07:00", days=["sun"]), shift("b", "06:00", "14:00")]},
            "'a' and 'b' overlap on Monday at 06:00",
        ),
        ({"mail_to": ["qc@example.com"]}, "smtp_host"),
        ({"mail_to": ["qc@example.com\nBcc: other@example.com"]}, "not a mail address"),
        ({"mail_to": ["qc"]}, "not a mail address"),
        ({"smtp_user": "qc", "smtp_password": "x", "smtp_security": "none"}, "expose the password"),
    ],
)
def test_a_wrong_setting_is_named_with_its_fix(options, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(**options)
