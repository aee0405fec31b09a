"""Turns a picture upright and makes its pixels square, as its metadata says."""

import math
import struct
import warnings
from typing import NamedTuple, cast

import cv2
from PIL import ExifTags, Image

from weldwatch.imaging.formats.page import Grey, check_sizes

# Cameras and editors write 72, 96, 180, 240, 300 or 350 dpi whatever the picture shows.
_LOWEST_SCANNER_DPI = 400
_HIGHEST_SCANNER_DPI = 12800
# How each EXIF orientation is undone: whether to swap the axes, then OpenCV's code for the flip.
_TURNS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


class Spacing(NamedTuple):
    """The distance from one stored pixel to the next."""

    down: float
    across: float


def scanner_spacing(x_dpi: float, y_dpi: float) -> Spacing | None:
    """Converts a resolution to millimetres, or to None unless only a film scanner would have written it."""
    if all(_LOWEST_SCANNER_DPI <= round(dpi) <= _HIGHEST_SCANNER_DPI for dpi in (x_dpi, y_dpi)):
        return Spacing(down=round(25.4 / y_dpi, 5), across=round(25.4 / x_dpi, 5))
    return None


def with_square_pixels(pixels: Grey, spacing: Spacing | None) -> Grey:
    """Stretches the coarser axis, so that the finer spacing holds in every direction."""
    if not spacing or math.isclose(*spacing, rel_tol=0.01):
        return pixels
    height, width = (round(side * step / min(spacing)) for side, step in zip(pixels.shape, spacing, strict=True))
    check_sizes([(width, height)])
    return cast(Grey, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR))


def finer_spacing(spacing: Spacing | None) -> float | None:
    return min(spacing) if spacing else None


def exif_orientation(block: bytes | None) -> int:
    """Reads the orientation from an EXIF block. A broken block leaves the picture as stored, as viewers do."""
    exif = Image.Exif()
    with warnings.catch_warnings(action="ignore"):
        try:
            exif.load(block or b"")
            return int(exif.get(ExifTags.Base.Orientation, 1))
        except (SyntaxError, ValueError, TypeError, OSError, struct.error):
            return 1


def upright(pixels: Grey, orientation: int) -> Grey:
    swap, flip = _TURNS.get(orientation, (False, None))
    if swap:
        pixels = cast(Grey, cv2.transpose(pixels))
    return pixels if flip is None else cast(Grey, cv2.flip(pixels, flip, dst=pixels))
