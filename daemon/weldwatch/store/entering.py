"""Enters files in the ledger, and changes their entries as they are copied, renamed or given up."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, insert, or_, select, update

from weldwatch.domain import FileState
from weldwatch.reasons import Reason, Why
from weldwatch.store.assessments import hold_assessments
from weldwatch.store.database import batches
from weldwatch.store.jobs import NEXT_JOB, Priority, because, first_job
from weldwatch.store.ledger import UNFINISHED, LedgerEntry, Sighting, entries_under
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.welds import assessments
from weldwatch.welds.names import search_name


def add_backlog(connection: Connection, files: Iterable[Sighting]) -> None:
    for some in batches((_new_row(file) | {"backlog": True} for file in files), 5000):
        connection.execute(insert(films), some)


def add_unknown(connection: Connection, files: Iterable[Sighting]) -> None:
    """Enters files as waiting, but for those with the path of a known one, or with its date and size."""
    for some in batches(files):
        paths = set(connection.scalars(select(films.c.path).where(films.c.path.in_([file.path for file in some]))))
        dated = select(*films.c["digitized_at", "size"]).where(films.c.digitized_at.in_({f.digitized_at for f in some}))
        # Only copied ones, since a bulk copy gives many of its own files the same date.
        moved = set(map(tuple, connection.execute(dated.where(films.c.sha256.is_not(None)))))
        if new := [_new_row(f) for f in some if f.path not in paths and (f.digitized_at, f.size) not in moved]:
            connection.execute(insert(films), new)


def relocate(connection: Connection, moves: Collection[tuple[LedgerEntry, Sighting]]) -> None:
    """Gives files and their earlier versions new paths. That a whole share has moved is no news for a report."""
    for some in batches(moves, 5000):
        places = [
            _place(file.source, file.path) | {"former": entry.path, "renamed_from": entry.path} for entry, file in some
        ]
        connection.execute(update(films).where(films.c.path == bindparam("former")), places)
    for source in {file.source for _, file in moves}:
        _mark_stale(connection, source)


def claim_entries(connection: Connection, source: str) -> set[str]:
    """Gives a share the entries below it that were made under a folder higher or lower. Returns those folders."""
    claimed = list(entries_under(connection, source, films.c.source != source))
    for some in batches(claimed, 5000):
        places = [_place(source, entry.path) | {"film": entry.id} for entry in some]
        connection.execute(update(films).where(_of_file(bindparam("film"))), places)
    if claimed:
        _mark_stale(connection, source)
    return {entry.source for entry in claimed}


def _mark_stale(connection: Connection, source: str) -> None:
    # A path may name its weld, and the new share may have other patterns.
    hold_assessments(connection)
    there = select(films.c.id).where(films.c.source == source)
    connection.execute(update(assessments).where(assessments.c.film_id.in_(there)).values(stale=True))


def enter_copied(
    connection: Connection, file: Sighting, sha256: str, priority: Priority, continues: LedgerEntry | None
) -> int:
    """Enters a copied file and gives it a job: as the completion of an unfinished entry, or else as a new film."""
    copied = {"sha256": sha256, "signature": file.signature, "copied_at": file.at, "pruned_at": None}
    return _continue(connection, file, continues, first_job(priority) | copied | because(None))


def enter_uncopied(connection: Connection, file: Sighting, reason: Reason, continues: LedgerEntry | None) -> int:
    """Enters a file that cannot be copied yet."""
    return _continue(connection, file, continues, because(reason) | {"due_at": None})


def enter_ignored(connection: Connection, file: Sighting, reason: Reason, previous: LedgerEntry | None) -> None:
    """Enters a file that is not a film. It keeps one entry, however often it is rewritten."""
    if previous and previous.state == FileState.IGNORED and previous.sha256 is None:
        _change(connection, previous, {"signature": file.signature, "size": file.size})
        if not previous.has_reason(reason):
            change_reason(connection, previous, reason, file.at)
    else:
        values = {"state": FileState.IGNORED, "signature": file.signature} | because(reason)
        _continue(connection, file, previous if previous and previous.awaits_copy else None, values)


def close_uncopied(connection: Connection, film_id: int, state: FileState, reason: Reason, at: datetime) -> bool:
    """Ends the wait for a file that was never copied. False if it was not waiting."""
    waiting = update(films).where(films.c.id == film_id, films.c.state == FileState.WAITING)
    return connection.execute(waiting.values(state=state, changed_at=at, due_at=None, **because(reason))).rowcount > 0


def distrust_copy(connection: Connection, film_id: int, sha256: str) -> None:
    """Notes that the archived copy is unsound, so that the file is copied from the share again."""
    connection.execute(update(films).where(films.c.id == film_id, films.c.sha256 == sha256).values(signature=None))


def follow_file(connection: Connection, entry: LedgerEntry, file: Sighting) -> None:
    """Notes that the same bytes now have other times or another name."""
    values: dict[str, Any] = {"signature": file.signature, "pruned_at": None}
    if file.path != entry.path:
        values |= _place(file.source, file.path) | {"renamed_from": entry.path, "changed_at": file.at}
        _displace(connection, file.path)
    _change(connection, entry, values | {"displaced": False})


def give_way(connection: Connection, copy: LedgerEntry, original: LedgerEntry, at: datetime) -> None:
    """Makes a copy's entry stand for the name that its original has left, so that the original can take its own."""
    values = {"state": FileState.IGNORED, "duplicate_of": None} | because(Why.EARLIER_NAME(path=copy.path))
    closed = NEXT_JOB | {"due_at": None, "changed_at": at}
    _change(connection, copy, _place(original.source, original.path) | values | closed)


