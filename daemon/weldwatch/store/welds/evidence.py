"""Reads all that a film's joint and advice depend on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, and_, bindparam, select

from weldwatch.acceptance.codes import Code
from weldwatch.domain import FilmTags
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import film_reviews, verdicts
from weldwatch.store.weld_rows import welds_by_joint
from weldwatch.store.welds.practice import Practice, practice_in_force
from weldwatch.welds.identity import Clues, Identity
from weldwatch.welds.names import name_key
from weldwatch.welds.weld import WeldKey

AnyRow = Row[*tuple[Any, ...]]

_FILMS = (
    select(
        *films.c["id", "source", "relative_path", "digitized_at"],
        inspections.c.id.label("inspection_id"),
        *inspections.c["status", "mm_per_px", "scale_source", "pages", "tags"],
        *film_reviews.c["line", "joint", "disposition", "settled", "exceeding"],
        film_reviews.c.mm_per_px.label("given_mm_per_px"),
    )
    .outerjoin(inspections, and_(inspections.c.film_id == films.c.id, inspections.c.current))
    .outerjoin(film_reviews, film_reviews.c.film_id == films.c.id)
    .where(films.c.id.in_(bindparam("ids", expanding=True)))
)
_INDICATIONS = (
    select(
        *(column for column in indications.c if column.name not in ("outlines", "shape")),
        *verdicts.c["verdict", "drawn"],
        verdicts.c.kind.label("given_kind"),
        verdicts.c.iso_6520.label("given_iso_6520"),
    )
    .outerjoin(verdicts, verdicts.c.indication_id == indications.c.id)
    .where(indications.c.inspection_id.in_(bindparam("ids", expanding=True)))
    .order_by(indications.c.id)
)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    film: AnyRow
    indications: list[AnyRow]
    candidates: set[str]
    identity: Identity
    welders: tuple[str, ...]
    thickness_mm: float | None
    code_name: str | None
    code: Code | None
    relevant_pore_mm: float

    @cached_property
    def joint(self) -> WeldKey | None:
        identity = self.identity
        return (name_key(identity.project), name_key(identity.line), identity.joint_key) if identity.joint_key else None


def gather_evidence(connection: Connection, film_ids: Sequence[int]) -> list[Evidence]:
    practice = practice_in_force(connection)
    rows = connection.execute(_FILMS, {"ids": film_ids}).all()
    found: dict[int, list[AnyRow]] = {film.inspection_id: [] for film in rows if film.inspection_id}
    for indication in connection.execute(_INDICATIONS, {"ids": list(found)}) if found else ():
        found[indication.inspection_id].append(indication)
    all_clues = [_clues(film, practice) for film in rows]
    log = welds_by_joint(connection, {key for clues in all_clues for key in clues.joint_keys})

    evidence = []
    for film, clues in zip(rows, all_clues, strict=True):
        identity = clues.identify(log)
        weld = identity.weld
        code_name = (weld.code if weld else None) or practice.default_code
        evidence.append(
            Evidence(
                film=film,
                indications=found.get(film.inspection_id, []),
                candidates=clues.joint_keys,
                identity=identity,
                welders=(weld.welders_at(identity.exposure) if weld else ()) or clues.tags.welders,
                thickness_mm=(weld.thickness_mm if weld else None) or clues.tags.thickness_mm,
                code_name=code_name,
                code=practice.code_called(code_name) if code_name else None,
                relevant_pore_mm=practice.relevant_pore_mm,
            )
        )
    return evidence


def _clues(film: AnyRow, practice: Practice) -> Clues:
    return Clues(
        relative_path=film.relative_path,
        patterns=practice.patterns_for(film.source),
        tags=FilmTags(**film.tags | {"welders": tuple(film.tags["welders"])}) if film.tags else FilmTags(),
        given_line=film.line,
        given_joint=film.joint,
    )
