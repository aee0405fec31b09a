"""Copies labelled films as another scanner might have saved them, to show how much of a score was luck.

    python benchmarks/changed_films.py FOLDER COPIES
    python benchmarks/score_field.py flaws|frames COPIES

FOLDER is as for score_field.py. Each picture gets nine copies: turned over, resized, toned, cropped or made negative.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

from weldwatch.imaging.arrays import to_bytes


def changes(pixels):
    """Each change's name and picture, with the factor and the offset by which it moves x and y."""
    height, width = pixels.shape
    left, top = width // 9, height // 25
    yield "upside-down", pixels[::-1], (1, -1), (0, height)
    yield "mirrored", pixels[:, ::-1], (-1, 1), (width, 0)
    yield "turned", pixels[::-1, ::-1], (-1, -1), (width, height)
    for name, zoom, way in ("smaller", 0.8, cv2.INTER_AREA), ("larger", 1.37, cv2.INTER_CUBIC):
        yield name, cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=way), (zoom, zoom), (0, 0)
    # These lose a few rows and columns too, so that no flaw keeps its place among the pixels.
    yield "lighter", to_bytes(255 * (pixels[1:, 2:] / 255) ** 0.7), (1, 1), (-2, -1)
    yield "darker", to_bytes(255 * (pixels[2:, 1:] / 255) ** 1.3), (1, 1), (-1, -2)
    yield "negative", 255 - pixels[3:, 3:], (1, 1), (-3, -3)
    yield "cropped", pixels[top:, left:-left], (1, 1), (-left, -top)


def moved(label, factor, offset, width):
    """The label's flaws, seam and scale on a changed picture. What a crop cuts off is left out."""
    flaws = []
    for flaw in label["flaws"]:
        low, high = np.sort(np.cumsum(np.reshape(flaw["box"], (2, 2)), axis=0) * factor + offset, axis=0)
        if 0 < (low[0] + high[0]) / 2 < width:
            flaws.append(flaw | {"box": [*low.tolist(), *(high - low).tolist()]})
    if "seam" not in label:
        return {"flaws": flaws}
    rows = (np.array(label["seam"]) * np.take(factor, [0, 1, 1]) + np.take(offset, [0, 1, 1])).round().astype(int)
    seam = sorted([x, *sorted(toes)] for x, *toes in rows.tolist() if 0.02 < x / width < 0.98)
    return {"flaws": flaws, "seam": seam, "mm_per_px": label["mm_per_px"] / abs(factor[0])}


def copy(folder, copies):
    copies.mkdir(parents=True, exist_ok=True)
    labels = []
    for label in json.loads((folder / "labels.json").read_text()):
        for name, pixels, factor, offset in changes(cv2.imread(str(folder / label["file"]), cv2.IMREAD_GRAYSCALE)):
            labels.append(
                {"file": f"{Path(label['file']).stem}-{name}.png"} | moved(label, factor, offset, len(pixels[0]))
            )
            cv2.imwrite(str(copies / labels[-1]["file"]), pixels)
    (copies / "labels.json").write_text(json.dumps(labels))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("copies", type=Path)
    given = parser.parse_args()
    for part in "films", "frames":
        copy(given.folder / part, given.copies / part)
