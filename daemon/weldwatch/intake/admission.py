"""Takes one settled file from a share into the archive and the ledger."""

import logging
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from pathlib import Path

from weldwatch.domain import FileState, ModelStamp
from weldwatch.imaging.decode import FILM_SUFFIXES
from weldwatch.imaging.formats.page import MAX_FILE_BYTES
from weldwatch.intake.files import FileBusyError, Look, is_distinctive, is_fragment, look_at, read_chunks
from weldwatch.intake.names import path_as_text, reason_to_ignore, text_as_path
from weldwatch.store import ledger
from weldwatch.store.archive import Archive
from weldwatch.store.database import Database
from weldwatch.store.ledger import Entry, Sighting
from weldwatch.store.outcomes import record_uncopied

log = logging.getLogger(__name__)

EMPTY = "the file is empty"
GROWING = "the file is still being written"
_RENAME_WINDOW = timedelta(hours=1)


class Next(Enum):
    """What the share's watcher should do with the file now."""

    NOTHING = auto()
    TRY_AGAIN = auto()
    COMPARE_LATER = auto()
    """Its copy is unreadable, and some servers fill a file without moving its times."""


class Admission:
    """Never touches the share inside a transaction, so that a hung mount holds no lock."""

    def __init__(
        self,
        root: str,
        database: Database,
        archive: Archive,
        *,
        model: Callable[[], ModelStamp],
        beat: Callable[[], None],
        busy_wait: float,
    ) -> None:
        self._source = root
        self._database = database
        self._archive = archive
        self._model = model
        self._beat = beat
        self._busy_wait = timedelta(seconds=busy_wait)

    def sighting(self, path: str, look: Look) -> Sighting:
        return Sighting(
            source=self._source,
            path=path_as_text(path),
            size=look.size,
            signature=look.signature,
            modified_at=look.modified_at,
            at=datetime.now(UTC),
        )

    def take(self, path: str, look: Look) -> Next:
        """Raises FileChangedError if it was not settled after all, and OSError if the archive fails."""
        file = self.sighting(path, look)
        previous = self._newest(file.path)
        if reason := _reason_to_ignore(path, look):
            with self._database.begin() as connection:
                ledger.ignore(connection, file, reason, previous)
            return Next.NOTHING
        if look.size == 0:
            self._hold(file, previous, EMPTY, self._busy_wait)
            return Next.TRY_AGAIN
        if look.size > MAX_FILE_BYTES:
            self._hold(file, previous, f"the file is larger than {MAX_FILE_BYTES >> 30} GiB", timedelta(0))
            return Next.NOTHING
        try:
            sha256 = self._archive.keep(self._read(path, look), look.size)
        except FileBusyError as error:
            # A change of owner or mode can lock us out of a film that we already have.
            if not (previous and look.was_written_as(previous.signature)):
                self._hold(file, previous, str(error), self._busy_wait)
            return Next.TRY_AGAIN
        return self._enter(file, look, sha256, previous)

    def note_growing(self, path: str, look: Look) -> None:
        file = self.sighting(path, look)
        if not _reason_to_ignore(path, look):
            self._hold(file, self._newest(file.path), GROWING, None)

    def note_fault(self, path: str, look: Look, error: Exception) -> Next:
        file = self.sighting(path, look)
        self._hold(file, self._newest(file.path), f"it could not be taken in ({type(error).__name__})", self._busy_wait)
        return Next.TRY_AGAIN

    def note_gone(self, path: str) -> None:
        entry = self._newest(path_as_text(path))
        if entry is None or not entry.is_uncopied:
            return
        was_film = entry.size and entry.reason != GROWING and Path(path).suffix.lower() in FILM_SUFFIXES
        reason = "it was removed from the share before it could be copied"
        model = self._model()
        with self._database.begin() as connection:
            if was_film:
                record_uncopied(connection, entry.id, reason, model)
            else:
                ledger.abandon(connection, entry, reason, datetime.now(UTC))

    def _read(self, path: str, look: Look) -> Iterator[bytes]:
        for chunk in read_chunks(path, look):
            self._beat()
            yield chunk

    def _newest(self, path: str) -> Entry | None:
        with self._database.connect() as connection:
            return ledger.newest_entry(connection, path)

    def _hold(self, file: Sighting, previous: Entry | None, reason: str, wait: timedelta | None) -> None:
        entry = previous if previous and previous.is_unfinished else None
        if entry and not entry.awaits_copy:
            # Its earlier copy accounts for it, and may yet turn out to be its first part.
            return
        known = entry if entry and entry.reason == reason else None
        overdue = wait is not None and file.at - (known.changed_at if known else file.at) >= wait
        if known and (known.state == FileState.FAILED or not overdue):
            return
        model = self._model()
        with self._database.begin() as connection:
            film_id = ledger.hold(connection, file, reason, entry)
            if overdue:
                record_uncopied(connection, film_id, reason, model)
        log.warning("failed" if overdue else "waiting", extra={"path": file.path, "reason": reason})

    def _enter(self, file: Sighting, look: Look, sha256: str, previous: Entry | None) -> Next:
        same_file = previous if previous and self._is_same_file(previous, sha256) else None
        entry = same_file or self._before_rename(file, look, sha256, previous)
        with self._database.begin() as connection:
            if entry and entry.sha256 == sha256 and not entry.awaits_copy:
                ledger.confirm(connection, entry, file)
                return Next.COMPARE_LATER if entry.is_unfinished and entry.reason else Next.NOTHING
            film_id = ledger.admit(connection, file, sha256, entry)
            fragment = entry.sha256 if entry and entry.state == FileState.WAITING else None
            unused = fragment if fragment and not ledger.names_copy(connection, fragment) else None
        if unused:
            self._archive.discard(unused)
        log.debug("copied", extra={"film": film_id, "path": file.path, "sha256": sha256})
        return Next.NOTHING

    def _is_same_file(self, entry: Entry, sha256: str) -> bool:
        """Anything else under a known name is a new film, as when a camera reuses its numbers."""
        if entry.sha256 == sha256 or (entry.awaits_copy and entry.sha256 is None):
            return True
        return self._is_completed_by(entry, sha256)

    def _is_completed_by(self, entry: Entry, sha256: str) -> bool:
        if not entry.is_unfinished or entry.sha256 is None:
            return False
        return is_fragment(self._archive.original(entry.sha256), self._archive.original(sha256))

    def _before_rename(self, file: Sighting, look: Look, sha256: str, previous: Entry | None) -> Entry | None:
        """An old film under a new file name stays a duplicate: it may be standing in for another weld."""
        recently = file.at - _RENAME_WINDOW
        with self._database.connect() as connection:
            entries = ledger.lookalikes(connection, file, sha256, recently)
        for entry in entries:
            if previous and entry.id < previous.id:
                break
            recent = entry.first_seen_at > recently
            may_have_moved = recent or Path(entry.path).name == Path(file.path).name
            if (
                may_have_moved
                and entry.source == file.source
                and look_at(text_as_path(entry.path)) is None
                and self._fits(entry, look, sha256)
            ):
                return entry
        return None

    def _fits(self, entry: Entry, look: Look, sha256: str) -> bool:
        if entry.sha256 is None:
            return entry.awaits_copy
        if entry.sha256 == sha256:
            return look.was_written_as(entry.signature)
        return is_distinctive(self._archive.original(entry.sha256)) and self._is_completed_by(entry, sha256)


def _reason_to_ignore(path: str, look: Look) -> str | None:
    if not look.is_regular:
        return "a system folder, a link loop or a special file"
    return reason_to_ignore(Path(path), FILM_SUFFIXES)
