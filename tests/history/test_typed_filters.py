from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldwatch.config import load_settings
from weldwatch.errors import InputError
from weldwatch.history import FILTER_KEYS, HistoryFilter, parse_filter

CALENDAR = load_settings(time_zone="Europe/Berlin").calendar
TUESDAY = datetime(2026, 3, 31, 10, tzinfo=UTC)


def parse(**typed):
    return parse_filter(typed, CALENDAR, TUESDAY)


def local(moment):
    return f"{CALENDAR.local(moment):%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("typed", "since", "until"),
    [
        *((text, "03-24 11:00", "03-24 11:00") for text in ("7d", "1 week ago", "last 7 days", "168H")),
        ("90min", "03-31 10:30", "03-31 10:30"),
        ("1mo", "02-28 11:00", "02-28 11:00"),
        *(
            (text, "03-30 06:00", "03-31 06:00")
            for text in ("Yesterday", "monday", "30.03.2026", "3/30/26", "30 Mar 2026", "20260330")
        ),
        ("today", "03-31 06:00", "04-01 06:00"),
        ("last tuesday", "03-24 06:00", "03-25 06:00"),
        *((text, "03-23 06:00", "03-30 06:00") for text in ("last week", "2026-W13")),
        *(
            (text, "02-01 06:00", "03-01 06:00")
            for text in ("2026-02", "feb", "February 2026", "02/2026", "last month")
        ),
        *((text, "03-25 14:00", "03-25 14:00") for text in ("2026-03-25 14:00", "2026-03-25T13:00Z", "25/03/2026 2pm")),
    ],
)
def test_times_as_people_type_them(typed, since, until):
    assert (local(parse(since=typed).since), local(parse(until=typed).until)) == (since, until)


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        *((text, "2025-12-29", "2025-12-29") for text in ("29 dec", "Dec 29", "29th December", "29. Dec.")),
        *((text, "2026-03-24", "2026-03-31") for text in ("last 7 days", "7d")),
        *((text, "2026-03-25", "2026-03-25") for text in ("6 days ago", "2026-03-25 14:00", "2026-03-25", "25 Mar")),
        *(
            (text, "2026-03-01", "2026-03-15")
            for text in ("1-15 mar", "1 Mar – 15 Mar", "1 to 15 March", "2026-03-01..2026-03-15")
        ),
        ("from 28 dec to 5 jan", "2025-12-28", "2026-01-05"),
        ("28 mar - 5 apr", "2026-03-28", "2026-04-05"),
        ("1 dec to 15 dec 2024", "2024-12-01", "2024-12-15"),
        ("nov to feb", "2025-11-01", "2026-02-28"),
    ],
)
def test_a_date_field_takes_days_spans_and_ranges(typed, first, last):
    where = parse(welded=typed)
    assert (str(where.welded_since), str(where.welded_until)) == (first, last)


def test_words_and_numbers_as_people_type_them():
    typed = {"class": ["Cracks, lack of fusion", "porosity"], "status": "nothing found", "advice": "needs a person"}
    assert parse(
        **typed, shift="Night", min_confidence="90%", min_length="2,5 mm", name=" ", relevant="on"
    ) == HistoryFilter(
        kinds=("crack", "lack_of_fusion", "pore"),
        statuses=("clear",),
        advice=("needs_person",),
        shifts=("night",),
        min_confidence=0.9,
        min_length_mm=2.5,
        relevant=True,
    )


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"since": "03/04/2026"}, "day first or month first"),
        *(({"since": text}, "is not a date") for text in ("7", "3m", "2026-13", "99999y", "31 Feb")),
        ({"since": "today", "until": "last week"}, "is not before"),
        ({"date": "today to 2026-01-01"}, "ends before it starts"),
        ({"class": "hole"}, "choose from crack"),
        ({"shift": "late"}, "choose from morning"),
        ({"min_confidence": "90"}, "0.9 or 90%"),
        ({"min_length": "nan"}, "2.5"),
        ({"min_length": "5", "max_length": "2"}, "above the greatest"),
        ({"name": "a\x00"}, "not text"),
    ],
)
def test_a_slip_is_named_and_never_an_empty_answer(typed, message):
    with pytest.raises(InputError, match=message):
        parse(**typed)


@given(st.sampled_from(FILTER_KEYS), st.text("0123456789-/.:+ TZdwymar%", min_size=1, max_size=22))
def test_any_text_filters_or_is_refused(key, text):
    try:
        where = parse(**{key: text})
    except InputError:
        return
    assert where != HistoryFilter() or text.strip() in ("", "0")
