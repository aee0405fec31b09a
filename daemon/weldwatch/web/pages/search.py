"""Searching the history. The address holds the whole search, so it can be shared."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Literal

from fastapi import APIRouter, Request, Response, status
from fastapi.responses import RedirectResponse

from weldwatch.assessment.advice import Advice
from weldwatch.domain import Disposition, FileState, Kind, ReviewState, Status
from weldwatch.errors import InputError
from weldwatch.history import (
    MOST_COUNTED,
    GroupBy,
    HistoryFilter,
    Tally,
    find_films,
    find_indications,
    group_indications,
    search_caveats,
    tally,
)
from weldwatch.web.api.exports import Format
from weldwatch.web.rendering import link, render
from weldwatch.web.site import PAGE_SIZE, Site, ThisSite, read_filter, typed_filters

router = APIRouter()

Show = Literal["indications", "films"] | GroupBy

_CHOICES: dict[str, Iterable[StrEnum]] = {
    "class": Kind,
    "advice": Advice,
    "review": ReviewState,
    "status": Status,
    "state": FileState,
    "disposition": Disposition,
}


@router.get("/search")
def search(
    request: Request, site: ThisSite, show: Show = "indications", after: str | None = None, export: Format | None = None
) -> Response:
    typed = typed_filters(request)
    if not export and any(not text.strip() for _, text in request.query_params.multi_items()):
        # A form sends its empty fields too, and nobody wants to share that address.
        return RedirectResponse(link("/search", show=show, **typed), status.HTTP_303_SEE_OTHER)
    try:
        where = read_filter(request, site, ("show", "after", "export"))
        if export:
            subject, by = ("groups", show) if isinstance(show, GroupBy) else (show, None)
            address = link(f"/api/v1/exports/{subject}.{export}", by=by, **typed)
            return RedirectResponse(address, status.HTTP_303_SEE_OTHER)
        found, problem = _find(site, where, show, after), None
    except InputError as error:
        found, problem = {}, str(error)
    choices = {
        name: {each.value: getattr(each, "label", each.value) for each in values} for name, values in _CHOICES.items()
    }
    page = render(
        request,
        "search.html",
        show=show,
        typed=typed,
        choices=choices | {"shift": {name: name for name in site.calendar.names}},
        groupings=list(GroupBy),
        after=after,
        problem=problem,
        **found,
    )
    page.status_code = status.HTTP_400_BAD_REQUEST if problem else status.HTTP_200_OK
    return page


def _find(site: Site, where: HistoryFilter, show: Show, after: str | None) -> dict[str, Any]:
    calendar = site.calendar
    with site.database.snapshot() as connection:
        found: dict[str, Any] = {"where": where, "caveats": search_caveats(connection, where, calendar)}
        if isinstance(show, GroupBy):
            return found | {"rows": group_indications(connection, where, show, calendar), "next": None, "tally": None}
        find = find_films if show == "films" else find_indications
        page = find(connection, where, limit=PAGE_SIZE, after=after, calendar=calendar)
        counted = Tally(total=len(page.rows), skipped=0, previous=None)
        if after or page.next:
            of_films = show == "films"
            counted = tally(connection, where, of_films=of_films, page_size=PAGE_SIZE, after=after, calendar=calendar)
        return found | {"rows": page.rows, "next": page.next, "tally": counted, "most_counted": MOST_COUNTED}
