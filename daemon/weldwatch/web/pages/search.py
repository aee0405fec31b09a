"""Searching the history. The address holds the whole search, so it can be shared."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Literal

from fastapi import APIRouter, Request, Response, status
from fastapi.responses import RedirectResponse

from weldwatch.assessment.advice import Advice
from weldwatch.domain import Disposition, FileState, Kind, ReviewState, Status
from weldwatch.errors import InputError
from weldwatch.history import GroupBy, find_films, find_indications, group_indications, search_caveats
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
def search(request: Request, site: ThisSite, show: Show = "indications", after: str | None = None) -> Response:
    given = request.query_params.multi_items()
    typed = typed_filters(request)
    if any(not text.strip() for _, text in given):
        # A form sends its empty fields too, and nobody wants to share that address.
        return RedirectResponse(link("/search", show=show, **typed), status.HTTP_303_SEE_OTHER)
    try:
        found, problem = _find(request, site, show, after), None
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


def _find(request: Request, site: Site, show: Show, after: str | None) -> dict[str, Any]:
    where = read_filter(request, site, ("show", "after"))
    with site.database.connect() as connection:
        caveats = search_caveats(connection, where, site.calendar)
        if isinstance(show, GroupBy):
            return {"rows": group_indications(connection, where, show, site.calendar), "next": None, "caveats": caveats}
        find = find_films if show == "films" else find_indications
        page = find(connection, where, limit=PAGE_SIZE, after=after, calendar=site.calendar)
        return {"rows": page.rows, "next": page.next, "caveats": caveats}
