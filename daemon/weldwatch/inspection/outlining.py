"""Runs the outliner over a seam, in windows."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Mask, softmax
from weldwatch.imaging.cells import CELL_PX, cell_channels, unfolded
from weldwatch.imaging.relief import format_1_relief
from weldwatch.inspection.bands import runs
from weldwatch.inspection.seam import Seam
from weldwatch.models.labels import UNET_STEP
from weldwatch.models.runtime import Networks

# In pixels, like the next three. A window's sides are multiples of UNET_STEP.
_WIDEST_WINDOW, _TALLEST_WINDOW = 4608, 1024
_OVERLAP = 192
_CONTEXT = 16
# Keras compiles the network again, and keeps memory, for every shape that it sees.
_KERAS_STEP = 256
_NO_FLAW = -20


@dataclass(frozen=True)
class FlawMaps:
    logits: Floats
    """For each pixel, that it is in a flaw. They are far below 0 outside the inspected region."""
    kind_logits: Floats
    """For each cell, in the order of `kinds`."""
    kinds: tuple[Kind, ...]

    @property
    def cell_px(self) -> int:
        return len(self.logits) // len(self.kind_logits)

    def shares(self, points: Floats) -> Floats:
        """For each of some pixels, the chance of each of `kinds`, if it is in a flaw."""
        x, y = (points // self.cell_px).T
        return softmax(self.kind_logits[y, x])


@dataclass(frozen=True)
class Span:
    """A window's extent on one axis. The network sees `seen`, and its answer is kept for `kept`."""

    seen: range
    kept: range


def outline(seam: Seam, networks: Networks) -> FlawMaps:
    if networks.is_format_1:
        channels, cell = format_1_relief(seam.picture, seam.grain), 2
    else:
        channels, cell = cell_channels(seam.picture, seam.grain, seam.departure), CELL_PX
    (height, width), shrink = seam.picture.shape, len(seam.picture) // len(channels)
    logits = np.full((height // cell, width // cell, cell**2 + len(networks.kinds)), _NO_FLAW, np.float32)
    steps = np.array([UNET_STEP * 2, _KERAS_STEP] if networks.on_keras else [UNET_STEP] * 2) // shrink

    def fill(*spans: Span) -> None:
        seen = channels[tuple(_scaled(span.seen, shrink) for span in spans)]
        rows, columns = -np.array(seen.shape[:2]) % steps
        answer = networks.outline(np.pad(seen, ((0, rows), (0, columns), (0, 0)), "symmetric"))
        own = tuple(_scaled(span.kept, cell, span.seen.start) for span in spans)
        logits[tuple(_scaled(span.kept, cell) for span in spans)] = answer[own]

    with ThreadPoolExecutor(networks.threads) as pool:
        for filled in [pool.submit(fill, *window) for window in windows(seam.inspected)]:
            filled.result()
    pixels = np.where(seam.inspected, unfolded(logits[..., : cell**2], cell), np.float32(_NO_FLAW))
    return FlawMaps(pixels, logits[..., cell**2 :], networks.kinds)


def _scaled(pixels: range, shrink: int, origin: int = 0) -> slice:
    return slice((pixels.start - origin) // shrink, (pixels.stop - origin) // shrink)


def windows(inspected: Mask) -> Iterator[tuple[Span, Span]]:
    """Rows and columns of windows that cover every inspected pixel, and follow a seam that bends."""
    height, width = inspected.shape
    for columns in _spans(0, width, width, _WIDEST_WINDOW):
        used = inspected[:, columns.kept.start : columns.kept.stop].any(axis=1)
        used = np.convolve(used, np.ones(2 * _CONTEXT + 1))[_CONTEXT : _CONTEXT + height] > 0
        for top, bottom in runs(used):
            for rows in _spans(top, bottom, height, _TALLEST_WINDOW):
                yield rows, columns


def _spans(start: int, stop: int, size: int, longest: int) -> Iterator[Span]:
    """Even parts of a stretch of an axis of `size`, each seen with its overlap. All ends are those of cells."""
    count = max(-(-(stop - start - 2 * _OVERLAP) // (longest - 2 * _OVERLAP)), 1)
    ends = (np.linspace(start // CELL_PX, -(-stop // CELL_PX), count + 1).round().astype(int) * CELL_PX).tolist()
    for first, last in pairwise(ends):
        low, high = max(first - _OVERLAP, ends[0]), min(last + _OVERLAP, ends[-1])
        # The room that rounding up gives is filled with the picture itself, evenly on both sides.
        length = min(high - low + (low - high) % UNET_STEP, size)
        low = min(max(low - (length - high + low) // (2 * CELL_PX) * CELL_PX, 0), size - length)
        yield Span(range(low, low + length), range(first, last))
