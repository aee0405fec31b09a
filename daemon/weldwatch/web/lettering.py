"""Shows a film's lead letters upright and large."""

import math
from collections.abc import Sequence

import numpy as np

from weldwatch.domain import Lettering, Page
from weldwatch.imaging.arrays import Floats, Pixels, encode_jpeg, stretch, to_bytes
from weldwatch.imaging.view import View

_WIDTH_PX, _TALLEST_PX, _GAP_PX = 1200, 130, 6
_MOST_LINES = 3


def naming_lines(page: Page) -> list[Lettering]:
    """The lines that may name the joint: those with the most letters, and then the numbers that are not the belt's."""
    marks = [mark.at for belt in page.belts for mark in belt.marks]

    def is_of_the_belt(line: Lettering) -> bool:
        left, top, width, height = line.box
        return any(0 <= x - left < width and 0 <= y - top < height for x, y in marks)

    ranked = sorted(page.lettering, key=lambda line: -sum(map(str.isalpha, line.text)))
    return [line for line in ranked if any(map(str.isalpha, line.text)) or not is_of_the_belt(line)]


def lettering_picture(pixels: Pixels, lines: Sequence[Lettering]) -> bytes:
    """A JPEG of the first few lines, one above the other."""
    rows = [_upright(pixels, line) for line in lines[:_MOST_LINES]]
    padded = [np.pad(row, ((0, _GAP_PX), (0, max(each.shape[1] for each in rows) - row.shape[1]))) for row in rows]
    return encode_jpeg(to_bytes(np.vstack(padded)[:-_GAP_PX]), 85)


def _upright(pixels: Pixels, line: Lettering) -> Floats:
    x, y, width, height = line.box
    angle = math.radians(line.angle_deg)
    extent = View.around([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], 1, angle)
    # With room for a letter that the reader missed at either end.
    length, tall = extent.width + 2 * min(width, height), 1.2 * min(extent.height, width, height)
    step = max(length / _WIDTH_PX, tall / _TALLEST_PX)
    levels = View.centred(line.box.centre, step, angle, round(length / step), max(round(tall / step), 1)).sample(pixels)
    low, high = np.percentile(levels, [1, 99.5]).tolist()
    return stretch(levels[::-1] if line.mirrored else levels, low, high)
