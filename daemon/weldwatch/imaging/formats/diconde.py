"""Reads the pixels of DICONDE files: one frame or several, plain or compressed."""

import warnings
from functools import cache, partial
from typing import Any, BinaryIO, cast

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.encaps import generate_frames
from pydicom.filebase import DicomBytesIO
from pydicom.pixels.utils import get_expected_length, pixel_array

from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.formats import zeros
from weldwatch.imaging.formats.diconde_header import (
    film_tags,
    is_inverted,
    other_method,
    read_dataset,
    spacing_and_scale,
)
from weldwatch.imaging.formats.geometry import with_square_pixels
from weldwatch.imaging.formats.grey import invert, to_grey
from weldwatch.imaging.formats.jpeg import JpegStream
from weldwatch.imaging.formats.page import (
    PageReader,
    Picture,
    check_page_count,
    check_sizes,
    cut_short,
    damaged,
    unsupported,
)

# By whether types are implicit, and whether the byte order is little-endian.
_PLAIN_SYNTAXES: dict[tuple[bool | None, bool | None], uid.UID] = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}
_READ_BY_PYDICOM = (*uid.UncompressedTransferSyntaxes, uid.RLELossless)
_READ_BY_CODECS = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
_ROWS_COMPARED = 256
_JUMPS_OF_NOISE = 0.1


def open_pages(file: BinaryIO) -> list[PageReader]:
    header = read_dataset(file, pixels=False)
    if not header.get("Rows") or not header.get("Columns"):
        raise UnreadableFilmError("the DICONDE file holds no picture, or is cut short")
    if method := other_method(header):
        raise UnreadableFilmError(f"the DICONDE file holds {method}, not a radiograph")
    count = int(header.get("NumberOfFrames") or 1)
    check_page_count(count)
    check_sizes([(header.Columns, header.Rows)] * count)
    syntax = header.file_meta.get("TransferSyntaxUID") or _PLAIN_SYNTAXES[header.original_encoding]
    if syntax not in (*_READ_BY_PYDICOM, *_READ_BY_CODECS):
        raise unsupported(f"DICONDE compressed as {syntax.name}")
    if header.get("PhotometricInterpretation") == "PALETTE COLOR":
        raise unsupported("DICONDE in false colours")
    if header.BitsAllocated == 1:
        raise unsupported("a picture in pure black and white")
    # Older files may keep their bits at the top of each sample, and floating-point ones state neither figure.
    bits = max(header.get("BitsStored") or header.BitsAllocated, (header.get("HighBit") or 0) + 1)
    whole = cache(partial(_read_whole, file, syntax, count))

    def read(index: int) -> Picture:
        with warnings.catch_warnings(action="ignore"):
            samples, doubt = _samples(whole(), index, count)
            pixels = to_grey(_stored_values(samples, bits, signed=bool(header.get("PixelRepresentation"))))
            if is_inverted(header):
                pixels = invert(pixels, bits)
        spacing, scale = spacing_and_scale(header)
        pixels = with_square_pixels(pixels, spacing)
        return Picture(pixels=pixels, mm_per_px=scale, tags=film_tags(header), may_be_partial=doubt)

    return [partial(read, index) for index in range(count)]


def _read_whole(file: BinaryIO, syntax: uid.UID, count: int) -> Dataset:
    dataset = read_dataset(file, pixels=True)
    dataset.file_meta.TransferSyntaxUID = syntax
    data = dataset.get("PixelData") or dataset.get("FloatPixelData") or dataset.get("DoubleFloatPixelData")
    if not data:
        raise cut_short()
    if not syntax.is_encapsulated:
        expected = get_expected_length(dataset)
        if len(data) < expected:
            raise cut_short()
        if len(data) >= expected + expected // count:
            raise damaged("it holds more frames than its header lists")
    # This Deflate has no checksum, but a hole makes it unpack to another length.
    last = dataset.get("DataSetTrailingPadding") or data
    if syntax.is_deflated and not cast(DicomBytesIO, dataset.buffer).getvalue().endswith(last):
        raise damaged("its compressed picture is corrupt")
    return dataset


def _samples(dataset: Dataset, index: int, count: int) -> tuple[NDArray[Any], bool]:
    """A frame's samples, and whether they may be partial."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if not syntax.is_encapsulated:
        samples = _as_stored(dataset, index)
        planar = dataset.get("PlanarConfiguration") and samples.ndim == 3
        doubts = [zeros.check_rows(plane) for plane in (np.moveaxis(samples, -1, 0) if planar else [samples])]
        return _without_chroma(dataset, samples), any(doubts)
    frames = list(generate_frames(dataset.PixelData, number_of_frames=count))
    if len(frames) != count:
        raise damaged(f"it holds {len(frames)} frames where its header lists {count}")
    if syntax in uid.JPEGTransferSyntaxes:
        samples = JpegStream(frames[index]).decode()
    else:
        zeros.check_stream(frames[index])
        samples = _without_chroma(dataset, _decompress(dataset, index, frames[index]))
    if samples.shape[:2] != (dataset.Rows, dataset.Columns):
        raise damaged("its picture does not have the size that its header gives")
    return samples, False


def _as_stored(dataset: Dataset, index: int) -> NDArray[Any]:
    # The library's own masking takes no account of the high bit.
    return pixel_array(dataset, index=index, raw=True, correct_unused_bits=False)


def _decompress(dataset: Dataset, index: int, frame: bytes) -> NDArray[Any]:
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax == uid.RLELossless:
        return _as_stored(dataset, index)
    decode = imagecodecs.jpegls_decode if syntax in uid.JPEGLSTransferSyntaxes else imagecodecs.jpeg2k_decode
    return decode(frame)


def _without_chroma(dataset: Dataset, samples: NDArray[Any]) -> NDArray[Any]:
    return samples[..., :1] if dataset.PhotometricInterpretation.startswith("YBR_FULL") else samples


def _stored_values(samples: NDArray[Any], bits: int, *, signed: bool) -> NDArray[Any]:
    """Takes the value out of each sample, whose other bits may hold an overlay or anything else.

    Some writers misstate depth or sign. Obeying them would wrap the grey scale round, which shows as jumps.
    """
    if samples.dtype.kind == "f":
        return samples
    samples = samples.astype(samples.dtype.newbyteorder("="), copy=False)
    declared = samples.view(f"{'i' if signed else 'u'}{samples.itemsize}")
    spare_bits = max(8 * samples.itemsize - bits, 0)
    if spare_bits and not -(2 ** (bits - 1)) * signed <= declared.min() <= declared.max() < 2 ** (bits - signed):
        declared = (declared << spare_bits) >> spare_bits
    elif declared.dtype == samples.dtype:
        return samples
    as_declared, as_stored = (_share_of_jumps(reading, 2 ** (bits - 1)) for reading in (declared, samples))
    return declared if as_declared <= min(as_stored, _JUMPS_OF_NOISE) else samples


def _share_of_jumps(samples: NDArray[Any], height: int) -> float:
    """Measures how often neighbouring samples, across and down, differ by more than `height`."""
    rows = np.arange(0, len(samples), max(len(samples) // _ROWS_COMPARED, 1))
    here = samples[rows].astype(np.int64)
    steps = here - np.roll(here, 1, axis=1), here - samples[rows - 1].astype(np.int64)
    return float(np.mean(np.abs(steps) > height))
