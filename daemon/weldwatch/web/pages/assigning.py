"""The page on which films are given their joints, and what it and the viewer's joint dialog ask for."""

from typing import Annotated, NamedTuple

from fastapi import APIRouter, HTTPException, Query, Request, Response, status

from weldwatch.domain import Page
from weldwatch.history import FilmRow, films_by_id
from weldwatch.records.assigning import Offer, joints_like, likeliest_joints
from weldwatch.store.assignment import count_unassigned, list_unassigned
from weldwatch.store.results import read_original
from weldwatch.store.reviews import revision_of
from weldwatch.web.films import only_film
from weldwatch.web.lettering import lettering_picture, naming_lines
from weldwatch.web.pages.pictures import OpenPage
from weldwatch.web.rendering import render
from weldwatch.web.site import RowId, Site, ThisSite

router = APIRouter()

_FILMS_A_PAGE = 20


class _Card(NamedTuple):
    film: FilmRow
    revision: str
    whole: str | None
    """The address of a picture, as is the next."""
    lettering: str | None


@router.get("/assign")
def assign(request: Request, site: ThisSite, skip: Annotated[int, Query(ge=0, le=10**9)] = 0) -> Response:
    with site.database.snapshot() as connection:
        in_conflict, without_joint = count_unassigned(connection)
        cards = [
            _card(site, film, revision_of(connection, film.id), original.pages)
            for film in films_by_id(connection, list_unassigned(connection, limit=_FILMS_A_PAGE, offset=skip))
            if (original := read_original(connection, film.id))
        ]
    return render(request, "assign.html", cards=cards, in_conflict=in_conflict, without_joint=without_joint, skip=skip)


@router.get("/films/{film_id}/joints")
def joints(
    site: ThisSite, film_id: RowId, typed: Annotated[str, Query(max_length=100, pattern=r"^\P{Cc}*$")] = ""
) -> list[Offer]:
    with site.database.snapshot() as connection:
        only_film(films_by_id(connection, [film_id]))
        return joints_like(connection, typed) if typed.strip() else likeliest_joints(connection, film_id)


@router.get("/films/{film_id}/pages/{page}/lettering")
def lettering(opened: OpenPage) -> Response:
    page, pyramid = opened
    if not (lines := naming_lines(page) or page.lettering):
        raise HTTPException(status.HTTP_404_NOT_FOUND, "no lead letters were read on this film")
    return Response(lettering_picture(pyramid.layers[0], lines), media_type="image/jpeg")


def _card(site: Site, film: FilmRow, revision: str, pages: list[Page]) -> _Card:
    if not pages:
        return _Card(film, revision, None, None)
    page = next((each for each in pages if naming_lines(each)), pages[0])
    whole = film.pictures_key and f"/pictures/{film.pictures_key}/overlays/{page.number}"
    can_enlarge = naming_lines(page) and film.sha256 and site.pyramids.is_kept(film.sha256)
    return _Card(film, revision, whole, f"/films/{film.id}/pages/{page.number}/lettering" if can_enlarge else None)
