"""Tiles for the classifier: 80 px, 3.2 mm, with the seam running left to right."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Pixels, asinh, blur, stretch

TILE_PX = 80
TILE_MM_PER_PX = 0.0403

_RAMP = np.linspace(-1, 1, TILE_PX, dtype=np.float32)
# What rounding to 256 levels leaves in the grain band. It keeps a flat tile flat.
_LEAST_GRAIN = 0.03


@dataclass(frozen=True, kw_only=True)
class TileForm:
    """What a classifier takes in."""

    px: int = TILE_PX
    std: float | None = None
    """The published recipe only divides by its data set's standard deviation. None: by each tile's grain."""

    @property
    def normalisation(self) -> str:
        return "grain-asinh-1" if self.std is None else "data-set-std"

    def __call__(self, tile: Floats) -> Floats:
        if self.std is None:
            return normalise_tile(tile)
        enlarged = cv2.resize(tile, (self.px, self.px), interpolation=cv2.INTER_CUBIC)
        return np.dstack([enlarged / np.float32(self.std)] * 3)


GRAIN_FORM = TileForm()


def as_tile(pixels: Pixels) -> Floats:
    """A ready-cut tile of any size and depth, at the classifier's size and in 8-bit levels."""
    levels = pixels if pixels.dtype == np.uint8 else stretch(pixels, pixels.min(), pixels.max())
    return cv2.resize(levels.astype(np.float32), (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)


def normalise_tile(tile: Floats) -> Floats:
    """Three channels that brightness and gain do not change: relief and detail in grains, and shape alone."""
    fine, smooth = blur(tile, 0.9), blur(tile, 1.8)
    grain = max(float(np.median(np.abs(smooth - blur(tile, 3.0))[::2, ::2])) * 1.6, _LEAST_GRAIN)
    slope_x = float(smooth.mean(axis=0) @ _RAMP / (_RAMP @ _RAMP))
    slope_y = float(smooth.mean(axis=1) @ _RAMP / (_RAMP @ _RAMP))
    level = smooth - slope_x * _RAMP[None, :] - slope_y * _RAMP[:, None]
    level -= np.median(level[::2, ::2])
    detail = fine - blur(tile, 7.0)
    return np.dstack(
        [
            asinh(level / (4 * grain)),
            asinh(detail / (5 * grain)),
            (level + fine - smooth) / (level.std() + 5 * grain),
        ]
    ).astype(np.float32)
