"""Compares each place on a seam with the same place further along it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from weldwatch.imaging.arrays import Floats, Mask, blur, quick_median

# A seam is compared over eight widths of its bead, at four stations to each.
_STATIONS_A_BEAD, _STATIONS_COMPARED = 4, 33
# A change of density across the whole film that is longer than this many beads is an overlap or a streak, and no flaw.
_SHORTEST_OVERLAP = 1.5
# Over a smaller range of exposure, a bead's own swelling would pass for its effect.
_LEAST_EXPOSURE_STEP = 0.3
_LEAST_SPREAD = 1e-3


@dataclass(frozen=True, kw_only=True)
class Departure:
    """How a seam departs from itself, in the logarithm of the grey level, where dark and light parts are alike."""

    bead: Mask
    bead_px: float
    from_usual: Floats
    """How much lighter each pixel is than the seam usually is at that distance from its middle."""
    profile: Floats
    """How much lighter it is than the film around it."""
    levels: Floats
    roughness: float
    """The spread of `from_usual` on the bead."""
    contrast: float
    """The spread of `profile`, which is about a third of the bead's height."""

    @classmethod
    def of(cls, picture: Floats, bead: Mask, centres: Sequence[Floats], bead_px: float) -> "Departure":
        """Measures a picture. `centres` gives the row of each bead's middle in every column."""
        levels = log_levels(blur(picture, 0.7))
        rows = np.arange(len(picture), dtype=np.float32)[:, None]
        nearest = np.argmin([np.abs(rows - centre) for centre in centres], axis=0)
        from_usual = np.choose(nearest, [_from_usual(levels, centre, round(bead_px)) for centre in centres])
        profile = levels - blur(levels, bead_px / 2)
        return cls(
            bead=bead,
            bead_px=bead_px,
            from_usual=from_usual,
            profile=profile,
            levels=levels,
            roughness=spread(from_usual[bead]),
            contrast=spread(profile[blur(bead.astype(np.float32), bead_px / 4) > 0.05]),
        )


def log_levels(picture: Floats) -> Floats:
    """The logarithm of the grey level, counted from well below black so that the darkest grain does not count most."""
    levels: Floats = np.log(np.maximum(picture, -20) + 40)
    return levels


def running_median(values: Floats, window: int) -> Floats:
    """The median of an odd number of places around each, along the last axis. The ends are mirrored."""
    padding = [(0, 0)] * (values.ndim - 1) + [(window // 2,) * 2]
    return quick_median(sliding_window_view(np.pad(values, padding, "symmetric"), window, axis=-1))


def _from_usual(levels: Floats, centre: Floats, bead_px: int) -> Floats:
    height, width = levels.shape
    straight = shifted_columns(levels, centre - bead_px, 2 * bead_px)
    beside = np.abs(np.arange(len(straight)) - bead_px) > 0.55 * bead_px
    parent = straight[beside] - np.median(straight[beside, ::4], axis=1, keepdims=True)
    exposure = running_median(np.median(parent[::2], axis=0), round(_SHORTEST_OVERLAP * bead_px) | 1)
    count = max(width * _STATIONS_A_BEAD // bead_px, 1)
    stations = cv2.resize(straight - exposure, (count, len(straight)), interpolation=cv2.INTER_AREA)
    lit = cv2.resize(exposure[None], (count, 1), interpolation=cv2.INTER_AREA)[0]
    gains = _gains(stations, lit)
    usual = cv2.resize(running_median(stations - gains * lit, _STATIONS_COMPARED), straight.shape[::-1])
    return shifted_columns(straight - usual - (1 + gains) * exposure, bead_px - centre, height, cv2.BORDER_CONSTANT)


def _gains(stations: Floats, exposure: Floats) -> Floats:
    """How much more than the parent metal each row follows the exposure. A bead fades toward a pipe's light ends.

    Each darker station is paired with a lighter one, and the median of their slopes keeps flaws out.
    """
    order = np.argsort(exposure)
    darker, lighter = order[: -(-len(order) // 2)], order[len(order) // 2 :]
    step = exposure[lighter] - exposure[darker]
    slopes = (stations[:, lighter] - stations[:, darker]) * step / (step**2 + _LEAST_EXPOSURE_STEP**2)
    gains: Floats = np.median(slopes, axis=1, keepdims=True)
    return gains


def shifted_columns(values: Floats, first_rows: Floats, height: int, border: int = cv2.BORDER_REPLICATE) -> Floats:
    """`height` rows of each column, from its own first row on."""
    rows = (np.arange(height)[:, None] + first_rows).astype(np.float32)
    columns = np.tile(np.arange(values.shape[1], dtype=np.float32), (height, 1))
    return cv2.remap(values, columns, rows, cv2.INTER_LINEAR, borderMode=border)


def spread(values: Floats) -> float:
    """The standard deviation about zero, by a median so that flaws do not count."""
    return max(1.48 * float(np.median(np.abs(values[::3]))) if values.size else 0.0, _LEAST_SPREAD)
