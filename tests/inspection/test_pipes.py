"""Small pipes that are seen whole, with the weld across them."""

import cv2
import numpy as np
import pytest

from support.boxes import at
from weldwatch.domain import Box, FilmHints, Page, Status
from weldwatch.imaging.arrays import to_bytes
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection.strip import Strip
from weldwatch.simulator import markers, parts
from weldwatch.simulator.exposure import expose, film_curve
from weldwatch.simulator.plate import Plate
from weldwatch.welds.lead_lines import Line

MM_PER_PX = 0.1


def small_pipe(seed):
    """A simulated film, and where its weld crosses the middle half of the pipe."""
    plate = Plate(np.random.default_rng(seed), (700, 1800), MM_PER_PX, 60)
    parts.small_pipe(plate)
    markers.lead_letters(plate, (30, 35), 8, "SIM 4")
    rows = np.flatnonzero(plate.bead.any(axis=1))
    weld = plate.bead & (np.abs(np.arange(700) - rows.mean()) < len(rows) / 4)[:, None]
    return to_bytes(expose(plate, film_curve(plate))), weld


@pytest.mark.parametrize(("seed", "change"), [(12, lambda each: each), (4, np.transpose), (13, np.flip)])
def test_the_weld_is_inspected_and_not_the_walls_and_the_film_is_never_clear(inspect, seed, change):
    pixels, weld = (np.ascontiguousarray(change(each)) for each in small_pipe(seed))
    inspection = inspect(pixels, MM_PER_PX)
    region = np.zeros(pixels.shape, np.uint8)
    cv2.fillPoly(region, [np.array(outline) for outline in inspection.pages[0].inspected], 1)
    assert region[weld].mean() > 0.95
    assert region.mean() < 0.3
    assert inspection.status is not Status.CLEAR
    assert "small pipe" in inspection.reason


def test_a_hole_in_the_weld_is_found_on_a_negative_too(inspect):
    pixels, weld = small_pipe(12)
    y, x = np.unravel_index(cv2.distanceTransform(weld.astype(np.uint8), cv2.DIST_L2, 3).argmax(), weld.shape)
    hole = cv2.GaussianBlur(cv2.circle(np.zeros(weld.shape, np.float32), (x, y), 12, 0.45, -1), (0, 0), 2)
    assert at(inspect(255 - to_bytes(pixels * (1 - hole)), MM_PER_PX), Box(x - 12, y - 12, 24, 24))


@pytest.mark.parametrize(
    ("pipes", "rows", "turns", "names"),
    [
        pytest.param(1, np.s_[170:230], 0, ["J-47"], id="on the pipe"),
        pytest.param(1, np.s_[20:80], 1, ["J-47"], id="beside an upright pipe"),
        pytest.param(2, np.s_[20:80], 0, [], id="beside one of two pipes"),
    ],
)
def test_lettering_along_a_pipe_is_read_whole_unless_it_may_be_anothers(inspector, pipes, rows, turns, names):
    pixels, (body, weld) = np.full((400, 1200), 30, np.uint8), np.zeros((2, 400, 1200), bool)
    body[140:260], weld[140:260, 380:420] = True, True
    pixels[body], pixels[weld], pixels[132:148], pixels[252:268] = 60, 150, 170, 170
    cv2.putText(pixels[rows], "J-47", (600, 50), cv2.FONT_HERSHEY_SIMPLEX, 2, (220,), 2)
    pixels, body, weld = (np.rot90(each, turns).copy() for each in (pixels, body, weld))
    view = View.around(edges_of(pixels.shape), 4, np.pi / 2 * (1 - turns))
    film, bead = (view.sample(each.view(np.uint8)) > 0.5 for each in (body, weld))
    strip = Strip(
        view=view,
        picture=view.sample(pixels),
        film=film,
        bead=bead,
        tracks=(),
        markers=np.zeros_like(film),
        black=60,
        white=170,
        bead_width_px=40,
        film_width_px=None,
        is_on_a_pipe=True,
    )
    lettering = inspector._reader.read(pixels, [strip] * pipes, FilmHints()).lettering
    outline = tuple(map(tuple, strip.film_corners.tolist()))
    page = Page(width=1, height=1, status=Status.CLEAR, strips=(outline,), lettering=lettering)
    assert [line.text for line in Line.all_on(page)] == names
