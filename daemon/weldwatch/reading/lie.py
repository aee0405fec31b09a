"""Tells how a film lies from the shapes of its letters, at a small part of what it costs to read them four ways."""

import string
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from weldwatch.imaging.arrays import Floats

SHAPE_PX = 16, 12
"""The rows and columns at which letters are compared."""
_FONT_PX, _OUTLINES_PX = 60, (0, 2, 4)
# Correlations. A shape counts if it is this like some letter, and for each way that comes this close to its best.
_LIKE_A_LETTER, _NEARLY_AS_LIKE = 0.7, 0.1
# A way is out when it is this many votes behind, and under this share: a 2 on its head is like a 5, however many.
_PLAIN_LEAD, _PLAIN_SHARE = 2.5, 0.75


class Lie(NamedTuple):
    """How a film lies: whether its writing runs from right to left, and whether its top is at the bottom."""

    backwards: bool = False
    head_down: bool = False

    def turned(self, picture: Floats) -> Floats:
        """A picture from such a film, or a stack of them, set to read."""
        return picture[..., :: -1 if self.head_down else 1, :: -1 if self.backwards else 1]

    def half_turned(self) -> "Lie":
        return Lie(not self.backwards, not self.head_down)


LIES = Lie(), Lie(True, True), Lie(True, False), Lie(False, True)


def votes(shapes: Floats) -> Floats:
    """For each of LIES, about how many of the shapes are capitals or digits if the film lies so."""
    likeness = np.array([(_standardised(lie.turned(shapes)) @ _capitals().T).max(axis=1) for lie in LIES])
    best = likeness.max(axis=0)
    counts: Floats = np.maximum(1 - (best - likeness) / _NEARLY_AS_LIKE, 0) @ (best > _LIKE_A_LETTER)
    return counts


def plausible(counts: Floats) -> list[Lie]:
    """The ways that these `votes` do not rule out."""
    least = min(counts.max() - _PLAIN_LEAD, _PLAIN_SHARE * counts.max())
    return [lie for lie, count in zip(LIES, counts, strict=True) if count > least]


@cache
def _capitals() -> Floats:
    """The capitals and digits of Pillow's own font, which is as plain as lead type, in three weights."""
    font, shapes = ImageFont.load_default(_FONT_PX), []
    for character in string.digits + string.ascii_uppercase:
        for outline in _OUTLINES_PX:
            page = Image.new("L", (2 * _FONT_PX, 2 * _FONT_PX))
            ImageDraw.Draw(page).text((10, 10), character, 255, font, stroke_width=outline)
            letter = np.asarray(page.crop(page.getbbox()), np.float32)
            shapes.append(
                cv2.GaussianBlur(cv2.resize(letter, SHAPE_PX[::-1], interpolation=cv2.INTER_AREA), (3, 3), 0.6)
            )
    return _standardised(np.array(shapes))


def _standardised(shapes: Floats) -> Floats:
    flat = shapes.reshape(-1, SHAPE_PX[0] * SHAPE_PX[1])
    flat = flat - flat.mean(axis=1, keepdims=True)
    unit: Floats = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-6)
    return unit
