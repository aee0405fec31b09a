"""Reads JPEG data, from a JPEG file or from inside a TIFF or DICONDE file. Colour is never computed."""

import itertools
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from weldwatch.imaging.formats.geometry import exif_orientation, upright
from weldwatch.imaging.formats.grey import to_grey
from weldwatch.imaging.formats.page import Grey, PageReader, Picture, check_sizes, cut_short, damaged, zeroed

_HUFFMAN_TABLES, _SCAN, _EXIF = 0xC4, 0xDA, 0xE1
_FRAMES = frozenset(range(0xC0, 0xD0)) - {_HUFFMAN_TABLES, 0xC8, 0xCC}
_SEQUENTIAL = (0xC0, 0xC1)
_PROGRESSIVE, _LOSSLESS = 0xC2, 0xC3
_QUANTIZATION, _RESTART_INTERVAL, _ADOBE = 0xDB, 0xDD, 0xEE
_NEEDED = _FRAMES | {_HUFFMAN_TABLES, 0xCC, _QUANTIZATION, _RESTART_INTERVAL, _ADOBE}
_START, _END = b"\xff\xd8", b"\xff\xd9"
# Several times quicker than `bytes.find`, which is slow for so short a needle.
_END_MARKER = re.compile(_END)
_SCAN_MARKER = re.compile(b"\xff\xda")
SHORTEST_HOLE_BYTES = 256
_FIRST_AC_TABLE = 0x10
_MOST_SEGMENTS = 10_000

_RESTARTS = range(0xD0, 0xD8)
_MARKER = re.compile(b"(?<!\xff)\xff++[^\0]")
_END_OF_SCAN = re.compile(b"\xff[^\0\xff\xd0-\xd7]")
# The last few zeros before a marker may belong to the picture.
_ZEROS_KEPT = bytes(4)
_ZERO_PADDING = re.compile(b"(?<!\0)\0{4,}+(?=\xff+[\xd0-\xd7]|\xff*\\Z)")
_SUSPECT_ZEROS = bytes(8)
# A table between two scans starts with counts, many of which are zero.
_TABLE_COUNTS = re.compile(b"\xff\xc4.{19}", re.DOTALL)
# The decoder gives its first warning as text only. Were the wording to change, such files would be refused.
_SPARE_BYTES_WARNING = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
_MOST_SPARE_BYTES = 8192
_MOST_SPARE_BYTES_AFTER_ZEROS = 32
_FILLER = b"\xa5\x6c\xd3\x59" * 4


def open_pages(file: BinaryIO) -> list[PageReader]:
    stream = JpegStream(file.read())
    return [lambda: Picture(pixels=upright(stream.decode(), exif_orientation(stream.exif)))]


