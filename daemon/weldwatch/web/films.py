"""All that is known of one film, as the viewer and the API show it."""

from dataclasses import dataclass

from fastapi import HTTPException, status

from weldwatch.assessment.decisions import Decision
from weldwatch.assessment.sampling import Lane
from weldwatch.domain import Page, Polygon
from weldwatch.history import FilmRow, IndicationRow, films_by_id, indications_of
from weldwatch.store.results import read_indications, read_page_results
from weldwatch.store.review_queue import lane_of
from weldwatch.store.reviews import list_decisions, revision_of
from weldwatch.web.site import Site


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
