"""Floors under the shipped model's recall and false calls, on seeded simulated films that it was not trained on."""

from collections import Counter

import cv2
import numpy as np
import pytest

from support.boxes import at
from weldwatch.domain import FilmHints, Kind, Scale, ScaleSource, Status
from weldwatch.simulator import simulate_film
from weldwatch.training.scenes import SIMULATED_KINDS

MM_PER_PX, EACH_KIND = 0.08, 8
# Of eight flaws of each kind, which go down to the limit of what can be seen: the least found, and the least named.
# Most lie one short of the measured count, since processors round differently.
FLOORS = {
    Kind.CRACK: (5, 4),
    Kind.LACK_OF_FUSION: (3, 3),
    Kind.LACK_OF_PENETRATION: (5, 4),
    Kind.SLAG: (7, 5),
    Kind.UNDERCUT: (6, 6),
    Kind.PORE: (5, 4),
    Kind.BURN_THROUGH: (8, 7),
    Kind.ROOT_CONCAVITY: (8, 6),
    Kind.UNDERFILL: (7, 5),
    Kind.TUNGSTEN: (6, 6),
    Kind.OTHER: (6, 6),
}
# The most false calls on all 4 m of seam. The simulator's sound beads have shallow grooves that pass for undercut
# or for a faint lack.
MOST_FALSE = dict.fromkeys(SIMULATED_KINDS, 2) | {Kind.CRACK: 1, Kind.UNDERCUT: 6}
MOST_FALSE |= {Kind.LACK_OF_FUSION: 4, Kind.LACK_OF_PENETRATION: 4}


@pytest.fixture(scope="module")
def results(inspector, tmp_path_factory):
    """Each film with its inspection. Four flaws share a film, and four more films are sound."""
    kinds = np.random.default_rng(0).permutation(len(SIMULATED_KINDS) * EACH_KIND) % len(SIMULATED_KINDS)
    lots = [[SIMULATED_KINDS[index] for index in lot] for lot in kinds.reshape(-1, 4)] + [[]] * 4
    films = [simulate_film(100 + seed, lot, 160, mm_per_px=MM_PER_PX, plain=False) for seed, lot in enumerate(lots)]
    folder = tmp_path_factory.mktemp("floors")
    for number, film in enumerate(films):
        cv2.imwrite(str(folder / f"{number:02}.bmp"), film.pixels)
    hints = FilmHints(scale=Scale(mm_per_px=MM_PER_PX, source=ScaleSource.OPTION))
    inspections = (inspection for _, inspection, _ in inspector.inspect_each(sorted(folder.iterdir()), hints))
    return list(zip(films, inspections, strict=True))


@pytest.mark.parametrize("kind", SIMULATED_KINDS)
def test_each_kind_is_found_and_named(results, kind):
    calls = [at(inspection, flaw.box) for film, inspection in results for flaw in film.flaws if flaw.kind is kind]
    found, named = sum(map(bool, calls)), sum(any(each.kind is kind for each in own) for own in calls)
    least_found, least_named = FLOORS[kind]
    assert found >= least_found
    assert named >= least_named


def test_most_lines_are_sized_to_within_a_tenth(results):
    errors = [
        max(each.length_mm for each in calls) / (np.hypot(*flaw.box[2:]) * MM_PER_PX) - 1
        for film, inspection in results
        for flaw in film.flaws
        if flaw.kind.is_planar and (calls := at(inspection, flaw.box))
    ]
    assert np.median(np.abs(errors)) < 0.1
    assert np.percentile(errors, 90) < 0.35


def test_few_calls_of_any_kind_are_false(results):
    false = Counter()
    for film, inspection in results:
        true = {each.number for flaw in film.flaws for each in at(inspection, flaw.box)}
        false.update(each.kind for each in inspection.indications if each.relevant and each.number not in true)
    assert {kind: count for kind, count in false.items() if count > MOST_FALSE[kind]} == {}


def test_no_flawed_film_is_clear_and_sound_ones_can_be(results):
    clear = [film for film, inspection in results if inspection.status is Status.CLEAR]
    assert not any(film.flaws for film in clear)
    assert len(clear) >= 2


def test_no_single_film_is_taken_for_several(results):
    assert not [inspection.reason for _, inspection in results if "another film" in (inspection.reason or "")]


def test_a_plain_crack_is_named_at_any_angle_and_place_and_beside_other_flaws(scorer, tmp_path):
    films = [tmp_path / f"{seed}.bmp" for seed in range(3)]
    for seed, film in enumerate(films):
        cv2.imwrite(str(film), simulate_film(200 + seed, [], 200, mm_per_px=MM_PER_PX).pixels)
    counts = scorer("stray_cracks").count(scorer("odd_flaws").as_located(films, MM_PER_PX), seed=0)
    # The model card says how often that one passes for undercut alone.
    del counts["in undercut"]
    assert {kind: named for kind, (named, _, drawn) in counts.items() if named < 2 or drawn != 3} == {}
