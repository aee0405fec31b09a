"""The audit trail, and how often the machine agrees with it."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, status
from fastapi.responses import RedirectResponse

from weldwatch.domain import Kind
from weldwatch.errors import InputError
from weldwatch.history import find_decisions, search_caveats
from weldwatch.store.agreement import Agreement, agreement_by_month
from weldwatch.web.api.exports import Format
from weldwatch.web.rendering import link, render
from weldwatch.web.site import LARGEST_ID, PAGE_SIZE, ThisSite, read_trail_filter, typed_filters

router = APIRouter()


@router.get("/decisions")
def decisions(
    request: Request,
    site: ThisSite,
    by: str = "",
    before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
    export: Format | None = None,
) -> Response:
    typed = typed_filters(request) | ({"by": [by]} if by else {})
    rows, caveats, problem = [], [], None
    try:
        wanted = read_trail_filter(request, site, by)
        if export:
            return RedirectResponse(link(f"/api/v1/exports/decisions.{export}", **typed), status.HTTP_303_SEE_OTHER)
        with site.database.connect() as connection:
            rows = find_decisions(connection, wanted, before=before, limit=PAGE_SIZE + 1)
            caveats = search_caveats(connection, wanted.where)
    except InputError as error:
        problem = str(error)
    page = render(
        request,
        "decisions.html",
        decisions=rows[:PAGE_SIZE],
        typed=typed,
        before=before,
        older=rows[PAGE_SIZE - 1].id if len(rows) > PAGE_SIZE else None,
        caveats=caveats,
        problem=problem,
    )
    page.status_code = status.HTTP_400_BAD_REQUEST if problem else status.HTTP_200_OK
    return page


@router.get("/agreement")
def agreement(
    request: Request, site: ThisSite, months: Annotated[int, Query(ge=1, le=120)] = 3, kind: Kind | None = None
) -> Response:
    with site.database.snapshot() as connection:
        found = agreement_by_month(connection, site.calendar, datetime.now(UTC), months)
    by_kind = {each: sum((month.by_kind[each] for month in found), Agreement()) for each in Kind}
    return render(
        request,
        "agreement.html",
        span=months,
        chosen=kind,
        months=found,
        by_kind=by_kind,
        total=sum(by_kind.values(), Agreement()),
    )
