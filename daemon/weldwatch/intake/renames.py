"""Knows a film again under another name, or after its first part."""

import hashlib
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from weldwatch.archive.films import Archive
from weldwatch.domain import FileState
from weldwatch.incidents import IncidentKind
from weldwatch.intake.files import (
    FileBusyError,
    FileChangedError,
    FileStat,
    is_distinctive,
    is_fragment,
    read_chunks,
    sighting_of,
    stat_of,
)
from weldwatch.intake.names import text_as_path
from weldwatch.records.assessing import assess_film
from weldwatch.store import entering, ledger
from weldwatch.store.database import Connection, Database
from weldwatch.store.incidents import rename_in_event
from weldwatch.store.ledger import LedgerEntry, Sighting
from weldwatch.store.parts import further_films

_RENAME_WINDOW = timedelta(hours=1)
_STATES_OF_A_COPY = (FileState.WAITING, FileState.DUPLICATE)


class Renames:
    def __init__(self, database: Database, archive: Archive, on_answer: Callable[[], None]) -> None:
        self._database, self._archive, self._on_answer = database, archive, on_answer

    def entry_of(self, file: Sighting, stat: FileStat, sha256: str, previous: LedgerEntry | None) -> LedgerEntry | None:
        """The entry that a copied file continues. None for a new film, even if its name has been used before."""
        if previous and previous.awaits_copy and previous.sha256 is None:
            return self._moved_here(file, stat, sha256, previous) or previous
        if previous and (previous.sha256 == sha256 or self._is_completed_by(previous, sha256)):
            return previous
        return self._before_rename(file, stat, sha256, previous)

    def follow_to_copy(self, entry: LedgerEntry) -> None:
        """Gives a new film the name of its copy, since to copy a file and delete it is to rename it."""
        if not entry.sha256 or datetime.now(UTC) - entry.first_seen_at >= _RENAME_WINDOW:
            return
        with self._database.connect() as connection:
            twins = ledger.entries_of(connection, entry.sha256)
        for twin in twins:
            path = text_as_path(twin.path)
            is_copy = twin.id > entry.id and twin.source == entry.source and twin.state in _STATES_OF_A_COPY
            if is_copy and (stat := stat_of(path)) and stat.signature == twin.signature:
                file = sighting_of(entry.source, path, stat)
                with self._database.begin() as connection:
                    entering.give_way(connection, twin, entry, file.at)
                    follow(connection, entry, file)
                    if twin.state == FileState.DUPLICATE:
                        assess_film(connection, twin.id)
                return

    def _moved_here(self, file: Sighting, stat: FileStat, sha256: str, placeholder: LedgerEntry) -> LedgerEntry | None:
        """A file that was entered before it could be copied may turn out to be a known film that was renamed."""
        if placeholder.backlog or not placeholder.is_uncopied:
            return None
        with self._database.connect() as connection:
            twins = ledger.entries_of(connection, sha256)
        others = (each for each in twins if each.path != file.path and _may_be_of(each, file))
        return next((each for each in others if self._has_moved(each, file, stat, None)), None)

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
            if not _may_be_of(entry, file):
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
            for chunk in read_chunks(path, stat, self._on_answer):
                digest.update(chunk)
        except (FileBusyError, FileChangedError):
            return entry.sha256
        return digest.hexdigest()

    def _grew(self, entry: LedgerEntry, sha256: str) -> bool:
        """Whether an entry that was never copied whole is of the file with these bytes."""
        if entry.sha256 is None:
            return entry.awaits_copy
        return is_distinctive(self._archive.original(entry.sha256)) and self._is_completed_by(entry, sha256)


def _may_be_of(entry: LedgerEntry, file: Sighting) -> bool:
    return entry.source == file.source and entry.state != FileState.IGNORED


def _may_have_moved(entry: LedgerEntry, file: Sighting) -> bool:
    return file.at - entry.first_seen_at < _RENAME_WINDOW or Path(entry.path).name == Path(file.path).name


def follow(connection: Connection, entry: LedgerEntry, file: Sighting) -> None:
    """Gives an entry its file's present name and times."""
    entering.follow_file(connection, entry, file)
    if file.path != entry.path:
        # The new name may be another weld's.
        is_news = Path(entry.path).name != Path(file.path).name
        for film_id in (entry.id, *further_films(connection, entry.id)):
            assess_film(connection, film_id)
            rename_in_event(connection, IncidentKind.CRACK, str(film_id), entry.path, file.path, alert_again=is_news)
