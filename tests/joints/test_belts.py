"""The logged pipe gives a belt its end and its unit."""

from dataclasses import replace

import pytest

from support.databases import on_sqlite
from support.weld_records import found
from weldwatch.assessment.belts import on_its_pipe, shown_twice_mm
from weldwatch.domain import Belt, BeltMark, Kind, Page, Status
from weldwatch.welds.weld import Weld

PIPE = Weld(joint="J-1", diameter="1016", length_mm=3192)


def belt(*numbers, start=0, unit_mm=None):
    """Its marks lie 1000 px apart."""
    marks = (BeltMark(number=number, at=(start + 1000 * place, 500)) for place, number in enumerate(numbers))
    return Belt(marks=tuple(marks), unit_mm=unit_mm)


def page(*numbers, **facts):
    return Page(width=8000, height=600, status=Status.CLEAR, seam_length_px=8000, belts=(belt(*numbers, **facts),))


@pytest.mark.parametrize(
    ("numbers", "weld", "mm_per_px"),
    [
        ((170, 175, 180), PIPE, 0.05),
        ((110, 115, 120), PIPE, None),
        ((200, 250, 300), PIPE, None),
        ((500, 505), PIPE, None),
        ((115, 120, 0), PIPE, 0.127),
        ((310, 315, 0), PIPE, 0.05),
        ((170, 175, 180), replace(PIPE, diameter=None), None),
    ],
)
def test_the_pipe_gives_a_scale_only_where_one_unit_is_possible(numbers, weld, mm_per_px):
    scale = on_its_pipe(page(*numbers), weld).scale
    assert (scale and round(scale.mm_per_px, 3)) == mm_per_px


@on_sqlite
def test_a_later_log_wraps_a_flaw_before_zero_and_gives_another_film_its_scale(records):
    crack = found(Kind.CRACK, 20, along=30)
    wrapped = records.film("J-1_a.jpg", crack, belts=(belt(0, 5, start=2000),))
    unscaled = records.film("J-1_b.jpg", crack, pixel=None, belts=(belt(170, 175),))

    def told():
        flaws = [*records.indications(wrapped), *records.indications(unscaled)]
        return [(flaw.belt_from, flaw.length_mm) for flaw in flaws]

    assert told() == [(-7, 20), (173, None)]
    records.log("Joint,Diameter", "J-1,1016 mm")
    assert told() == [(312.2, 20), (173, 20)]
    assert (records.row(wrapped).belt_to, records.row(unscaled).scale_source) == (30, "belt")


def test_the_pages_of_one_file_do_not_count_their_overlap_twice():
    pages = [on_its_pipe(page(start, start + 5, start=1000, unit_mm=10), PIPE) for start in (0, 30, 280)]
    assert shown_twice_mm(pages) == pytest.approx(100 + 8, abs=1)
