"""Reads what people have judged, to train models on and to measure them by."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Connection, func, select, true

from weldwatch.domain import Box, Disposition, Form, Kind, Polygon, Scale, ScaleSource, Verdict
from weldwatch.store.assessments import STANDING, standing_in
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import film_reviews, verdicts
from weldwatch.store.tables.welds import assessments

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
    joint: str | None
    """A key that its joint's films share."""
    accepted: bool
    confirmed: list[Spot]
    """Under the person's name for them, and with those that a person drew."""
    dismissed: list[Spot]


def reviewed_films(connection: Connection, ids: Collection[int] | None = None) -> list[ReviewedFilm]:
    """The films that have any decision, or else those of some IDs, the newest first."""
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
            film_reviews.c.mm_per_px.label("own_mm_per_px"),
            *assessments.c["line_key", "joint_key"],
            *STANDING,
        )
        .join_from(films, film_reviews, isouter=ids is not None)
        .where(true() if ids is None else films.c.id.in_(ids))
        .join(assessments, assessments.c.film_id == films.c.id)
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
            joint=f"{row.line_key} {row.joint_key}" if row.joint_key else None,
            accepted=standing_in(row).in_force == Disposition.ACCEPT,
            confirmed=spots[row.id, Verdict.CONFIRMED],
            dismissed=spots[row.id, Verdict.DISMISSED],
        )
        if not film.scale and row.scale_source in _GIVEN_SCALES:
            film = replace(film, scale=Scale(mm_per_px=row.mm_per_px, source=ScaleSource(row.scale_source)))
        found.append(film)
    return found


@dataclass(frozen=True, kw_only=True)
class ReviewedIndication:
    sha256: str
    source: str
    """The share, whose settings say how to read the film."""
    page: int
    box: Box
    outlines: tuple[Polygon, ...]
    mm_per_px: float | None
    kind: Kind | None
    """The person's name for it. None if dismissed."""
    is_loose: bool
    """A person drew a box, or a line round some pores, so the flaw fills only a part of it."""


def reviewed_indications(connection: Connection) -> Iterator[ReviewedIndication]:
    """Every standing verdict, with those on one page of one film together."""
    rows = connection.execute(
        select(
            inspections.c.sha256,
            films.c.source,
            *indications.c["page", "x", "y", "width", "height", "outlines", "drawing"],
            func.coalesce(film_reviews.c.mm_per_px, indications.c.mm_per_px).label("mm_per_px"),
            *verdicts.c["verdict", "kind", "drawn"],
        )
        .join_from(verdicts, indications)
        .join(inspections, inspections.c.id == indications.c.inspection_id)
        .join(films, films.c.id == verdicts.c.film_id)
        .outerjoin(film_reviews, film_reviews.c.film_id == verdicts.c.film_id)
        # A box that was drawn and then dismissed is a slip of the hand, and teaches nothing.
        .where(~(verdicts.c.drawn & (verdicts.c.verdict == Verdict.DISMISSED)))
        .order_by(verdicts.c.film_id, indications.c.page, indications.c.number)
        .execution_options(yield_per=1000)
    )
    for row in rows:
        form = row.drawing.form if row.drawing else Form.BOX if not row.outlines else None
        yield ReviewedIndication(
            sha256=row.sha256,
            source=row.source,
            page=row.page,
            box=Box(row.x, row.y, row.width, row.height),
            outlines=tuple(tuple((x, y) for x, y in outline) for outline in row.outlines),
            mm_per_px=row.mm_per_px,
            kind=Kind(row.kind) if row.verdict == Verdict.CONFIRMED else None,
            is_loose=form is Form.BOX or (form is Form.OUTLINE and row.kind == Kind.PORE),
        )
