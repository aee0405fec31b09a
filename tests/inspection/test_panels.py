"""Pictures of several films, and the fingerprints of real beads."""

from functools import cache
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from weldwatch.domain import Polarity, Status
from weldwatch.imaging.arrays import to_bytes
from weldwatch.inspection import panels
from weldwatch.inspection.fingerprint import fingerprint
from weldwatch.inspection.joins import jogs, may_be_a_join, notches
from weldwatch.inspection.panels import locate_each_film
from weldwatch.simulator import markers, simulate_film
from weldwatch.simulator.exposure import expose, film_curve
from weldwatch.simulator.film import random_seam
from weldwatch.simulator.plate import Plate
from weldwatch.welds.fingerprints import overlap

FILMS = Path(__file__).parents[3] / "shared" / "field" / "films"
MM = 0.2


@cache
def film(seed):
    return simulate_film(seed, [], 180, mm_per_px=MM, joint=f"J-{seed}").pixels


def laid(*places, backdrop=250, degrees=0):
    """Films, each with its left and top. Where they overlap, the light passes through both."""
    size = np.max([np.add(pixels.shape, (y, x)) for pixels, x, y in places], axis=0) + 160
    light, is_bare = np.ones(size), np.ones(size, bool)
    for pixels, x, y in places:
        window = np.s_[y + 80 : y + 80 + len(pixels), x + 80 : x + 80 + len(pixels[0])]
        light[window] *= pixels / 255
        is_bare[window] = False
    turn = cv2.getRotationMatrix2D((size[::-1] / 2).tolist(), degrees, 1)
    picture = np.where(is_bare, backdrop, 255 * light).astype(np.uint8)
    return cv2.warpAffine(picture, turn, picture.shape[::-1], borderValue=backdrop)


def doubts(inspector, pixels):
    strips = locate_each_film(pixels, inspector._networks, Polarity.AUTO)
    return [{each.code for each in strip.doubts} for strip in strips]


def test_films_that_touch_each_get_their_own_lettering_and_belt(inspect):
    inspection = inspect(laid((film(5), 0, 0), (film(6), 40, len(film(5))), degrees=3), MM)
    [page] = inspection.pages
    assert [(each.strip, each.text[-3:]) for each in page.lettering if "J-" in each.text] == [(1, "J-5"), (2, "J-6")]
    assert ([belt.strip for belt in page.belts], inspection.reason) == ([1, 2], None)


@pytest.mark.parametrize(
    ("x", "y", "backdrop", "doubt"),
    [
        pytest.param(0, 310, 5, set(), id="long edges overlap"),
        pytest.param(920, 20, 250, set(), id="ends lie close"),
        pytest.param(850, 20, 250, {"film_ends_meet"}, id="ends overlap"),
        pytest.param(900, 0, 5, {"film_ends_meet"}, id="ends touch, with the beads in line"),
    ],
)
def test_films_are_parted_and_doubted_only_if_weld_may_be_hidden(inspector, x, y, backdrop, doubt):
    assert doubts(inspector, laid((film(5), 0, 0), (film(6), x, y), backdrop=backdrop)) == [doubt] * 2


@pytest.mark.parametrize("y", [190, 235])
def test_films_that_lie_half_over_each_other_are_all_doubted(inspector, y):
    found = doubts(inspector, laid((film(5), 0, 0), (film(6), 0, y)))
    assert {"films_not_parted" in each for each in found} == {True}


@pytest.mark.parametrize(("columns", "is_doubted"), [(np.s_[20:], True), (np.s_[21:24], False)])
def test_a_bead_that_changes_for_good_may_be_two_films_but_a_wire_is_not(columns, is_doubted):
    narrow, wide = (np.exp(-(((np.arange(200) - 100) / width) ** 4))[:, None] for width in (15, 35))
    logs = narrow + np.random.default_rng(0).normal(0, 0.01, (200, 41))
    logs[:, columns] += wide - narrow
    assert may_be_a_join(logs, 45) == is_doubted


@pytest.mark.parametrize("half_height", [20, 50])
def test_a_black_hole_in_the_bead_is_not_taken_for_another_film(inspector, half_height):
    holed = film(5).copy()
    holed[172 - half_height : 172 + half_height, 380:420] = 0
    assert doubts(inspector, holed) == [set()]


def test_a_thick_wire_on_a_light_film_is_not_taken_for_a_gap(inspector):
    light = 170 + film(5) // 6
    light[10:-10, 450:455], light[160:184, 100:200] = 240, 0
    assert doubts(inspector, light) == [set()]


@pytest.mark.parametrize("seed", [5128, 5176])
def test_a_sharp_root_or_toe_is_not_the_edge_of_another_film(inspector, seed):
    assert doubts(inspector, simulate_film(seed, [], 180, mm_per_px=0.1, plain=False).pixels) == [set()]


def straight(*edges):
    """The logarithms of a light box with stretches of film on it, each 100 long and given by its top and bottom."""
    logs = np.zeros((120, 100 * len(edges)), np.float32)
    for index, (top, bottom) in enumerate(edges):
        logs[top:bottom, 100 * index : 100 * index + 100] = -1
    return logs


