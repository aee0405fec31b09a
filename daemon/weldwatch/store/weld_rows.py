"""Logged welds to rows, and back."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import date
from typing import Any

from sqlalchemy import Connection, select

from weldwatch.store.batches import batches
from weldwatch.store.tables.welds import welds
from weldwatch.welds.weld import Weld

_FIELDS = [field.name for field in fields(Weld)]


def weld_values(weld: Weld) -> dict[str, Any]:
    repaired_on = {suffix: day.isoformat() for suffix, day in weld.repaired_on.items()}
    return {name: getattr(weld, name) for name in _FIELDS} | {"repaired_on": repaired_on}


def weld_from(row: Mapping[Any, Any]) -> Weld:
    values = {name: row[name] for name in _FIELDS}
    values["welders"] = tuple(row["welders"])
    values["repairs"] = {suffix: tuple(welders) for suffix, welders in row["repairs"].items()}
    values["repaired_on"] = {suffix: date.fromisoformat(day) for suffix, day in row["repaired_on"].items()}
    return Weld(**values)


def welds_by_joint(connection: Connection, joint_keys: Iterable[str]) -> dict[str, list[Weld]]:
    found: dict[str, list[Weld]] = {}
    for batch in batches(joint_keys):
        for row in connection.execute(select(welds).where(welds.c.joint_key.in_(batch))).mappings():
            found.setdefault(row["joint_key"], []).append(weld_from(row))
    return found
