"""Indications to rows, and back."""

from dataclasses import asdict, fields
from typing import Any

from sqlalchemy import Connection, insert, select

from weldwatch.domain import Box, Indication, Kind, Shape
from weldwatch.store.tables.results import indications

_OWN_COLUMNS = [field.name for field in fields(Indication) if field.name != "box"]


def indication_values(inspection_id: int, indication: Indication) -> dict[str, Any]:
    return {
        **{name: getattr(indication, name) for name in _OWN_COLUMNS},
        **indication.box._asdict(),
        "shape": asdict(indication.shape) if indication.shape else None,
        "inspection_id": inspection_id,
    }


def add_indication(connection: Connection, inspection_id: int, indication: Indication) -> int:
    added = connection.execute(
        insert(indications).returning(indications.c.id), indication_values(inspection_id, indication)
    )
    return int(added.scalar_one())


def read_indications(connection: Connection, inspection_id: int) -> dict[int, Indication]:
    """By ID, in the order of their numbers, as they were recorded."""
    query = select(indications).where(indications.c.inspection_id == inspection_id)
    found = {}
    for row in connection.execute(query.order_by(indications.c.number)).mappings():
        values: dict[str, Any] = {name: row[name] for name in _OWN_COLUMNS} | {
            "kind": Kind(row["kind"]),
            "first_kind": row["first_kind"] and Kind(row["first_kind"]),
            "second_kind": row["second_kind"] and Kind(row["second_kind"]),
            "box": Box(*(row[name] for name in Box._fields)),
            "outlines": tuple(tuple((x, y) for x, y in outline) for outline in row["outlines"]),
            "shape": Shape(**row["shape"]) if row["shape"] else None,
        }
        found[row["id"]] = Indication(**values)
    return found
