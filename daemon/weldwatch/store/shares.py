"""What is remembered of each watched folder, and which of its results were made at another scale."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, or_, select, update

from weldwatch.config import Settings
from weldwatch.config.daemon import Share
from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FileState
from weldwatch.store.entering import claim_entries
from weldwatch.store.tables.ledger import films, shares
from weldwatch.store.tables.results import inspections

_SCALE = {"mm_per_px", "film_width_mm", "calibrated_mm_per_px"}


class FirstScanRow(NamedTuple):
    at: datetime
    empty_inode: str | None


def save_shares(connection: Connection, settings: Settings) -> None:
    """Stores each watched share's options, which then hold for every film below it."""
    for share in settings.watched:
        changed_at = scale_changed_at(connection, share, settings) or datetime.now(UTC)
        values = {"options": share_options(share, settings), "scale_changed_at": changed_at}
        if not connection.execute(update(shares).where(shares.c.source == share.source).values(values)).rowcount:
            connection.execute(insert(shares).values(source=share.source, **values))
        if former_sources := claim_entries(connection, share.source):
            inherit_scale_date(connection, share.source, former_sources)


def scale_changed_at(connection: Connection, share: Share, settings: InspectionSettings) -> datetime | None:
    """When the share got the scale that these settings give it. None if it has not got it yet."""
    row = connection.execute(select(shares).where(shares.c.source == share.source)).first()
    wanted = share_options(share, settings)
    return row.scale_changed_at if row and _same_scale(row.options, wanted) else None


def inherit_scale_date(connection: Connection, source: str, former_sources: Collection[str]) -> None:
    """Gives a share that has only moved its former scale's date, so that its results are not out of date."""
    rows = {row.source: row for row in connection.execute(select(shares))}
    dates = [
        row.scale_changed_at
        for row in map(rows.get, former_sources)
        if row and _same_scale(row.options, rows[source].options)
    ]
    if dates:
        connection.execute(update(shares).where(shares.c.source == source).values(scale_changed_at=max(dates)))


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


def _same_scale(options: dict[str, Any], others: dict[str, Any]) -> bool:
    return all(options.get(name) == others.get(name) for name in _SCALE)


def share_options(share: Share, settings: InspectionSettings) -> dict[str, Any]:
    """The share's scale and polarity under these settings."""
    options = settings.model_dump(mode="json", include=_SCALE | {"polarity"})
    # All or none, or a general pixel size would outrank the share's own film width.
    if share.mm_per_px or share.film_width_mm:
        options |= dict.fromkeys(_SCALE) | share.model_dump(include=_SCALE)
    if share.polarity:
        options["polarity"] = share.polarity.value
    return options


def share_settings(connection: Connection, source: str, settings: InspectionSettings) -> InspectionSettings:
    """The scale and polarity that the share was last watched with."""
    options: dict[str, Any] = connection.scalar(select(shares.c.options).where(shares.c.source == source)) or {}
    general = settings.model_dump(include=set(InspectionSettings.model_fields))
    return InspectionSettings.model_validate(general | options)


def first_scans(connection: Connection) -> dict[str, FirstScanRow]:
    """The first scan of every folder that has had one, watched now or not."""
    rows = connection.execute(select(shares).where(shares.c.first_scan_at.is_not(None)))
    return {row.source: FirstScanRow(row.first_scan_at, row.empty_inode) for row in rows}


def mark_scanned(connection: Connection, source: str, at: datetime, empty_inode: str | None = None) -> None:
    values = {"first_scan_at": at, "empty_inode": empty_inode}
    connection.execute(update(shares).where(shares.c.source == source).values(values))
