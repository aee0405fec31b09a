"""What the outliner sees of a seam: cells of 4x4 pixels, each with its own pixels and its surroundings as channels.

A network that starts from cells sees every pixel, at a sixteenth of the cost.
"""

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, asinh, blur
from weldwatch.imaging.departure import Departure
from weldwatch.imaging.relief import valleys

CELL_PX = 4
CELL_PARTS = (4, 2, 2, *[1] * 8)
"""For each thing that `cell_channels` holds, how many samples of it lie along a cell's side."""
CELL_CHANNELS = sum(side**2 for side in CELL_PARTS)


def shrunk(picture: Floats, times: int = CELL_PX) -> Floats:
    """The mean of each square of pixels. The picture's sides are multiples of `times`."""
    return cv2.resize(picture, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)


def folded(pixels: Floats, side: int) -> Floats:
    """Each square of `side` pixels as the channels of one place, row by row."""
    rows, columns = len(pixels) // side, pixels.shape[1] // side
    return _swapped(pixels.reshape(rows, side, columns, side)).reshape(rows, columns, side * side)


def unfolded(squares: Floats, side: int) -> Floats:
    rows, columns, _ = squares.shape
    return _swapped(squares.reshape(rows, columns, side, side)).reshape(rows * side, columns * side)


def _swapped(blocks: Floats) -> Floats:
    """A copy with the two middle axes swapped. Each run along the last moves as one item, five times as fast."""
    runs = np.ascontiguousarray(blocks).view(f"V{blocks.shape[-1] * blocks.itemsize}")
    return np.ascontiguousarray(runs.swapaxes(1, 2)).view(blocks.dtype)


def cell_channels(picture: Floats, grain: Floats, departure: Departure) -> Floats:
    """Detail at three sizes, in grains; then how each cell departs from the seam, and where on the bead it lies.

    `departure` has a pixel for each cell.
    """
    half, half_grain = shrunk(picture, 2), shrunk(grain, 2)
    whole, whole_grain = shrunk(half, 2), shrunk(half_grain, 2)
    smooth, bead = blur(half, 0.5), departure.bead.astype(np.uint8)
    inside, outside = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (bead, 1 - bead))
    squashed = (
        (picture - blur(picture, 2.5)) / (2 * grain),
        (smooth - blur(half, 3.5)) / (2 * half_grain),
        valleys(smooth, 7) / half_grain - 0.5,
        (whole - blur(whole, 4)) / (3 * whole_grain),
        valleys(whole, 13) / (3 * whole_grain) - 0.4,
        valleys(-whole, 13) / (3 * whole_grain) - 0.4,
        departure.from_usual / np.float32(3 * departure.roughness),
        departure.from_usual / np.float32(departure.contrast),
        departure.profile / np.float32(departure.contrast),
    )
    parts = (
        *map(asinh, squashed),
        np.clip((inside - outside) * np.float32(3 / departure.bead_px), -2, 2),
        # How strong the grain is beside the bead's own contrast.
        (np.log(whole_grain / np.float32(departure.contrast)) - departure.levels) / 1.5 + 2,
    )
    return np.concatenate([folded(part, side) for part, side in zip(parts, CELL_PARTS, strict=True)], axis=2)
