"""Reads PNG files."""

from typing import BinaryIO

import imagecodecs
from PIL.PngImagePlugin import PngImageFile

from weldwatch.imaging.formats.geometry import (
    exif_orientation,
    finer_spacing,
    scanner_spacing,
    upright,
    with_square_pixels,
)
from weldwatch.imaging.formats.grey import to_grey
from weldwatch.imaging.formats.page import PageReader, Picture, check_sizes, cut_short, damaged, unsupported


def open_pages(file: BinaryIO) -> list[PageReader]:
    header = PngImageFile(file)
    check_sizes([header.size])
    if header.n_frames > 1:
        raise unsupported("an animated PNG")
    if header.mode == "1":
        raise unsupported("a picture in pure black and white")

    def read() -> Picture:
        file.seek(0)
        try:
            # Pillow would drop the low bits of 48-bit colour.
            pixels = to_grey(imagecodecs.png_decode(file.read()))
        except imagecodecs.PngError:
            _name_the_damage(header)
            raise
        exif = header.info.get("exif")
        spacing = None if exif else scanner_spacing(*header.info.get("dpi", (0, 0)))
        return Picture(
            pixels=upright(with_square_pixels(pixels, spacing), exif_orientation(exif)),
            mm_per_px=finer_spacing(spacing),
        )

    return [read]


def _name_the_damage(header: PngImageFile) -> None:
    try:
        header.verify()
    except SyntaxError:
        raise damaged("its checksums do not match") from None
    except OSError as error:
        raise (error if error.errno else cut_short()) from None
