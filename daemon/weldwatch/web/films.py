"""Gathers all that the viewer and the API show of one film, and crops the flaws that are drawn on it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from fastapi import HTTPException, status

from weldwatch.assessment.checks import quality_of
from weldwatch.assessment.decisions import Decision
from weldwatch.assessment.evidence import Evidence
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.sampling import Lane
from weldwatch.domain import Indication, Page, Pictures, Polygon
from weldwatch.errors import UnreadableFilmError
from weldwatch.history import DRAWN_CROP_NUMBER, FilmRow, IndicationRow, films_by_id, indications_of
from weldwatch.inspection.pictures import crop
from weldwatch.records.assessing import gather_evidence
from weldwatch.store.results import read_indications, read_original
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
    indications: list[IndicationRow]
    outlines: dict[int, tuple[Polygon, ...]]
    """By indication ID."""
    decisions: list[Decision]
    evidence: Evidence

    @property
    def pages(self) -> list[Page]:
        return list(self.evidence.film.pages)

    @property
    def quality(self) -> Quality:
        return quality_of(self.evidence)

    @property
    def wire_count(self) -> int:
        """On the poorest of the IQIs that the machine found."""
        return min((len(iqi.wires) for page in self.pages for iqi in page.iqis), default=0)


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
        rows = indications_of(connection, [film])
        (evidence,) = gather_evidence(connection, [film_id])
        return FilmDetails(
            film=film,
            revision=revision_of(connection, film_id),
            lane=lane_of(connection, film_id, site.settings.spot_check_share),
            indications=rows,
            outlines={row.id: found[row.id].outlines for row in rows},
            decisions=list_decisions(connection, film_id=film_id),
            evidence=evidence,
        )


def crop_saver(site: Site, film_id: int) -> Callable[[Indication], str | None]:
    """Gives a function that saves the close view of a drawn flaw, and returns its key.

    The want of a picture never holds up a decision.
    """
    with site.database.connect() as connection:
        original = read_original(connection, film_id)
    if original and len(original.pages) == 1:
        # Now, so that the decision's transaction need not wait for the film to be decoded.
        site.pyramids.warm(original.sha256, original.pages[0])

    def save(flaw: Indication) -> str | None:
        if not original:
            return None
        try:
            pixels = site.pyramids.get(original.sha256, flaw.page).layers[0]
            jpeg = crop(pixels, flaw, flaw.mm_per_px or _USUAL_MM_PER_PX)
            return site.archive.save_pictures(Pictures(crops={DRAWN_CROP_NUMBER: jpeg}))
        except (UnreadableFilmError, OSError) as error:
            _log.warning("no crop of the flaw drawn on film %d: %s", film_id, error)
            return None

    return save
