"""Spots whose rim is sharper than a weld's own ripples. That tells a flaw where its depth alone would not."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, blur, disc, quick_median
from weldwatch.imaging.cells import shrunk
from weldwatch.imaging.departure import Departure, log_levels
from weldwatch.inspection.seam import Seam


class _Least(NamedTuple):
    """What a spot of one kind must pass."""

    depth: float
    """In the logarithm of the level."""
    rim: float
    """As `_rim` measures it."""
    length: int = 0
    """In cells."""


# Sound toes have dark notches, but nothing long and light on a sound bead is sharp. Spatter is small and fairly so.
_PIT, _DARK_SPOT, _LUMP, _GRAIN_OF_METAL = _Least(0.14, 2.0), _Least(0.14, 2.5), _Least(0.14, 1.5, 10), _Least(0.2, 4.0)
# The slope along the seam shows a cut where it crosses a toe. Grain sways it more, so it counts for less.
_SLOPE_WEIGHTS = 1, 0.6
# The rest are in the outliner's cells, which are 0.32 mm wide.
LEAST_CELLS, _LONGEST = 12, 37
_AROUND = 20, 7
_ALONG, _DUST, _RIM, _TOE_WANDERS = (np.ones(size, np.uint8) for size in ((1, _LONGEST), (3, 3), (5, 5), (9, 1)))
_WIDEST_WIRE, _SHORTEST_WIRE = np.ones((1, 9), np.uint8), np.ones((25, 1), np.uint8)


def sharp_spots(seam: Seam, inspected: Mask, inside: Mask) -> Iterator[tuple[Mask, float]]:
    """The cells of each spot, and how far it stands out as a multiple of what is allowed.

    Light ones count only `inside` the bead, since further out they are letters and spatter.
    """
    # A film's dark rim and the pen marks on it lie at the seam's ends.
    between_the_ends = cv2.erode(inspected.max(axis=0)[None].astype(np.uint8), _ALONG, borderValue=(0,)) > 0
    slopes = _slopes(seam.picture)
    (pits, dark), light = _depths(seam.departure), _height(seam.departure)
    for depth, where, least in (
        (pits, inspected, _PIT),
        (dark, inspected, _DARK_SPOT),
        (light, inside, _LUMP),
        (light, inside, _GRAIN_OF_METAL),
    ):
        spots = where & between_the_ends & (2 * depth > np.maximum(cv2.dilate(depth, disc(4)), least.depth))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(spots.astype(np.uint8))
        for label, (x, y, width, height, cells) in enumerate(stats.tolist()[1:], 1):
            if cells < LEAST_CELLS or max(width, height) <= least.length:
                continue
            around = np.s_[
                max(y - _AROUND[1], 0) : y + height + _AROUND[1], max(x - _AROUND[0], 0) : x + width + _AROUND[0]
            ]
            spot = labels[around] == label
            if depth[around][spot].max() > least.depth and (excess := _rim(spot, slopes[around]) / least.rim) > 1:
                yield labels == label, excess


def without_wires(levels: Floats) -> Floats:
    """Levels, by cells, less whatever is light and short along the seam."""
    return cv2.morphologyEx(levels, cv2.MORPH_OPEN, _WIDEST_WIRE)


def _depths(departure: Departure) -> tuple[Floats, Floats]:
    """How far each cell lies below the metal around it: in a wide pit, and beyond what a wandering toe explains."""
    usual, levels = departure.levels - departure.from_usual, without_wires(departure.levels)
    depth = cv2.morphologyEx(levels, cv2.MORPH_BLACKHAT, _ALONG)
    return cv2.morphologyEx(depth, cv2.MORPH_OPEN, disc(3)), np.minimum(depth, cv2.erode(usual, _TOE_WANDERS) - levels)


def _height(departure: Departure) -> Floats:
    """How far it lies above that. Here only the thin things that go on across the seam are taken for wires."""
    thin = departure.from_usual - without_wires(departure.from_usual)
    wires = np.minimum(thin, cv2.morphologyEx(cv2.dilate(thin, _WIDEST_WIRE), cv2.MORPH_OPEN, _SHORTEST_WIRE))
    from_usual = departure.from_usual - wires
    height = np.minimum(cv2.morphologyEx(from_usual, cv2.MORPH_TOPHAT, _ALONG.T), from_usual)
    return cv2.morphologyEx(height, cv2.MORPH_OPEN, _DUST)


def _slopes(picture: Floats) -> Floats:
    """The steepest fine step at each cell, in any direction and along the seam. A bead's broad slopes are left out."""
    levels = log_levels(blur(shrunk(picture, 2), 1.0))
    fine = levels - blur(levels, 2.5)
    along, across = cv2.Sobel(fine, -1, 1, 0), cv2.Sobel(fine, -1, 0, 1)
    return cv2.dilate(cv2.merge([np.sqrt(along**2 + across**2), np.abs(along)]), _RIM)[::2, ::2]


def _rim(spot: Mask, slopes: Floats) -> float:
    """The slope that three quarters of a spot's rim reach, in the slopes around it."""
    near = cv2.dilate(spot.astype(np.uint8), _RIM) > 0
    rim = spot & (cv2.erode(spot.astype(np.uint8), _DUST) == 0)
    # A toe is a slope too, but it goes on along the same rows.
    by_row = quick_median(slopes[:, ~near.any(axis=0)].transpose(0, 2, 1))[rim.nonzero()[0]]
    usual = np.maximum(quick_median(slopes[~near].T), by_row)
    ratios = np.sort((slopes[rim] / (usual + 1e-4) * _SLOPE_WEIGHTS).max(axis=1))
    return float(ratios[len(ratios) // 4])
