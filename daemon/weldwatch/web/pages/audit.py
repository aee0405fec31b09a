"""The audit trail, and how often the machine agrees with it."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from weldwatch.domain import Kind
from weldwatch.records.users import canonical_name
from weldwatch.store.agreement import Agreement, agreement_by_month
from weldwatch.store.reviews import list_decisions
from weldwatch.web.rendering import render
from weldwatch.web.site import LARGEST_ID, PAGE_SIZE, ThisSite

router = APIRouter()


@router.get("/decisions")
def decisions(
    request: Request, site: ThisSite, by: str = "", before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None
) -> Response:
    with site.database.connect() as connection:
        rows = list_decisions(connection, by=canonical_name(by) or None, before=before, limit=PAGE_SIZE + 1)
    older = rows[PAGE_SIZE - 1].id if len(rows) > PAGE_SIZE else None
    return render(request, "decisions.html", decisions=rows[:PAGE_SIZE], by=by, before=before, older=older)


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
