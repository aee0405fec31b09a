"""Reviewed indications, as examples to train on."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from weldwatch.domain import Box, Kind, Polygon, Verdict
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import film_reviews, verdicts


@dataclass(frozen=True, kw_only=True)
class ReviewedIndication:
    sha256: str
    source: str
    """The share, whose settings say how to read the film."""
    page: int
    box: Box
    outlines: tuple[Polygon, ...]
    mm_per_px: float | None
    kind: Kind | None
    """The person's name for it. None if dismissed."""
    machine_kind: Kind | None
    """None if only a person found it."""


def reviewed_indications(connection: Connection) -> Iterator[ReviewedIndication]:
    """Every standing verdict, with those on one page of one film together."""
    rows = connection.execute(
        select(
            inspections.c.sha256,
            films.c.source,
            *indications.c["page", "x", "y", "width", "height", "outlines"],
            indications.c.kind.label("machine_kind"),
            func.coalesce(film_reviews.c.mm_per_px, indications.c.mm_per_px).label("mm_per_px"),
            *verdicts.c["verdict", "kind", "drawn"],
        )
        .join_from(verdicts, indications)
        .join(inspections, inspections.c.id == indications.c.inspection_id)
        .join(films, films.c.id == verdicts.c.film_id)
        .outerjoin(film_reviews, film_reviews.c.film_id == verdicts.c.film_id)
        # A box that was drawn and then dismissed is a slip of the hand, and teaches nothing.
        .where(~(verdicts.c.drawn & (verdicts.c.verdict == Verdict.DISMISSED)))
        .order_by(verdicts.c.film_id, indications.c.page, indications.c.number)
        .execution_options(yield_per=1000)
    )
    for row in rows:
        yield ReviewedIndication(
            sha256=row.sha256,
            source=row.source,
            page=row.page,
            box=Box(row.x, row.y, row.width, row.height),
            outlines=tuple(tuple((x, y) for x, y in outline) for outline in row.outlines),
            mm_per_px=row.mm_per_px,
            kind=Kind(row.kind) if row.verdict == Verdict.CONFIRMED else None,
            machine_kind=None if row.drawn else Kind(row.machine_kind),
        )
