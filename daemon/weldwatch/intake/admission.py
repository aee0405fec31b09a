"""Takes one settled file from a share into the archive and the ledger."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from pathlib import Path

from weldwatch.archive.films import Archive
from weldwatch.domain import FileState, Inspection, ModelStamp
from weldwatch.imaging.decode import FILM_SUFFIXES
from weldwatch.imaging.formats.page import MAX_FILE_BYTES
from weldwatch.incidents import IncidentKind
from weldwatch.intake.files import (
    FileBusyError,
    FileChangedError,
    FileStat,
    is_distinctive,
    is_fragment,
    read_chunks,
    stat_of,
)
from weldwatch.intake.names import path_as_text, reason_to_ignore, text_as_path
from weldwatch.reasons import Reason, Why
from weldwatch.records.assessing import assess_film, record_inspection
from weldwatch.store import ledger
from weldwatch.store.database import Connection, Database
from weldwatch.store.incidents import rename_in_event
from weldwatch.store.jobs import Priority
from weldwatch.store.ledger import LedgerEntry, Sighting
from weldwatch.store.parts import further_films

log = logging.getLogger(__name__)

FRESH = timedelta(days=2)
"""A file dated within this time counts as a new film."""
_RENAME_WINDOW = timedelta(hours=1)
# File systems and protocols round a file's time differently, FAT to two seconds.
SAME_TIME = timedelta(seconds=2)
_STATES_OF_A_COPY = (FileState.WAITING, FileState.DUPLICATE)


class NextStep(Enum):
    """What the share's watcher should do with the file now."""

    NOTHING = auto()
    TRY_AGAIN = auto()
    COMPARE_LATER = auto()
    """Its copy is unreadable, and some servers fill a file without moving its times."""


