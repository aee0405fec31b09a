"""The review queue, and the way from one film to the next."""

from fastapi import APIRouter, BackgroundTasks, Request, Response, status
from fastapi.responses import RedirectResponse

from weldwatch.assessment.sampling import Lane
from weldwatch.history import IndicationRow, ReviewState, films_by_id, indications_of
from weldwatch.store.results import read_original
from weldwatch.store.review_queue import list_queue, queue_size
from weldwatch.store.users import User
from weldwatch.web.access import Anyone
from weldwatch.web.rendering import link, render
from weldwatch.web.site import PAGE_SIZE, PageNumber, Site, ThisSite

router = APIRouter()

_LOOK_AHEAD = 200


@router.get("/queue")
def queue(
    request: Request,
    site: ThisSite,
    user: Anyone,
    lane: Lane | None = None,
    page: PageNumber = 1,
    none_free: bool = False,
) -> Response:
    share = site.settings.spot_check_share
    site.open_films.start_afresh(user.name)
    with site.database.snapshot() as connection:
        entries = list_queue(connection, share, limit=PAGE_SIZE + 1, offset=(page - 1) * PAGE_SIZE, lane=lane)
        films = films_by_id(connection, [entry.film_id for entry in entries[:PAGE_SIZE]])
        size = queue_size(connection, share)
        flaws = indications_of(connection, [film for film in films if film.worst_kind])
    return render(
        request,
        "queue.html",
        rows=list(zip(entries, films, strict=False)),
        worst=_worst_flaws(flaws),
        size=size,
        lane=lane,
        page=page,
        has_more=len(entries) > PAGE_SIZE,
        open_with=site.open_films.others(user.name),
        share=share,
        none_free=none_free,
    )


@router.get("/queue/next")
def next_film(site: ThisSite, user: Anyone, lane: Lane | None = None, skip: int | None = None) -> Response:
    if skip:
        site.open_films.skip(user.name, skip)
    film_id = _next_for(site, user, lane)
    address = link(f"/films/{film_id}", lane=lane) if film_id else link("/queue", lane=lane, none_free=1)
    return RedirectResponse(address, status.HTTP_303_SEE_OTHER)


@router.get("/queue/prefetch", status_code=status.HTTP_204_NO_CONTENT)
def prefetch(site: ThisSite, user: Anyone, tasks: BackgroundTasks, after: int = 0, lane: Lane | None = None) -> None:
    """Decodes the film that is likely to follow the open one."""
    film_id = _next_for(site, user, lane, besides=after)
    with site.database.connect() as connection:
        original = read_original(connection, film_id) if film_id else None
    if original and original.pages:
        tasks.add_task(site.pyramids.prefetch, original.sha256, original.pages[0])


def _worst_flaws(flaws: list[IndicationRow]) -> dict[int, IndicationRow]:
    """By film, the most serious of those that stand and are of its worst kind."""
    standing = (each for each in flaws if each.relevant and each.review is not ReviewState.DISMISSED)
    of_worst_kind = (each for each in standing if each.film.worst_kind in (each.kind, each.other_kind))
    ranked = sorted(of_worst_kind, key=lambda each: (each.seriousness, -each.length_px))
    return {each.film.id: each for each in reversed(ranked)}


def _next_for(site: Site, user: User, lane: Lane | None, besides: int = 0) -> int | None:
    with site.database.connect() as connection:
        entries = list_queue(connection, site.settings.spot_check_share, limit=_LOOK_AHEAD, lane=lane)
    theirs = (each.film_id for each in entries if each.film_id != besides and each.proposed_by != user.name)
    return site.open_films.first_free(user.name, theirs)
