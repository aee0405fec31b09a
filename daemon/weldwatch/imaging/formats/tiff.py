"""Reads TIFF and BigTIFF files, of one page or several."""

import io
import itertools
import logging
import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO, cast

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from tifffile import (
    COMPRESSION,
    FILLORDER,
    PHOTOMETRIC,
    PLANARCONFIG,
    PREDICTOR,
    RESUNIT,
    SAMPLEFORMAT,
    TIFF,
    TiffFile,
    TiffPage,
    imwrite,
)

from weldwatch.imaging.formats import raw, zeros
from weldwatch.imaging.formats.geometry import Spacing, finer_spacing, scanner_spacing, upright, with_square_pixels
from weldwatch.imaging.formats.grey import invert, to_grey
from weldwatch.imaging.formats.jpeg import SHORTEST_HOLE_BYTES, JpegStream
from weldwatch.imaging.formats.page import (
    MAX_PAGES,
    Grey,
    PageReader,
    Picture,
    check_page_count,
    check_sizes,
    cut_short,
    file_size,
    unsupported,
    zeroed,
)

# It logs the faults that are raised here in plainer words.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)

_PREVIEWS_A_PAGE = 8
_LARGEST_THUMBNAIL_PX = 512
_BAND_ROWS = 128
_WITH_CHECKSUM = (COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE)
_JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_CAMERA_TAGS = ("FocalLength", "FNumber", "ExposureTime")
_COLOUR_MODELS = (
    PHOTOMETRIC.MINISWHITE,
    PHOTOMETRIC.MINISBLACK,
    PHOTOMETRIC.RGB,
    PHOTOMETRIC.PALETTE,
    PHOTOMETRIC.YCBCR,
)
_SENSOR_DATA = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_IN_COLOUR = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
_UNITS_AN_INCH: dict[int, float] = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}


def open_pages(file: BinaryIO) -> list[PageReader]:
    # Microscope dialects make the library read the whole file for hints, or guess at pages.
    tiff = TiffFile(file, name="film", is_lsm=False, is_ndpi=False, is_scanimage=False)
    pictures = _all_pictures(tiff)
    if any(page.photometric in _SENSOR_DATA for page in pictures):
        file.seek(0)
        return raw.open_pages(file)
    pages = [page for page in pictures if not page.is_mask and not _is_preview(page, pictures)]
    check_sizes([(page.imagewidth, page.imagelength) for page in pages])
    if tiff.is_imagej and (tiff.imagej_metadata or {}).get("images", 1) > len(pictures):
        raise unsupported("an ImageJ stack that does not list its pages")
    for page in pages:
        _check_header(page, file_size(file))
    return [partial(_read, page) for page in pages]


def _all_pictures(tiff: TiffFile) -> list[TiffPage]:
    most = MAX_PAGES * _PREVIEWS_A_PAGE
    chain = cast(list[TiffPage], list(itertools.islice(tiff.pages, most + 1)))
    if len(chain) > most:
        check_page_count(len(chain))
    # The library stops without an error at a link that leads nowhere, and so would lose pages.
    if not chain:
        raise cut_short()
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise cut_short()
    if not all(page.imagewidth and page.imagelength for page in chain):
        raise zeroed()
    nested = (page for parent in chain for page in itertools.islice(parent.pages or (), most))
    return chain + cast(list[TiffPage], list(itertools.islice(nested, most)))


def _is_preview(page: TiffPage, pictures: list[TiffPage]) -> bool:
    """Tells whether a page is a smaller copy of another: marked so, or thumbnail-sized and of the same shape."""
    width, height = page.imagewidth, page.imagelength
    if page.is_reduced:
        return any(other.imagewidth > width and other.imagelength >= height for other in pictures)
    return max(width, height) <= _LARGEST_THUMBNAIL_PX and any(
        other.imagewidth >= 4 * width and abs(other.imagelength * width / other.imagewidth - height) <= 1
        for other in pictures
    )


