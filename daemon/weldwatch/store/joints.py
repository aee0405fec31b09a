"""Keeps the derived tables of joints in step with the weld log and the films' assessments."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import BindParameter, Connection, and_, bindparam, delete, insert, select, union

from weldwatch.assessment.repair_rates import Charge, rate_joint
from weldwatch.assessment.verdict import Owed
from weldwatch.store.database import batches
from weldwatch.store.joint_records import JointRecord, read_joints, wider_keys
from weldwatch.store.samples import refresh_samples
from weldwatch.store.tables.joints import joint_welders, joints
from weldwatch.store.tables.welds import assessments, welds
from weldwatch.welds.names import name_key
from weldwatch.welds.weld import WeldKey, key_text

OWED_BITS = {owed: 1 << place for place, owed in enumerate(Owed)}
JOINT_OF_FILM = and_(*(joints.c[name] == assessments.c[name] for name in ("joint_key", "line_key", "project_key")))

_NAMES = ("project_key", "line_key", "joint_key")
_KEYS: BindParameter[list[str]] = bindparam("keys", expanding=True)
_STANDING_FOR = select(*joints.c["key", "weld_key"]).where(joints.c.weld_key.in_(_KEYS))
_DELETE_JOINTS = delete(joints).where(joints.c.key.in_(_KEYS)).returning(joints.c.lot_key)
_DELETE_WELDERS = delete(joint_welders).where(joint_welders.c.key.in_(_KEYS))


def refresh_joints(connection: Connection, keys: Iterable[WeldKey]) -> None:
    """Works out these joints and their lots again. Call it under `hold_assessments`."""
    lots: set[str | None] = set()
    # By joint, so that a batch asks for few pairs of a line and a joint that it does not want.
    for batch in batches(sorted({key for key in keys if key[2]}, key=lambda key: key[::-1]), 250):
        related = {wider for key in batch for wider in wider_keys(key)}
        records = read_joints(connection, related)
        filmed = [record for record in records if record.file_ids]
        unfilmed = [record for record in records if not record.file_ids]
        replaced = {"keys": list(map(key_text, related))}
        connection.execute(_DELETE_WELDERS, replaced)
        lots.update(connection.scalars(_DELETE_JOINTS, replaced), (each.weld.lot_key for each in records if each.weld))
        _add(connection, filmed)
        if unfilmed:
            # A weld whose films have a fuller name than it has is listed under theirs.
            rows = connection.execute(_STANDING_FOR, {"keys": [key_text(record.key) for record in unfilmed]})
            taken = {row.weld_key for row in rows}
            _add(connection, [record for record in unfilmed if key_text(record.key) not in taken])
    refresh_samples(connection, filter(None, lots))


def fill_joints(connection: Connection) -> None:
    """Works out every joint, if there is none yet. Records from version 0.1.0 have none."""
    if connection.scalar(select(joints.c.key).limit(1)) is None:
        named = union(*(select(*table.c[_NAMES]) for table in (welds, assessments)))
        refresh_joints(connection, [(project, line, joint) for project, line, joint in connection.execute(named)])


def joints_without_films(connection: Connection, keys: Collection[WeldKey]) -> set[WeldKey]:
    """Those of the keys that have no film. The others are worked out again when their films are."""
    query = select(*joints.c[_NAMES]).where(joints.c.key.in_(_KEYS), joints.c.films > 0)
    filmed = {row[:] for own in batches(map(key_text, keys)) for row in connection.execute(query, {"keys": own})}
    return set(keys) - filmed


def _add(connection: Connection, records: Sequence[JointRecord]) -> None:
    rows = list(map(_rows, records))
    if rows:
        connection.execute(insert(joints), [joint for joint, _ in rows])
    if welders := [welder for _, own in rows for welder in own]:
        connection.execute(insert(joint_welders), welders)


def _rows(record: JointRecord) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    weld, result, key = record.weld, record.assessment, key_text(record.key)
    rating = rate_joint(record.films, weld.root_welders if weld else ())
    rated = {"dated_at": rating and rating.dated_at, "length_mm": rating.length_mm if rating else 0}
    charges = rating.by_welder if rating else dict.fromkeys(weld.welders if weld else (), Charge())
    joint = {
        "key": key,
        **dict(zip(_NAMES, record.key, strict=True)),
        "position": re.sub(r"\d+", lambda digits: digits[0].zfill(6), key.replace("|", " ")),
        "weld_key": weld and key_text(weld.key),
        "project": record.project,
        "line": record.line,
        "joint": record.joint,
        "welders": list(weld.welders if weld and weld.welders else charges),
        "welded_on": weld and weld.welded_on,
        "lot": weld and weld.lot,
        "lot_key": weld and weld.lot_key,
        "rt_percent": weld and weld.rt_percent,
        "verdict": result.verdict,
        "owes": sum(OWED_BITS[each] for each in result.owed),
        "owed": result.owed_in_words,
        "open_repairs": [film.id for film in result.open_repairs],
        "open_reshoots": [film.id for film in result.open_reshoots],
        "films": len(record.films),
        "covered_percent": result.covered_percent,
        "coverage_by": result.basis if record.films else None,
        "rejected_at": rating and rating.rejected_at,
        "films_without_scale": rating.films_without_scale if rating else 0,
        **rated,
        **(rating.overall if rating else Charge())._asdict(),
    }
    by_key = {name_key(name): {"welder": name, **charge._asdict()} for name, charge in charges.items()}
    return joint, [{"key": key, "welder_key": welder, **rated, **values} for welder, values in by_key.items()]
