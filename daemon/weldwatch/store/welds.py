"""Writes and reads the weld logs, the welds that they add up to, and the lab's rules."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, or_, select, update

from weldwatch.domain import FileState
from weldwatch.store.database import batches
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.welds import assessments, lab_rules, weld_logs, welds
from weldwatch.welds.merging import StoredLog
from weldwatch.welds.weld import Weld, WeldKey

_KEYS = ("project_key", "line_key", "joint_key")
# The length puts J-9 before J-10.
_BY_NAME = (welds.c.project_key, welds.c.line_key, func.length(welds.c.joint_key), welds.c.joint_key)
_FIELDS = [field.name for field in fields(Weld)]


class LogEntry(NamedTuple):
    fingerprint: str
    named_as: str | None
    """Its entry in the setting `weld_logs`. None if it was only imported by hand."""
    retired: bool
    outdated: bool
    """Version 0.1.0 read it, and may have misread it."""
    imported_at: datetime


def weld_values(weld: Weld) -> dict[str, Any]:
    repaired_on = {suffix: day.isoformat() for suffix, day in weld.repaired_on.items()}
    return {name: getattr(weld, name) for name in _FIELDS} | {"repaired_on": repaired_on}


def weld_from(row: Mapping[Any, Any]) -> Weld:
    # What version 0.1.0 stored lacks the later fields.
    values: dict[str, Any] = {name: row.get(name) for name in _FIELDS}
    values.update(welders=tuple(row["welders"]), root_welders=tuple(values["root_welders"] or ()))
    values["repairs"] = {suffix: tuple(welders) for suffix, welders in row["repairs"].items()}
    values["repaired_on"] = {suffix: date.fromisoformat(day) for suffix, day in row["repaired_on"].items()}
    return Weld(**values)


def welds_by_joint(connection: Connection, joint_keys: Iterable[str]) -> dict[str, list[Weld]]:
    found: dict[str, list[Weld]] = {}
    for batch in batches(joint_keys):
        for row in connection.execute(select(welds).where(welds.c.joint_key.in_(batch))).mappings():
            found.setdefault(row["joint_key"], []).append(weld_from(row))
    return found


def logged_welds(connection: Connection) -> list[Weld]:
    return [weld_from(row) for row in connection.execute(select(welds).order_by(*_BY_NAME)).mappings()]


def welds_without_films(connection: Connection, limit: int | None = None) -> list[Weld]:
    """The logged welds that no film shows. A copy of another film does not count as one."""
    filmed = exists().where(
        assessments.c.joint_key == welds.c.joint_key,
        or_(welds.c.project_key == "", assessments.c.project_key == welds.c.project_key),
        assessments.c.unmatched.is_(None),
        assessments.c.inspection_id.is_not(None),
    )
    # Apart, since under an OR the index could not be used for the line.
    on_its_line, on_any = filmed.where(assessments.c.line_key == welds.c.line_key), filmed.where(welds.c.line_key == "")
    query = select(welds).where(~on_its_line, ~on_any).order_by(*_BY_NAME).limit(limit)
    return [weld_from(row) for row in connection.execute(query).mappings()]


def shown_joints(connection: Connection, joint_keys: Iterable[str]) -> list[tuple[WeldKey, str | None]]:
    """The joint and the suffix of each film that is matched to a logged weld of one of these names."""
    query = select(*assessments.c[(*_KEYS, "exposure")]).where(assessments.c.unmatched.is_(None))
    rows = (
        row
        for keys in batches(joint_keys)
        for row in connection.execute(query.where(assessments.c.joint_key.in_(keys)))
    )
    return [((project, line, joint), exposure) for project, line, joint, exposure in rows]


def films_yet_to_match(connection: Connection) -> list[int]:
    """The films that may show a logged weld, but wait for their inspection or to be assessed again."""
    waiting = select(films.c.id).where(films.c.state == FileState.WAITING)
    stale = select(assessments.c.film_id).where(assessments.c.stale, assessments.c.unmatched.is_not(None))
    return [*connection.scalars(waiting), *connection.scalars(stale)]


def replace_welds(connection: Connection, wanted: Mapping[WeldKey, Weld]) -> tuple[set[WeldKey], dict[WeldKey, Weld]]:
    """Makes these the logged welds. Returns the keys written and the welds deleted; a changed weld is in both."""
    missing = dict(wanted)
    deleted: dict[int, Weld] = {}
    for row in connection.execute(select(welds)).mappings().all():
        weld = weld_from(row)
        if missing.get(weld.key) == weld:
            del missing[weld.key]
        else:
            deleted[row["id"]] = weld
    for ids in batches(deleted):
        connection.execute(delete(welds).where(welds.c.id.in_(ids)))
    for batch in batches(missing.items(), 5000):
        rows = [weld_values(weld) | dict(zip(_KEYS, key, strict=True)) for key, weld in batch]
        connection.execute(insert(welds), rows)
    return set(missing), {weld.key: weld for weld in deleted.values()}


def renew_signed_keys(connection: Connection) -> None:
    """Version 0.1.0 left a name's plus out of its key."""
    signed = or_(*(column.contains("+") for column in welds.c["project", "line", "joint"]))
    for row in connection.execute(select(welds).where(signed)).mappings().all():
        keys = dict(zip(_KEYS, weld_from(row).key, strict=True))
        connection.execute(update(welds).where(welds.c.id == row["id"]).values(keys))


