"""Draws cracks into real films at every angle and place, and counts those that are found and named.

    python benchmarks/stray_cracks.py FOLDER [--seed N] [--depth SHARE]
    python benchmarks/stray_cracks.py FILM... --mm-per-px X [--seed N] [--depth SHARE]

The films are given as for odd_flaws.py. A crack takes SHARE of the light, which by default is as much as those of
score_field.py take. Prints for each kind: those reported, those named as cracks, and those drawn.
"""

import json
from collections import defaultdict
from functools import partial

import cv2
import numpy as np
from odd_flaws import film_parser, labels_of, outcome, trials

from weldwatch.domain import Kind

# Where its middle lies: in half beads from the seam's middle, plus mm further out. Then its arms' angles, and their mm.
CRACKS = {
    "slanting": (0, 0, (45, 225), (4, 8)),
    "crater": (0.2, 0, (20, 140, 260), (2, 4)),
    "forked": (0.3, 0, (0, 160, 210), (5, 10)),
    "along a toe": (1, 0, (0, 180), (5, 10)),
    "across a toe": (1, 0, (90, 270), (2.5, 4)),
    "beside the bead": (1, 2, (0, 180), (5, 10)),
}


def draw(depth, picture, label, kind, x, rng):
    """Draws one crack into the picture, and returns its box."""
    aside, beyond_mm, angles, arm_mm = CRACKS[kind]
    seam, mm_per_px, side = np.array(label["seam"], float), label["mm_per_px"], rng.choice([-1, 1])
    top, bottom = (np.interp(x, seam[:, 0], seam[:, toe]) for toe in (1, 2))
    middle = x + 1j * ((top + bottom) / 2 + side * (aside * (bottom - top) / 2 + beyond_mm / mm_per_px))
    mask = np.zeros(picture.shape, "u1")
    for angle in angles:
        steps = np.exp(1j * (side * np.radians(angle) + rng.normal(0, 0.3, round(2 * rng.uniform(*arm_mm)))))
        course = middle + np.r_[0, np.cumsum(steps)] * 0.5 / mm_per_px
        points = np.int32(16 * np.column_stack([course.real, course.imag]))
        cv2.polylines(mask, [points], False, 255, max(round(0.2 / mm_per_px), 1), cv2.LINE_AA, 4)
    soft = cv2.GaussianBlur(mask.astype("f4"), (0, 0), 0.12 / mm_per_px)
    picture *= 1 - depth * soft / max(soft.max(), 1)
    return cv2.boundingRect(mask)


if __name__ == "__main__":
    parser = film_parser(__doc__)
    parser.add_argument("--depth", type=float, default=0.22)
    given, counts = parser.parse_args(), defaultdict(lambda: np.zeros(3, int))
    for kind, box, _, page, found in trials(labels_of(given), given.seed, CRACKS, partial(draw, given.depth)):
        cracks = [each for each in found if each.kind is Kind.CRACK]
        counts[kind] += outcome(box, page, found)[0], outcome(box, page, cracks)[0], 1
    print(json.dumps({kind: counts[kind].tolist() for kind in CRACKS}))
