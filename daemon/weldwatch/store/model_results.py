"""Which model made which results."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from weldwatch.store.tables.results import inspections


class ResultCount(NamedTuple):
    name: str
    results: int
    current: int
    """Those that are still their film's latest."""


def results_by_model(connection: Connection) -> dict[str, ResultCount]:
    """By the model's checksum, in the order of their first results."""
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
    """Those whose latest result was not made by this model."""
    query = select(inspections.c.film_id).where(inspections.c.current, inspections.c.model_sha256 != model_sha256)
    return set(connection.scalars(query))
