"""From a point on a film to its place on the number belt."""

import json
import math
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weldwatch.domain import Belt, BeltMark, Box, Iqi, Lettering, Page, Status, Wire
from weldwatch.store.results import pages_from


def belt_of(*marks, y=500, strip=1):
    return Belt(marks=tuple(BeltMark(number=number, at=(x, y)) for number, x in marks), strip=strip)


def test_a_position_follows_the_nearest_marks_and_runs_on_beyond_them():
    belt = belt_of((85, 600), (90, 1000), (95, 1300))
    assert [belt.position((x, 100)) for x in (530, 800, 1150, 1440)] == [84, 87.5, 92.5, 97]


def test_positions_wrap_where_the_film_shows_the_belts_end():
    belt = belt_of((310, 0), (315, 500), (0, 1400), (5, 1900))
    assert belt.wraps_at == 324
    assert belt.span(Box(1200, 0, 300, 10)) == (322, 1)


def test_before_zero_a_position_is_negative_unless_the_belts_end_shows():
    belt = belt_of((0, 1000), (5, 1500))
    assert belt.position((800, 0)) == -2


@settings(derandomize=True, max_examples=40)
@given(st.floats(0, 2 * math.pi), st.floats(-500, 2500), st.floats(-400, 400))
def test_a_position_does_not_depend_on_how_the_film_lies(angle, along, across):
    def turned(x, y):
        return round(x * math.cos(angle) - y * math.sin(angle)), round(x * math.sin(angle) + y * math.cos(angle))

    belt = Belt(marks=tuple(BeltMark(number=20 + 5 * n, at=turned(500 * n, 0)) for n in range(4)))
    assert belt.position(turned(along, across)) == pytest.approx(20 + along / 100, abs=0.05)


def test_a_flaw_takes_the_belt_of_its_own_strip_and_a_page_is_stored_whole():
    page = Page(
        width=2000,
        height=1500,
        status=Status.CLEAR,
        strips=tuple(((0, top), (2000, top), (2000, top + 400), (0, top + 400)) for top in (0, 500, 1000)),
        belts=(belt_of((0, 0), (10, 1000), y=390), belt_of((50, 0), (60, 1000), y=890, strip=2)),
        lettering=(Lettering(text="J1", confidences=(0.9, 0.8), box=Box(1, 2, 3, 4)),),
        iqis=(Iqi(wires=(Wire(ends=((1, 2), (1, 9)), name="W6"),), box=Box(1, 2, 1, 8), tag="6 FE JB"),),
    )
    assert [page.belt_span(Box(100, y, 100, 10)) for y in (200, 520, 1200)] == [(1, 2), (51, 52), (None, None)]
    assert pages_from(json.loads(json.dumps([asdict(page)]))) == [page]
