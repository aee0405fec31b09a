"""From the outliner's maps to indications, on maps drawn for the purpose."""

import cv2
import numpy as np
import pytest

from weldwatch.domain import Kind
from weldwatch.imaging.view import View
from weldwatch.inspection.judging import Flaw
from weldwatch.inspection.measuring import measure
from weldwatch.inspection.outlining import FlawMaps
from weldwatch.inspection.proposals import propose
from weldwatch.inspection.seam import Seam
from weldwatch.models.manifest import Thresholds

SHAPE = (300, 1500)
PX = 1 / 0.08
KINDS = tuple(Kind)


def in_pixels(points):
    return [tuple(round(value * PX) for value in point) for point in points]


def indications(lines=(), pores=(), wide=(), *, fringe=0, scale=0.04, relevant_mm=0.8, confidence=0.99):
    """Lines are (kind, start, end), pores (x, y, diameter) and wide flaws (kind, corner, opposite corner), in mm.

    The bead runs from y = 6 to 18.
    """
    chance, kinds = np.full(SHAPE, 0.001, np.float32), np.zeros(SHAPE, np.uint8)
    for kind, *corners in wide:
        cv2.rectangle(chance, *in_pixels(corners), 0.95, -1)
        cv2.rectangle(kinds, *np.add(in_pixels(corners), [[-4], [4]]).tolist(), KINDS.index(kind), -1)
    for kind, *ends in lines:
        cv2.line(chance, *in_pixels(ends), 0.95, 2)
        cv2.line(kinds, *in_pixels(ends), KINDS.index(kind), 7)
    for x, y, diameter in pores:
        distance = np.hypot(*(np.mgrid[: SHAPE[0], : SHAPE[1]] / PX - np.reshape((y, x), (2, 1, 1))))
        chance[(distance < diameter / 2 + fringe) & (chance < 0.3)] = 0.3
        chance[distance < diameter / 2] = 0.95
        kinds[distance < diameter / 2 + fringe + 0.2] = KINDS.index(Kind.PORE)
    view, bead = View((0.5, 0.5), 2, 0, *SHAPE[::-1]), np.zeros(SHAPE, bool)
    bead[75:225] = True
    maps = FlawMaps(np.log(chance / (1 - chance)), 9 * np.eye(len(KINDS), dtype="f")[kinds[2::4, 2::4]], KINDS)
    flaws = [Flaw(max(each.family.value, key=each.share), confidence, each) for each in propose(maps, Thresholds())]
    masks = {"bead": bead, "inspected": bead, "covered": ~bead}
    seam = Seam(strip=None, original=np.zeros((600, 3000)), view=view, picture=chance, grain=chance, **masks)
    return measure(seam, flaws, scale, relevant_mm)


def test_a_broken_crack_is_one_indication_with_its_size_and_place():
    (crack,) = indications([(Kind.CRACK, (x, 14), (x + 7, 14)) for x in (20, 30, 40, 50)])
    assert (crack.kind, crack.iso_6520, len(crack.outlines)) == (Kind.CRACK, "100", 4)
    assert crack.length_mm == pytest.approx(37, abs=0.4)
    assert crack.width_mm < 0.35
    assert (crack.in_mm(crack.along_px), crack.in_mm(crack.across_px)) == pytest.approx((20, 2), abs=0.2)
    assert crack.box == pytest.approx((500, 348, 925, 6), abs=6)


def test_transverse_cracks_side_by_side_are_counted_apart():
    assert len(indications([(Kind.CRACK, (x, 8), (x, 16)) for x in (20, 24, 28)])) == 3


def test_a_broken_transverse_crack_is_one_indication():
    (crack,) = indications([(Kind.CRACK, (20, 7), (20, 11)), (Kind.CRACK, (20.6, 13), (20.6, 17))])
    assert crack.length_mm == pytest.approx(10, abs=0.4)


@pytest.mark.parametrize("lack", [Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION])
@pytest.mark.parametrize(
    ("ends", "lengths"),
    [([(30, 10), (30.5, 14)], (80, 4)), ([(90.3, 12), (100, 13)], (80, 10)), ([(40, 12), (44, 12)], (80,))],
)
def test_a_crack_across_a_lack_or_on_from_it_keeps_its_name_but_a_short_stretch_of_the_lack_does_not(
    lack, ends, lengths
):
    found = indications([(lack, (10, 12), (90, 12)), (Kind.CRACK, *ends)])
    assert [(each.kind, round(each.length_mm)) for each in found] == list(
        zip((lack, Kind.CRACK), lengths, strict=False)
    )


