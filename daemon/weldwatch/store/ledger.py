"""Enters each version of each file on a share in the ledger."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, insert, or_, select, update

from weldwatch.domain import FileState
from weldwatch.store.batches import batches
from weldwatch.store.line import Priority, in_line
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.welds import assessments
from weldwatch.store.welds import refresh_film
from weldwatch.store.welds.locks import hold_assessments
from weldwatch.welds.names import search_name

FRESH = timedelta(days=2)
_UNFINISHED = (FileState.WAITING, FileState.FAILED)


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
class Entry:
    id: int
    source: str
    path: str
    state: str
    reason: str | None
    size: int
    sha256: str | None
    signature: str | None
    """None while the archive has no copy that can be trusted."""
    backlog: bool
    digitized_at: datetime
    first_seen_at: datetime
    changed_at: datetime

    @property
    def is_unfinished(self) -> bool:
        return self.state in _UNFINISHED

    @property
    def is_uncopied(self) -> bool:
        return self.state == FileState.WAITING and self.sha256 is None

    @property
    def awaits_copy(self) -> bool:
        return self.is_unfinished and self.signature is None


def entries_under(connection: Connection, folder: str) -> Iterator[Entry]:
    """The oldest first, so that the last entry for a path is its newest version."""
    prefix = folder.rstrip("/") + "/"
    found = _entries(connection, films.c.path.startswith(prefix, autoescape=True))
    # SQLite's LIKE ignores case.
    return (entry for entry in found if entry.path.startswith(prefix))


def newest_entry(connection: Connection, path: str) -> Entry | None:
    return max(_entries(connection, films.c.path == path), key=lambda entry: entry.id, default=None)


def newest_copy(connection: Connection) -> str | None:
    """The SHA-256 of a film that the archive should hold."""
    held = select(films.c.sha256).where(films.c.copied_at.is_not(None), films.c.pruned_at.is_(None))
    sha256: str | None = connection.scalar(held.order_by(films.c.id.desc()).limit(1))
    return sha256


def names_copy(connection: Connection, sha256: str) -> bool:
    return connection.scalar(select(films.c.id).where(films.c.sha256 == sha256).limit(1)) is not None


def lookalikes(connection: Connection, file: Sighting, sha256: str, since: datetime) -> list[Entry]:
    """Entries under other names that may be this same file before a rename, the newest first."""
    found = [
        *_entries(connection, films.c.sha256 == sha256),
        *_entries(connection, films.c.digitized_at == file.digitized_at, films.c.size == file.size),
        *_entries(connection, *_doubted_since(since, file.at)),
    ]
    others = {entry.id: entry for entry in found if entry.path != file.path}
    return [others[film_id] for film_id in sorted(others, reverse=True)]


def doubted_since(connection: Connection, since: datetime, now: datetime) -> list[Entry]:
    """Copies that could not be read. Their files may have been incomplete."""
    return list(_entries(connection, *_doubted_since(since, now)))


def add_backlog(connection: Connection, files: Iterable[Sighting]) -> None:
    for some in batches((_new_row(file) | {"backlog": True} for file in files), 5000):
        connection.execute(insert(films), some)


def relocate(connection: Connection, moves: Collection[tuple[Entry, Sighting]]) -> None:
    """With each file's earlier versions. That a whole share has moved is no news for a report."""
    for some in batches(moves, 5000):
        places = [_place(file) | {"former": entry.path, "renamed_from": entry.path} for entry, file in some]
        connection.execute(update(films).where(films.c.path == bindparam("former")), places)
    for source in {file.source for _, file in moves}:
        # A path may name its weld, and the new share may have other patterns.
        hold_assessments(connection)
        there = select(films.c.id).where(films.c.source == source)
        connection.execute(update(assessments).where(assessments.c.film_id.in_(there)).values(stale=True))


def admit(connection: Connection, file: Sighting, sha256: str, continues: Entry | None) -> int:
    """Puts a copied file in line: as the completion of an unfinished entry, or else as a new film."""
    backlog = continues is not None and continues.backlog
    priority = Priority.of(backlog=backlog, fresh=file.at - file.modified_at < FRESH)
    copied = {"sha256": sha256, "signature": file.signature, "copied_at": file.at, "pruned_at": None}
    return _continue(connection, file, continues, in_line(priority) | copied | {"reason": None})


def hold(connection: Connection, file: Sighting, reason: str, continues: Entry | None) -> int:
    """Accounts for a file that cannot be copied yet."""
    return _continue(connection, file, continues, {"reason": reason, "due_at": None})


def ignore(connection: Connection, file: Sighting, reason: str, previous: Entry | None) -> None:
    """A file that is not a film keeps one entry, however often it is rewritten."""
    if previous and previous.state == FileState.IGNORED and previous.sha256 is None:
        _change(connection, previous, {"signature": file.signature, "size": file.size})
    else:
        values = {"state": FileState.IGNORED, "reason": reason, "signature": file.signature}
        _continue(connection, file, previous if previous and previous.awaits_copy else None, values)


def abandon(connection: Connection, entry: Entry, reason: str, at: datetime) -> None:
    """For a placeholder that was removed before it ever held a film."""
    _change(connection, entry, {"state": FileState.IGNORED, "reason": reason, "changed_at": at})


def confirm(connection: Connection, entry: Entry, file: Sighting) -> None:
    """The same bytes as before, under other times or another name."""
    values: dict[str, Any] = {"signature": file.signature, "pruned_at": None}
    if file.path != entry.path:
        values |= _place(file) | {"renamed_from": entry.path, "changed_at": file.at}
    _change(connection, entry, values)
    if file.path != entry.path:
        refresh_film(connection, entry.id)


def _continue(connection: Connection, file: Sighting, entry: Entry | None, values: dict[str, Any]) -> int:
    row = _new_row(file) | values
    if entry:
        changes = row | {
            "first_seen_at": entry.first_seen_at,
            "digitized_at": min(file.modified_at, entry.first_seen_at),
            "turn": films.c.turn + 1,
        }
        if file.path != entry.path:
            changes["renamed_from"] = entry.path
        # A worker may have finished the entry since it was read. A result is never reopened.
        if _change(connection, entry, changes, films.c.state.in_(_UNFINISHED)):
            return entry.id
    film_id: int = connection.execute(insert(films).returning(films.c.id), row).scalar_one()
    return film_id


def _change(connection: Connection, entry: Entry, values: dict[str, Any], *also: ColumnElement[bool]) -> bool:
    return connection.execute(update(films).where(films.c.id == entry.id, *also).values(values)).rowcount > 0


def _place(file: Sighting) -> dict[str, Any]:
    relative = file.path.removeprefix(file.source).lstrip("/")
    return {"source": file.source, "path": file.path, "relative_path": relative, "search_name": search_name(relative)}


def _new_row(file: Sighting) -> dict[str, Any]:
    return _place(file) | {
        "size": file.size,
        "state": FileState.WAITING,
        "digitized_at": file.digitized_at,
        "first_seen_at": file.at,
        "changed_at": file.at,
    }


def _doubted_since(since: datetime, now: datetime) -> tuple[ColumnElement[bool], ...]:
    unread = or_(films.c.state == FileState.FAILED, films.c.due_at > now)
    return films.c.changed_at.between(since, now), films.c.sha256.is_not(None), unread


def _entries(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[Entry]:
    columns = [films.c[field.name] for field in fields(Entry)]
    # Adding 0 keeps SQLite from walking the whole table in ID order to save the sort.
    rows = connection.execute(select(*columns).where(*conditions).order_by(films.c.id + 0))
    return (Entry(**row) for row in rows.mappings())
