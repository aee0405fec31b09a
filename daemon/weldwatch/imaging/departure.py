"""Compares each place on a seam with the same place further along it. The bead is BEAD_PX wide in every picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from weldwatch.imaging.arrays import Floats, Mask, asinh, blur
from weldwatch.imaging.relief import RELIEF_CHANNELS, local_grain, relief

BEAD_PX = 48
SURVEY_CHANNELS = RELIEF_CHANNELS + 4

_STATION_PX = 12
_STATIONS_COMPARED = 8 * BEAD_PX // _STATION_PX | 1
# A change of density across the whole film that is longer than this is an overlap or a streak, and no flaw.
_SHORTEST_OVERLAP_PX = 3 * BEAD_PX // 2 | 1
_LEAST_SPREAD = 1e-3


@dataclass(frozen=True, kw_only=True)
class Departure:
    """How a seam departs from itself, in the logarithm of the grey level, where dark and light parts are alike."""

    levels: Floats
    from_usual: Floats
    """How much lighter each pixel is than the seam usually is at that distance from its middle."""
    roughness: float
    """The spread of `from_usual` on the bead."""
    contrast: float
    """The spread of the levels across the seam, which is about a third of the bead's height."""

    @classmethod
    def of(cls, picture: Floats, bead: Mask, centres: Sequence[Floats]) -> "Departure":
        """Measures a picture. `centres` gives the row of each bead's middle in every column."""
        levels = np.log(np.maximum(blur(picture, 0.7), -20) + 40)
        rows = np.arange(len(picture), dtype=np.float32)[:, None]
        nearest = np.argmin([np.abs(rows - centre) for centre in centres], axis=0)
        from_usual = np.choose(nearest, [_from_usual(levels, centre) for centre in centres])
        near = blur(bead.astype(np.float32), BEAD_PX / 4) > 0.05
        return cls(
            levels=levels,
            from_usual=from_usual,
            roughness=spread(from_usual[bead]),
            contrast=spread((levels - blur(levels, BEAD_PX / 2))[near]),
        )


def survey_channels(picture: Floats, bead: Mask, departure: Departure) -> Floats:
    """What the surveyor sees: the relief, the departure in two measures, the seam's profile, and where the bead is."""
    channels = (
        asinh(departure.from_usual / np.float32(3 * departure.roughness)),
        asinh(departure.from_usual / np.float32(departure.contrast)),
        asinh((departure.levels - blur(departure.levels, BEAD_PX / 2)) / np.float32(departure.contrast)),
        blur(bead.astype(np.float32), BEAD_PX / 5) * 2 - 1,
    )
    return np.dstack([relief(picture, local_grain(picture)), *channels])


def running_median(values: Floats, window: int) -> Floats:
    """The median of an odd number of places around each, along the last axis. The ends are mirrored."""
    padding = [(0, 0)] * (values.ndim - 1) + [(window // 2,) * 2]
    windows = sliding_window_view(np.pad(values, padding, "symmetric"), window, axis=-1)
    medians: Floats = np.sort(windows)[..., window // 2]
    return medians


def _from_usual(levels: Floats, centre: Floats) -> Floats:
    height, width = levels.shape
    straight = shifted_columns(levels, centre - BEAD_PX, 2 * BEAD_PX)
    beside = np.abs(np.arange(len(straight)) - BEAD_PX) > 0.55 * BEAD_PX
    parent = straight[beside] - np.median(straight[beside, ::4], axis=1, keepdims=True)
    exposure = running_median(np.median(parent[::2], axis=0), _SHORTEST_OVERLAP_PX)
    stations = cv2.resize(
        straight - exposure, (max(width // _STATION_PX, 1), len(straight)), interpolation=cv2.INTER_AREA
    )
    usual = cv2.resize(running_median(stations, _STATIONS_COMPARED), straight.shape[::-1]) + exposure
    return shifted_columns(straight - usual, BEAD_PX - centre, height, cv2.BORDER_CONSTANT)


def shifted_columns(values: Floats, first_rows: Floats, height: int, border: int = cv2.BORDER_REPLICATE) -> Floats:
    """`height` rows of each column, from its own first row on."""
    rows = (np.arange(height)[:, None] + first_rows).astype(np.float32)
    columns = np.tile(np.arange(values.shape[1], dtype=np.float32), (height, 1))
    return cv2.remap(values, columns, rows, cv2.INTER_LINEAR, borderMode=border)


def spread(values: Floats) -> float:
    """The standard deviation about zero, by a median so that flaws do not count."""
    return max(1.48 * float(np.median(np.abs(values[::3]))) if values.size else 0.0, _LEAST_SPREAD)
