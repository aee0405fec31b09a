"""One JPEG data stream, from a JPEG file or from inside a TIFF or DICONDE file."""

import itertools
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import imagecodecs
import simplejpeg
from numpy.typing import NDArray

from weldwatch.imaging.formats.grey import to_grey
from weldwatch.imaging.formats.page import Grey, check_sizes, cut_short, damaged, zeroed

_HUFFMAN_TABLES, _SCAN, _EXIF = 0xC4, 0xDA, 0xE1
_FRAMES = frozenset(range(0xC0, 0xD0)) - {_HUFFMAN_TABLES, 0xC8, 0xCC}
_SEQUENTIAL = (0xC0, 0xC1)
_PROGRESSIVE, _LOSSLESS = 0xC2, 0xC3
_QUANTIZATION, _RESTART_INTERVAL, _ADOBE = 0xDB, 0xDD, 0xEE
_NEEDED = _FRAMES | {_HUFFMAN_TABLES, 0xCC, _QUANTIZATION, _RESTART_INTERVAL, _ADOBE}
_START, _END = b"\xff\xd8", b"\xff\xd9"
_SCAN_MARKER = re.compile(b"\xff\xda")
_SHORTEST_HOLE_BYTES = 256
_FIRST_AC_TABLE = 0x10
_MOST_SEGMENTS = 10_000


@dataclass
class JpegStream:
    """The first picture of the data. Previews, videos and makers' notes after its end are not read."""

    data: bytes = field(repr=False)
    exif: bytes | None = None
    segments: list[tuple[int, bytes]] = field(default_factory=list)
    """Those that decoding needs. Warnings count as errors, so a quirk in any other must not be seen."""

    def __post_init__(self) -> None:
        self._scan_header, self._scan_start = self._read_segments()
        self._process, frame = next((marker, body) for marker, body in self.segments if marker in _FRAMES)
        self._bits, height, width = struct.unpack_from(">BHH", frame)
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
        """Refuses damage. The result is the picture only for an 8-bit stream."""
        end = self.data.find(_END, self._scan_start)
        if end < 0:
            raise zeroed() if self.data.endswith(bytes(_SHORTEST_HOLE_BYTES)) else cut_short()
        filled = end if self.data[end - 1] else len(self.data[:end].rstrip(b"\0"))
        for start, stop in self._spans_without_zero_runs(filled):
            if self.data.find(bytes(_SHORTEST_HOLE_BYTES), start, stop) >= 0:
                raise zeroed()
        try:
            return self._decode_strictly(end)
        except ValueError:
            if filled == end:
                raise damaged("its compressed picture is corrupt") from None
        try:
            # Some cameras pad the picture with zeros. If it is whole without them, nothing is missing.
            # One zero after FF belongs to the coding.
            return self._decode_strictly(filled + (self.data[filled - 1] == 0xFF))
        except ValueError:
            raise zeroed() from None

    def _decode_strictly(self, end: int) -> NDArray[Any]:
        # The strict decoder knows only 8 bits. Deeper streams are coded alike, so it can still check them.
        segments = [(m, b"\x08" + body[1:] if m in _FRAMES else body) for m, body in self.segments]
        header = b"".join(
            struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
            for marker, body in [*segments, (_SCAN, self._scan_header)]
        )
        stream = b"".join((_START, header, memoryview(self.data)[self._scan_start : end], _END))
        # Lossless streams cannot be turned to grey while they are decoded.
        colour = self._process == _LOSSLESS and self._scan_header[0] > 1
        pixels: NDArray[Any] = simplejpeg.decode_jpeg(stream, "RGB" if colour else "GRAY", strict=True)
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

    def _spans_without_zero_runs(self, end: int) -> Iterator[tuple[int, int]]:
        """The decoder misses a hole that holds as many blocks as were lost. In these spans it shows."""
        if self._process in _SEQUENTIAL and not self._codes_flat_areas_as_zeros():
            yield self._scan_start, end
        elif self._process == _PROGRESSIVE:
            later = [found.end() for found in _SCAN_MARKER.finditer(self.data, self._scan_start, end)]
            for start, stop in itertools.pairwise([*later, end]):
                # Scans of fine detail, whose first coefficient is not 0, skip flat areas with a short code.
                if self.data[start + 3 + 2 * self.data[start + 2]] > 0:
                    yield start, stop

    def _codes_flat_areas_as_zeros(self) -> bool:
        """So it is where the code of all zeros means "end of block" in the table for grey detail."""
        for marker, tables in self.segments:
            while marker == _HUFFMAN_TABLES and len(tables) > 17:
                if tables[0] == _FIRST_AC_TABLE:
                    return tables[17] == 0
                tables = tables[17 + sum(tables[1:17]) :]
        return False
