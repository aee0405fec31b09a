"""Health, the review queue and reports."""

from dataclasses import asdict, dataclass, fields
from datetime import date, datetime
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter

from weldwatch.monitoring.health import read_health
from weldwatch.store.reports import ReportKind, list_reports
from weldwatch.store.review_queue import queue_size
from weldwatch.web.api.shapes import Limit, Listing, Position, listing
from weldwatch.web.site import ThisSite

router = APIRouter(tags=["status"])


@dataclass(frozen=True, kw_only=True)
class Report:
    id: int
    kind: ReportKind
    title: str
    day: date
    start: datetime
    end: datetime
    revision: int
    written_at: datetime
    headline: str
    needs_action: bool
    films: int
    url: str


@router.get("/status")
def status(site: ThisSite) -> dict[str, Any]:
    """What `weldwatch status --json` prints, and the size of the review queue."""
    with site.database.connect() as connection:
        queue = queue_size(connection, site.settings.spot_check_share)
    return read_health(site.database).as_json() | {"review_queue": asdict(queue)}


@router.get("/reports")
def reports(
    site: ThisSite, kind: ReportKind | None = None, limit: Limit = 100, after: Position = None
) -> Listing[Report]:
    """The latest revision of each report, newest first. The token also opens its `url`."""
    with site.database.connect() as connection:
        rows = list_reports(connection, limit=limit + 1, offset=after or 0, kind=kind)
    shared = [field.name for field in fields(Report) if field.name != "url"]
    items = [
        Report(
            **{name: getattr(row, name) for name in shared}, url=f"{site.settings.base_url}/reports/{quote(row.path)}"
        )
        for row in rows
    ]
    return listing(items, limit, after or 0)
