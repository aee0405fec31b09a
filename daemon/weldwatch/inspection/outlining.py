"""Runs a U-Net over a seam, in windows of a few fixed sizes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Mask, sigmoid, softmax
from weldwatch.imaging.relief import relief
from weldwatch.inspection.bands import runs
from weldwatch.inspection.seam import Seam
from weldwatch.models.labels import BLOCK_PIXELS, UNET_STEP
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
    """At half the resolution, in the order of `kinds`."""
    kinds: tuple[Kind, ...]

    def shares(self, points: Floats) -> Floats:
        """For each pixel, the chance of each of `kinds`, if it is in a flaw."""
        return softmax(self.kind_logits[points[:, 1] // 2, points[:, 0] // 2])


@dataclass(frozen=True)
class Span:
    """A window's extent on one axis.

    The network sees `seen`, and its answer is kept for `kept`. All four ends are even.
    """

    seen: slice
    kept: slice

    @property
    def blocks(self) -> slice:
        return slice(self.kept.start // 2, self.kept.stop // 2)

    @property
    def own_blocks(self) -> slice:
        return slice((self.kept.start - self.seen.start) // 2, (self.kept.stop - self.seen.start) // 2)


def outline(seam: Seam, networks: Networks) -> FlawMaps:
    def channels(rows: slice, columns: slice) -> Floats:
        return relief(seam.picture[rows, columns], seam.grain[rows, columns])

    kinds = networks.kinds["outliner"]
    logits = answer_in_windows(channels, networks.outline, seam.inspected, BLOCK_PIXELS + len(kinds), networks)
    return FlawMaps(pixel_chances(logits, seam.inspected), logits[..., BLOCK_PIXELS:], kinds)


def answer_in_windows(
    channels: Callable[[slice, slice], Floats],
    network: Callable[[Floats], Floats],
    inspected: Mask,
    outputs: int,
    networks: Networks,
) -> Floats:
    """The network's logits for each 2x2 block. `channels` gives its input for some rows and columns."""
    height, width = inspected.shape
    logits = np.full((-(-height // 2), -(-width // 2), outputs), -20, np.float32)

    def fill(rows: Span, columns: Span) -> None:
        seen = channels(rows.seen, columns.seen)
        padding = (0, -seen.shape[0] % UNET_STEP), (0, _WINDOW_WIDTH - seen.shape[1]), (0, 0)
        answer = network(np.pad(seen, padding, "symmetric"))
        logits[rows.blocks, columns.blocks] = answer[rows.own_blocks, columns.own_blocks]

    with ThreadPoolExecutor(networks.threads) as pool:
        for filled in [pool.submit(fill, *window) for window in windows(inspected)]:
            filled.result()
    return logits


def pixel_chances(logits: Floats, inspected: Mask) -> Floats:
    """Unfolds each block's four flaw logits."""
    pixels = logits[..., :BLOCK_PIXELS].reshape(*logits.shape[:2], 2, 2).swapaxes(1, 2).reshape(2 * len(logits), -1)
    chances: Floats = sigmoid(pixels[: inspected.shape[0], : inspected.shape[1]]) * inspected
    return chances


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
