"""Reads PNG files."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

import imagecodecs
import numpy as np
from isal import igzip_lib
from PIL.PngImagePlugin import ChunkStream, PngImageFile

from weldwatch.imaging.formats.geometry import (
    exif_orientation,
    finer_spacing,
    scanner_spacing,
    upright,
    with_square_pixels,
)
from weldwatch.imaging.formats.grey import to_grey
from weldwatch.imaging.formats.page import Grey, PageReader, Picture, check_sizes, cut_short, damaged, unsupported

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_IHDR = struct.Struct(">IIBBBBB")
_CHANNELS_BY_COLOUR_TYPE = {0: 1, 2: 3, 4: 2, 6: 4}
_BAND_BYTES = 2**20


def open_pages(file: BinaryIO) -> list[PageReader]:
    header = PngImageFile(file)
    check_sizes([header.size])
    if header.n_frames > 1:
        raise unsupported("an animated PNG")
    if header.mode == "1":
        raise unsupported("a picture in pure black and white")

    def read() -> Picture:
        try:
            header.verify()
        except SyntaxError:
            raise damaged("its checksums do not match") from None
        except OSError as error:
            raise (error if error.errno else cut_short()) from None
        pixels = _decode(file)
        exif = header.info.get("exif")
        spacing = None if exif else scanner_spacing(*header.info.get("dpi", (0, 0)))
        return Picture(
            pixels=upright(with_square_pixels(pixels, spacing), exif_orientation(exif)),
            mm_per_px=finer_spacing(spacing),
        )

    return [read]


def _decode(file: BinaryIO) -> Grey:
    """Decodes with libpng, since Pillow would drop the low bits of 48-bit colour.

    libpng inflates slowly, so where it can it is given bands that are already inflated. Colour is then never all held.
    """
    width, height, bits, colour_type, *methods = _IHDR.unpack(next(_contents(file, b"IHDR"))[: _IHDR.size])
    row_bytes = width * _CHANNELS_BY_COLOUR_TYPE.get(colour_type, 0) * (bits // 8)
    # With a palette, several pixels in a byte, interlacing or an absurd width, it is all left to libpng.
    if any(methods) or not 0 < row_bytes <= _BAND_BYTES:
        file.seek(0)
        return to_grey(imagecodecs.png_decode(file.read()))
    grey = np.empty((height, width), f"u{bits // 8}")
    # A row starts with the number of its filter, which may refer to the row above. Filter 0 leaves it as it is.
    above, rows = bytes(1 + row_bytes), _BAND_BYTES // row_bytes
    inflater, pieces = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB), _contents(file, b"IDAT")
    for band in np.split(grey, range(rows, height, rows)):
        filtered, size = above, (1 + len(band)) * len(above)
        while missing := size - len(filtered):
            # Where the picture's data ends too soon, this raises.
            filtered += inflater.decompress(b"", missing) or inflater.decompress(next(pieces), missing)
        header = _IHDR.pack(width, 1 + len(band), bits, colour_type, *methods)
        samples = imagecodecs.png_decode(_as_png(header, filtered))
        band[:] = to_grey(samples[1:])
        above = b"\0" + samples[-1].astype(samples.dtype.newbyteorder(">")).tobytes()
    return grey


def _contents(file: BinaryIO, kind: bytes) -> Iterator[bytes]:
    """Yields what the chunks of one kind hold, joined into large pieces."""
    file.seek(len(_SIGNATURE))
    chunks, held = ChunkStream(file), io.BytesIO()
    while (chunk := chunks.read())[0] != b"IEND":
        found, start, length = chunk
        if found == kind:
            held.write(file.read(length))
        elif held.tell():
            break
        file.seek(start + length + 4)
        if held.tell() >= _BAND_BYTES:
            yield held.getvalue()
            held = io.BytesIO()
    yield held.getvalue()


def _as_png(header: bytes, filtered: bytes) -> bytes:
    parts: list[bytes | bytearray] = [_SIGNATURE]
    for kind, data in (b"IHDR", header), (b"IDAT", imagecodecs.deflate_encode(filtered, 0)), (b"IEND", b""):
        checksum = imagecodecs.deflate_crc32(data, imagecodecs.deflate_crc32(kind))
        parts += len(data).to_bytes(4), kind, data, checksum.to_bytes(4)
    return b"".join(parts)