def _check_header(page: TiffPage, size: int) -> None:
    if page.photometric not in _COLOUR_MODELS or page.samplesperpixel > 4 or page.imagedepth > 1:
        raise unsupported("a TIFF that is neither grey nor RGB")
    if page.is_tiled:
        check_sizes([(page.tilewidth, page.tilelength)])
    pieces = list(zip(page.dataoffsets, page.databytecounts, strict=False))
    if len(pieces) < np.prod(page.chunked) or any(offset + count > size for offset, count in pieces):
        raise cut_short()
    if not all(offset and count for offset, count in pieces):
        raise zeroed()


def _read(page: TiffPage) -> Picture:
    _check_compressed(page)
    samples = _samples(page)
    planar = page.planarconfig == PLANARCONFIG.SEPARATE and page.samplesperpixel > 1
    if planar:
        # Further planes, such as alpha, may well be all zeros.
        samples = samples[: 3 if page.photometric in _IN_COLOUR else 1]
    is_bare = page.compression == COMPRESSION.NONE and samples.dtype != np.bool_
    doubt = is_bare and _check_uncompressed(page, samples if planar else samples[np.newaxis])
    spacing = _spacing(page)
    pixels = with_square_pixels(_grey(page, np.moveaxis(samples, 0, -1) if planar else samples), spacing)
    pixels = upright(pixels, page.tags.valueof("Orientation", 1))
    return Picture(pixels=pixels, mm_per_px=finer_spacing(spacing), may_be_partial=doubt)


def _samples(page: TiffPage) -> NDArray[Any]:
    if page.compression == COMPRESSION.OJPEG:
        return _old_style_jpeg_samples(page)
    if _is_plain_lzw(page):
        # What libtiff refuses is tried again below, so that one decoder says which files are damaged.
        with suppress(imagecodecs.TiffError):
            return _plain_lzw_samples(page)
    try:
        return page.asarray()
    except RuntimeError:  # The codecs' errors, among them that a strip unpacks to more than was expected.
        if page.is_tiled or page.compression in _JPEGS:
            raise
    return _samples_with_long_last_strip(page)


def _is_plain_lzw(page: TiffPage) -> bool:
    is_rgb = (
        page.photometric == PHOTOMETRIC.RGB and page.samplesperpixel == 3 and page.planarconfig == PLANARCONFIG.CONTIG
    )
    return (
        page.compression == COMPRESSION.LZW
        and (is_rgb or page.samplesperpixel == 1)
        and page.bitspersample in (8, 16)
        and page.sampleformat == SAMPLEFORMAT.UINT
        and page.predictor in (PREDICTOR.NONE, PREDICTOR.HORIZONTAL)
        and page.fillorder == FILLORDER.MSB2LSB
        and not page.is_tiled
    )


def _plain_lzw_samples(page: TiffPage) -> Grey:
    """Decodes with libtiff, which is over twice as fast. It is given a band at a time, so colour is never all held."""
    grey, pieces = np.empty(page.shape[:2], page.dtype), _pieces(page)
    strips_a_band = math.ceil(_BAND_ROWS / page.rowsperstrip)
    rows = strips_a_band * page.rowsperstrip
    for band in np.split(grey, range(rows, len(grey), rows)):
        wrapped = io.BytesIO()
        imwrite(
            wrapped,
            itertools.islice(pieces, strips_a_band),
            shape=band.shape + page.shape[2:],
            dtype=page.dtype,
            byteorder=page.parent.byteorder,
            photometric=PHOTOMETRIC.RGB if page.shape[2:] else PHOTOMETRIC.MINISBLACK,
            compression=page.compression,
            predictor=page.predictor,
            rowsperstrip=page.rowsperstrip,
        )
        band[:] = to_grey(imagecodecs.tiff_decode(wrapped.getvalue()))
    return grey


