"""Decoded films at every zoom, in a cache of bounded size."""

import contextlib
import threading
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache, cached

from weldwatch.archive.films import Archive
from weldwatch.domain import Box, Page
from weldwatch.errors import InputError, UnreadableFilmError
from weldwatch.imaging.arrays import Pixels, encode_jpeg, stretch, to_bytes
from weldwatch.imaging.decode import read_pages

TILE_SIZE = 512
# Tiles share an edge pixel, or the browser's smoothing draws lines between them that look like cracks.
TILE_OVERLAP = 1
_CLIPPED_PERCENT = 0.2
_DECODES_AT_ONCE = 2


class Window(NamedTuple):
    """The original's values that show as black and as white."""

    low: float
    high: float


@dataclass(frozen=True)
class Pyramid:
    layers: tuple[Pixels, ...]
    """The original at its own depth, then each half as large, down to one tile."""
    white: int
    """The highest value that the film's bit depth can hold."""

    @classmethod
    def of(cls, pixels: Pixels) -> "Pyramid":
        layers = [pixels]
        while max(layers[-1].shape) > TILE_SIZE:
            height, width = layers[-1].shape
            half = (-(-width // 2), -(-height // 2))
            layers.append(cv2.resize(layers[-1], half, interpolation=cv2.INTER_AREA))
        return cls(tuple(layers), 2 ** max(8, int(pixels.max()).bit_length()) - 1)

    @property
    def size_in_bytes(self) -> int:
        return sum(layer.nbytes for layer in self.layers)

    def tile(self, layer: int, column: int, row: int, window: Window) -> bytes | None:
        """A PNG, since JPEG's artefacts have no place on a radiograph. None outside the film."""
        if layer >= len(self.layers):
            return None
        pixels = self.layers[layer]
        if row * TILE_SIZE >= pixels.shape[0] or column * TILE_SIZE >= pixels.shape[1]:
            return None
        rows, columns = (
            slice(max(index * TILE_SIZE - TILE_OVERLAP, 0), (index + 1) * TILE_SIZE + TILE_OVERLAP)
            for index in (row, column)
        )
        return cv2.imencode(".png", to_bytes(stretch(pixels[rows, columns], *window)))[1].tobytes()

    def fitting_window(self, box: Box) -> Window:
        low, high = np.percentile(self._region(box, 1024), [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT])
        margin = max((high - low) / 10, 1)
        return Window(max(round(low - margin), 0), min(round(high + margin), self.white))

    def sketch(self, box: Box) -> bytes:
        """A small JPEG of a region, for finding one's way."""
        return encode_jpeg(to_bytes(stretch(self._region(box, 1600), *self.fitting_window(box))), 85)

    def _region(self, box: Box, longest_side: int) -> Pixels:
        layer = min((max(box.width, box.height) // longest_side).bit_length(), len(self.layers) - 1)
        left, top = box.x >> layer, box.y >> layer
        region = self.layers[layer][top : top + (box.height >> layer or 1), left : left + (box.width >> layer or 1)]
        if not region.size:
            raise InputError("that region lies outside the film")
        return region


class Pyramids:
    """Keeps decoded films in memory. A film larger than the whole budget is kept alone."""

    def __init__(self, archive: Archive, budget_bytes: int) -> None:
        self._archive = archive
        self._budget = budget_bytes
        self._decoding = threading.Semaphore(_DECODES_AT_ONCE)
        self._prefetching = threading.Lock()
        self.cache: LRUCache[object, Pyramid] = LRUCache(
            budget_bytes, getsizeof=lambda pyramid: min(pyramid.size_in_bytes, budget_bytes)
        )
        # With a condition, the many tiles of a film that has just been opened wait for one decoding.
        self.get = cached(self.cache, condition=threading.Condition())(self._decode)

    def is_kept(self, sha256: str) -> bool:
        return self._archive.original(sha256).is_file()

    def warm(self, sha256: str, page: Page) -> None:
        # Whoever asks for its tiles is told what is wrong.
        with contextlib.suppress(UnreadableFilmError):
            self.get(sha256, page.number)

    def prefetch(self, sha256: str, page: Page) -> None:
        """Decodes a film ahead of its use.

        Skipped if it could push out the film being viewed, or if another is under way.
        """
        at_most = page.width * page.height * 2 * 4 // 3
        if 2 * at_most <= self._budget and self._prefetching.acquire(blocking=False):
            try:
                self.warm(sha256, page)
            finally:
                self._prefetching.release()

    def _decode(self, sha256: str, page: int) -> Pyramid:
        with self._decoding:
            for decoded in read_pages(self._archive.original(sha256), only=page):
                return Pyramid.of(decoded.pixels)
        raise UnreadableFilmError(f"the archived file has no page {page}")
