"""Measures how many of a film's relevant flaws are still found after a change that should not matter.

    python benchmarks/stability.py --mm-per-px 0.135 FILM...

Prints, for each change, the flaws that were kept and the flaws on the films as they are: first all of them, then the
plain ones, which have a confidence of 0.95 and are longer than a pore that the wrong scale makes too small to matter.
A flaw is kept when a relevant indication of any kind lies within 1 mm of it. Those that the crop cuts off do not count.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Scale, ScaleSource
from weldwatch.imaging.arrays import through_jpeg, to_bytes
from weldwatch.imaging.decode import read_pages
from weldwatch.inspection.inspector import Inspector


def changes(pixels):
    """Each change's name, picture and factor on the scale, and how it moves a box's corners."""
    height, width = pixels.shape
    left, top = width // 7, height // 25
    yield "scale 30% too small", pixels, 0.7, lambda corners: corners
    yield "scale 30% too large", pixels, 1.3, lambda corners: corners
    yield "mirrored", pixels[:, ::-1], 1, lambda corners: corners * (-1, 1) + (width, 0)
    yield "cropped", pixels[top:, left:-left], 1, lambda corners: corners - (left, top)
    if pixels.dtype == np.uint8:
        yield "saved again as JPEG at quality 85", to_bytes(through_jpeg(pixels, 85)), 1, lambda corners: corners


def flaws_on(inspector, pixels, mm_per_px):
    """The top left and bottom right corners of each relevant indication, and whether it is plain."""
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(f"{folder}/film.png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, 0])
        hints = FilmHints(scale=Scale(mm_per_px=mm_per_px, source=ScaleSource.OPTION))
        found = inspector.inspect(Path(folder, "film.png"), hints)[0].indications
    return [
        (np.array([each.box[:2], np.add(each.box[:2], each.box[2:])]), each.confidence >= 0.95 and each.length_mm > 1.2)
        for each in found
        if each.relevant
    ]


def measure(films, mm_per_px):
    inspector, figures = Inspector(InspectionSettings()), defaultdict(lambda: np.zeros((2, 2), int))
    for film in films:
        pixels = next(read_pages(film)).pixels
        before = flaws_on(inspector, pixels, mm_per_px)
        for name, changed, factor, move in changes(pixels) if before else ():
            after = flaws_on(inspector, changed, mm_per_px * factor)
            for corners, is_plain in before:
                low, high = np.sort(move(corners), axis=0)
                if ((low + high) / 2 > 0).all() and ((low + high) / 2 < changed.shape[::-1]).all():
                    gaps = [np.maximum(other[0] - high, low - other[1]).max() for other, _ in after]
                    figures[name][: 1 + is_plain] += int(min(gaps, default=np.inf) * mm_per_px < 1), 1
    return {name: counts.tolist() for name, counts in figures.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("films", type=Path, nargs="+")
    parser.add_argument("--mm-per-px", type=float, required=True)
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.films, arguments.mm_per_px)))
