"""Decodes image files to upright grey pixels at their full depth."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.formats.page import PageReader, Picture, check_file_size, damaged
from weldwatch.imaging.formats.signatures import HEAD_BYTES, format_of

FILM_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".dcm", ".diconde"})
# TIFF and PNG files are read in thousands of small pieces.
_BUFFER_BYTES = 2**17


@dataclass(frozen=True, kw_only=True)
class DecodedPage(Picture):
    number: int


def read_pages(path: Path, *, only: int | None = None) -> Iterator[DecodedPage]:
    """Decodes each page of a file, or `only` the one of that number, counted from 1.

    The format is told from the content, since archived copies have no suffix.
    Raises UnreadableFilmError: for a bad header before the first page, for bad pixels at their page.
    """
    with _opened(path) as file:
        # Each format's library is imported only when one of its files turns up.
        module = importlib.import_module(f"weldwatch.imaging.formats.{_format_of(file)}")
        readers: list[PageReader] = module.open_pages(file)
        for number, read in enumerate(readers, start=1):
            if only in (None, number):
                yield DecodedPage(number=number, **vars(read()))


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        # Opening a named pipe would wait for ever.
        with open(path, "rb", _BUFFER_BYTES, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            check_file_size(file)
            yield file
    except (UnreadableFilmError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableFilmError(f"the file cannot be read: {error.strerror.lower()}") from error
        # Fed a broken file, the decoding libraries raise errors of every class.
        raise damaged("its picture cannot be decoded") from error


def _format_of(file: BinaryIO) -> str:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    if name := format_of(head):
        return name
    if not any(head[:132]):
        raise damaged("it starts with zeros")
    raise UnreadableFilmError("the file is not a JPEG, PNG, BMP, TIFF, DICONDE, PDF, HEIC or camera raw picture")
