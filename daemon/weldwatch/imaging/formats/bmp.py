"""Reads BMP files."""

from typing import BinaryIO, cast

import cv2
import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from weldwatch.imaging.formats import zeros
from weldwatch.imaging.formats.geometry import finer_spacing, scanner_spacing, with_square_pixels
from weldwatch.imaging.formats.grey import to_grey
from weldwatch.imaging.formats.page import PageReader, Picture, check_sizes, cut_short, damaged, unsupported

_END_OF_RUNS = b"\0\x01"


def open_pages(file: BinaryIO) -> list[PageReader]:
    header = BmpImageFile(file)
    check_sizes([header.size])
    if header.mode == "1":
        raise unsupported("a picture in pure black and white")

    def read() -> Picture:
        file.seek(0)
        data = file.read()
        doubt = _check_whole(header, data)
        samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR)
        if samples is None:
            raise damaged("its picture cannot be decoded")
        spacing = scanner_spacing(*header.info.get("dpi", (0, 0)))
        pixels = with_square_pixels(to_grey(samples, bgr=True), spacing)
        return Picture(pixels=pixels, mm_per_px=finer_spacing(spacing), may_be_partial=doubt)

    return [read]


def _check_whole(header: BmpImageFile, data: bytes) -> bool:
    coding, _, offset, layout = header.tile[0]
    if coding != "raw":
        zeros.check_stream(data[offset:])
        if _END_OF_RUNS not in data[-5:]:
            raise cut_short()
        return False
    row_bytes = cast(tuple[str, int, int], layout)[1]
    if len(data) < offset + row_bytes * header.height:
        raise cut_short()
    return zeros.check_rows(np.frombuffer(data, np.uint8, row_bytes * header.height, offset).reshape(-1, row_bytes))
