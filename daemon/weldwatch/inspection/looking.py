"""Shows the locator a picture and its negative, so that neither polarity is favoured."""

from typing import NamedTuple

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, sigmoid
from weldwatch.imaging.relief import overview
from weldwatch.models.labels import LOCATOR_MAPS
from weldwatch.models.runtime import Networks

FILM, LIGHT, DARK, MARKER = (LOCATOR_MAPS.index(name) for name in ("film", "light_bead", "dark_bead", "marker"))
# Looks are padded to multiples of this, because TensorFlow keeps memory for every shape that it has seen.
_STEP_PX = 64
# The locator knows a weld best when it is shown light.
_LIGHT_SHARE = 0.9


class Look(NamedTuple):
    """The locator's logits, in the order of LOCATOR_MAPS. Both are in the picture's own terms."""

    as_it_is: Floats
    negative: Floats

    def chance(self, name: int, is_light: bool | None = None) -> Floats:
        """One of the maps, for a weld that is light, dark, or as yet either."""
        share = 0.5 if is_light is None else _LIGHT_SHARE if is_light else 1 - _LIGHT_SHARE
        return sigmoid(share * self.as_it_is[..., name] + (1 - share) * self.negative[..., name])

    def bead(self, is_light: bool) -> Floats:
        return self.chance(LIGHT if is_light else DARK, is_light)


def look(picture: Floats, within: Mask | None, networks: Networks) -> Look:
    """Looks at a picture whose levels are set by what lies `within`."""
    channels = overview(picture, within)
    return Look(_logits(channels, networks), _logits(-channels, networks)[..., [FILM, DARK, LIGHT, MARKER]])


def _logits(channels: Floats, networks: Networks) -> Floats:
    height, width, _ = channels.shape
    rows, columns = -height % _STEP_PX, -width % _STEP_PX
    top, left = rows // 2, columns // 2
    logits = networks.locate(np.pad(channels, ((top, rows - top), (left, columns - left), (0, 0))))
    return cv2.resize(logits, None, fx=2, fy=2)[top : top + height, left : left + width]
