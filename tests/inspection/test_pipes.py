"""Small pipes that are seen whole, with the weld across them."""

import cv2
import numpy as np
import pytest

from support.boxes import at
from weldwatch.domain import Box, Status
from weldwatch.imaging.arrays import to_bytes
from weldwatch.simulator import markers, parts
from weldwatch.simulator.exposure import expose, film_curve
from weldwatch.simulator.plate import Plate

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
