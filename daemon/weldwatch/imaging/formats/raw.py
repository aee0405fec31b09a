"""Reads a camera's raw file through LibRaw, which develops it and turns it upright."""

from typing import BinaryIO

import rawpy

from weldwatch.imaging.formats import zeros
from weldwatch.imaging.formats.grey import to_grey
from weldwatch.imaging.formats.page import PageReader, Picture, check_sizes, unsupported, zeroed

# Cameras pad their headers and previews with zeros, so only a longer run past those is a hole.
_SHORTEST_HOLE_BYTES = 2**16
_HEADER_SHARE = 0.25


def open_pages(file: BinaryIO) -> list[PageReader]:
    data = file.read()
    if data.find(bytes(_SHORTEST_HOLE_BYTES), int(len(data) * _HEADER_SHARE)) >= 0:
        raise zeroed()
    file.seek(0)
    shot = rawpy.RawPy()
    try:
        shot.open_buffer(file)
    except rawpy.LibRawFileUnsupportedError:
        raise unsupported("this camera's raw format") from None
    check_sizes([(shot.sizes.raw_width, shot.sizes.raw_height)])

    def read() -> Picture:
        with shot:
            shot.unpack()
            doubt = zeros.check_rows(shot.raw_image_visible)
            developed = shot.postprocess(output_bps=16, no_auto_bright=True, use_camera_wb=True)
            return Picture(pixels=to_grey(developed), may_be_partial=doubt)

    return [read]
