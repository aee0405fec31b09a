"""Accounts for the files that have no copy in the archive yet."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from weldwatch.domain import FileState, Inspection, ModelStamp
from weldwatch.imaging.decode import FILM_SUFFIXES
from weldwatch.intake.files import (
    FRESH,
    FileStat,
    is_same_write,
    reason_to_pass_over,
    sighting_of,
)
from weldwatch.reasons import Reason, Why
from weldwatch.records.assessing import record_inspection
from weldwatch.store import entering, ledger
from weldwatch.store.database import Connection, Database
from weldwatch.store.ledger import LedgerEntry, Sighting

log = logging.getLogger(__name__)


class Uncopied:
    """Enters them as waiting, and fails those that vanish or never become readable."""

    def __init__(self, source: str, database: Database, model: Callable[[], ModelStamp], busy_wait: float) -> None:
        self._source, self._database, self._model = source, database, model
        self._busy_wait = timedelta(seconds=busy_wait)

    def announce(self, files: Mapping[str, FileStat]) -> None:
        """Enters a flood's files all at once, since the last of them may be hours from its copy."""
        now = datetime.now(UTC)
        seen = (replace(sighting_of(self._source, path, stat), at=now) for path, stat in files.items())
        with self._database.begin() as connection:
            entering.add_unknown(connection, seen)

    def note_gone(self, entry: LedgerEntry) -> None:
        """One that only waited for its turn may have been renamed, and be on record again under its new name."""
        with self._database.begin() as connection:
            if not entry.reason and (path := ledger.later_path_of(connection, entry)):
                reason = Why.EARLIER_NAME(path=path)
                entering.close_uncopied(connection, entry.id, FileState.IGNORED, reason, datetime.now(UTC))
                return
        self._close(entry, Why.REMOVED())

    def note_busy(self, file: Sighting, previous: LedgerEntry | None, reason: Reason) -> None:
        self._enter(file, previous, reason, self._busy_wait)

    def note_refused(self, file: Sighting, previous: LedgerEntry | None, reason: Reason) -> None:
        self._enter(file, previous, reason, timedelta(0))

    def note_growing(self, path: str, stat: FileStat) -> None:
        file = sighting_of(self._source, path, stat)
        if not reason_to_pass_over(path, stat):
            self._enter(file, self.previous(file, stat), Why.GROWING(), None)

    def note_held(self, path: str, stat: FileStat) -> None:
        file = sighting_of(self._source, path, stat)
        if stat.size and not reason_to_pass_over(path, stat):
            previous = self.previous(file, stat)
            if not (previous and stat.was_written_as(previous.signature)):
                self._enter(file, previous, Why.HELD(), None)

    def note_fault(self, path: str, stat: FileStat, error: Exception) -> None:
        file = sighting_of(self._source, path, stat)
        self.note_busy(file, self.newest(file.path), Why.NOT_TAKEN_IN(error=type(error).__name__))

    def previous(self, file: Sighting, stat: FileStat) -> LedgerEntry | None:
        """The path's entry. If that is of a whole file which was overwritten uncopied, it is closed instead."""
        entry = self.newest(file.path)
        if entry and entry.has_reason(Why.OVERWRITTEN()):
            return None
        if not (entry and entry.is_uncopied) or is_same_write(entry, stat):
            return entry
        if entry.has_reason(Why.HELD()) or (entry.backlog and entry.first_seen_at - entry.digitized_at >= FRESH):
            self._close(entry, Why.OVERWRITTEN())
            return None
        # It may have been half written at the first scan.
        with self._database.begin() as connection:
            entering.leave_backlog(connection, entry)
        return replace(entry, backlog=False)

    def _close(self, entry: LedgerEntry, reason: Reason) -> None:
        # A file with no reason has not been looked into, so only its name tells what it was.
        looked_like_film = entry.reason or Path(entry.path).suffix.lower() in FILM_SUFFIXES
        was_film = entry.size and not entry.has_reason(Why.GROWING()) and looked_like_film
        model = self._model()
        with self._database.begin() as connection:
            if was_film:
                _fail(connection, entry.id, reason, model)
            else:
                entering.close_uncopied(connection, entry.id, FileState.IGNORED, reason, datetime.now(UTC))

    def newest(self, path: str) -> LedgerEntry | None:
        with self._database.connect() as connection:
            return ledger.newest_entry(connection, path)

    def _enter(self, file: Sighting, previous: LedgerEntry | None, reason: Reason, wait: timedelta | None) -> None:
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
            film_id = entering.enter_uncopied(connection, file, reason, entry)
            if overdue:
                _fail(connection, film_id, reason, model)
        log.warning("failed" if overdue else "waiting", extra={"path": file.path, "reason": reason.text})


def _fail(connection: Connection, film_id: int, reason: Reason, model: ModelStamp) -> None:
    """Fails a file that could not even be copied. Its result names no SHA-256."""
    now = datetime.now(UTC)
    if entering.close_uncopied(connection, film_id, FileState.FAILED, reason, now):
        unread = Inspection.unread(reason, model)
        record_inspection(connection, film_id, "", unread, None, now)
