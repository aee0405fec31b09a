"""Image files to upright grey pixels at their full depth."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from weldwatch.domain import FilmTags
from weldwatch.errors import UnreadableFilmError

FILM_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".dcm", ".diconde"})


@dataclass(frozen=True, kw_only=True)
class DecodedPage:
    number: int
    pixels: NDArray[np.uint8] | NDArray[np.uint16]
    """Rows by columns, upright, and as a viewer shows it: a higher value is lighter."""
    mm_per_px: float | None = None
    """At the weld, and only from metadata that can be trusted."""
    tags: FilmTags = FilmTags()


def read_pages(path: Path) -> Iterator[DecodedPage]:
    """Goes by the content, since archived copies have no suffix. Raises UnreadableFilmError."""
    pixels = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise UnreadableFilmError("not an image file")
    yield DecodedPage(number=1, pixels=pixels)
