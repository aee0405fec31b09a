"""Defines the decoded picture that every format returns, its size limits, and the errors for a bad file."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from weldwatch.domain import FilmTags
from weldwatch.errors import UnreadableFilmError

MAX_MEGAPIXELS = 400
MAX_PAGES = 64
MAX_FILE_MEGAPIXELS = 1600
MAX_FILE_BYTES = 4 * 2**30
NOT_A_SCAN = "the file is a PDF with no scanned page"

Grey = NDArray[np.uint8] | NDArray[np.uint16]


@dataclass(frozen=True, kw_only=True)
class Picture:
    pixels: Grey
    """Rows by columns, upright, and as a viewer shows it: a higher value is lighter."""
    mm_per_px: float | None = None
    """At the weld, and only from metadata that can be trusted."""
    tags: FilmTags = FilmTags()
    may_be_partial: bool = False
    """Its black end may be a mask, or a part that was never copied. No checksum tells which."""


PageReader = Callable[[], Picture]


def file_size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def check_file_size(file: BinaryIO) -> None:
    size = file_size(file)
    if size == 0:
        raise UnreadableFilmError("the file is empty")
    if size > MAX_FILE_BYTES:
        raise UnreadableFilmError(f"the file is over the limit of {MAX_FILE_BYTES // 2**30} GiB")


def check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise UnreadableFilmError(f"the file has more than {MAX_PAGES} pages; save the films separately")


def check_sizes(sizes: Sequence[tuple[int, int]]) -> None:
    """Refuses a file whose pages, by the widths and heights in its header, are empty or over a limit."""
    check_page_count(len(sizes))
    if not sizes or any(min(size) <= 0 for size in sizes):
        raise damaged("its header describes no picture")
    for width, height in sizes:
        if width * height > MAX_MEGAPIXELS * 10**6:
            raise UnreadableFilmError(
                f"the picture has {width} x {height} pixels, over the limit of {MAX_MEGAPIXELS} megapixels; "
                "scan it at a lower resolution or in parts"
            )
    if sum(width * height for width, height in sizes) > MAX_FILE_MEGAPIXELS * 10**6:
        raise UnreadableFilmError(
            f"the pages together are over the limit of {MAX_FILE_MEGAPIXELS} megapixels; save the films separately"
        )


def damaged(how: str) -> UnreadableFilmError:
    return UnreadableFilmError(f"the file is damaged or incomplete: {how}")


def cut_short() -> UnreadableFilmError:
    return damaged("it ends before the picture does")


def zeroed() -> UnreadableFilmError:
    return damaged("part of the picture is missing, with zeros in its place")


def unsupported(what: str) -> UnreadableFilmError:
    return UnreadableFilmError(f"{what} cannot be inspected; save the film as a greyscale TIFF or PNG")
