"""Spots whose rim is sharper than a weld's own ripples. That tells a flaw where its depth alone would not."""

from collections.abc import Iterator

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, disc
from weldwatch.imaging.departure import Departure, spread

# A spot's depth in the logarithm of the level, and the slope of its rim in the usual slopes around it.
_DEPTH, _SLOPES = 0.16, 8.4
# The rest are in the outliner's cells, which are 0.32 mm wide.
_LONGEST = 37
_AROUND = (61, 5)
_ALONG, _WIDEST_SPOT = np.ones((1, _LONGEST), np.uint8), np.ones((_LONGEST, _LONGEST), np.uint8)
_RIM, _DUST, _TOE_WANDERS = np.ones((5, 5), np.uint8), np.ones((3, 3), np.uint8), np.ones((9, 1), np.uint8)
_WIDEST_WIRE, _SHORTEST_WIRE = np.ones((1, 9), np.uint8), np.ones((25, 1), np.uint8)


def sharp_spots(departure: Departure, inspected: Mask, inside: Mask, known: Floats) -> Iterator[Floats]:
    """For dark spots and then light ones: how far each cell stands out, as a multiple of what is allowed.

    Light ones count only `inside` the bead, since further out they are letters and spatter.
    """
    # A film's dark rim and the pen marks on it lie at the seam's ends.
    between_the_ends = cv2.erode(inspected.any(axis=0, keepdims=True).astype(np.uint8), _ALONG, borderValue=(0,))
    for (from_usual, height), where in (_dark(departure), inspected), (_light(departure), inside):
        excess = np.minimum(height / _DEPTH, _sharpness(from_usual, inspected, known))
        yield excess * (where & (height > cv2.dilate(height, disc(3)) / 2)) * between_the_ends


def _dark(departure: Departure) -> tuple[Floats, Floats]:
    """The departure from the usual with no wires in it, and how deep each cell lies below the metal around it."""
    usual = departure.levels - departure.from_usual
    levels = cv2.morphologyEx(departure.levels, cv2.MORPH_OPEN, _WIDEST_WIRE)
    depth = np.minimum(cv2.morphologyEx(levels, cv2.MORPH_BLACKHAT, _ALONG), cv2.erode(usual, _TOE_WANDERS) - levels)
    return levels - usual, depth


def _light(departure: Departure) -> tuple[Floats, Floats]:
    """Likewise for what is light. Here only the thin things that go on across the seam are taken for wires."""
    thin = cv2.morphologyEx(departure.from_usual, cv2.MORPH_TOPHAT, _WIDEST_WIRE)
    wires = np.minimum(thin, cv2.morphologyEx(cv2.dilate(thin, _WIDEST_WIRE), cv2.MORPH_OPEN, _SHORTEST_WIRE))
    from_usual = departure.from_usual - wires
    height = np.minimum(cv2.morphologyEx(from_usual, cv2.MORPH_TOPHAT, _ALONG.T), from_usual)
    return from_usual, cv2.morphologyEx(height, cv2.MORPH_OPEN, _DUST)


def _sharpness(from_usual: Floats, inspected: Mask, known: Floats) -> Floats:
    """Over 1 along each sharp rim that is not a known flaw's, and 1 within it."""
    slope = cv2.magnitude(cv2.Sobel(from_usual, -1, 1, 0), cv2.Sobel(from_usual, -1, 0, 1))
    usual = cv2.blur(np.minimum(slope, 3 * spread(slope[inspected])), _AROUND) + 1e-4
    rims = cv2.dilate(slope * (known == 0), _RIM) / (_SLOPES * usual)
    sharpness: Floats = np.maximum(rims, np.minimum(cv2.morphologyEx(rims, cv2.MORPH_CLOSE, _WIDEST_SPOT), 1))
    return sharpness
