"""Whole searches as files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from weldwatch.history import (
    GroupBy,
    HistoryFilter,
    TrailFilter,
    films_by_id,
    flat,
    group_indications,
    iter_decisions,
    iter_films,
)
from weldwatch.history.export import export_chunks
from weldwatch.history.flat import Record
from weldwatch.web.api.shapes import FILTERS
from weldwatch.web.site import Site, ThisSite, read_filter, read_trail_filter

router = APIRouter(tags=["history"])

Subject = Literal["films", "indications", "groups"]
Format = Literal["csv", "xlsx", "json"]

_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
}


@router.get("/exports/decisions.{format}", response_class=StreamingResponse)
def export_decisions(request: Request, site: ThisSite, format: Format, by: str = "") -> StreamingResponse:
    """The audit trail, newest first. It takes the filters `name` and `joint`, and `date` for when it was decided."""
    return download("decisions", format, flat.DECISION_COLUMNS, _decisions(site, read_trail_filter(request, site, by)))


@router.get("/exports/{subject}.{format}", openapi_extra=FILTERS, response_class=StreamingResponse)
def export(
    request: Request,
    site: ThisSite,
    subject: Subject,
    format: Format,
    by: GroupBy = GroupBy.CLASS,
) -> StreamingResponse:
    """Every row that matches, with no paging. `by` is for groups."""
    return download(subject, format, *_table(site, subject, read_filter(request, site, ("by",)), by))


def download(subject: str, format: Format, columns: Sequence[str], rows: Iterable[Record]) -> StreamingResponse:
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
        return flat.INDICATION_COLUMNS, flat.IndicationRecords(site.database, where, calendar)
    with site.database.connect() as connection:
        return flat.GROUP_COLUMNS, map(flat.group_record, group_indications(connection, where, by, calendar))


def _decisions(site: Site, wanted: TrailFilter) -> Iterator[Record]:
    for batch in iter_decisions(site.database, wanted):
        with site.database.connect() as connection:
            films = {film.id: film for film in films_by_id(connection, {each.film_id for each in batch})}
        yield from (flat.decision_record(each, films[each.film_id], site.calendar.zone) for each in batch)
