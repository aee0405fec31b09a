"""Films, indications and joints."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request

from weldwatch.assessment.decisions import Decision
from weldwatch.assessment.quality import Quality
from weldwatch.domain import Page, Polygon
from weldwatch.history import GroupBy, GroupRow, find_films, find_indications, group_indications
from weldwatch.history.joints import JointVerdict, joint_history
from weldwatch.web.api.shapes import FILTERS, After, Film, Indication, Limit, Listing, as_film, as_indication
from weldwatch.web.films import read_film
from weldwatch.web.site import RowId, ThisSite, read_filter
from weldwatch.welds.weld import Weld

router = APIRouter(tags=["history"])


@dataclass(frozen=True, kw_only=True)
class FilmDetail:
    film: Film
    revision: str
    pages: list[Page]
    indications: list[Indication]
    outlines: dict[int, tuple[Polygon, ...]]
    decisions: list[Decision]
    quality: Quality


@dataclass(frozen=True, kw_only=True)
class Joint:
    project: str | None
    line: str | None
    joint: str
    verdict: JointVerdict
    owed: str | None
    weld: Weld | None
    films: list[Film]


@router.get("/films", openapi_extra=FILTERS)
def films(request: Request, site: ThisSite, limit: Limit = 100, after: After = None) -> Listing[Film]:
    """Files seen, newest first."""
    where = read_filter(request, site, ("limit", "after"))
    with site.database.connect() as connection:
        page = find_films(connection, where, limit=limit, after=after, calendar=site.calendar)
    return Listing([as_film(site, row) for row in page.rows], page.next)


@router.get("/films/{film_id}")
def film(site: ThisSite, film_id: RowId) -> FilmDetail:
    """One film, with the `revision` that a decision must name. `outlines` are by indication ID."""
    file = read_film(site, film_id)
    return FilmDetail(
        film=as_film(site, file.film),
        revision=file.revision,
        pages=file.pages,
        indications=[as_indication(site, row) for row in file.indications],
        outlines=file.outlines,
        decisions=file.decisions,
        quality=file.quality,
    )


@router.get("/indications", openapi_extra=FILTERS)
def indications(request: Request, site: ThisSite, limit: Limit = 100, after: After = None) -> Listing[Indication]:
    """Indications as they stand after review, those of the newest film first."""
    where = read_filter(request, site, ("limit", "after"))
    with site.database.connect() as connection:
        page = find_indications(connection, where, limit=limit, after=after, calendar=site.calendar)
    return Listing([as_indication(site, row) for row in page.rows], page.next)


@router.get("/groups", openapi_extra=FILTERS)
def groups(request: Request, site: ThisSite, by: GroupBy) -> Listing[GroupRow]:
    """Counts of indications by welder, class, week and so on."""
    where = read_filter(request, site, ("by",))
    with site.database.connect() as connection:
        return Listing(group_indications(connection, where, by, site.calendar))


@router.get("/joints")
def joints(
    site: ThisSite, joint: Annotated[str, Query(min_length=1)], line: str | None = None, project: str | None = None
) -> Listing[Joint]:
    """Each joint of this name, with its verdict, its row in the weld log and its films, oldest first."""
    with site.database.snapshot() as connection:
        found = joint_history(connection, joint, line=line, project=project)
    return Listing(
        [
            Joint(
                project=each.project,
                line=each.line,
                joint=each.joint,
                verdict=each.verdict,
                owed=each.owed,
                weld=each.weld,
                films=[as_film(site, row) for row in each.films],
            )
            for each in found
        ]
    )
