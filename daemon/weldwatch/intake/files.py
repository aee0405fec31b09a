"""Reads one file on a share: its size and times, and its bytes."""

import os
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from weldwatch.errors import access_hint
from weldwatch.imaging.decode import FILM_SUFFIXES
from weldwatch.intake.names import path_as_text, reason_to_ignore
from weldwatch.reasons import Reason, Why
from weldwatch.store.ledger import LedgerEntry, Sighting

FRESH = timedelta(days=2)
"""A file dated within this time counts as a new film."""
# File systems and protocols round a file's time differently, FAT to two seconds.
SAME_TIME = timedelta(seconds=2)
_CHUNK_BYTES = 2**20
_LATEST_SECONDS = 2**33
# Writers of TIFF and BMP go back to fill in offsets and lengths here.
_HEADER_BYTES = 64
_DISTINCTIVE_BYTES = 4096


class FileBusyError(Exception):
    """The file could not be read this time. Not an OSError, so it is never taken for the archive's."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.text)
        self.reason = reason


class FileChangedError(Exception):
    """The file changed while it was being read."""


class FileStat(NamedTuple):
    """A file's size and times, which change when it is written. The times are never read as the present."""

    size: int
    modified_ns: int
    changed_ns: int
    is_regular: bool

    @classmethod
    def of(cls, status: os.stat_result) -> "FileStat":
        if S_ISREG(status.st_mode):
            return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, True)
        return cls(0, status.st_mtime_ns, 0, False)

    @property
    def signature(self) -> str:
        return f"{self.size}:{self.modified_ns}:{self.changed_ns}" if self.is_regular else "special"

    @property
    def modified_at(self) -> datetime:
        return datetime.fromtimestamp(min(max(self.modified_ns / 1e9, 0), _LATEST_SECONDS), UTC)

    def was_written_as(self, signature: str | None) -> bool:
        """Whether it is the same write as that signature's, also after a rename or a change of owner."""
        return signature is not None and signature.startswith(f"{self.size}:{self.modified_ns}:")


def stat_of(path: str) -> FileStat | None:
    """None if the file is gone. A link that leads nowhere looks like a file, which then fails to open."""
    try:
        return FileStat.of(os.stat(path))  # noqa: PTH116 - pathlib doubles the cost of a scan
    except OSError:
        try:
            link = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return FileStat(1, 0, 0, True)
        return FileStat(link.st_size, link.st_mtime_ns, link.st_ctime_ns, True)


def sighting_of(source: str, path: str, stat: FileStat) -> Sighting:
    return Sighting(
        source=source,
        path=path_as_text(path),
        size=stat.size,
        signature=stat.signature,
        modified_at=stat.modified_at,
        at=datetime.now(UTC),
    )


def is_same_write(entry: LedgerEntry, stat: FileStat) -> bool:
    """Whether a file has the size and date on record. For entries with no copy, and so no signature."""
    dated = min(stat.modified_at, entry.first_seen_at)
    return entry.size == stat.size and abs(entry.digitized_at - dated) <= SAME_TIME


def reason_to_pass_over(path: str, stat: FileStat) -> Reason | None:
    return reason_to_ignore(Path(path), FILM_SUFFIXES) if stat.is_regular else Why.SPECIAL_FILE()


def read_chunks(path: str, settled: FileStat, on_answer: Callable[[], None] = lambda: None) -> Iterator[bytes]:
    try:
        with Path(path).open("rb") as file:
            count = 0
            while count <= settled.size and (chunk := file.read(_CHUNK_BYTES)):
                on_answer()
                count += len(chunk)
                yield chunk
    except OSError as error:
        raise FileBusyError(Why.LOCKED(cause=f"{error.strerror}{access_hint(error)}")) from error
    if stat_of(path) != settled:
        raise FileChangedError
    if count != settled.size:
        raise FileBusyError(Why.SHORT_READ(count=count, size=settled.size))


def is_fragment(part: Path, whole: Path) -> bool:
    """Whether `part` is `whole` cut short or with zeros still to fill, rather than another film."""
    try:
        with part.open("rb") as early, whole.open("rb") as late:
            early.seek(_HEADER_BYTES)
            late.seek(_HEADER_BYTES)
            while chunk := early.read(_CHUNK_BYTES):
                if not _fills(chunk, late.read(len(chunk)).ljust(len(chunk), b"\0")):
                    return False
    except FileNotFoundError:
        return False
    return True


def is_distinctive(part: Path) -> bool:
    """Whether it holds enough to tell which film it is a fragment of."""
    try:
        with part.open("rb") as file:
            return len(file.read(_CHUNK_BYTES).replace(b"\0", b"")) >= _DISTINCTIVE_BYTES
    except FileNotFoundError:
        return False


def _fills(early: bytes, late: bytes) -> bool:
    if early == late or not early.strip(b"\0"):
        return True
    return all(before in (0, after) for before, after in zip(early, late, strict=True))
