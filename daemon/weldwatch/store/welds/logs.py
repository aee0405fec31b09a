"""Stores weld logs. A log replaces its own earlier content."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, false, insert, select, update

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
from weldwatch.welds.merging import StoredLog, merge_logs
from weldwatch.welds.sheets import read_bytes
from weldwatch.welds.weld import Weld, WeldKey

_KEYS = ("project_key", "line_key", "joint_key")
_IS_CURRENT = weld_logs.c.retired == false()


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


def follow_log(connection: Connection, file: LogFile, named: Path, all_named: Collection[Path]) -> Changes | None:
    """Stores a log that the settings name, and retires those that they no longer do. None if that is no news."""
    hold_assessments(connection)
    name, others = _as_text(named.absolute()), [_as_text(each.absolute()) for each in all_named if each != named]
    is_this = weld_logs.c.path == file.path
    # Among the retired is the file that this name led to before a link was changed.
    unnamed = ~is_this, weld_logs.c.named_as.is_not(None), weld_logs.c.named_as.not_in(others), _IS_CURRENT
    any_retired = connection.execute(update(weld_logs).where(*unnamed).values(retired=True)).rowcount
    stored = connection.execute(select(*weld_logs.c["fingerprint", "named_as", "retired"]).where(is_this)).first()
    if stored is None or stored.fingerprint != file.fingerprint:
        _replace_log(connection, file, name)
    elif stored.retired or stored.named_as != name:
        connection.execute(update(weld_logs).where(is_this).values(named_as=name, retired=False))
    elif not any_retired:
        return None
    return _merge_logs(connection)


def store_log(connection: Connection, file: LogFile) -> Changes:
    hold_assessments(connection)
    named_as = connection.scalar(select(weld_logs.c.named_as).where(weld_logs.c.path == file.path, _IS_CURRENT))
    _replace_log(connection, file, named_as)
    return _merge_logs(connection)


def _replace_log(connection: Connection, file: LogFile, named_as: str | None) -> None:
    connection.execute(delete(weld_logs).where(weld_logs.c.path == file.path))
    connection.execute(
        insert(weld_logs),
        {
            "path": file.path,
            "fingerprint": file.fingerprint,
            "imported_at": datetime.now(UTC),
            "content": [_as_json(weld) for weld in file.log.welds],
            "named_as": named_as,
            "retired": False,
        },
    )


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
    return _as_text(path.resolve())


def _as_text(path: Path) -> str:
    return bytes(path).decode(errors="backslashreplace")


def _as_json(weld: Weld) -> dict[str, Any]:
    return weld_values(weld) | {"welded_on": weld.welded_on and weld.welded_on.isoformat()}


def _from_json(values: dict[str, Any]) -> Weld:
    day = values["welded_on"]
    return weld_from(values | {"welded_on": day and date.fromisoformat(day)})


def _merge_logs(connection: Connection) -> Changes:
    merged = merge_logs(
        [
            StoredLog(welds=list(map(_from_json, row.content)), was_named=bool(row.named_as), retired=row.retired)
            for row in connection.execute(select(weld_logs).order_by(weld_logs.c.id))
        ]
    )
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