class Admission:
    """Copies and enters the files of one share.

    It never touches the share inside a transaction, so that a hung mount holds no lock.
    """

    def __init__(
        self,
        root: str,
        database: Database,
        archive: Archive,
        *,
        model: Callable[[], ModelStamp],
        on_answer: Callable[[], None],
        busy_wait: float,
    ) -> None:
        self._source = root
        self._database = database
        self._archive = archive
        self._model = model
        self._on_answer = on_answer
        self._busy_wait = timedelta(seconds=busy_wait)

    def sighting(self, path: str, stat: FileStat) -> Sighting:
        return Sighting(
            source=self._source,
            path=path_as_text(path),
            size=stat.size,
            signature=stat.signature,
            modified_at=stat.modified_at,
            at=datetime.now(UTC),
        )

    def take(self, path: str, stat: FileStat, *, in_flood: bool = False) -> NextStep:
        """Copies and enters a file. Raises FileChangedError if it had not settled, and OSError if the archive fails."""
        file = self.sighting(path, stat)
        previous = self._previous(file, stat)
        if reason := _reason_to_ignore(path, stat):
            with self._database.begin() as connection:
                ledger.enter_ignored(connection, file, reason, previous)
            return NextStep.NOTHING
        if stat.size == 0:
            self._enter_uncopied(file, previous, Why.EMPTY(), self._busy_wait)
            return NextStep.TRY_AGAIN
        if stat.size > MAX_FILE_BYTES:
            self._enter_uncopied(file, previous, Why.TOO_LARGE(gib=MAX_FILE_BYTES >> 30), timedelta(0))
            return NextStep.NOTHING
        try:
            sha256 = self._archive.keep(self._read(path, stat), stat.size)
        except FileBusyError as error:
            # A change of owner or mode can lock us out of a film that we already have.
            if not (previous and stat.was_written_as(previous.signature)):
                self._enter_uncopied(file, previous, error.reason, self._busy_wait)
            return NextStep.TRY_AGAIN
        return self._enter_copied(file, stat, sha256, previous, in_flood)

    def note_growing(self, path: str, stat: FileStat) -> None:
        file = self.sighting(path, stat)
        if not _reason_to_ignore(path, stat):
            self._enter_uncopied(file, self._previous(file, stat), Why.GROWING(), None)

    def note_held(self, path: str, stat: FileStat) -> None:
        file = self.sighting(path, stat)
        if stat.size and not _reason_to_ignore(path, stat):
            previous = self._previous(file, stat)
            if not (previous and stat.was_written_as(previous.signature)):
                self._enter_uncopied(file, previous, Why.HELD(), None)

    def note_fault(self, path: str, stat: FileStat, error: Exception) -> NextStep:
        file = self.sighting(path, stat)
        self._enter_uncopied(
            file, self._newest(file.path), Why.NOT_TAKEN_IN(error=type(error).__name__), self._busy_wait
        )
        return NextStep.TRY_AGAIN

    def note_gone(self, path: str) -> None:
        entry = self._newest(path_as_text(path))
        if entry and entry.is_uncopied:
            self._close_uncopied(entry, Why.REMOVED())
        elif entry and entry.sha256 and datetime.now(UTC) - entry.first_seen_at < _RENAME_WINDOW:
            self._follow_to_copy(entry, entry.sha256)

    def _follow_to_copy(self, entry: LedgerEntry, sha256: str) -> None:
        """Gives a new film the name of its copy, since to copy a file and delete it is to rename it."""
        with self._database.connect() as connection:
            twins = ledger.entries_of(connection, sha256)
        for twin in twins:
            path = text_as_path(twin.path)
            is_copy = twin.id > entry.id and twin.source == entry.source and twin.state in _STATES_OF_A_COPY
            if is_copy and (stat := stat_of(path)) and stat.signature == twin.signature:
                file = self.sighting(path, stat)
                with self._database.begin() as connection:
                    ledger.give_way(connection, twin, entry, file.at)
                    _follow(connection, entry, file)
                    if twin.state == FileState.DUPLICATE:
                        assess_film(connection, twin.id)
                return

    def _previous(self, file: Sighting, stat: FileStat) -> LedgerEntry | None:
        """The path's entry. If that is of a whole file which was overwritten uncopied, it is closed instead."""
        entry = self._newest(file.path)
        if entry and entry.has_reason(Why.OVERWRITTEN()):
            return None
        if not (entry and entry.is_uncopied) or is_same_write(entry, stat):
            return entry
        if entry.has_reason(Why.HELD()) or (entry.backlog and entry.first_seen_at - entry.digitized_at >= FRESH):
            self._close_uncopied(entry, Why.OVERWRITTEN())
            return None
        # It may have been half written at the first scan.
        with self._database.begin() as connection:
            ledger.leave_backlog(connection, entry)
        return replace(entry, backlog=False)

    def _close_uncopied(self, entry: LedgerEntry, reason: Reason) -> None:
        # A backlog file with no reason has not been looked into, so only its name tells what it was.
        looked_like_film = entry.reason or Path(entry.path).suffix.lower() in FILM_SUFFIXES
        was_film = entry.size and not entry.has_reason(Why.GROWING()) and looked_like_film
        model = self._model()
        with self._database.begin() as connection:
            if was_film:
                _fail_uncopied(connection, entry.id, reason, model)
            else:
                ledger.close_uncopied(connection, entry.id, FileState.IGNORED, reason, datetime.now(UTC))

    def _read(self, path: str, stat: FileStat) -> Iterator[bytes]:
        for chunk in read_chunks(path, stat):
            self._on_answer()
            yield chunk

    def _newest(self, path: str) -> LedgerEntry | None:
        with self._database.connect() as connection:
            return ledger.newest_entry(connection, path)

    def _enter_uncopied(
        self, file: Sighting, previous: LedgerEntry | None, reason: Reason, wait: timedelta | None
    ) -> None:
        entry = previous if previous and previous.is_unfinished else None
        if entry and not entry.awaits_copy:
            # Its earlier copy accounts for it, and may yet turn out to be its first part.
            return
        known = entry if entry and entry.has_reason(reason) else None
        overdue = wait is not None and file.at - (known.changed_at if known else file.at) >= wait
        if known and (known.state == FileState.FAILED or not overdue):
            return
        model = self._model()
        with self._database.begin() as connection:
            film_id = ledger.enter_uncopied(connection, file, reason, entry)
            if overdue:
                _fail_uncopied(connection, film_id, reason, model)
        log.warning("failed" if overdue else "waiting", extra={"path": file.path, "reason": reason.text})

    def _enter_copied(
        self, file: Sighting, stat: FileStat, sha256: str, previous: LedgerEntry | None, in_flood: bool
    ) -> NextStep:
        same_file = previous if previous and self._is_same_file(previous, sha256) else None
        entry = same_file or self._before_rename(file, stat, sha256, previous)
        with self._database.begin() as connection:
            if entry and entry.sha256 == sha256 and not entry.awaits_copy:
                _follow(connection, entry, file)
                return NextStep.COMPARE_LATER if entry.is_unfinished and entry.reason else NextStep.NOTHING
            film_id = ledger.enter_copied(connection, file, sha256, _priority(file, entry, in_flood), entry)
            fragment = entry.sha256 if entry and entry.state == FileState.WAITING else None
            unused = fragment if fragment and not ledger.is_copy_used(connection, fragment) else None
        if unused:
            self._archive.discard(unused)
        log.debug("copied", extra={"film": film_id, "path": file.path, "sha256": sha256})
        return NextStep.NOTHING

    def _is_same_file(self, entry: LedgerEntry, sha256: str) -> bool:
        """Whether these bytes are the entry's, or complete them. If not, the name was reused for a new film."""
        if entry.sha256 == sha256 or (entry.awaits_copy and entry.sha256 is None):
            return True
        return self._is_completed_by(entry, sha256)

    def _is_completed_by(self, entry: LedgerEntry, sha256: str) -> bool:
        if not entry.is_unfinished or entry.sha256 is None:
            return False
        return is_fragment(self._archive.original(entry.sha256), self._archive.original(sha256))

    def _before_rename(
        self, file: Sighting, stat: FileStat, sha256: str, previous: LedgerEntry | None
    ) -> LedgerEntry | None:
        """Finds the entry that this file had under an earlier name."""
        with self._database.connect() as connection:
            entries = ledger.lookalikes(connection, file, sha256, file.at - _RENAME_WINDOW)
        for entry in sorted(entries, key=lambda entry: not entry.displaced):
            if entry.source != file.source or entry.state == FileState.IGNORED:
                continue
            if entry.sha256 == sha256:
                if self._has_moved(entry, file, stat, previous):
                    return entry
            elif _may_have_moved(entry, file) and not stat_of(text_as_path(entry.path)) and self._grew(entry, sha256):
                return entry
        return None

    def _has_moved(self, entry: LedgerEntry, file: Sighting, stat: FileStat, previous: LedgerEntry | None) -> bool:
        """Whether a film with these bytes has left its name for this one.

        An old film under a new file name stays a duplicate, since it may be standing in for another weld.
        Not so if films have exchanged their names, which is how a mix-up is put right.
        """
        successor = self._bytes_at(entry)
        if successor == entry.sha256:
            return False
        if file.at - entry.first_seen_at < _RENAME_WINDOW or entry.displaced:
            return True
        if _may_have_moved(entry, file) and stat.was_written_as(entry.signature):
            return True
        if not (previous and previous.sha256):
            return False
        with self._database.connect() as connection:
            went_elsewhere = any(each.id > previous.id for each in ledger.entries_of(connection, previous.sha256))
            return went_elsewhere or bool(successor and ledger.is_copy_used(connection, successor))

    def _bytes_at(self, entry: LedgerEntry) -> str | None:
        """The SHA-256 of what lies at the entry's path now. In doubt, it is the entry's own."""
        path = text_as_path(entry.path)
        if not (stat := stat_of(path)) or not stat.is_regular:
            return None
        if stat.signature == entry.signature:
            return entry.sha256
        digest = hashlib.sha256()
        try:
            for chunk in self._read(path, stat):
                digest.update(chunk)
        except (FileBusyError, FileChangedError):
            return entry.sha256
        return digest.hexdigest()

    def _grew(self, entry: LedgerEntry, sha256: str) -> bool:
        """Whether an entry that was never copied whole is of the file with these bytes."""
        if entry.sha256 is None:
            return entry.awaits_copy
        return is_distinctive(self._archive.original(entry.sha256)) and self._is_completed_by(entry, sha256)