def log_entries(connection: Connection) -> dict[str, LogEntry]:
    """What is known of each imported log, by path, in the order of their import."""
    rows = connection.execute(select(weld_logs.c.path, *weld_logs.c[LogEntry._fields]).order_by(weld_logs.c.id))
    return {path: LogEntry(*entry) for path, *entry in rows}


def stored_logs(connection: Connection, path: str | None = None) -> list[StoredLog]:
    """The content of each imported log, or of the one at this path, in the order of their import."""
    query = select(weld_logs).order_by(weld_logs.c.id)
    return [
        StoredLog(
            welds=list(map(_from_json, row.content)),
            kept=list(map(_from_json, row.kept or ())),
            was_named=bool(row.named_as),
            retired=row.retired,
        )
        for row in connection.execute(query if path is None else query.where(weld_logs.c.path == path))
    ]


def replace_log(
    connection: Connection,
    path: str,
    fingerprint: str,
    content: Iterable[Weld],
    kept: Iterable[Weld],
    named_as: str | None,
) -> None:
    delete_log(connection, path)
    row = {"path": path, "fingerprint": fingerprint, "named_as": named_as, "retired": False}
    lists = {"content": [*map(_as_json, content)], "kept": [*map(_as_json, kept)]}
    connection.execute(insert(weld_logs), row | lists | {"imported_at": datetime.now(UTC)})


def correct_log(connection: Connection, path: str, fingerprint: str, content: Iterable[Weld]) -> None:
    """Stores a better reading of the same file. The log keeps its place in the order of import."""
    values = {"fingerprint": fingerprint, "content": [*map(_as_json, content)], "outdated": False}
    connection.execute(update(weld_logs).where(weld_logs.c.path == path).values(values))


def name_log(connection: Connection, path: str, named_as: str) -> None:
    connection.execute(update(weld_logs).where(weld_logs.c.path == path).values(named_as=named_as, retired=False))


def retire_logs(connection: Connection, paths: Collection[str]) -> None:
    connection.execute(update(weld_logs).where(weld_logs.c.path.in_(paths)).values(retired=True))


def delete_log(connection: Connection, path: str) -> bool:
    return connection.execute(delete(weld_logs).where(weld_logs.c.path == path)).rowcount > 0


def newest_rules(connection: Connection) -> str | None:
    """The JSON of the `LabRules` in force."""
    definition: str | None = connection.scalar(select(lab_rules.c.definition).order_by(lab_rules.c.id.desc()).limit(1))
    return definition


def add_rules(connection: Connection, definition: str) -> None:
    connection.execute(insert(lab_rules).values(adopted_at=datetime.now(UTC), definition=definition))


def _as_json(weld: Weld) -> dict[str, Any]:
    return weld_values(weld) | {"welded_on": weld.welded_on and weld.welded_on.isoformat()}


def _from_json(values: dict[str, Any]) -> Weld:
    day = values["welded_on"]
    return weld_from(values | {"welded_on": day and date.fromisoformat(day)})


def logged_joint_keys(connection: Connection) -> set[str]:
    return set(connection.scalars(select(welds.c.joint_key)))
