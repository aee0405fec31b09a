"""Stores weld logs. A log replaces its own earlier content; between logs, the later import wins."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.store.batches import batches
from weldwatch.store.database import Database
from weldwatch.store.tables.welds import assessments, weld_logs, welds
from weldwatch.store.weld_rows import weld_from, weld_values
from weldwatch.store.welds.locks import hold_assessments
from weldwatch.store.welds.practice import adopt_practice, given_settings, practice_in_force, read_tables
from weldwatch.store.welds.refreshing import refresh_stale
from weldwatch.welds.log import WeldLog, parse_log
from weldwatch.welds.sheets import read_bytes
from weldwatch.welds.weld import Weld, WeldKey

_KEYS = ("project_key", "line_key", "joint_key")


@dataclass(frozen=True, kw_only=True)
class LogFile:
    """A log that has been read and found sound."""

    path: str
    fingerprint: str
    log: WeldLog


@dataclass(frozen=True, kw_only=True)
class Changes:
    added: int
    changed: int
    removed: int


@dataclass(frozen=True, kw_only=True)
class LogImport:
    log: WeldLog
    changes: Changes
    unknown_codes: dict[str, int]
    """How many welds name each code for which there is no table."""


def read_log(path: Path, settings: Settings) -> LogFile:
    data = read_bytes(path)
    columns, encoding, order = settings.weld_log_columns, settings.weld_log_encoding, settings.date_order
    try:
        log = parse_log(data, columns=columns, encoding=encoding, date_order=order)
    except InputError as error:
        raise InputError(f"{path} was not imported: {error}") from None
    fingerprint = hashlib.sha256(data + repr((columns, encoding, order)).encode()).hexdigest()
    return LogFile(path=_stored_path(path), fingerprint=fingerprint, log=log)


def import_log(database: Database, path: Path, settings: Settings) -> LogImport:
    """Reads a log, and joins its films. Raises InputError, and changes nothing, if any row is bad."""
    return import_read_log(database, read_log(path, settings), settings)


def import_read_log(database: Database, file: LogFile, settings: Settings) -> LogImport:
    given = given_settings(settings)
    tables = read_tables(settings, given)
    with database.begin() as connection:
        adopt_practice(connection, settings, tables, given)
        changes = store_log(connection, file)
        practice = practice_in_force(connection)
    refresh_stale(database)
    codes = Counter(weld.code for weld in file.log.welds if weld.code)
    unknown = {name: count for name, count in codes.items() if not practice.code_called(name)}
    return LogImport(log=file.log, changes=changes, unknown_codes=unknown)


def is_stored(connection: Connection, file: LogFile) -> bool:
    stored = connection.scalar(select(weld_logs.c.fingerprint).where(weld_logs.c.path == file.path))
    return bool(stored == file.fingerprint)


def store_log(connection: Connection, file: LogFile) -> Changes:
    hold_assessments(connection)
    connection.execute(delete(weld_logs).where(weld_logs.c.path == file.path))
    connection.execute(
        insert(weld_logs),
        {
            "path": file.path,
            "fingerprint": file.fingerprint,
            "imported_at": datetime.now(UTC),
            "content": [_as_json(weld) for weld in file.log.welds],
        },
    )
    return _merge_logs(connection)


def forget_log(database: Database, path: Path) -> Changes:
    with database.begin() as connection:
        hold_assessments(connection)
        if not connection.execute(delete(weld_logs).where(weld_logs.c.path == _stored_path(path))).rowcount:
            known = ", ".join(connection.scalars(select(weld_logs.c.path).order_by(weld_logs.c.id)))
            raise InputError(f"no log was imported from {path}. Imported logs: {known or 'none'}")
        changes = _merge_logs(connection)
    refresh_stale(database)
    return changes


def _stored_path(path: Path) -> str:
    return bytes(path.resolve()).decode(errors="backslashreplace")


def _as_json(weld: Weld) -> dict[str, Any]:
    return weld_values(weld) | {"welded_on": weld.welded_on and weld.welded_on.isoformat()}


def _merge_logs(connection: Connection) -> Changes:
    merged: dict[WeldKey, Weld] = {}
    for content in connection.scalars(select(weld_logs.c.content).order_by(weld_logs.c.id)):
        for values in content:
            day = values["welded_on"]
            weld = weld_from(values | {"welded_on": day and date.fromisoformat(day)})
            key = weld.key
            merged[key] = merged[key].updated_by(weld) if key in merged else weld

    outdated: dict[WeldKey, int] = {}
    for row in connection.execute(select(welds)).mappings().all():
        key = (row["project_key"], row["line_key"], row["joint_key"])
        if merged.get(key) == weld_from(row):
            del merged[key]
        else:
            outdated[key] = row["id"]
    for ids in batches(outdated.values()):
        connection.execute(delete(welds).where(welds.c.id.in_(ids)))
    for batch in batches(merged.items(), 5000):
        rows = [weld_values(weld) | dict(zip(_KEYS, key, strict=True)) for key, weld in batch]
        connection.execute(insert(welds), rows)
    _mark_stale(connection, {joint for _, _, joint in (*merged, *outdated)})
    changed = len(merged.keys() & outdated.keys())
    return Changes(added=len(merged) - changed, changed=changed, removed=len(outdated) - changed)


def _mark_stale(connection: Connection, joint_keys: set[str]) -> None:
    if not joint_keys:
        return
    rows = connection.execute(select(assessments.c.film_id, assessments.c.candidates))
    affected = [film_id for film_id, candidates in rows if not joint_keys.isdisjoint(candidates.split())]
    for ids in batches(affected):
        connection.execute(update(assessments).where(assessments.c.film_id.in_(ids)).values(stale=True))
