"""Finds the ledger's entries: one for each version of each file on a share."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from itertools import chain

from sqlalchemy import ColumnElement, Connection, RowMapping, exists, or_, select

from weldwatch.domain import FileState
from weldwatch.reasons import Reason, read_reasons
from weldwatch.store.jobs import Priority
from weldwatch.store.tables.ledger import films

UNFINISHED = (FileState.WAITING, FileState.FAILED)
_LATEST_ARRIVALS = 50
_IS_FILE = films.c.part_of.is_(None)


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """A file as it is on the share now."""

    source: str
    path: str
    size: int
    signature: str
    modified_at: datetime
    at: datetime

    @property
    def digitized_at(self) -> datetime:
        return min(self.modified_at, self.at)


@dataclass(frozen=True, kw_only=True)
class LedgerEntry:
    id: int
    source: str
    path: str
    state: str
    reason: Reason | None
    size: int
    sha256: str | None
    signature: str | None
    """None while the archive has no copy that can be trusted."""
    backlog: bool
    displaced: bool
    """Another film was renamed to its path."""
    digitized_at: datetime
    first_seen_at: datetime
    changed_at: datetime

    def has_reason(self, reason: Reason) -> bool:
        """By its words, since version 0.1.0 stored no codes."""
        return self.reason is not None and self.reason.text == reason.text

    @property
    def is_unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def is_uncopied(self) -> bool:
        return self.state == FileState.WAITING and self.sha256 is None

    @property
    def awaits_copy(self) -> bool:
        return self.is_unfinished and self.signature is None


_ENTRIES = select(*(films.c[field.name] for field in fields(LedgerEntry)), films.c.reason_codes).where(_IS_FILE)


def entries_under(connection: Connection, folder: str, *also: ColumnElement[bool]) -> Iterator[LedgerEntry]:
    """Lists a folder's entries, so that the last entry for a path is that of the file there."""
    prefix = folder.rstrip("/") + "/"
    under = (*also, films.c.path.startswith(prefix, autoescape=True))
    found = chain(_entries(connection, *under, films.c.displaced), _entries(connection, *under, ~films.c.displaced))
    # SQLite's LIKE ignores case.
    return (entry for entry in found if entry.path.startswith(prefix))


def newest_entry(connection: Connection, path: str) -> LedgerEntry | None:
    versions = _entries(connection, films.c.path == path)
    return max(versions, key=lambda entry: (not entry.displaced, entry.id), default=None)


def entries_of(connection: Connection, sha256: str) -> list[LedgerEntry]:
    return list(_entries(connection, films.c.sha256 == sha256))


def newest_copy(connection: Connection) -> str | None:
    """The SHA-256 of a film that the archive should hold."""
    held = select(films.c.sha256).where(films.c.copied_at.is_not(None), films.c.pruned_at.is_(None))
    sha256: str | None = connection.scalar(held.order_by(films.c.id.desc()).limit(1))
    return sha256


def is_copy_used(connection: Connection, sha256: str) -> bool:
    return connection.scalar(select(films.c.id).where(films.c.sha256 == sha256).limit(1)) is not None


def lookalikes(connection: Connection, file: Sighting, sha256: str, since: datetime) -> list[LedgerEntry]:
    """Entries under other names that may be this same file before a rename, the newest first."""
    # A first part that still waits for its turn is not yet known to be one.
    queued = select(films.c.id).where(
        films.c.due_at.is_not(None), films.c.enqueued.in_((False, True)), films.c.priority == Priority.ARRIVAL
    )
    found = [
        *_entries(connection, films.c.id.in_(queued.order_by(films.c.id.desc()).limit(_LATEST_ARRIVALS))),
        *entries_of(connection, sha256),
        *_entries(connection, films.c.digitized_at == file.digitized_at, films.c.size == file.size),
        *_entries(connection, *_unreadable_since(since, file.at)),
    ]
    others = {entry.id: entry for entry in found if entry.path != file.path}
    return [others[film_id] for film_id in sorted(others, reverse=True)]


def later_path_of(connection: Connection, entry: LedgerEntry) -> str | None:
    """Where a file of the same date and size has been seen since."""
    same = (films.c.digitized_at == entry.digitized_at, films.c.size == entry.size, films.c.path != entry.path)
    path: str | None = connection.scalar(select(films.c.path).where(*same, films.c.first_seen_at > entry.first_seen_at))
    return path


def unreadable_since(connection: Connection, since: datetime, now: datetime) -> list[LedgerEntry]:
    """Copies that could not be read. Their files may have been incomplete."""
    return list(_entries(connection, *_unreadable_since(since, now)))


def lock_entries_of(connection: Connection, sha256: str) -> list[LedgerEntry]:
    """Finds the entries with these bytes, the oldest first, and holds them until the transaction ends."""
    query = _ENTRIES.where(films.c.sha256 == sha256).order_by(films.c.id).with_for_update(key_share=True)
    return list(map(_entry, connection.execute(query).mappings()))


def has_film_between(connection: Connection, path: str, first_id: int, last_id: int) -> bool:
    """Whether the path held another film between these two entries."""
    between = exists().where(
        films.c.path == path, films.c.id > first_id, films.c.id < last_id, films.c.state != FileState.IGNORED, _IS_FILE
    )
    return bool(connection.scalar(select(between)))


def states_changed_since(connection: Connection, moment: datetime) -> dict[int, str]:
    rows = connection.execute(select(films.c.id, films.c.state).where(films.c.changed_at >= moment, _IS_FILE))
    return dict(sorted((film_id, state) for film_id, state in rows))


def _unreadable_since(since: datetime, now: datetime) -> tuple[ColumnElement[bool], ...]:
    unread = or_(films.c.state == FileState.FAILED, films.c.due_at > now)
    return films.c.changed_at.between(since, now), films.c.sha256.is_not(None), unread


def _entries(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[LedgerEntry]:
    # Adding 0 keeps SQLite from walking the whole table in ID order to save the sort.
    rows = connection.execute(_ENTRIES.where(*conditions).order_by(films.c.id + 0))
    return map(_entry, rows.mappings())


def _entry(row: RowMapping) -> LedgerEntry:
    values = dict(row)
    values["reason"] = next(iter(read_reasons(values.pop("reason_codes"), values["reason"])), None)
    return LedgerEntry(**values)
