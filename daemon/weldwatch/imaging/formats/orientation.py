"""Turns a picture upright, by the orientation that its camera or scanner recorded."""

import struct
import warnings
from typing import cast

import cv2
from PIL import ExifTags, Image

from weldwatch.imaging.formats.page import Grey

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


def exif_orientation(block: bytes | None) -> int:
    """A broken block leaves the picture as it is stored, as viewers do."""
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
