"""Reads the scanned pages of a PDF, each at the resolution of its picture."""

import math
import threading
import zlib
from functools import partial
from typing import BinaryIO

import pypdfium2 as pdfium

from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.formats import zeros
from weldwatch.imaging.formats.grey import to_grey
from weldwatch.imaging.formats.jpeg import JpegStream
from weldwatch.imaging.formats.page import NOT_A_SCAN, PageReader, Picture, check_sizes, cut_short, damaged, unsupported

# Pictures that cover less of a page are logos and stamps.
_LEAST_COVER = 0.05
_END_WITHIN_BYTES = 1024
_CHUNK_BYTES = 2**14
# PDFium must not be called from two threads at once, even on different files.
_pdfium = threading.Lock()


def open_pages(file: BinaryIO) -> list[PageReader]:
    data = file.read()
    if b"%%EOF" not in data[-_END_WITHIN_BYTES:]:
        raise cut_short()
    checked: list[bytes] = []
    scales, sizes = {}, []
    with _pdfium, _open(data) as document:
        for index, page in enumerate(document):
            pictures = list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
            if scale := _scan_scale(page, pictures):
                scales[index] = scale
                sizes.append((round(page.get_width() * scale), round(page.get_height() * scale)))
                check_sizes(sizes)
                checked += filter(None, map(_checked_stream, pictures))
    # PDFium passes over what it cannot parse, so a hole could cost a whole page unseen.
    zeros.check_outside(data, checked)
    if not scales:
        raise UnreadableFilmError(NOT_A_SCAN)
    return [partial(_read, data, index, scale) for index, scale in scales.items()]


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise unsupported("a PDF with a password") from None
        raise


def _scan_scale(page: pdfium.PdfPage, pictures: list[pdfium.PdfImage]) -> float | None:
    """Pixels to the point in the page's largest picture. None if the page is no scan."""
    areas = [math.prod(_size_on_page(picture)) for picture in pictures]
    least = _LEAST_COVER * math.prod(page.get_size())
    if sum(areas) < least:
        return None
    # A scanner's "compact PDF" is such a layer over a blurred picture, in which a crack may be lost.
    if any(
        area >= least and each.get_metadata().bits_per_pixel == 1 for each, area in zip(pictures, areas, strict=True)
    ):
        raise unsupported("a picture in pure black and white")
    largest = pictures[areas.index(max(areas))]
    scales: list[float] = [
        px / points for px, points in zip(largest.get_px_size(), _size_on_page(largest), strict=True)
    ]
    # The size is rounded up, and one pixel more would blur the picture.
    return max(scales) * (1 - 1e-6)


def _size_on_page(picture: pdfium.PdfImage) -> tuple[float, float]:
    matrix, form = picture.get_matrix(), picture.container
    while form:
        matrix, form = matrix.multiply(form.get_matrix()), form.container
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)


def _checked_stream(picture: pdfium.PdfImage) -> bytes | None:
    """Refuses a damaged picture, which PDFium would draw in part. Returns its stored bytes if they could be checked."""
    check_sizes([picture.get_px_size()])
    stored, filters = bytes(picture.get_data()), picture.get_filters()
    if filters[-1:] == ["DCTDecode"]:
        JpegStream(bytes(picture.get_data(decode_simple=True))).check()
    elif filters[:1] == ["FlateDecode"]:
        stream = zlib.decompressobj()
        for start in range(0, len(stored), _CHUNK_BYTES):
            stream.decompress(stored[start : start + _CHUNK_BYTES])
        if not stream.eof:
            raise damaged("its compressed picture is corrupt")
    else:
        return None
    return stored


def _read(data: bytes, index: int, scale: float) -> Picture:
    with _pdfium, _open(data) as document:
        bitmap = document[index].render(scale, grayscale=True, draw_annots=False)
        pixels = to_grey(bitmap.to_numpy().copy())
        bitmap.close()
    return Picture(pixels=pixels)