def test_a_pore_on_a_line_leaves_the_line_whole():
    found = indications([(Kind.LACK_OF_PENETRATION, (10, 12), (50, 12))], [(30, 12, 2)])
    assert [(each.kind, round(each.length_mm)) for each in found] == [(Kind.LACK_OF_PENETRATION, 40), (Kind.PORE, 2)]


@pytest.mark.parametrize(("diameter", "limit", "relevant"), [(0.6, 0.8, False), (1.0, 0.8, True), (0.6, 0.5, True)])
def test_a_lone_pore_counts_from_the_relevant_size(diameter, limit, relevant):
    (pore,) = indications(pores=[(30, 12, diameter)], relevant_mm=limit)
    assert pore.length_mm == pytest.approx(diameter, abs=0.1)
    assert (pore.iso_6520, pore.relevant) == ("2011", relevant)


@pytest.mark.parametrize(("confidence", "relevant"), [(0.99, True), (0.6, False)])
def test_a_pore_that_cannot_be_sized_counts_when_confident(confidence, relevant):
    (pore,) = indications(pores=[(30, 12, 0.6)], scale=None, confidence=confidence)
    assert (pore.length_mm, pore.relevant) == (None, relevant)


def test_small_pores_count_as_a_cluster_or_a_line():
    cluster = [(30, 10, 0.5), (31.5, 11, 0.5), (30, 12, 0.6), (29, 11, 0.5)]
    line = [(60 + 1.5 * index, 12, 0.5) for index in range(6)]
    found = indications(pores=cluster + line)
    assert sorted((each.iso_6520, each.relevant, len(each.outlines)) for each in found) == [
        ("2013", True, 4),
        ("2014", True, 6),
    ]
    assert max(each.in_mm(each.largest_pore_px) for each in found) == pytest.approx(0.6, abs=0.1)


def test_a_thin_tail_does_not_add_to_a_pore():
    (pore,) = indications([(Kind.PORE, (30, 12), (34, 12))], [(30, 12, 2)])
    assert (pore.length_mm, pore.width_mm) == pytest.approx((2, 2), abs=0.2)
    assert pore.iso_6520 == "2011"


def test_pores_that_only_a_doubtful_fringe_links_are_sized_apart():
    found = indications(pores=[(30, 12, 1), (31.6, 12, 1.2), (30.6, 13.5, 0.6)], fringe=0.5)
    assert sorted(each.length_mm for each in found) == pytest.approx([0.6, 1, 1.2], abs=0.1)


def test_a_wormhole_keeps_its_length():
    (pore,) = indications(pores=[(30 + step / 10, 12, 0.8) for step in range(33)])
    assert (pore.length_mm, pore.iso_6520) == (pytest.approx(4, abs=0.15), "2015")


def test_a_wide_flaw_has_its_own_size():
    (hole,) = indications(wide=[(Kind.BURN_THROUGH, (30, 9), (40, 15))])
    assert (hole.kind, hole.iso_6520, hole.relevant) == (Kind.BURN_THROUGH, "510", True)
    assert (hole.length_mm, hole.width_mm) == pytest.approx((10, 6), abs=0.3)


def test_a_crack_and_a_pore_inside_a_wide_flaw_are_reported_too():
    found = indications([(Kind.CRACK, (32, 11), (38, 11))], [(45, 12, 1)], [(Kind.ROOT_CONCAVITY, (30, 10), (50, 14))])
    assert {each.kind for each in found} == {Kind.CRACK, Kind.PORE, Kind.ROOT_CONCAVITY}


@pytest.mark.parametrize("kind", [Kind.UNDERFILL, Kind.BURN_THROUGH, Kind.ROOT_CONCAVITY])
def test_a_round_hollow_does_not_swallow_the_crack_in_it(kind):
    found = indications([(Kind.CRACK, (22, 12), (28, 12))], wide=[(kind, (20, 7), (30, 17))])
    assert {each.kind for each in found} == {Kind.CRACK, kind}


def test_a_crack_that_cuts_a_wide_flaw_in_two_leaves_it_one_flaw():
    found = indications([(Kind.CRACK, (40, 7), (40, 17))], wide=[(Kind.ROOT_CONCAVITY, (30, 10), (50, 14))])
    assert {each.kind: round(each.length_mm) for each in found} == {Kind.CRACK: 10, Kind.ROOT_CONCAVITY: 20}
    assert len(found) == 2


@pytest.mark.parametrize(("length", "relevant"), [(0.4, False), (2, True)])
def test_tungsten_counts_from_the_same_size_as_a_pore(length, relevant):
    (chip,) = indications([(Kind.TUNGSTEN, (30, 12), (30 + length, 12))])
    assert (chip.kind, chip.relevant) == (Kind.TUNGSTEN, relevant)
