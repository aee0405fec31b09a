"""Imports weld logs, and has their films assessed again. A log replaces its own earlier content."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.records.assessing import assess_stale
from weldwatch.records.rules import adopt_rules, given_settings, read_tables, rules_in_force
from weldwatch.store import welds
from weldwatch.store.assessments import hold_assessments, mark_joints_stale
from weldwatch.store.database import Connection, Database
from weldwatch.welds.log import WeldLog, parse_log
from weldwatch.welds.merging import merge_logs
from weldwatch.welds.sheets import read_bytes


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
    # With what was read, so that other options or a better reader put the same file in force anew.
    fingerprint = hashlib.sha256(data + repr(log.welds).encode()).hexdigest()
    return LogFile(path=_stored_path(path), fingerprint=fingerprint, log=log)


def import_log(database: Database, path: Path, settings: Settings) -> LogImport:
    """Reads a log, and joins its films. Raises InputError, and changes nothing, if any row is bad."""
    return import_read_log(database, read_log(path, settings), settings)


def import_read_log(database: Database, file: LogFile, settings: Settings) -> LogImport:
    given = given_settings(settings)
    tables = read_tables(settings, given)
    with database.begin() as connection:
        adopt_rules(connection, settings, tables, given)
        changes = store_log(connection, file)
        rules = rules_in_force(connection)
    assess_stale(database)
    codes = Counter(weld.code for weld in file.log.welds if weld.code)
    unknown = {name: count for name, count in codes.items() if not rules.code_called(name)}
    return LogImport(log=file.log, changes=changes, unknown_codes=unknown)


def follow_log(connection: Connection, file: LogFile, named: Path, all_named: Collection[Path]) -> Changes | None:
    """Stores a log that the settings name, and retires those that they no longer do. None if that is no news."""
    hold_assessments(connection)
    name, others = _as_text(named.absolute()), [_as_text(each.absolute()) for each in all_named if each != named]
    entries = welds.log_entries(connection)
    stored = entries.pop(file.path, None)
    # Among these is the file that this name led to before a link was changed.
    unnamed = [path for path, each in entries.items() if each.named_as not in (None, *others) and not each.retired]
    welds.retire_logs(connection, unnamed)
    if stored is None or stored.fingerprint != file.fingerprint:
        welds.replace_log(connection, file.path, file.fingerprint, file.log.welds, name)
    elif stored.retired or stored.named_as != name:
        welds.name_log(connection, file.path, name)
    elif not unnamed:
        return None
    return _merge_logs(connection)


def store_log(connection: Connection, file: LogFile) -> Changes:
    hold_assessments(connection)
    stored = welds.log_entries(connection).get(file.path)
    named_as = stored.named_as if stored and not stored.retired else None
    welds.replace_log(connection, file.path, file.fingerprint, file.log.welds, named_as)
    return _merge_logs(connection)


def forget_log(database: Database, path: Path) -> Changes:
    with database.begin() as connection:
        hold_assessments(connection)
        if not welds.delete_log(connection, _stored_path(path)):
            known = ", ".join(welds.log_entries(connection))
            raise InputError(f"no log was imported from {path}. Imported logs: {known or 'none'}")
        changes = _merge_logs(connection)
    assess_stale(database)
    return changes


def _stored_path(path: Path) -> str:
    return _as_text(path.resolve())


def _as_text(path: Path) -> str:
    return bytes(path).decode(errors="backslashreplace")


def _merge_logs(connection: Connection) -> Changes:
    written, deleted = welds.replace_welds(connection, merge_logs(welds.stored_logs(connection)))
    mark_joints_stale(connection, {joint for _, _, joint in written | deleted})
    return Changes(added=len(written - deleted), changed=len(written & deleted), removed=len(deleted - written))
