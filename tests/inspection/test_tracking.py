"""Following a bead, on locator's maps drawn for the purpose."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weldwatch.imaging.departure import Departure
from weldwatch.inspection.bands import mirror_outside, runs
from weldwatch.inspection.tracking import follow_beads

ROWS, COLUMNS = np.ogrid[:160, :600]
FILM, METAL = np.ones((160, 600), bool), np.full((160, 600), 90.0)


def bead_at(centre, width=30):
    return (np.abs(ROWS - centre + 0 * COLUMNS) < width / 2).astype(np.float32) * 0.97


@settings(max_examples=25)
@given(st.floats(-0.08, 0.08), st.integers(0, 450), st.integers(10, 150))
def test_the_band_stays_on_the_weld_where_the_locator_loses_it(slope, start, length):
    centre = 80 + slope * (COLUMNS - 300)
    chance = bead_at(centre)
    chance[:, start : start + length] = 0
    bead, (track,) = follow_beads(chance, FILM, METAL)
    assert np.abs(track.centre - centre).max() < 6
    assert bead[np.abs(ROWS - centre) < 8].all()
    assert track.on_metal.all()
    assert runs(~track.followed) == [[start, start + length]]


def test_a_bulge_does_not_pull_the_track_aside():
    chance = bead_at(80)
    chance[30:80, 280:310] = 0.65
    _, (track,) = follow_beads(chance, FILM, METAL)
    assert (np.abs(track.centre - 80).max(), track.usual_width) == pytest.approx((0, 30), abs=1.5)


def test_a_bead_keeps_its_width_where_the_locator_loses_a_toe():
    bead, _ = follow_beads(bead_at(80, np.where(COLUMNS < 200, 30, 24)), FILM, METAL)
    assert runs(bead[:, 500]) == runs(bead[:, 100]) == [[66, 95]]


def test_a_track_that_swerves_has_not_followed_the_bead_but_an_arc_has():
    _, (swerving,) = follow_beads(bead_at(np.interp(COLUMNS, (290, 320), (70, 95))), FILM, METAL)
    assert not swerving.followed[275:335].any()
    assert swerving.followed[:200].all()
    _, (arc,) = follow_beads(bead_at(40 + 80 * (COLUMNS / 300 - 1) ** 2), FILM, METAL)
    assert arc.followed.all()


def test_a_second_bead_gets_a_track_and_a_branch_is_kept():
    chance = np.maximum(bead_at(30, 24), bead_at(120, 24))
    chance[30:120, 200:224] = 0.97
    bead, tracks = follow_beads(chance, FILM, METAL)
    assert sorted(round(track.centre[500]) for track in tracks) == [30, 120]
    assert bead[75, 212]
    assert not bead[75, 400]


def test_the_weld_may_end_with_the_part_but_not_on_metal():
    chance, burnt, gap = bead_at(80), METAL.copy(), METAL.copy()
    chance[:, 450:], burnt[:, 460:], gap[65:95, 450:] = 0, 0, 0
    assert runs(follow_beads(chance, FILM, burnt)[1][0].on_metal) == [[0, 460]]
    assert follow_beads(chance, FILM, gap)[1][0].on_metal.all()


def test_what_lies_off_the_film_becomes_its_mirror_image():
    picture, film = np.tile(np.arange(10.0), (4, 1)), np.zeros((4, 10), bool)
    film[1:, 2:7] = True
    picture[~film] = 255
    mirror_outside(picture, film)
    assert picture.tolist() == [[3, 2, 2, 3, 4, 5, 6, 6, 5, 4]] * 4


def test_a_hole_departs_from_its_seam_and_an_overlapping_film_does_not():
    rows, columns = np.ogrid[:144, :700]
    centre = 60 + 0.03 * columns
    bead = np.abs(rows - centre) < 24
    light = (100 + 40 * np.exp(-(((rows - centre) / 16) ** 2))) * np.where(columns > 450, 1.5, 1)
    light[60:72, 200:220] *= 0.6
    picture = (light - 40 + np.random.default_rng(0).normal(0, 0.3, light.shape)).astype(np.float32)
    from_usual = Departure.of(picture, bead, [centre[0]], 48).from_usual
    assert from_usual[66, 210] == pytest.approx(np.log(0.6), abs=0.03)
    assert np.abs(from_usual[:, 240:][bead[:, 240:]]).max() < 0.04


def test_a_bead_that_fades_toward_a_pipes_light_ends_does_not_depart_from_itself():
    rows, columns = np.ogrid[:144, :400]
    exposure, bead = 1.5 * (columns / 200 - 1) ** 2, np.abs(rows - 72 + 0 * columns) < 24
    light = 45 * np.exp(exposure + (1.6 - exposure) * 0.8 * np.exp(-(((rows - 72) / 12) ** 2)))
    light[66:78, 180:200] *= 0.7
    picture = (light - 40 + np.random.default_rng(0).normal(0, 0.3, light.shape)).astype(np.float32)
    departure = Departure.of(picture, bead, [np.full(400, 72.0)], 48)
    assert departure.from_usual[72, 190] == pytest.approx(np.log(0.7), abs=0.06)
    assert departure.roughness < 0.03
