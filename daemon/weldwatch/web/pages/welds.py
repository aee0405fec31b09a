"""The pages of joints, lots and welders. Names go in the query, since they may hold slashes."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, status
from fastapi.responses import RedirectResponse

from weldwatch.errors import InputError
from weldwatch.history import GroupBy, HistoryFilter, find_films, group_indications, search_caveats
from weldwatch.history.joints import (
    JointFilter,
    JointVerdict,
    Owed,
    count_joints,
    count_samples,
    find_joint_keys,
    find_joints,
    find_samples,
    repair_rates,
)
from weldwatch.incidents import IncidentKind
from weldwatch.records.joints import films_to_vouch_for, state_coverage
from weldwatch.reports.joints.content import examine
from weldwatch.reports.joints.templates import JOINT_GLOBALS
from weldwatch.store.examinations import reports_naming, reports_on
from weldwatch.store.incidents import open_incidents
from weldwatch.store.joint_records import read_joints
from weldwatch.web.access import Inspector
from weldwatch.web.api import PREFIX
from weldwatch.web.api.exports import Format
from weldwatch.web.rendering import link, render
from weldwatch.web.site import PAGE_SIZE, PageNumber, ThisSite
from weldwatch.web.weld_queries import AskedDays, AskedJoints, Name, ShownDays, usual_periods
from weldwatch.welds.names import name_key, split_joint
from weldwatch.welds.weld import lot_title, weld_key

router = APIRouter()

_FILTERS = ("project", "line", "joint", "welder", "lot_key", "verdict", "owed")
_NAMES = {"JointVerdict": JointVerdict, "Owed": Owed}


@router.get("/welds")
def welds(request: Request, site: ThisSite, days: ShownDays, export: Format | None = None) -> Response:
    if export:
        return _to(link(f"{PREFIX}/exports/rates.{export}", **days.query))
    with site.database.snapshot() as connection:
        return render(
            request,
            "welds.html",
            **_NAMES,
            days=days,
            periods=usual_periods(site),
            settings=site.settings,
            overall=count_joints(connection, JointFilter()),
            shot=count_joints(connection, JointFilter(period=days.period(site))),
            samples=count_samples(connection),
            rates=repair_rates(connection, days.period(site)),
            refusals=[each.message for each in open_incidents(connection) if each.kind is IncidentKind.WELD_LOG],
        )


@router.get("/joints")
def joints(
    request: Request,
    site: ThisSite,
    where: AskedJoints,
    days: AskedDays,
    page: PageNumber = 1,
    export: Format | None = None,
) -> Response:
    asked = {name: request.query_params.get(name, "") for name in _FILTERS} | (days.query if days else {})
    if export:
        return _to(link(f"{PREFIX}/exports/joints.{export}", **asked))
    with site.database.snapshot() as connection:
        counts = count_joints(connection, where)
        rows = find_joints(connection, where, limit=PAGE_SIZE, offset=(page - 1) * PAGE_SIZE) if counts.total else []
    has_more = page * PAGE_SIZE < counts.total
    return render(
        request, "joints.html", **_NAMES, asked=asked, days=days, rows=rows, counts=counts, page=page, has_more=has_more
    )


@router.get("/welds/without-film")
def without_film() -> Response:
    """Its address in version 0.1.0."""
    return _to(link("/joints", verdict=JointVerdict.NO_FILM))


@router.get("/joint")
def joint(
    request: Request, site: ThisSite, days: AskedDays, name: str, line: Name = "", project: Name = ""
) -> Response:
    where = JointFilter(project=project, line=line, joint=split_joint(name)[0] or "?")
    with site.database.snapshot() as connection:
        keys = find_joint_keys(connection, where)
        # A link leaves out the line and the project of a joint that has none.
        exact = (name_key(project), name_key(line), name_key(where.joint))
        if len(keys) > 1 and exact not in keys:
            return _to(link("/joints", joint=where.joint, line=line, project=project))
        for found in examine(connection, [exact] if exact in keys else keys):
            return render(
                request,
                "joint.html",
                **JOINT_GLOBALS,
                joint=found,
                days=days,
                namesakes=len(keys) - 1,
                reports=reports_naming(connection, [found.key])[found.key],
                vouched=sorted(films_to_vouch_for(found.history.record)),
            )
        asked = HistoryFilter(joints=(name,), lines=(line,) if line else (), projects=(project,) if project else ())
        return render(request, "joint_unknown.html", name=name, caveats=search_caveats(connection, asked))


@router.post("/joint/coverage")
def coverage(
    site: ThisSite,
    user: Inspector,
    key: Annotated[str, Form()],
    reason: Annotated[str, Form(max_length=500)] = "",
    film: Annotated[list[int] | None, Form()] = None,
) -> Response:
    with site.database.begin() as connection:
        state_coverage(connection, weld_key(key), film or (), user.name, reason)
        (record,) = read_joints(connection, [weld_key(key)])
    return _to(link("/joint", name=record.joint, line=record.line, project=record.project))


@router.get("/lots")
def lots(
    request: Request, site: ThisSite, days: AskedDays, page: PageNumber = 1, export: Format | None = None
) -> Response:
    if export:
        return _to(f"{PREFIX}/exports/samples.{export}")
    with site.database.connect() as connection:
        rows = find_samples(connection, limit=PAGE_SIZE + 1, offset=(page - 1) * PAGE_SIZE)
    return render(request, "lots.html", days=days, rows=rows[:PAGE_SIZE], page=page, has_more=len(rows) > PAGE_SIZE)


@router.get("/lot")
def lot(request: Request, site: ThisSite, days: AskedDays, key: Name) -> Response:
    where = JointFilter(lot_key=key or "?")
    with site.database.snapshot() as connection:
        rows = find_joints(connection, where, limit=PAGE_SIZE)
        if not rows:
            raise InputError("there is no such lot")
        return render(
            request,
            "lot.html",
            key=key,
            days=days,
            title=lot_title(rows[0].project, rows[0].line, rows[0].lot),
            rows=rows,
            counts=count_joints(connection, where),
            samples=find_samples(connection, lot_keys=[key]),
            reports=reports_on(connection, key),
        )


@router.get("/welder")
def welder(request: Request, site: ThisSite, name: str, days: ShownDays, export: Format | None = None) -> Response:
    if export:
        return _to(link(f"{PREFIX}/exports/joints.{export}", welder=name, **days.query))
    period = days.period(site)
    films = HistoryFilter(welders=(name,), since=period.start, until=period.end)
    with site.database.snapshot() as connection:
        rates = repair_rates(connection, period)
        return render(
            request,
            "welder.html",
            name=name,
            days=days,
            periods=usual_periods(site),
            settings=site.settings,
            rate=next((rate for each, rate in rates.by_welder.items() if name_key(each) == name_key(name)), None),
            overall=rates.overall,
            caveats=search_caveats(connection, films),
            kinds=group_indications(connection, replace(films, relevant=True), GroupBy.CLASS, site.calendar),
            films=find_films(connection, films, limit=PAGE_SIZE),
            samples=find_samples(connection, welder=name, limit=10),
        )


def _to(address: str) -> Response:
    return RedirectResponse(address, status.HTTP_303_SEE_OTHER)