@pytest.mark.parametrize(
    ("second", "columns"),
    [
        pytest.param((36, 96), [99], id="another film lies a little lower"),
        pytest.param((44, 86), [99], id="a narrower film"),
        pytest.param((20, 90), [], id="a label on one edge"),
        pytest.param((68, 76), [], id="a long, dark flaw"),
        pytest.param((40, 80), [], id="a run-off tab"),
    ],
)
def test_two_films_meet_where_both_long_edges_jump(second, columns):
    assert [top[0] for top, _ in jogs(straight((30, 90), second), 10)] == columns
    assert list(jogs(straight((30, 90), second), 40)) == []


def test_films_of_one_density_with_their_beads_in_line_are_parted_by_their_edges(inspector):
    whole = film(5)
    assert doubts(inspector, laid((whole[:-30, :450], 0, 0), (whole[30:, 450:], 450, 30))) == [{"film_ends_meet"}] * 2


def test_a_far_jump_of_one_edge_is_worth_a_close_look():
    assert [list(notches(straight((30, 90), (30, bottom)), 10)) for bottom in (70, 86)] == [[99], []]


@pytest.mark.skipif(not FILMS.is_dir(), reason="needs the field films")
def test_the_black_mask_beside_a_dense_film_is_not_part_of_it(inspector):
    dense = cv2.imread(str(FILMS / "field-11.jpg"), cv2.IMREAD_GRAYSCALE)[25:-25, 380:3000]
    [strip] = locate_each_film(np.pad(dense, 600, constant_values=3), inspector._networks, Polarity.AUTO)
    assert strip.film.any(axis=1).sum() * strip.view.step == pytest.approx(len(dense), rel=0.08)


def test_a_film_whose_weld_cannot_be_found_keeps_its_neighbour_from_being_clear(inspect):
    spoilt = film(6).copy()
    spoilt[70:-70] = np.median(spoilt[70:90])
    inspection = inspect(laid((film(5), 0, 0), (spoilt, 0, len(film(5)) + 10)), MM)
    assert (inspection.status, inspection.reasons[0].code) == (Status.NOT_EVALUABLE, "films_not_parted")


def test_a_white_bar_across_one_film_is_not_taken_for_a_harmless_gap(inspector):
    barred = film(5).copy()
    barred[:, 430:470] = 250
    assert doubts(inspector, laid((barred, 0, 0))) == [{"film_ends_meet"}] * 2


def test_a_wide_crack_across_the_bead_parts_no_film(inspector):
    cracked = film(5).copy()
    cracked[80:-80, 450:460] = 2
    assert doubts(inspector, laid((cracked, 0, 0))) == [set()]


def test_films_side_by_side_are_each_looked_at_closely_only_once(inspector, monkeypatch):
    spy = Mock(wraps=panels.locate)
    monkeypatch.setattr(panels, "locate", spy)
    assert doubts(inspector, laid((film(5), 0, 0), (film(6), 0, len(film(5))))) == [set()] * 2
    assert spy.call_count == 2


def test_one_strip_whose_belt_jumps_is_never_clear(inspect):
    plate = Plate(np.random.default_rng(1), (350, 1700), MM, 60)
    random_seam(plate, 35, 0, 12)
    for index, number in enumerate((40, 45, 50, 185, 190, 195)):
        markers.joint_name(plate, (15 + 50 * index + 20 * (index > 2), 63), str(number))
    inspection = inspect(laid((to_bytes(expose(plate, film_curve(plate))), 0, 0)), MM)
    assert ([each.code for each in inspection.reasons], inspection.pages[0].belts) == (["films_not_parted"], ())


def test_the_shadow_of_the_next_cassette_parts_no_film(inspector):
    shade = 1 + 0.6 * np.clip((np.arange(len(film(5)[0])) - 500) / 8, 0, 1)
    assert doubts(inspector, laid((np.minimum(film(5) * shade, 255), 0, 0))) == [set()]


def on_a_scanners_bed(*numbers):
    films = [cv2.imread(str(FILMS / f"field-{number}.jpg"), cv2.IMREAD_GRAYSCALE) for number in numbers]
    width = max(film.shape[1] for film in films)
    return films, np.vstack(
        [np.pad(film, ((60, 60), (0, width - film.shape[1])), constant_values=247) for film in films]
    )


@pytest.mark.skipif(not FILMS.is_dir(), reason="needs the field films")
def test_a_films_own_edge_on_the_light_is_no_overlap(inspector):
    assert doubts(inspector, on_a_scanners_bed(30, 33, 37)[1]) == [set()] * 3


@pytest.mark.skipif(not FILMS.is_dir(), reason="needs the field films")
def test_each_film_on_a_scanners_bed_is_found_once_and_known_by_its_bead(inspector):
    def fingerprints(pixels):
        return [fingerprint(pixels, strip) for strip in locate_each_film(pixels, inspector._networks, Polarity.AUTO)]

    films, bed = on_a_scanners_bed(29, 30, 33)
    [copy] = fingerprints(cv2.resize(films[1][:, 2300:600:-1], None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA))
    assert [overlap(copy, each).is_same_weld for each in fingerprints(bed)] == [False, True, False]


@pytest.mark.parametrize(("gap", "is_apart"), [(15, True), (5, False)])
def test_a_narrow_bead_close_beside_a_wide_one_is_another_film(gap, is_apart):
    wide, bead = np.zeros((120, 300), bool), np.zeros((120, 300), bool)
    wide[10:50] = bead[10:50] = bead[50 + gap : 66 + gap] = True
    tracks = Mock(usual_width=40, band=lambda _: wide), Mock(usual_width=16)
    assert panels._has_beads_apart(Mock(bead=bead, tracks=tracks, is_on_a_pipe=False)) is is_apart
