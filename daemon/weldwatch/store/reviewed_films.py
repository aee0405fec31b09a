"""Films that people have judged, with what they said of each."""

from collections import defaultdict
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from weldwatch.domain import Box, Disposition, Kind, Scale, ScaleSource, Verdict
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import film_reviews, verdicts

_GIVEN_SCALES = (ScaleSource.OPTION, ScaleSource.SETTINGS, ScaleSource.CALIBRATION)


@dataclass(frozen=True)
class Spot:
    kind: Kind
    box: Box
    page: int


@dataclass(frozen=True, kw_only=True)
class ReviewedFilm:
    id: int
    source: str
    path: str
    sha256: str
    scale: Scale | None
    """A person's, or the one that its inspection was given. None where it was read from the picture."""
    accepted: bool
    confirmed: list[Spot]
    """Under the person's name for them, and with those that a person drew."""
    dismissed: list[Spot]


def reviewed_films(connection: Connection) -> list[ReviewedFilm]:
    """The newest first."""
    spots: defaultdict[tuple[int, str], list[Spot]] = defaultdict(list)
    judged = select(*verdicts.c["film_id", "verdict", "kind"], *indications.c["page", "x", "y", "width", "height"])
    for film_id, verdict, kind, page, *box in connection.execute(
        judged.join_from(verdicts, indications).order_by(verdicts.c.flaw)
    ):
        spots[film_id, verdict].append(Spot(Kind(kind), Box(*box), page))
    rows = connection.execute(
        select(
            *films.c["id", "source", "path"],
            *inspections.c["sha256", "mm_per_px", "scale_source"],
            *film_reviews.c["disposition", "settled"],
            film_reviews.c.mm_per_px.label("own_mm_per_px"),
        )
        .join_from(film_reviews, films)
        .join(inspections, (inspections.c.film_id == films.c.id) & inspections.c.current)
        .order_by(films.c.digitized_at.desc(), films.c.id.desc())
    )
    found = []
    for row in rows:
        film = ReviewedFilm(
            id=row.id,
            source=row.source,
            path=row.path,
            sha256=row.sha256,
            scale=Scale(mm_per_px=row.own_mm_per_px, source=ScaleSource.OPTION) if row.own_mm_per_px else None,
            accepted=row.settled and row.disposition == Disposition.ACCEPT,
            confirmed=spots[row.id, Verdict.CONFIRMED],
            dismissed=spots[row.id, Verdict.DISMISSED],
        )
        if not film.scale and row.scale_source in _GIVEN_SCALES:
            film = replace(film, scale=Scale(mm_per_px=row.mm_per_px, source=ScaleSource(row.scale_source)))
        found.append(film)
    return found
