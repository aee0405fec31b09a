import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weldwatch.domain import Kind
from weldwatch.simulator import photograph, simulate_film
from weldwatch.simulator.exposure import detector_curve, expose
from weldwatch.simulator.film import random_seam
from weldwatch.simulator.flaws import add_flaw
from weldwatch.simulator.plate import Plate
from weldwatch.simulator.site import Site
from weldwatch.training.frames import whole_frame
from weldwatch.training.scenes import SIMULATED_KINDS, seam_scene

seeds = st.integers(0, 2**32 - 1)


def test_a_seed_gives_one_film():
    first, again, other = (simulate_film(seed, [Kind.CRACK], 30, mm_per_px=0.1) for seed in (1, 1, 2))
    assert np.array_equal(first.pixels, again.pixels)
    assert first.flaws == again.flaws != other.flaws


@given(seeds, st.sampled_from(SIMULATED_KINDS))
def test_a_flaw_changes_the_thickness_where_it_is_labelled(seed, kind):
    plate = Plate(np.random.default_rng(seed), (300, 400), 0.08, 50)
    seam = random_seam(plate, 12, 0, 12)
    before = plate.thickness.copy()
    add_flaw(Site(plate, seam, 16, 20, plain=True), kind)
    removed = before - plate.thickness
    assert [each for each, _ in plate.flaw_boxes()] == [kind]
    assert kind is Kind.OTHER or (removed.max() <= 0 if kind is Kind.TUNGSTEN else removed.min() >= 0)
    assert np.abs(removed[plate.flaws > 0]).sum() > 0.55 * np.abs(removed).sum()


def test_a_flaw_that_the_picture_cannot_show_loses_its_label():
    plate = Plate(np.random.default_rng(0), (300, 600), 0.08, 50)
    seam = random_seam(plate, 12, 0, 12)
    for x in 10, 38:
        add_flaw(Site(plate, seam, x, 12, plain=True), Kind.LACK_OF_PENETRATION)
    plate.thickness[:, 300:] += 100
    expose(plate, detector_curve(plate))
    assert np.unique(plate.flaws).tolist() == [0, 1]


@settings(max_examples=30)
@given(seeds)
def test_scenes_are_finite_pictures_with_their_truth(seed):
    rng = np.random.default_rng(seed)
    scene = seam_scene(rng, (96, 128), 0.1, SIMULATED_KINDS[seed % 9 :][:3], width=8, aside=0.2)
    picture, plate = scene.picture, scene.plate
    frame, maps = whole_frame(rng, (96, 128))
    assert picture.shape == plate.flaws.shape == frame.shape == maps.shape[:2]
    assert np.isfinite(picture).all()
    assert np.isfinite(frame).all()
    assert (maps[..., 1:].max(axis=2) <= maps[..., 0] + 0.01).all()


def test_a_photograph_carries_its_boxes_and_scale():
    film = simulate_film(3, [Kind.PORE], 60, mm_per_px=0.1)
    x, y, width, height = film.flaws[0].box
    film.pixels[:] = 100
    film.pixels[y : y + height, x : x + width] = 10
    shot = photograph(film, 1, (1200, 900), degrees=90)
    box = shot.flaws[0].box
    assert shot.pixels[box.y + 2 : box.y + box.height - 2, box.x + 2 : box.x + box.width - 2].max() < 20
    assert box.height * shot.mm_per_px == pytest.approx(width * 0.1, abs=0.3)
