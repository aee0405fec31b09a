"""Draws flaws that the simulator does not know into real films, and counts those that pass in silence.

    python benchmarks/odd_flaws.py FOLDER [--seed N]

FOLDER holds films and their labels.json, as for score_field.py. Each film gets each flaw once, two to a copy.
Prints for each kind: those reported, those missed where the result names an unseen stretch, and those drawn.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from plant_flaws import places

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Scale, ScaleSource
from weldwatch.imaging.decode import read_pages
from weldwatch.inspection.inspector import Inspector

# Each is an ellipse: its ranges of mm along and across the seam, the mm of its soft rim, and the light that it leaves.
FLAWS = {
    "pit at a toe": ((2, 5), (2, 5), 0.2, 0.6),
    "open crack across a toe": ((0.5, 0.9), (5, 8), 0.12, 0.55),
    "cut through the seam": ((1.5, 4), (30, 40), 0.2, 0.65),
    "wide soft hollow": ((14, 24), (7, 10), 2.0, 0.65),
    "stub of wire": ((6, 14), (1.2, 2.4), 0.15, 1.35),
    "lump of metal": ((4, 7), (4, 7), 0.3, 1.35),
}


def draw(picture, label, kind, x, rng):
    """Draws one flaw into the picture, and returns its box."""
    along, across, rim_mm, light = FLAWS[kind]
    seam, mm_per_px = np.array(label["seam"], float), label["mm_per_px"]
    toes = [np.interp(x, seam[:, 0], seam[:, side]) for side in (1, 2)]
    y = np.interp(rng.integers(2) if "toe" in kind else rng.uniform(0.3, 0.7), [0, 1], toes)
    size = rng.uniform(*along) / mm_per_px, rng.uniform(*across) / mm_per_px
    mask = cv2.ellipse(np.zeros(picture.shape, "u1"), ((x, y), size, rng.uniform(-8, 8)), 1, -1)
    picture *= 1 + (light - 1) * cv2.GaussianBlur(mask.astype("f4"), (0, 0), rim_mm / mm_per_px)
    return cv2.boundingRect(mask)


def trials(folder, seed):
    """Each drawn flaw's kind and box, with the picture, its page and its relevant indications."""
    inspector, rng = Inspector(InspectionSettings()), np.random.default_rng(seed)
    for label in json.loads((folder / "labels.json").read_text()):
        film = next(read_pages(folder / label["file"]))
        hints = FilmHints(scale=Scale(mm_per_px=label["mm_per_px"], source=ScaleSource.OPTION))
        for kinds in rng.permutation(list(FLAWS)).reshape(-1, 2).tolist():
            picture = film.pixels.astype("f4")
            boxes = [draw(picture, label, kind, x, rng) for kind, x in zip(kinds, places(label, 2, rng), strict=True)]
            pixels = picture.clip(0, 255).round().astype("u1")
            page, found = inspector.inspect_page(replace(film, pixels=pixels), hints)
            for kind, box in zip(kinds, boxes, strict=True):
                yield kind, box, pixels, page, [each for each in found if each.relevant]


def outcome(box, page, found):
    """Whether the flaw is reported, and whether it is missed in a stretch that the page says was not seen."""
    x, y, width, height = box
    boxes = (each.box for each in found)
    is_found = any(x < b.x + b.width and b.x < x + width and y < b.y + b.height and b.y < y + height for b in boxes)
    stretches = (each.values for each in page.reasons if "x1" in each.values)
    is_unseen = not page.inspected or any(each["x1"] <= x + width and x <= each["x2"] for each in stretches)
    return is_found, is_unseen and not is_found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    counts = defaultdict(lambda: np.zeros(3, int))
    for kind, box, _, page, found in trials(arguments.folder, arguments.seed):
        counts[kind] += *outcome(box, page, found), 1
    print(json.dumps({kind: counts[kind].tolist() for kind in FLAWS}))
