"""Imports weld logs, and has their films assessed again. A log replaces its earlier content, but for filmed welds."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from weldwatch.assessment.codes import LabRules
from weldwatch.assessment.decisions import WELD_LOG, weld_changes
from weldwatch.assessment.evidence import Evidence
from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.records.assessing import assess_stale
from weldwatch.records.rules import adopt_rules, given_settings, read_tables, rules_in_force
from weldwatch.store import reviews, welds
from weldwatch.store.assessments import hold_assessments, mark_joints_stale
from weldwatch.store.database import Connection, Database, batches
from weldwatch.store.evidence import read_recorded_films
from weldwatch.store.joints import joints_without_films, refresh_joints
from weldwatch.store.lettering import LetteringSearch, search_ahead
from weldwatch.welds.dates import DateOrder
from weldwatch.welds.lettering import JointIndex
from weldwatch.welds.log import WeldLog, parse_log
from weldwatch.welds.merging import StoredLog, WeldIndex, group_by_joint, merge_logs, welds_to_keep
from weldwatch.welds.names import repair_of
from weldwatch.welds.sheets import read_bytes
from weldwatch.welds.weld import Weld, WeldKey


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


@dataclass(frozen=True, kw_only=True)
class LogPreview:
    """What importing a log would do."""

    log: WeldLog
    added: list[Weld]
    changed: list[tuple[Weld, Weld]]
    """Each as it is and as it would be."""
    removed: list[Weld]
    replaces: bool
    """A log at this path is in force."""
    unknown_codes: dict[str, int]


def read_log(path: Path, settings: Settings) -> LogFile:
    return parse_file(path, read_bytes(path), settings, settings.date_order)


def read_outdated_log(path: Path, fingerprint: str, settings: Settings) -> LogFile | None:
    """Reads a log that version 0.1.0 stored. None if its fingerprint shows other bytes, or options not known now."""
    data = read_bytes(path)
    for order in (None, *DateOrder):
        options = repr((settings.weld_log_columns, settings.weld_log_encoding, order))
        if hashlib.sha256(data + options.encode()).hexdigest() == fingerprint:
            return parse_file(path, data, settings, order)
    return None


def correct_log(connection: Connection, path: str, file: LogFile) -> Changes | None:
    """Replaces what version 0.1.0 read from a file. None if the log has been imported again or forgotten since."""
    hold_assessments(connection)
    stored = welds.log_entries(connection).get(path)
    if not (stored and stored.outdated):
        return None
    welds.correct_log(connection, path, file.fingerprint, file.log.welds)
    return _merge_logs(connection, f"{path} was read again after an upgrade")


def import_log(database: Database, path: Path, settings: Settings) -> LogImport:
    """Reads a log, and joins its films. Raises InputError, and changes nothing, if any row is bad."""
    return import_read_log(database, read_log(path, settings), settings)


def import_read_log(database: Database, file: LogFile, settings: Settings, by: str | None = None) -> LogImport:
    given = given_settings(settings)
    tables, ahead = read_tables(settings, given), _search_ahead(database, file)
    with database.begin() as connection:
        adopt_rules(connection, settings, tables, given)
        changes = _store_log(connection, file, by, ahead)
        rules = rules_in_force(connection)
    assess_stale(database)
    return LogImport(log=file.log, changes=changes, unknown_codes=_unknown_codes(file, rules))


def preview_log(connection: Connection, file: LogFile) -> LogPreview:
    """Merges the log with the others as an import would, and writes nothing."""
    logs = dict(zip(welds.log_entries(connection), welds.stored_logs(connection), strict=True))
    earlier, filmed = logs.pop(file.path, None), partial(_filmed, connection)
    kept = welds_to_keep(earlier, file.log.welds, filmed) if earlier else []
    own = StoredLog(welds=file.log.welds, kept=kept, was_named=False, retired=False)
    before, after = (
        {weld.key: weld for weld in welds.logged_welds(connection)},
        merge_logs([*logs.values(), own], filmed),
    )
    return LogPreview(
        log=file.log,
        added=[weld for key, weld in after.items() if key not in before],
        changed=[(before[key], weld) for key, weld in after.items() if before.get(key, weld) != weld],
        removed=[weld for key, weld in before.items() if key not in after],
        replaces=earlier is not None,
        unknown_codes=_unknown_codes(file, rules_in_force(connection)),
    )


def follow_log(database: Database, file: LogFile, named: Path, all_named: Collection[Path]) -> Changes | None:
    """Stores a log that the settings name, and retires those that they no longer do. None if that is no news."""
    name, others = _as_text(named.absolute()), [_as_text(each.absolute()) for each in all_named if each != named]
    ahead = _search_ahead(database, file)
    with database.begin() as connection:
        hold_assessments(connection)
        is_news = _store_named_log(connection, file, name, others)
        return _merge_logs(connection, f"Read from {file.path}", ahead) if is_news else None


def _store_named_log(connection: Connection, file: LogFile, name: str, others: Collection[str]) -> bool:
    """False if nothing has changed."""
    entries = welds.log_entries(connection)
    stored = entries.pop(file.path, None)
    # Among these is the file that this name led to before a link was changed.
    unnamed = [path for path, each in entries.items() if each.named_as not in (None, *others) and not each.retired]
    welds.retire_logs(connection, unnamed)
    if stored is None or stored.fingerprint != file.fingerprint:
        _replace_log(connection, file, name)
    elif stored.retired or stored.named_as != name:
        welds.name_log(connection, file.path, name)
    else:
        return bool(unnamed)
    return True


def _store_log(connection: Connection, file: LogFile, by: str | None, ahead: LetteringSearch) -> Changes:
    hold_assessments(connection)
    stored = welds.log_entries(connection).get(file.path)
    named_as = stored.named_as if stored and not stored.retired else None
    _replace_log(connection, file, named_as)
    return _merge_logs(connection, f"Imported from {file.path}" + (f" by {by}" if by else ""), ahead)


def forget_log(database: Database, path: Path, by: str | None = None) -> Changes:
    with database.begin() as connection:
        hold_assessments(connection)
        if not welds.delete_log(connection, _stored_path(path)):
            known = ", ".join(welds.log_entries(connection))
            raise InputError(f"no log was imported from {path}. Imported logs: {known or 'none'}")
        changes = _merge_logs(connection, f"{_stored_path(path)} was forgotten" + (f" by {by}" if by else ""))
    assess_stale(database)
    return changes


def parse_file(path: Path, data: bytes, settings: Settings, order: DateOrder | None, called: str = "") -> LogFile:
    columns, encoding = settings.weld_log_columns, settings.weld_log_encoding
    try:
        log = parse_log(data, columns=columns, encoding=encoding, date_order=order)
    except InputError as error:
        raise InputError(f"{called or path} was not imported: {error}") from None
    # With what was read, so that other options or a better reader put the same file in force anew.
    fingerprint = hashlib.sha256(data + repr(log.welds).encode()).hexdigest()
    return LogFile(path=_stored_path(path), fingerprint=fingerprint, log=log)


def _unknown_codes(file: LogFile, rules: LabRules) -> dict[str, int]:
    codes = Counter(weld.code for weld in file.log.welds if weld.code)
    return {name: count for name, count in codes.items() if not rules.code_called(name)}


def _stored_path(path: Path) -> str:
    return _as_text(path.resolve())


def _as_text(path: Path) -> str:
    return bytes(path).decode(errors="backslashreplace")


def _replace_log(connection: Connection, file: LogFile, named_as: str | None) -> None:
    earlier, filmed = welds.stored_logs(connection, file.path), partial(_filmed, connection)
    kept = welds_to_keep(earlier[0], file.log.welds, filmed) if earlier else []
    welds.replace_log(connection, file.path, file.fingerprint, file.log.welds, kept, named_as)


def _filmed(connection: Connection, asked: Sequence[Weld]) -> dict[WeldKey, set[str | None]]:
    """Which of these welds have a film, and the repairs that those show."""
    by_joint, rules = group_by_joint(asked), rules_in_force(connection)
    shown, logged = welds.shown_joints(connection, by_joint), JointIndex(by_joint)
    for ids in batches(welds.films_yet_to_match(connection)):
        identities = (film.clues(rules, logged).identify(by_joint) for film in read_recorded_films(connection, ids))
        shown += [(each.weld.key, each.exposure) for each in identities if each.weld]
    filmed: dict[WeldKey, set[str | None]] = {}
    index = WeldIndex(asked)
    for key, exposure in shown:
        for weld in index.called(key):
            filmed.setdefault(weld.key, set()).add(repair_of(exposure))
    return filmed


def _search_ahead(database: Database, file: LogFile) -> LetteringSearch:
    with database.connect() as connection:
        return search_ahead(connection, {weld.key[2] for weld in file.log.welds})


def _merge_logs(connection: Connection, cause: str, ahead: LetteringSearch | None = None) -> Changes:
    logged = welds.logged_joint_keys(connection)
    wanted = merge_logs(welds.stored_logs(connection), partial(_filmed, connection))
    written, deleted = welds.replace_welds(connection, wanted)
    refresh_joints(connection, joints_without_films(connection, written | deleted.keys()))
    # A film that may spell a joint that was logged already has it among its candidates.
    new = {joint for _, _, joint in written} - logged
    lettered = (ahead if ahead and new <= ahead.joint_keys else LetteringSearch(new)).films(connection)
    affected = mark_joints_stale(connection, {joint for _, _, joint in written | deleted.keys()}, lettered)
    earlier = {key: weld for key, weld in wanted.items() if key not in written} | deleted
    _add_to_trails(connection, reviews.reviewed_among(connection, affected), earlier, wanted, cause)
    changed = len(written & deleted.keys())
    return Changes(added=len(written) - changed, changed=changed, removed=len(deleted) - changed)


def _add_to_trails(
    connection: Connection,
    film_ids: Sequence[int],
    earlier: Mapping[WeldKey, Weld],
    later: Mapping[WeldKey, Weld],
    cause: str,
) -> None:
    """Notes in each film's audit trail how its weld has changed."""
    if not film_ids:
        return
    rules, now = rules_in_force(connection), datetime.now(UTC)
    logs = [group_by_joint(each.values()) for each in (earlier, later)]
    indexed = [(log, JointIndex(log)) for log in logs]
    for film in (film for ids in batches(film_ids) for film in read_recorded_films(connection, ids)):
        before, after = (Evidence.of(film, film.clues(rules, logged), log, rules) for log, logged in indexed)
        if film.inspection_id and (changes := weld_changes(before, after)):
            signature = reviews.Signature(
                film_id=film.id, inspection_id=film.inspection_id, decided_by=WELD_LOG, decided_at=now, reason=cause
            )
            reviews.add_weld_changes(connection, signature, changes)
