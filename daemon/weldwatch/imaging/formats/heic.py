"""Reads HEIC and HEIF files. The library turns each picture upright."""

from functools import partial
from typing import BinaryIO

import numpy as np
import pi_heif

from weldwatch.imaging.formats import zeros
from weldwatch.imaging.formats.grey import to_grey
from weldwatch.imaging.formats.page import PageReader, Picture, check_sizes

_METADATA = ("exif", "xmp", "icc_profile")


def open_pages(file: BinaryIO) -> list[PageReader]:
    data = file.read()
    pictures = list(pi_heif.open_heif(data, convert_hdr_to_8bit=False))
    check_sizes([picture.size for picture in pictures])
    # HEVC never holds three zero bytes in a row, and its decoder paints over what is missing.
    zeros.check_outside(data, (each.info.get(name) or b"" for each in pictures for name in _METADATA))
    return [partial(_read, picture) for picture in pictures]


def _read(picture: pi_heif.HeifImage) -> Picture:
    return Picture(pixels=to_grey(np.array(picture)))