def change_reason(connection: Connection, entry: LedgerEntry, reason: Reason, at: datetime) -> None:
    _change(connection, entry, because(reason) | {"changed_at": at})


def leave_backlog(connection: Connection, entry: LedgerEntry) -> None:
    _change(connection, entry, {"backlog": False})


def _displace(connection: Connection, path: str) -> None:
    """Notes that a film is being renamed over those that have had this path."""
    connection.execute(update(films).where(films.c.path == path).values(displaced=True))


def _continue(connection: Connection, file: Sighting, entry: LedgerEntry | None, values: dict[str, Any]) -> int:
    row = _new_row(file) | values
    if entry:
        changes = (
            row
            | NEXT_JOB
            | {
                "first_seen_at": entry.first_seen_at,
                "digitized_at": min(file.modified_at, entry.first_seen_at),
            }
        )
        if file.path != entry.path:
            changes |= {"renamed_from": entry.path, "displaced": False}
            _displace(connection, file.path)
        # A worker may have finished the entry since it was read. A result is never reopened.
        if _change(connection, entry, changes, films.c.state.in_(UNFINISHED)):
            return entry.id
    film_id: int = connection.execute(insert(films).returning(films.c.id), row).scalar_one()
    return film_id


def _change(connection: Connection, entry: LedgerEntry, values: dict[str, Any], *also: ColumnElement[bool]) -> bool:
    return connection.execute(update(films).where(_of_file(entry.id), *also).values(values)).rowcount > 0


def _of_file(film_id: object) -> ColumnElement[bool]:
    """A file's entry, and the rows of its picture's further films."""
    return or_(films.c.id == film_id, films.c.part_of == film_id)


def _place(source: str, path: str) -> dict[str, Any]:
    relative = path.removeprefix(source).lstrip("/")
    return {"source": source, "path": path, "relative_path": relative, "search_name": search_name(relative)}


def _new_row(file: Sighting) -> dict[str, Any]:
    return _place(file.source, file.path) | {
        "size": file.size,
        "state": FileState.WAITING,
        "digitized_at": file.digitized_at,
        "first_seen_at": file.at,
        "changed_at": file.at,
    }
