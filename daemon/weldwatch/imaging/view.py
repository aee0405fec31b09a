"""Turned and scaled windows on a picture. Points are (x, y), and a pixel's centre is at whole numbers."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from weldwatch.imaging.arrays import Floats, Pixels

# Sampled at once, a window at 45 degrees would need the whole frame as floats.
_PIECE_PX = 1024
# A slanting walk through every pixel of a piece takes three times as long unless they all stay in the cache.
_FINE_PIECE_PX = 256
# When more source pixels than this fall across one of ours, some are skipped: it only costs noise.
_MOST_AVERAGED = 4
_HALVED_ABOVE_STEP, _SKIPPED_ABOVE_STEP = 1.5, 6


@dataclass(frozen=True)
class View:
    origin: tuple[float, float]
    """Where the view's pixel (0, 0) lies in the source."""
    step: float
    """Source pixels to one of the view's."""
    angle: float
    """The direction of the view's x axis in the source, in radians."""
    width: int
    height: int

    @classmethod
    def around(cls, points: ArrayLike, step: float, angle: float = 0.0) -> "View":
        """The smallest view that holds source `points`."""
        axes = cls((0, 0), step, angle, 0, 0)
        inside = axes.from_source(points)
        low, high = inside.min(axis=0), inside.max(axis=0)
        width, height = np.maximum(np.round(high - low), 1).astype(int).tolist()
        return axes.window(low[0] + 0.5, low[1] + 0.5, width, height)

    @classmethod
    def centred(cls, centre: ArrayLike, step: float, angle: float, width: int, height: int) -> "View":
        x, y = np.asarray(centre, float).tolist()
        return cls((x, y), step, angle, 0, 0).window((1 - width) / 2, (1 - height) / 2, width, height)

    @property
    def matrix(self) -> Floats:
        """The affine map from the view to the source."""
        cos, sin = self.step * np.cos(self.angle), self.step * np.sin(self.angle)
        return np.array([[cos, -sin, self.origin[0]], [sin, cos, self.origin[1]]])

    @property
    def corners(self) -> Floats:
        """The view's four corners, in the source."""
        return self.to_source(edges_of((self.height, self.width)))

    @property
    def places(self) -> Floats:
        """Where each of the view's pixels lies in the source, by row and column."""
        columns, rows = np.arange(self.width), np.arange(self.height)[:, None]
        return np.dstack([origin + along * columns + across * rows for along, across, origin in self.matrix])

    def to_source(self, points: ArrayLike) -> Floats:
        moved: Floats = np.asarray(points, float) @ self.matrix[:, :2].T + self.origin
        return moved

    def from_source(self, points: ArrayLike) -> Floats:
        moved: Floats = (np.asarray(points, float) - self.origin) @ self.matrix[:, :2] / self.step**2
        return moved

    def window(self, x: float, y: float, width: int, height: int) -> "View":
        left, top = self.to_source((x, y)).tolist()
        return replace(self, origin=(left, top), width=width, height=height)

    def sample(self, source: Pixels, *, quick: bool = False) -> Floats:
        """The source's values. Past its edges, the edge repeats. A `quick` sample is too coarse for flaws."""
        skip = max(1, int(self.step / _MOST_AVERAGED))
        if quick:
            skip = round(self.step / 2) if self.step > _SKIPPED_ABOVE_STEP else 1
        picture = np.empty((self.height, self.width), np.float32)
        side = _FINE_PIECE_PX if self.angle and skip == 1 and not quick else _PIECE_PX
        for y in range(0, self.height, side):
            for x in range(0, self.width, side):
                piece = picture[y : y + side, x : x + side]
                piece[:] = self.window(x, y, piece.shape[1], piece.shape[0])._sample_piece(source, skip, quick)
        return picture

    def carry(self, values: Floats, other: "View") -> Floats:
        """A map drawn in `other`, redrawn in this view."""
        origin = other.from_source(self.origin)
        relative = View((origin[0], origin[1]), self.step / other.step, self.angle - other.angle, 0, 0)
        return self._warp(values, relative.matrix, cv2.INTER_LINEAR)

    def _sample_piece(self, source: Pixels, skip: int, quick: bool) -> Floats:
        size, corners, margin = np.array(source.shape[::-1]), self.corners, 2 * self.step
        low = np.clip(np.floor(corners.min(axis=0) + 0.5 - margin), 0, size - 1).astype(int)
        high = np.clip(np.ceil(corners.max(axis=0) + 0.5 + margin), low + 1, size).astype(int)
        crop = source[low[1] : high[1] : skip, low[0] : high[0] : skip]
        if quick:
            return self._from_halves(crop, low, skip)
        # Several times quicker than a resize by area, and the same wherever the view's pixels fall.
        weights = _box_weights(self.step / skip)
        smooth = cv2.sepFilter2D(crop, cv2.CV_32F, weights, weights, borderType=cv2.BORDER_REPLICATE)
        matrix = self.matrix
        matrix[:, 2] -= low
        return self._warp(smooth, matrix / skip, cv2.INTER_CUBIC)

    def _from_halves(self, crop: Pixels, origin: Floats, step: int) -> Floats:
        """Halves a crop in whole numbers until it is about as fine as the view, and then interpolates once."""
        while self.step > _HALVED_ABOVE_STEP * step and min(crop.shape) > 1:
            height, width = (side // 2 for side in crop.shape)
            crop = cv2.resize(crop[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            origin, step = origin + step / 2, 2 * step
        return self.carry(crop.astype(np.float32), View((origin[0], origin[1]), step, 0, *crop.shape[::-1]))

    def _warp(self, values: Floats, matrix: Floats, interpolation: int) -> Floats:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, matrix, (self.width, self.height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _box_weights(width: float) -> Floats:
    """Each pixel's part in the mean over a width that need not be whole."""
    reach = math.ceil((width - 1) / 2)
    covered = np.minimum((width + 1) / 2 - np.abs(np.arange(-reach, reach + 1)), 1)
    weights: Floats = covered / covered.sum()
    return weights


def edges_of(shape: tuple[int, ...]) -> Floats:
    """The outer corners of a picture of this shape."""
    corners: Floats = np.array([(0, 0), (shape[1], 0), (shape[1], shape[0]), (0, shape[0])]) - 0.5
    return corners
