"""Takes one settled file from a share into the archive and the ledger."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from enum import Enum, auto

from weldwatch.archive.films import Archive
from weldwatch.domain import FileState, ModelStamp
from weldwatch.imaging.formats.page import MAX_FILE_BYTES
from weldwatch.intake.files import (
    FRESH,
    FileBusyError,
    FileStat,
    read_chunks,
    reason_to_pass_over,
    sighting_of,
)
from weldwatch.intake.names import path_as_text
from weldwatch.intake.renames import Renames, follow
from weldwatch.intake.uncopied import Uncopied
from weldwatch.reasons import Why
from weldwatch.store import entering, ledger
from weldwatch.store.database import Database
from weldwatch.store.jobs import Priority
from weldwatch.store.ledger import LedgerEntry, Sighting

log = logging.getLogger(__name__)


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
        self._source, self._database, self._archive, self._on_answer = root, database, archive, on_answer
        self._renames = Renames(database, archive, on_answer)
        self.uncopied = Uncopied(root, database, model, busy_wait)

    def take(self, path: str, stat: FileStat, *, in_flood: bool = False) -> NextStep:
        """Copies and enters a file. Raises FileChangedError if it had not settled, and OSError if the archive fails."""
        file = sighting_of(self._source, path, stat)
        previous = self.uncopied.previous(file, stat)
        if reason := reason_to_pass_over(path, stat):
            with self._database.begin() as connection:
                entering.enter_ignored(connection, file, reason, previous)
            return NextStep.NOTHING
        if stat.size == 0:
            self.uncopied.note_busy(file, previous, Why.EMPTY())
            return NextStep.TRY_AGAIN
        if stat.size > MAX_FILE_BYTES:
            self.uncopied.note_refused(file, previous, Why.TOO_LARGE(gib=MAX_FILE_BYTES >> 30))
            return NextStep.NOTHING
        try:
            sha256 = self._archive.keep(read_chunks(path, stat, self._on_answer), stat.size)
        except FileBusyError as error:
            # A change of owner or mode can lock us out of a film that we already have.
            if not (previous and stat.was_written_as(previous.signature)):
                self.uncopied.note_busy(file, previous, error.reason)
            return NextStep.TRY_AGAIN
        return self._enter_copied(file, stat, sha256, previous, in_flood)

    def note_gone(self, path: str) -> None:
        entry = self.uncopied.newest(path_as_text(path))
        if entry and entry.is_uncopied:
            self.uncopied.note_gone(entry)
        elif entry and entry.has_reason(Why.SET_ASIDE()):
            with self._database.begin() as connection:
                entering.change_reason(connection, entry, Why.TEMPORARY_FILE(), datetime.now(UTC))
        elif entry:
            self._renames.follow_to_copy(entry)

    def _enter_copied(
        self, file: Sighting, stat: FileStat, sha256: str, previous: LedgerEntry | None, in_flood: bool
    ) -> NextStep:
        entry = self._renames.entry_of(file, stat, sha256, previous)
        with self._database.begin() as connection:
            if previous and previous.is_uncopied and entry and entry != previous:
                entering.give_way(connection, previous, entry, file.at)
            if entry and entry.sha256 == sha256 and not entry.awaits_copy:
                follow(connection, entry, file)
                return NextStep.COMPARE_LATER if entry.is_unfinished and entry.reason else NextStep.NOTHING
            film_id = entering.enter_copied(connection, file, sha256, _priority(file, entry, in_flood), entry)
            fragment = entry.sha256 if entry and entry.state == FileState.WAITING else None
            unused = fragment if fragment and not ledger.is_copy_used(connection, fragment) else None
        if unused:
            self._archive.discard(unused)
        log.debug("copied", extra={"film": film_id, "path": file.path, "sha256": sha256})
        return NextStep.NOTHING


def _priority(file: Sighting, entry: LedgerEntry | None, in_flood: bool) -> Priority:
    """Ranks a film. An old file that has just arrived ranks with a new one that was there at the first scan."""
    is_fresh = file.at - file.modified_at < FRESH and not in_flood
    if entry and entry.backlog:
        return Priority.LATE if is_fresh else Priority.BACKLOG
    return Priority.ARRIVAL if is_fresh else Priority.LATE
