"""Where a film lies in its picture, and where it ends."""

import cv2
import numpy as np
import pytest

from weldwatch.domain import Polarity
from weldwatch.inspection.film_ends import columns_on_film
from weldwatch.inspection.locate import glance, locate
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks

ROWS, COLUMNS = np.mgrid[:160, :600]


def spanned(light, traced=(150, 450), change=lambda picture: None):
    """The first and last column found, for a film from 150 to 450 whose outline the locator drew from 60 to 540."""
    film, bead = (abs(ROWS - 80) < 50) & (abs(COLUMNS - 300) < 150), abs(ROWS - 80) < 12
    picture = np.where(film, 40 + 60 * bead, light).astype(np.float32)
    change(picture)
    outline = (abs(ROWS - 80) < 50) & (abs(COLUMNS - 300) < 240)
    found = columns_on_film(picture, outline, bead & (traced[0] < COLUMNS) & (traced[1] > COLUMNS))
    return np.flatnonzero(found)[[0, -1]].tolist()


@pytest.mark.parametrize("middle", [150, 300, 420])
@pytest.mark.parametrize("fall", [0, 0.3, 0.45])
def test_a_film_ends_at_the_light_box_however_unevenly_that_is_lit(middle, fall):
    light = 250 * np.exp(-fall * ((COLUMNS - middle) / 360) ** 2)
    assert spanned(light) == pytest.approx([150, 450], abs=6)


@pytest.mark.parametrize("beyond", [0, 60, 110])
def test_a_bar_of_lead_at_which_the_locator_stops_does_not_end_the_film(beyond):
    def lay_bar(picture):
        picture[31:130, 380:450] += beyond
        picture[31:130, 360:380] = 250

    assert spanned(250, (150, 360), lay_bar)[1] > 444


def test_an_upright_film_is_seen_as_it_would_be_lying_down(sound):
    networks = Networks.of(read_model(None))
    ((_, lying),), ((_, upright),) = (glance(each, networks).films for each in (sound.pixels, sound.pixels.T.copy()))
    assert np.abs(upright.T - lying).mean() < 0.002


@pytest.mark.parametrize("backdrop", [8, 245])
def test_a_small_film_on_a_bare_backdrop_is_found_as_it_is_by_itself(sound, backdrop):
    film, networks = cv2.resize(sound.pixels, None, fx=0.25, fy=0.25), Networks.of(read_model(None))
    frame = np.pad(film, ((1200, 1900), (900, 3000)), constant_values=backdrop)
    (alone,), (small,) = (locate(each, networks, Polarity.AUTO) for each in (film, frame))
    assert small.bead_width_px == pytest.approx(alone.bead_width_px, rel=0.2)
