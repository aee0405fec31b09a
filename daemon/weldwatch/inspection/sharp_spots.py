"""Spots whose rim is sharper than a weld's own ripples. That tells a flaw where its depth alone would not."""

from collections.abc import Iterator

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, blur, disc
from weldwatch.imaging.cells import shrunk
from weldwatch.imaging.departure import Departure, log_levels
from weldwatch.inspection.seam import Seam

# In the logarithm of the level.
_LEAST_DEPTH = 0.14
# As `_rim` measures them. Sound toes have dark notches, but nothing light on a sound bead is sharp.
_PIT_RIM, _DARK_RIM, _LIGHT_RIM = 2.0, 2.5, 1.5
# The slope along the seam shows a cut where it crosses a toe. Grain sways it more, so it counts for less.
_SLOPE_WEIGHTS = 1, 0.6
# The rest are in the outliner's cells, which are 0.32 mm wide.
LEAST_CELLS, _LONGEST, _LONGEST_SPATTER = 12, 37, 10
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
    pits, dark_spots = _depths(seam.departure)
    for depth, where, least_rim, shortest in (
        (pits, inspected, _PIT_RIM, 0),
        (dark_spots, inspected, _DARK_RIM, 0),
        (_height(seam.departure), inside, _LIGHT_RIM, _LONGEST_SPATTER),
    ):
        spots = where & between_the_ends & (2 * depth > np.maximum(cv2.dilate(depth, disc(4)), _LEAST_DEPTH))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(spots.astype(np.uint8))
        for label, (x, y, width, height, cells) in enumerate(stats.tolist()[1:], 1):
            if cells < LEAST_CELLS or max(width, height) <= shortest:
                continue
            around = np.s_[
                max(y - _AROUND[1], 0) : y + height + _AROUND[1], max(x - _AROUND[0], 0) : x + width + _AROUND[0]
            ]
            spot = labels[around] == label
            if depth[around][spot].max() > _LEAST_DEPTH and (excess := _rim(spot, slopes[around]) / least_rim) > 1:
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
    return cv2.dilate(cv2.merge([cv2.magnitude(along, across), np.abs(along)]), _RIM)[::2, ::2]


def _rim(spot: Mask, slopes: Floats) -> float:
    """The slope that three quarters of a spot's rim reach, in the slopes around it."""
    near = cv2.dilate(spot.astype(np.uint8), _RIM) > 0
    rim = spot & (cv2.erode(spot.astype(np.uint8), _DUST) == 0)
    # A toe is a slope too, but it goes on along the same rows.
    usual = np.maximum(np.median(slopes[~near], axis=0), np.median(slopes[:, ~near.any(axis=0)], axis=1, keepdims=True))
    return float(np.percentile((slopes / (usual + 1e-4) * _SLOPE_WEIGHTS)[rim].max(axis=1), 25))
