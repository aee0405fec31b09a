"""Whole searches as files."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from weldwatch.history import GroupBy, HistoryFilter, flat, group_indications, iter_films, iter_indications
from weldwatch.history.export import export_chunks
from weldwatch.history.flat import Record
from weldwatch.web.api.shapes import FILTERS
from weldwatch.web.site import Site, ThisSite, read_filter

router = APIRouter(tags=["history"])

Subject = Literal["films", "indications", "groups"]

_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
}


@router.get("/exports/{subject}.{format}", openapi_extra=FILTERS, response_class=StreamingResponse)
def export(
    request: Request,
    site: ThisSite,
    subject: Subject,
    format: Literal["csv", "xlsx", "json"],
    by: GroupBy = GroupBy.CLASS,
) -> StreamingResponse:
    """Every row that matches, with no paging. `by` is for groups."""
    columns, rows = _table(site, subject, read_filter(request, site, ("by",)), by)
    chunks = export_chunks(format, columns, rows)
    # Taken now, so that a refusal is an error page and not a broken download.
    first = next(chunks, b"")
    saved_as = {"Content-Disposition": f'attachment; filename="weldwatch-{subject}.{format}"'}
    return StreamingResponse(chain([first], chunks), media_type=_MEDIA_TYPES[format], headers=saved_as)


def _table(site: Site, subject: Subject, where: HistoryFilter, by: GroupBy) -> tuple[Sequence[str], Iterable[Record]]:
    calendar = site.calendar
    if subject == "films":
        films = iter_films(site.database, where, calendar)
        return flat.FILM_COLUMNS, (flat.film_record(row, calendar.zone) for row in films)
    if subject == "indications":
        found = iter_indications(site.database, where, calendar)
        return flat.INDICATION_COLUMNS, (flat.indication_record(row, calendar.zone) for row in found)
    with site.database.connect() as connection:
        return flat.GROUP_COLUMNS, map(flat.group_record, group_indications(connection, where, by, calendar))
