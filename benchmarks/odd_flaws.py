"""Draws odd flaws into real films, and counts those that pass in silence.

    python benchmarks/odd_flaws.py FOLDER [--seed N]
    python benchmarks/odd_flaws.py FILM... --mm-per-px X [--seed N]

FOLDER holds films and their labels.json, as for score_field.py. A film without labels must show its seam from left to
right, and is drawn on where weldwatch finds the bead. Each film gets each flaw once, two to a copy.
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

from weldwatch.config import load_settings
from weldwatch.domain import FilmHints, Scale, ScaleSource
from weldwatch.imaging.decode import read_pages
from weldwatch.inspection.inspector import Inspector
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader
from weldwatch.training.planting import hosts_in

# Each tells what lies inside, from the distance to the middle, which is 1 at the rim, and the angle around it.
SHAPES = {
    "oval": lambda radius, angle: radius < 1,
    "ring": lambda radius, angle: (radius < 1) & (radius > 0.75),
    "hook": lambda radius, angle: (radius < 1) & (radius > 0.75) & (np.abs(angle) > 1.2),
    "star": lambda radius, angle: radius < 0.6 + 0.4 * np.cos(5 * angle),
    "sponge": lambda radius, angle: (radius < 1) & (np.sin(9 * radius) * np.sin(7 * angle) > 0),
}
# Its shape, its ranges of mm along and across the seam, the mm of its soft rim, and the light that it leaves.
FLAWS = {
    "pit at a toe": ("oval", (2, 5), (2, 5), 0.2, 0.6),
    "open crack across a toe": ("oval", (0.5, 0.9), (5, 8), 0.12, 0.55),
    "cut through the seam": ("oval", (1.5, 4), (30, 40), 0.2, 0.65),
    "wide soft hollow": ("oval", (14, 24), (7, 10), 2.0, 0.65),
    "stub of wire": ("oval", (6, 14), (1.2, 2.4), 0.15, 1.35),
    "lump of metal": ("oval", (4, 7), (4, 7), 0.3, 1.35),
    # The simulator draws nothing like these, and must not be taught to.
    "dark ring": ("ring", (6, 10), (6, 10), 0.2, 0.7),
    "hook of wire": ("hook", (7, 12), (6, 9), 0.15, 1.35),
    "dark star": ("star", (6, 10), (6, 10), 0.3, 0.7),
    "spongy patch": ("sponge", (10, 16), (6, 9), 0.25, 0.75),
}


def draw(picture, label, kind, x, rng):
    """Draws one flaw into the picture, and returns its box."""
    shape, along, across, rim_mm, light = FLAWS[kind]
    seam, mm_per_px = np.array(label["seam"], float), label["mm_per_px"]
    toes = [np.interp(x, seam[:, 0], seam[:, side]) for side in (1, 2)]
    y = np.interp(rng.integers(2) if "toe" in kind else rng.uniform(0.3, 0.7), [0, 1], toes)
    near = picture[:, (left := max(round(x - 20 / mm_per_px), 0)) : round(x + 20 / mm_per_px)]
    rows, columns = np.indices(near.shape)
    turned = 2 * mm_per_px * (columns + left - x + 1j * (rows - y)) * np.exp(1j * rng.uniform(-0.14, 0.14))
    place = turned.real / rng.uniform(*along) + 1j * turned.imag / rng.uniform(*across)
    mask = SHAPES[shape](np.abs(place), np.angle(place)).astype("u1")
    near *= 1 + (light - 1) * cv2.GaussianBlur(mask.astype("f4"), (0, 0), rim_mm / mm_per_px)
    return np.add(cv2.boundingRect(mask), (left, 0, 0, 0)).tolist()


def labelled(folder):
    return [label | {"file": folder / label["file"]} for label in json.loads((folder / "labels.json").read_text())]


def as_located(films, mm_per_px):
    """A label for each film, with the toes of the middle half of its first bead."""
    networks, reader = Networks.of(read_model(load_settings().model)), Reader()
    for film in films:
        for host in hosts_in(next(read_pages(film)), _hints(mm_per_px), networks, reader)[:1]:
            strip = host.seam.strip
            course = host.course(strip.tracks[0])
            x, y = course[np.argsort(course[:, 0])][len(course) // 4 : -len(course) // 4].T
            seam = np.column_stack([x, y - 0.45 * strip.bead_width_px, y + 0.45 * strip.bead_width_px])
            yield {"file": film, "mm_per_px": mm_per_px, "seam": seam, "iqis": []}


def _hints(mm_per_px):
    return FilmHints(scale=Scale(mm_per_px=mm_per_px, source=ScaleSource.OPTION))


def trials(labels, seed, flaws=FLAWS, draw=draw):
    """Each drawn flaw's kind and box, with the picture, its page and the relevant indications that are new on it."""
    inspector, rng = Inspector(load_settings()), np.random.default_rng(seed)
    for label in labels:
        film, hints = next(read_pages(label["file"])), _hints(label["mm_per_px"])
        own = np.reshape([each.box for each in inspector.inspect_page(film, hints)[1]], (-1, 4))
        for kinds in rng.permutation(list(flaws)).reshape(-1, 2).tolist():
            picture = film.pixels.astype("f4")
            boxes = [draw(picture, label, kind, x, rng) for kind, x in zip(kinds, places(label, 2, rng), strict=True)]
            pixels = picture.clip(0, 255).round().astype("u1")
            page, found = inspector.inspect_page(replace(film, pixels=pixels), hints)
            new = [each for each in found if (np.abs(own - each.box).max(axis=1) * label["mm_per_px"] > 2).all()]
            for kind, box in zip(kinds, boxes, strict=True):
                yield kind, box, pixels, page, [each for each in new if each.relevant]


def outcome(box, page, found):
    """Whether the flaw is reported, and whether it is missed in a stretch that the page says was not seen."""
    x, y, width, height = box
    boxes = (each.box for each in found)
    is_found = any(x < b.x + b.width and b.x < x + width and y < b.y + b.height and b.y < y + height for b in boxes)
    stretches = (each.values for each in page.reasons if "x1" in each.values)
    is_unseen = not page.inspected or any(each["x1"] <= x + width and x <= each["x2"] for each in stretches)
    return is_found, is_unseen and not is_found


def film_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--mm-per-px", type=float)
    parser.add_argument("--seed", type=int, default=0)
    return parser


def labels_of(given):
    return as_located(given.paths, given.mm_per_px) if given.mm_per_px else labelled(*given.paths)


if __name__ == "__main__":
    given = film_parser(__doc__).parse_args()
    counts = defaultdict(lambda: np.zeros(3, int))
    for kind, box, _, page, found in trials(labels_of(given), given.seed):
        counts[kind] += *outcome(box, page, found), 1
    print(json.dumps({kind: counts[kind].tolist() for kind in FLAWS}))
