"""Runs the outliner over a seam, in windows of a few fixed sizes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, sigmoid
from weldwatch.imaging.relief import relief
from weldwatch.inspection.bands import runs
from weldwatch.inspection.seam import Seam
from weldwatch.models.labels import BLOCK_PIXELS, OUTLINE_KINDS, UNET_STEP
from weldwatch.models.runtime import Networks

# TensorFlow keeps memory for every shape that it has seen, so windows have one width and few heights.
_WINDOW_WIDTH, _TALLEST_WINDOW = 736, 512
_OVERLAP = 48
_CONTEXT = 12


@dataclass(frozen=True)
class FlawMaps:
    chance: Floats
    """That each pixel is in a flaw. It is 0 outside the inspected region."""
    kind_logits: Floats
    """At half the resolution, in the order of OUTLINE_KINDS."""


@dataclass(frozen=True)
class Span:
    """The outliner sees `seen`, and its answer is kept for `kept`. All four ends are even."""

    seen: slice
    kept: slice

    @property
    def blocks(self) -> slice:
        return slice(self.kept.start // 2, self.kept.stop // 2)

    @property
    def own_blocks(self) -> slice:
        return slice((self.kept.start - self.seen.start) // 2, (self.kept.stop - self.seen.start) // 2)


def outline(seam: Seam, networks: Networks) -> FlawMaps:
    height, width = seam.picture.shape
    logits = np.full((-(-height // 2), -(-width // 2), BLOCK_PIXELS + len(OUTLINE_KINDS)), -20, np.float32)

    def fill(rows: Span, columns: Span) -> None:
        channels = relief(seam.picture[rows.seen, columns.seen], seam.grain[rows.seen, columns.seen])
        padding = (0, -channels.shape[0] % UNET_STEP), (0, _WINDOW_WIDTH - channels.shape[1]), (0, 0)
        answer = networks.outline(np.pad(channels, padding))
        logits[rows.blocks, columns.blocks] = answer[rows.own_blocks, columns.own_blocks]

    with ThreadPoolExecutor(networks.lanes) as pool:
        for filled in [pool.submit(fill, *window) for window in windows(seam.inspected)]:
            filled.result()
    pixels = logits[..., :BLOCK_PIXELS].reshape(*logits.shape[:2], 2, 2).swapaxes(1, 2).reshape(2 * len(logits), -1)
    return FlawMaps(sigmoid(pixels[:height, :width]) * seam.inspected, logits[..., BLOCK_PIXELS:])


def windows(inspected: Mask) -> Iterator[tuple[Span, Span]]:
    """Rows and columns of windows that cover every inspected pixel, and follow a seam that bends."""
    height, width = inspected.shape
    for columns in _spans(0, width, _WINDOW_WIDTH):
        used = inspected[:, columns.kept].any(axis=1)
        used = np.convolve(used, np.ones(2 * _CONTEXT + 1))[_CONTEXT : _CONTEXT + height] > 0
        for top, bottom in runs(used):
            for rows in _spans(top, bottom, _TALLEST_WINDOW):
                yield rows, columns


def _spans(start: int, stop: int, longest: int) -> Iterator[Span]:
    start, stop = start - start % 2, stop + stop % 2
    kept = start
    while kept < stop:
        first = max(start, min(kept - _OVERLAP, stop - longest))
        last = min(first + longest, stop)
        end = last if last == stop else last - _OVERLAP
        yield Span(slice(first, last), slice(kept, end))
        kept = end