@dataclass
class JpegStream:
    """The first picture of the data. Previews, videos and makers' notes after its end are not read."""

    data: bytes = field(repr=False)
    exif: bytes | None = None
    segments: list[tuple[int, bytes]] = field(default_factory=list)
    """The header segments that decoding needs. Warnings count as errors, so the decoder is shown no others."""

    def __post_init__(self) -> None:
        self._scan_header, self._scan_start = self._read_segments()
        self._process, frame = next((marker, body) for marker, body in self.segments if marker in _FRAMES)
        self._bits, height, width, self._components = struct.unpack_from(">BHHB", frame)
        check_sizes([(width, height)])
        if self._process in _SEQUENTIAL:
            # These three bytes can have only one value, yet some phones leave them zero.
            self._scan_header = self._scan_header[:-3] + b"\0\x3f\0"

    def decode(self) -> Grey:
        pixels = self.check()
        if self._bits == 8 and self._process != _LOSSLESS:
            return to_grey(pixels[..., 0])
        return to_grey(imagecodecs.jpeg8_decode(self.data))

    def check(self) -> NDArray[Any]:
        """Decodes the stream, and refuses it if it is damaged. The result is the picture only at 8 bits."""
        if not (marker := _END_MARKER.search(self.data, self._scan_start)):
            raise zeroed() if self.data.endswith(bytes(SHORTEST_HOLE_BYTES)) else cut_short()
        end = marker.start()
        scans = memoryview(self.data)[self._scan_start : end]
        if not self._has_hole(self.data, self._scan_start, end):
            with suppress(ValueError):
                return self._decode_scans(scans, strict=True)
        try:
            return self._decode_despite_padding(scans)
        except ValueError:
            if self.data.find(bytes(SHORTEST_HOLE_BYTES), self._scan_start, end) >= 0:
                raise zeroed() from None
            raise damaged("its compressed picture is corrupt") from None

    def _decode_despite_padding(self, padded: memoryview) -> NDArray[Any]:
        """Decodes a stream that has spare bytes before its markers. Raises ValueError unless the picture is whole."""
        has_one_scan = self._process != _PROGRESSIVE and self._scan_header[0] == self._components
        # Spare bytes may look like a marker themselves.
        if has_one_scan and (marker := _END_OF_SCAN.search(padded)):
            padded = padded[: marker.start()]
        scans = _ZERO_PADDING.sub(_ZEROS_KEPT, padded)
        if self._has_hole(scans, 0, len(scans)):
            raise ValueError("a run of zeros lies within the picture")
        try:
            return self._decode_scans(scans, strict=True)
        except ValueError as warning:
            if not _warns_of_padding(str(warning), scans):
                raise
        # The decoder is silent after its first warning, and makes up what is missing. Only then does more data matter.
        pixels = self._decode_scans(scans, strict=False)
        if not np.array_equal(pixels, self._decode_scans(_with_filler(scans), strict=False)):
            raise ValueError("the picture needs more data than there is")
        return pixels

    def _decode_scans(self, scans: bytes | memoryview, *, strict: bool) -> NDArray[Any]:
        # The strict decoder knows only 8 bits. Deeper streams are coded alike, so it can still check them.
        segments = [(m, b"\x08" + body[1:] if m in _FRAMES else body) for m, body in self.segments]
        header = b"".join(
            struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
            for marker, body in [*segments, (_SCAN, self._scan_header)]
        )
        stream = b"".join((_START, header, scans, _END))
        # Lossless streams cannot be turned to grey while they are decoded.
        colour = self._process == _LOSSLESS and self._scan_header[0] > 1
        pixels: NDArray[Any] = simplejpeg.decode_jpeg(stream, "RGB" if colour else "GRAY", strict=strict)
        return pixels

    def _read_segments(self) -> tuple[bytes, int]:
        at = len(_START)
        for _ in range(_MOST_SEGMENTS):
            at = self.data.find(b"\xff", at)
            if not 0 <= at <= len(self.data) - 4:
                raise cut_short()
            marker, length = struct.unpack_from(">xBH", self.data, at)
            if marker in (0, 0xFF):
                at += 1
                continue
            body, at = self.data[at + 4 : at + 2 + length], at + 2 + length
            if marker == _SCAN and any(known in _FRAMES for known, _ in self.segments):
                return body, at
            if marker in _NEEDED:
                self.segments.append((marker, body))
            elif marker == _EXIF and body.startswith(b"Exif") and not self.exif:
                self.exif = body
        raise damaged("its header describes no picture")

    def _has_hole(self, data: bytes, start: int, end: int) -> bool:
        """Looks for a long run of zeros. The decoder misses a hole that holds as many blocks as were lost."""
        spans = self._spans_without_zero_runs(data, start, end)
        return any(data.find(bytes(SHORTEST_HOLE_BYTES), *span) >= 0 for span in spans)

    def _spans_without_zero_runs(self, data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Yields the scans whose coding never makes a long run of zeros, even from a flat picture."""
        if self._process in _SEQUENTIAL and not self._codes_flat_areas_as_zeros():
            yield start, end
        elif self._process == _PROGRESSIVE:
            later = [found.end() for found in _SCAN_MARKER.finditer(data, start, end)]
            for header, stop in itertools.pairwise([*later, end]):
                # Scans of fine detail, whose first coefficient is not 0, skip flat areas with a short code.
                if data[header + 3 + 2 * data[header + 2]] > 0:
                    yield header, stop

    def _codes_flat_areas_as_zeros(self) -> bool:
        """Tells whether the code of all zeros means "end of block" in the table for grey detail."""
        for marker, tables in self.segments:
            while marker == _HUFFMAN_TABLES and len(tables) > 17:
                if tables[0] == _FIRST_AC_TABLE:
                    return tables[17] == 0
                tables = tables[17 + sum(tables[1:17]) :]
        return False


def _warns_of_padding(warning: str, scans: bytes) -> bool:
    """Tells whether the decoder's warning is of spare bytes that damage would not explain.

    Zeros in place of data can complete the picture early, which leaves the rest of the data over.
    """
    spare = _SPARE_BYTES_WARNING.search(warning)
    if not spare:
        return False
    if _SUSPECT_ZEROS in _TABLE_COUNTS.sub(b"", scans):
        return spare[2] == _END[1:].hex() and int(spare[1]) <= _MOST_SPARE_BYTES_AFTER_ZEROS
    return int(spare[1]) <= _MOST_SPARE_BYTES


def _with_filler(scans: bytes) -> bytes:
    """Adds data wherever some could be missing: before each marker, and as one more restart interval in each scan.

    It also numbers the restart markers afresh, so that a lost one changes the picture.
    """
    numbers = itertools.cycle(_RESTARTS)

    def fill(marker: re.Match[bytes]) -> bytes:
        nonlocal numbers
        restart = _FILLER + bytes((0xFF, next(numbers)))
        if marker[0][-1] in _RESTARTS:
            return restart
        numbers = itertools.cycle(_RESTARTS)
        return restart + _FILLER + marker[0]

    return _MARKER.sub(fill, scans + _END).removesuffix(_END)
