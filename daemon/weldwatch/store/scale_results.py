"""Which results were made with no scale, or with another than their share has now."""

from datetime import UTC, datetime

from sqlalchemy import Connection, or_, select

from weldwatch.config import Settings
from weldwatch.domain import FileState
from weldwatch.store.shares import scale_changed_at, share_options
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import inspections


def films_of_other_scales(connection: Connection, settings: Settings) -> dict[int, str]:
    """Paths by film ID. Films that are queued already are left out."""
    found: dict[int, str] = {}
    for share in settings.watched:
        options = share_options(share, settings)
        # A film that got no scale from the present settings would get none from a second try either.
        outdated = inspections.c.inspected_at < (scale_changed_at(connection, share, settings) or datetime.now(UTC))
        if scale := options["mm_per_px"] or options["calibrated_mm_per_px"]:
            outdated = or_(inspections.c.mm_per_px != scale, inspections.c.mm_per_px.is_(None) & outdated)
        elif not options["film_width_mm"]:
            continue
        query = (
            select(films.c.id, films.c.path)
            .join(inspections, (inspections.c.film_id == films.c.id) & inspections.c.current)
            .where(films.c.source == share.source, films.c.state == FileState.INSPECTED, films.c.due_at.is_(None))
            .where(outdated)
            .order_by(films.c.id)
        )
        found |= {row.id: row.path for row in connection.execute(query)}
    return found
