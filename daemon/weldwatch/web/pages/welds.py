"""The pages of joints and welders. Names go in the query, since they may hold slashes."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from weldwatch.history import (
    GroupBy,
    HistoryFilter,
    find_films,
    group_indications,
    joint_history,
    search_caveats,
    welds_without_films,
)
from weldwatch.history.joints import repair_rates
from weldwatch.shifts import Period
from weldwatch.web.rendering import render
from weldwatch.web.site import PAGE_SIZE, Site, ThisSite
from weldwatch.welds.names import name_key

router = APIRouter()

Days = Annotated[int, Query(ge=1, le=3660)]
_LISTED = 500


@router.get("/welds")
def welds(request: Request, site: ThisSite, days: Days = 30) -> Response:
    with site.database.snapshot() as connection:
        return render(
            request,
            "welds.html",
            days=days,
            settings=site.settings,
            rates=repair_rates(connection, _last_days(site, days)),
        )


@router.get("/welds/without-film")
def without_film(request: Request, site: ThisSite) -> Response:
    with site.database.connect() as connection:
        found = welds_without_films(connection, limit=_LISTED + 1)
    return render(request, "welds_without_film.html", welds=found[:_LISTED], has_more=len(found) > _LISTED)


@router.get("/joint")
def joint(request: Request, site: ThisSite, name: str, line: str | None = None, project: str | None = None) -> Response:
    with site.database.snapshot() as connection:
        histories = joint_history(connection, name, line=line or None, project=project or None)
        asked = HistoryFilter(joints=(name,), lines=(line,) if line else (), projects=(project,) if project else ())
        caveats = [] if histories else search_caveats(connection, asked)
    return render(request, "joint.html", name=name, histories=histories, caveats=caveats)


@router.get("/welder")
def welder(request: Request, site: ThisSite, name: str, days: Days = 30) -> Response:
    period = _last_days(site, days)
    flaws = HistoryFilter(welders=(name,), since=period.start, until=period.end, relevant=True)
    with site.database.snapshot() as connection:
        rates = repair_rates(connection, period)
        return render(
            request,
            "welder.html",
            name=name,
            days=days,
            settings=site.settings,
            rate=next((rate for each, rate in rates.by_welder.items() if name_key(each) == name_key(name)), None),
            overall=rates.overall,
            caveats=search_caveats(connection, flaws),
            kinds=group_indications(connection, flaws, GroupBy.CLASS, site.calendar),
            films=find_films(connection, HistoryFilter(welders=(name,)), limit=PAGE_SIZE),
        )


def _last_days(site: Site, days: int) -> Period:
    today = site.calendar.day_at(datetime.now(UTC))
    return site.calendar.working_days(today - timedelta(days=days - 1), today)
