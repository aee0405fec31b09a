"""Writes and reads inspections, with their pages and indications."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, func, insert, select, update

from weldwatch import __version__
from weldwatch.domain import Box, Indication, Inspection, Kind, Page, Shape
from weldwatch.reasons import read_reasons
from weldwatch.store.tables.results import indications, inspections

_PLAIN_FIELDS = [field.name for field in fields(Indication) if field.name not in ("box", "outlines", "shape")]
_PAGE = TypeAdapter(Page)


class Original(NamedTuple):
    sha256: str
    pages: list[Page]


class ResultCount(NamedTuple):
    name: str
    results: int
    current: int
    """Those that are still their film's latest."""


def add_inspection(
    connection: Connection, film_id: int, sha256: str, inspection: Inspection, pictures_key: str | None, at: datetime
) -> int:
    """Adds a film's new current inspection, and returns its ID. Earlier ones stay."""
    connection.execute(update(inspections).where(inspections.c.film_id == film_id).values(current=False))
    scale = inspection.scale
    inspection_id: int = connection.execute(
        insert(inspections).returning(inspections.c.id),
        {
            "film_id": film_id,
            "current": True,
            "inspected_at": at,
            "sha256": sha256,
            "status": inspection.status,
            "reason": inspection.reason,
            "reasons": [asdict(reason) for reason in inspection.reasons],
            "mm_per_px": scale and scale.mm_per_px,
            "scale_source": scale and scale.source,
            "seam_length_px": sum(page.seam_length_px for page in inspection.pages),
            "pages": [asdict(replace(page, fingerprints=())) for page in inspection.pages],
            "tags": asdict(inspection.tags),
            "pictures_key": pictures_key,
            "model_name": inspection.model.name,
            "model_sha256": inspection.model.sha256,
            "thresholds": inspection.model.thresholds,
            "program_version": __version__,
            "seconds": inspection.seconds,
        },
    ).scalar_one()
    if inspection.indications:
        connection.execute(
            insert(indications), [_indication_values(inspection_id, each) for each in inspection.indications]
        )
    return inspection_id


def add_indication(connection: Connection, inspection_id: int, indication: Indication) -> int:
    added = connection.execute(
        insert(indications).returning(indications.c.id), _indication_values(inspection_id, indication)
    )
    return int(added.scalar_one())


def current_inspection(connection: Connection, film_id: int) -> int | None:
    current = select(inspections.c.id).where(inspections.c.film_id == film_id, inspections.c.current)
    inspection_id: int | None = connection.scalar(current)
    return inspection_id


def newest_inspection(connection: Connection) -> tuple[int, datetime] | None:
    """The ID and the time of the last inspection."""
    query = select(inspections.c.id, inspections.c.inspected_at).order_by(inspections.c.id.desc()).limit(1)
    row = connection.execute(query).first()
    return (row.id, row.inspected_at) if row else None


def inspected_at(connection: Connection, inspection_id: int) -> datetime | None:
    at: datetime | None = connection.scalar(select(inspections.c.inspected_at).where(inspections.c.id == inspection_id))
    return at


def read_indications(connection: Connection, inspection_id: int) -> dict[int, Indication]:
    """An inspection's indications as they were recorded, by ID, in the order of their numbers."""
    query = select(indications).where(indications.c.inspection_id == inspection_id).order_by(indications.c.number)
    return {row["id"]: indication_from(row) for row in connection.execute(query).mappings()}


def read_original(connection: Connection, film_id: int) -> Original | None:
    """The archived file behind a film's current result."""
    query = select(*inspections.c["sha256", "pages"]).where(inspections.c.film_id == film_id, inspections.c.current)
    current = connection.execute(query).first()
    return Original(current.sha256, pages_from(current.pages)) if current else None


def results_by_model(connection: Connection) -> dict[str, ResultCount]:
    """Counts results by their model's checksum, in the order of each model's first."""
    rows = connection.execute(
        select(
            inspections.c.model_sha256,
            func.max(inspections.c.model_name),
            func.count(),
            func.count().filter(inspections.c.current),
        )
        .group_by(inspections.c.model_sha256)
        .order_by(func.min(inspections.c.id))
    )
    return {sha256: ResultCount(name, every, current) for sha256, name, every, current in rows}


def films_of_other_models(connection: Connection, model_sha256: str) -> set[int]:
    """The films whose latest result was not made by this model."""
    query = select(inspections.c.film_id).where(inspections.c.current, inspections.c.model_sha256 != model_sha256)
    return set(connection.scalars(query))


def indication_from(row: Mapping[Any, Any]) -> Indication:
    """Makes an indication of a row. The row may lack the outlines and the shape, which are slow to read."""
    values: dict[str, Any] = {name: row[name] for name in _PLAIN_FIELDS}
    values |= {name: row[name] and Kind(row[name]) for name in ("kind", "first_kind", "second_kind")}
    return Indication(
        **values,
        box=Box(*(row[name] for name in Box._fields)),
        outlines=tuple(tuple((x, y) for x, y in outline) for outline in row.get("outlines", ())),
        shape=Shape(**row["shape"]) if row.get("shape") else None,
    )


def pages_from(stored: Iterable[Mapping[str, Any]]) -> list[Page]:
    return [
        replace(
            _PAGE.validate_python({**page, "reasons": ()}), reasons=read_reasons(page.get("reasons"), page["reason"])
        )
        for page in stored
    ]


def _indication_values(inspection_id: int, indication: Indication) -> dict[str, Any]:
    return {
        **{name: getattr(indication, name) for name in _PLAIN_FIELDS},
        **indication.box._asdict(),
        "outlines": indication.outlines,
        "shape": asdict(indication.shape) if indication.shape else None,
        "inspection_id": inspection_id,
    }
