"""Draws cracks into real films at every angle and place, and beside other flaws, and counts those that are named.

    python benchmarks/stray_cracks.py FOLDER [--seed N]
    python benchmarks/stray_cracks.py FILM... --mm-per-px X [--seed N]

The films are given as for odd_flaws.py. The cracks are as plain as those of plant_flaws.py.
Prints for each kind: those named as cracks, those that at least go to a person as `other`, and those drawn.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from odd_flaws import film_parser, labels_of, outcome, trials
from plant_flaws import FINE_DEPTH, LEAST_LEVELS

from weldwatch.domain import Kind


class Crack(NamedTuple):
    """Places are complex numbers of mm, along the seam and outward from it."""

    angles: tuple = (0, 180)
    """Of its arms, which all start from one place."""
    arm_mm: tuple = (5, 10)
    half_beads: float = 0
    """How far that place lies from the seam's middle, before `beyond_mm` is added."""
    beyond_mm: float = 0
    width_mm: float = 0.2
    host: Callable = lambda rng: []
    """Gives the strokes of another flaw there: each one's ends, width and softness."""


def _pores(rng):
    return [([place] * 2, rng.uniform(0.7, 1.5), 0.15) for place in rng.normal(0, (3, 1.5), (10, 2)) @ (1, 1j)]


CRACKS = {
    "slanting": Crack((45, 225), (4, 8)),
    "crater": Crack((20, 140, 260), (2, 4), 0.2),
    "forked": Crack((0, 160, 210), half_beads=0.3),
    "gaping": Crack(width_mm=1.2),
    "along a toe": Crack(half_beads=1),
    "across a toe": Crack((90, 270), (2.5, 4), 1),
    "beside the bead": Crack(half_beads=1, beyond_mm=2),
    "through pores": Crack(host=_pores),
    "in undercut": Crack(half_beads=1, host=lambda rng: [([-14, 14], 1.5, 0.5)]),
    "across a lack": Crack((90, 270), (3, 5), host=lambda rng: [([-14, 14], 0.6, 0.15)]),
    "on from a lack": Crack((0,), (8, 14), host=lambda rng: [([-15, 0], 0.6, 0.15)]),
    "on from a hole": Crack((0,), (8, 14), host=lambda rng: [([-6, -2], 4, 0.4)]),
}


def draw(picture, label, kind, x, rng):
    """Draws one crack into the picture, and returns its box."""
    crack, seam, mm_per_px, side = CRACKS[kind], np.array(label["seam"], float), label["mm_per_px"], rng.choice([-1, 1])
    top, bottom = (np.interp(x, seam[:, 0], seam[:, toe]) for toe in (1, 2))
    y = (top + bottom) / 2 + side * (crack.half_beads * (bottom - top) / 2 + crack.beyond_mm / mm_per_px)
    near = picture[:, (left := max(round(x - 20 / mm_per_px), 0)) : round(x + 20 / mm_per_px)]

    def stroke(courses, width_mm, soft_mm):
        mask = np.zeros(near.shape, "u1")
        places = (np.column_stack([np.real(each), side * np.imag(each)]) / mm_per_px for each in courses)
        lines = [np.int32(16 * np.add(each, (x - left, y))) for each in places]
        cv2.polylines(mask, lines, False, 255, max(round(width_mm / mm_per_px), 1), cv2.LINE_AA, 4)
        soft = cv2.GaussianBlur(mask.astype("f4"), (0, 0), soft_mm / mm_per_px)
        near[:] -= np.maximum(FINE_DEPTH * near, LEAST_LEVELS) * soft / max(soft.max(), 1)
        return np.add(cv2.boundingRect(mask), (left, 0, 0, 0)).tolist()

    for ends, width_mm, soft_mm in crack.host(rng):
        stroke([ends], width_mm, soft_mm)
    turns = (np.radians(angle) + rng.normal(0, 0.3, round(2 * rng.uniform(*crack.arm_mm))) for angle in crack.angles)
    return stroke([np.r_[0, np.cumsum(np.exp(1j * each))] / 2 for each in turns], crack.width_mm, 0.12)


def count(labels, seed):
    counts = {kind: np.zeros(3, int) for kind in CRACKS}
    for kind, box, _, page, found in trials(labels, seed, CRACKS, draw):
        cracks = [each for each in found if each.kind is Kind.CRACK]
        unnamed = [each for each in found if Kind.OTHER in (each.kind, each.second_kind)]
        counts[kind] += outcome(box, page, cracks)[0], outcome(box, page, cracks + unnamed)[0], 1
    return {kind: each.tolist() for kind, each in counts.items()}


if __name__ == "__main__":
    given = film_parser(__doc__).parse_args()
    print(json.dumps(count(labels_of(given), given.seed)))
