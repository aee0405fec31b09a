"""Writes inspections."""

from dataclasses import asdict
from datetime import datetime

from sqlalchemy import Connection, insert, update

from weldwatch import __version__
from weldwatch.domain import Inspection
from weldwatch.store.indications import indication_values
from weldwatch.store.reviews import carry_decisions
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.welds import refresh_film


def record_inspection(
    connection: Connection,
    film_id: int,
    sha256: str,
    inspection: Inspection,
    pictures_key: str | None,
    at: datetime,
) -> int:
    """Adds the film's new current result, with its joint and advice, inside the caller's transaction."""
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
            "pages": [asdict(page) for page in inspection.pages],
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
            insert(indications), [indication_values(inspection_id, each) for each in inspection.indications]
        )
    carry_decisions(connection, film_id, inspection_id)
    refresh_film(connection, film_id)
    return inspection_id
