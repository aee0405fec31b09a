"""Reads films with all that their assessment depends on, and finds the films that share a joint."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, and_, bindparam, select

from weldwatch.assessment.evidence import Concern, FilmReview, RecordedFilm, RecordedIndication, StandingVerdict
from weldwatch.assessment.quality import Quality
from weldwatch.domain import Belt, Disposition, FilmTags, Kind, Page, Status, Verdict
from weldwatch.reasons import read_reasons
from weldwatch.store.database import batches
from weldwatch.store.results import indication_from, pages_from
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import film_reviews, verdicts
from weldwatch.store.tables.welds import assessments
from weldwatch.welds.weld import WeldKey

_FILMS = (
    select(
        *films.c["id", "source", "relative_path", "digitized_at", "part"],
        inspections.c.id.label("inspection_id"),
        *inspections.c["status", "reasons", "reason", "pages", "tags"],
        *film_reviews.c["disposition", "settled", "accepted_with", "proposed_by", "proposed_with"],
        *film_reviews.c["line", "joint", "segment", "mm_per_px", "answers", "belts"],
    )
    .outerjoin(inspections, and_(inspections.c.film_id == films.c.id, inspections.c.current))
    .outerjoin(film_reviews, film_reviews.c.film_id == films.c.id)
    .where(films.c.id.in_(bindparam("ids", expanding=True)))
)
_INDICATIONS = (
    select(
        *(column for column in indications.c if column.name not in ("outlines", "shape")),
        *verdicts.c["flaw", "verdict", "drawn", "decided_by", "decided_at"],
        verdicts.c.kind.label("given_kind"),
        verdicts.c.iso_6520.label("given_iso_6520"),
    )
    .outerjoin(verdicts, verdicts.c.indication_id == indications.c.id)
    .where(indications.c.inspection_id.in_(bindparam("ids", expanding=True)), ~indications.c.withdrawn)
    .order_by(indications.c.id)
)

_JOINT = assessments.c["project_key", "line_key", "joint_key"]
# A clean film adds nothing to a sum, but one of a repair takes the place of the film before it.
_COUNTS = assessments.c.advice.is_not(None) | (assessments.c.is_repair & assessments.c.code.is_not(None))
_JOINTS_OF = select(*_JOINT).where(assessments.c.film_id.in_(bindparam("ids", expanding=True)), _COUNTS)
_FILMS_OF = select(assessments.c.film_id, *_JOINT).where(
    assessments.c.joint_key.in_(bindparam("joints", expanding=True)),
    assessments.c.line_key.in_(bindparam("lines", expanding=True)),
    _COUNTS,
)


def read_recorded_films(connection: Connection, film_ids: Sequence[int]) -> list[RecordedFilm]:
    """Reads up to one batch of films, with their results and reviews."""
    rows = connection.execute(_FILMS, {"ids": film_ids}).mappings().all()
    found: dict[int, list[RecordedIndication]] = {row["inspection_id"]: [] for row in rows if row["inspection_id"]}
    for row in connection.execute(_INDICATIONS, {"ids": list(found)}).mappings() if found else ():
        found[row["inspection_id"]].append(_indication(row))
    return [_film(row, found.get(row["inspection_id"], ())) for row in rows]


def joints_with_advice(connection: Connection, film_ids: Sequence[int]) -> set[WeldKey]:
    """The joints in whose sums these films counted when they were last assessed."""
    return {(project, line, joint) for project, line, joint in connection.execute(_JOINTS_OF, {"ids": film_ids})}


def films_with_advice(connection: Connection, joints: Collection[WeldKey]) -> dict[WeldKey, set[int]]:
    """The films that counted in each joint's sums when they were last assessed."""
    members: dict[WeldKey, set[int]] = {key: set() for key in joints}
    for batch in batches(joints):
        keys = {"lines": list({key[1] for key in batch}), "joints": list({key[2] for key in batch})}
        for film_id, project, line, joint in connection.execute(_FILMS_OF, keys):
            if (project, line, joint) in members:
                members[project, line, joint].add(film_id)
    return members


def _film(row: Mapping[Any, Any], found: Sequence[RecordedIndication]) -> RecordedFilm:
    tags = row["tags"]
    return RecordedFilm(
        id=row["id"],
        source=row["source"],
        relative_path=row["relative_path"],
        digitized_at=row["digitized_at"],
        part=row["part"],
        inspection_id=row["inspection_id"],
        status=row["status"] and Status(row["status"]),
        reasons=read_reasons(row["reasons"], row["reason"]),
        pages=tuple(_with_belt(page, row["belts"] or {}) for page in pages_from(row["pages"] or ())),
        tags=FilmTags(**tags | {"welders": tuple(tags["welders"])}) if tags else FilmTags(),
        indications=tuple(found),
        review=FilmReview(
            disposition=row["disposition"] and Disposition(row["disposition"]),
            flagged_since=bool(row["disposition"]) and not row["settled"],
            accepted_with=frozenset(map(Concern._make, row["accepted_with"] or ())),
            proposed_by=row["proposed_by"],
            proposed_with=frozenset(map(Concern._make, row["proposed_with"] or ())),
            line=row["line"],
            joint=row["joint"],
            segment=row["segment"],
            mm_per_px=row["mm_per_px"],
            answers=row["answers"] or Quality(),
        ),
    )


def _with_belt(page: Page, given: Mapping[int, Belt]) -> Page:
    """A person's belt takes the place of the one that was read on its strip."""
    if not (belt := given.get(page.number)):
        return page
    belt = replace(belt, strip=page.strip_at(belt.marks[0].at))
    return replace(page, belts=(belt, *(each for each in page.belts if each.strip != belt.strip)))


def _indication(row: Mapping[Any, Any]) -> RecordedIndication:
    verdict = row["verdict"] and StandingVerdict(
        flaw=row["flaw"],
        verdict=Verdict(row["verdict"]),
        kind=Kind(row["given_kind"]),
        iso_6520=row["given_iso_6520"],
        drawn=row["drawn"],
        decided_by=row["decided_by"],
        decided_at=row["decided_at"],
    )
    return RecordedIndication(id=row["id"], indication=indication_from(row), verdict=verdict)