def _old_style_jpeg_samples(page: TiffPage) -> NDArray[Any]:
    """Decodes with libtiff, which knows the many ways in which such files store their JPEG tables."""
    file, layout = page.parent.filehandle, page.parent.tiff
    file.seek(0)
    data = bytearray(file.read())
    # libtiff reads the page that the header points to.
    struct.pack_into(layout.offsetformat, data, layout.offsetsize, page.offset)
    return imagecodecs.tiff_decode(data)


def _samples_with_long_last_strip(page: TiffPage) -> NDArray[Any]:
    """Decodes a page whose writer filled the last strip up with rows beyond the picture."""
    strips_a_plane = math.ceil(page.imagelength / page.rowsperstrip)
    last_rows = page.imagelength - (strips_a_plane - 1) * page.rowsperstrip
    row_bytes = math.ceil(page.imagewidth * page.shaped[-1] * page.bitspersample / 8)
    strips = []
    for index, piece in enumerate(_pieces(page)):
        if (index + 1) % strips_a_plane == 0:
            # All of it is unpacked, so that its checksum still counts. A lone strip's stated rows are cut to the page.
            whole = TIFF.DECOMPRESSORS[page.compression](piece, out=2 * page.rowsperstrip * row_bytes)
            piece = TIFF.COMPRESSORS[page.compression](whole[: last_rows * row_bytes])
        strips.append(cast(NDArray[Any], page.decode(piece, index)[0]))
    return np.concatenate(strips, axis=1).reshape(page.shape)


def _pieces(page: TiffPage) -> Iterator[bytes]:
    """Yields the page's strips or tiles as they are stored."""
    file = page.parent.filehandle
    for offset, count in zip(page.dataoffsets, page.databytecounts, strict=False):
        file.seek(offset)
        yield file.read(count)


def _check_compressed(page: TiffPage) -> None:
    if page.compression in (COMPRESSION.NONE, *_WITH_CHECKSUM):
        return
    for piece in _pieces(page):
        if page.compression not in _JPEGS:
            zeros.check_stream(piece)
        elif page.compression == COMPRESSION.JPEG or (piece[:2], piece[-2:]) == (b"\xff\xd8", b"\xff\xd9"):
            JpegStream(page.jpegtables[:-2] + piece[2:] if page.jpegtables else piece).check()
        elif bytes(SHORTEST_HOLE_BYTES) in piece:
            # Old-style JPEG data has no header of its own, so the strict decoder cannot check it.
            raise zeroed()


def _check_uncompressed(page: TiffPage, planes: NDArray[Any]) -> bool:
    doubt = False
    for plane in planes:
        doubt |= zeros.check_rows(plane)
        for left in range(0, page.imagewidth, page.tilewidth) if page.is_tiled else ():
            doubt |= zeros.check_tile_column(plane[:, left : left + page.tilewidth])
    return doubt


def _grey(page: TiffPage, samples: NDArray[Any]) -> Grey:
    if samples.ndim == 3 and page.photometric not in _IN_COLOUR:
        samples = np.ascontiguousarray(samples[..., 0])
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return cast(Grey, to_grey(page.colormap.T[np.newaxis])[0][samples])
    # JPEG's decoder has already turned such samples into RGB.
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEGS:
        samples = samples[..., :1]
    pixels = to_grey(samples)
    return invert(pixels, page.bitspersample) if page.photometric == PHOTOMETRIC.MINISWHITE else pixels


def _spacing(page: TiffPage) -> Spacing | None:
    exif = page.tags.valueof("ExifTag")
    if any(name in page.tags or (isinstance(exif, dict) and name in exif) for name in _CAMERA_TAGS):
        return None
    units = _UNITS_AN_INCH.get(page.resolutionunit, 0)
    x, y = (page.tags.valueof(name, (0, 1)) for name in ("XResolution", "YResolution"))
    return scanner_spacing(units * x[0] / x[1], units * y[0] / y[1]) if x[1] and y[1] else None
