"""Gathers all that the viewer and the API show of one film, and crops the flaws that are drawn on it."""

import logging
from dataclasses import dataclass

from fastapi import HTTPException, status

from weldwatch.assessment.decisions import Decision
from weldwatch.assessment.geometry import lies_on
from weldwatch.assessment.sampling import Lane
from weldwatch.domain import Box, Page, Pictures, Polygon
from weldwatch.errors import UnreadableFilmError
from weldwatch.history import DRAWN_CROP_NUMBER, FilmRow, IndicationRow, films_by_id, indications_of
from weldwatch.inspection.pictures import crop_box
from weldwatch.store.results import read_indications, read_original, read_page_results
from weldwatch.store.review_queue import lane_of
from weldwatch.store.reviews import list_decisions, revision_of
from weldwatch.web.site import Site

# With no scale, this only steers how much of the film the crop shows.
_USUAL_MM_PER_PX = 0.05

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class FilmDetails:
    film: FilmRow
    revision: str
    lane: Lane | None
    pages: list[Page]
    indications: list[IndicationRow]
    outlines: dict[int, tuple[Polygon, ...]]
    """By indication ID."""
    decisions: list[Decision]

    def mm_per_px(self, page: Page) -> float | None:
        if self.film.scale_source == "person":
            return self.film.mm_per_px
        return page.scale.mm_per_px if page.scale else None


def only_film(found: list[FilmRow]) -> FilmRow:
    if not found:
        raise HTTPException(status.HTTP_404_NOT_FOUND, "there is no such film")
    return found[0]


def read_film(site: Site, film_id: int) -> FilmDetails:
    # One snapshot, so that the revision is that of what the person is shown.
    with site.database.snapshot() as connection:
        film = only_film(films_by_id(connection, [film_id]))
        inspection = film.inspection_id
        found = read_indications(connection, inspection) if inspection else {}
        return FilmDetails(
            film=film,
            revision=revision_of(connection, film_id),
            lane=lane_of(connection, film_id, site.settings.spot_check_share),
            pages=read_page_results(connection, inspection) if inspection else [],
            indications=indications_of(connection, [film]),
            outlines={key: indication.outlines for key, indication in found.items()},
            decisions=list_decisions(connection, film_id=film_id),
        )


def save_crop(site: Site, film_id: int, page_number: int, box: Box) -> str | None:
    """Saves the close view of a drawn flaw, and returns its key. The want of a picture never holds up a decision."""
    with site.database.connect() as connection:
        original = read_original(connection, film_id)
    page = next((each for each in original.pages if each.number == page_number), None) if original else None
    if not (original and page and lies_on(box, page)):
        return None
    try:
        pixels = site.pyramids.get(original.sha256, page.number).layers[0]
        jpeg = crop_box(pixels, box, page.scale.mm_per_px if page.scale else _USUAL_MM_PER_PX)
        return site.archive.save_pictures(Pictures(crops={DRAWN_CROP_NUMBER: jpeg}))
    except (UnreadableFilmError, OSError) as error:
        _log.warning("no crop of the flaw drawn on film %d: %s", film_id, error)
        return None