def is_same_write(entry: LedgerEntry, stat: FileStat) -> bool:
    """Whether a file has the size and date on record. For entries with no copy, and so no signature."""
    dated = min(stat.modified_at, entry.first_seen_at)
    return entry.size == stat.size and abs(entry.digitized_at - dated) <= SAME_TIME


def _may_have_moved(entry: LedgerEntry, file: Sighting) -> bool:
    return file.at - entry.first_seen_at < _RENAME_WINDOW or Path(entry.path).name == Path(file.path).name


def _follow(connection: Connection, entry: LedgerEntry, file: Sighting) -> None:
    ledger.follow_file(connection, entry, file)
    if file.path != entry.path:
        # The new name may be another weld's.
        is_news = Path(entry.path).name != Path(file.path).name
        for film_id in (entry.id, *further_films(connection, entry.id)):
            assess_film(connection, film_id)
            rename_in_event(connection, IncidentKind.CRACK, str(film_id), entry.path, file.path, alert_again=is_news)


def _priority(file: Sighting, entry: LedgerEntry | None, in_flood: bool) -> Priority:
    """Ranks a film. An old file that has just arrived ranks with a new one that was there at the first scan."""
    is_fresh = file.at - file.modified_at < FRESH and not in_flood
    if entry and entry.backlog:
        return Priority.LATE if is_fresh else Priority.BACKLOG
    return Priority.ARRIVAL if is_fresh else Priority.LATE


def _fail_uncopied(connection: Connection, film_id: int, reason: Reason, model: ModelStamp) -> None:
    """Fails a file that could not even be copied. Its result names no SHA-256."""
    now = datetime.now(UTC)
    if ledger.close_uncopied(connection, film_id, FileState.FAILED, reason, now):
        unread = Inspection.unread(reason, model)
        record_inspection(connection, film_id, "", unread, None, now)


def _reason_to_ignore(path: str, stat: FileStat) -> Reason | None:
    if not stat.is_regular:
        return Why.SPECIAL_FILE()
    return reason_to_ignore(Path(path), FILM_SUFFIXES)
