"""Reads joints with all that their verdict depends on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select

from weldwatch.assessment.findings import is_rejectable
from weldwatch.assessment.joint_films import ConfirmedFlaw, JointFilm
from weldwatch.assessment.verdict import CoverageStatement, JointAssessment, assess_joint
from weldwatch.domain import Disposition, Kind, ReviewState
from weldwatch.reasons import DOUBTS_OF_WELD
from weldwatch.store.assessments import STANDING, standing_in
from weldwatch.store.database import batches
from weldwatch.store.tables.joints import coverage_statements
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments, findings, welds
from weldwatch.store.welds import weld_from
from weldwatch.welds.intervals import Span
from weldwatch.welds.weld import Weld, WeldKey, key_text

_Row = Row[*tuple[Any, ...]]

_NAMES = ("project_key", "line_key", "joint_key")
_DOUBTS = {each.code for each in DOUBTS_OF_WELD}
_ORDERS = (Disposition.REPAIR, Disposition.RESHOOT)
_FILM_COLUMNS = (
    *("film_id", "project", "line", "joint", "unmatched", "digitized_at"),
    *("segment", "exposure", "seam_length_mm", "welders", "belt_from", "belt_to", "rescan_of"),
    *("identity_conflict", "reasons"),
)
_FILMS = (
    select(
        *assessments.c[(*_NAMES, *_FILM_COLUMNS)],
        *films.c["relative_path", "part"],
        film_reviews.c.decided_at,
        *STANDING,
    )
    .join_from(assessments, films)
    .outerjoin(film_reviews, film_reviews.c.film_id == assessments.c.film_id)
    .where(*(assessments.c[name].in_(bindparam(name, expanding=True)) for name in _NAMES[1:]))
)
_WELDS = select(welds).where(*(welds.c[name].in_(bindparam(name, expanding=True)) for name in _NAMES[1:]))
_FLAWS = (
    select(*findings.c["film_id", "kind", "review", "mm_per_px", "length_mm", "advice", "measured"])
    .add_columns(*findings.c["belt_from", "belt_to"], *indications.c["page", "along_px"])
    .join_from(findings, indications)
    .where(findings.c.film_id.in_(bindparam("ids", expanding=True)))
    .where(findings.c.relevant, findings.c.review != ReviewState.DISMISSED)
)
_STATEMENTS = (
    select(coverage_statements)
    .where(coverage_statements.c.key.in_(bindparam("keys", expanding=True)))
    .order_by(coverage_statements.c.id)
)


@dataclass(frozen=True, kw_only=True)
class JointRecord:
    key: WeldKey
    project: str | None
    line: str | None
    joint: str
    weld: Weld | None
    films: list[JointFilm]
    """Those that have a result."""
    file_ids: list[int]
    """Of all files that name it, copies and failed ones too."""
    statement: CoverageStatement | None

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.project, self.line, self.joint)))

    @cached_property
    def assessment(self) -> JointAssessment:
        return assess_joint(self.weld, self.films, self.statement)


def wider_keys(key: WeldKey) -> list[WeldKey]:
    """The keys that a film's logged weld may have, since a pattern can give it a project or line that the log lacks."""
    project, line, joint = key
    return list(dict.fromkeys([key, ("", line, joint), (project, "", joint), ("", "", joint)]))


def read_joints(connection: Connection, keys: Collection[WeldKey]) -> list[JointRecord]:
    """Reads up to one batch of joints, in the order given. A key that no film and no log has is left out."""
    wanted = {"line_key": list({"", *(key[1] for key in keys)}), "joint_key": list({key[2] for key in keys})}
    files: dict[WeldKey, list[_Row]] = {key: [] for key in keys}
    for row in connection.execute(_FILMS, wanted):
        files.get(row[:3], []).append(row)
    logged = {tuple(row[name] for name in _NAMES): row for row in connection.execute(_WELDS, wanted).mappings()}
    ordered = [row.film_id for own in files.values() for row in own if row.disposition in _ORDERS]
    flaws = _standing_flaws(connection, ordered)
    statements = {
        row.key: CoverageStatement(frozenset(row.film_ids), row.stated_by, row.stated_at, row.reason)
        for row in connection.execute(_STATEMENTS, {"keys": [key_text(key) for key, own in files.items() if own]})
    }
    records = []
    for key, own in files.items():
        own.sort(key=lambda row: row.film_id)
        fitting = wider_keys(key) if any(row.unmatched is None for row in own) else [key]
        weld = next((weld_from(logged[each]) for each in fitting if each in logged), None)
        if named := own[-1] if own else weld:
            statement = statements.get(key_text(key))
            records.append(
                JointRecord(
                    key=key,
                    project=named.project,
                    line=named.line,
                    joint=named.joint,
                    weld=weld,
                    films=[_film(row, flaws[row.film_id]) for row in own if row.status],
                    file_ids=[row.film_id for row in own],
                    statement=statement if statement and statement.film_ids else None,
                )
            )
    return records


def add_coverage_statement(
    connection: Connection, key: WeldKey, film_ids: Iterable[int], by: str, at: datetime, reason: str
) -> None:
    row = {"key": key_text(key), "film_ids": sorted(film_ids), "stated_by": by, "stated_at": at, "reason": reason}
    connection.execute(insert(coverage_statements), row)


def _film(row: _Row, flaws: Sequence[_Row]) -> JointFilm:
    standing = standing_in(row)
    confirmed = [each for each in flaws if each.review == ReviewState.CONFIRMED]
    if standing.is_rejected:
        unsettled = [each for each in flaws if each.review == ReviewState.UNREVIEWED]
    else:
        unsettled = [each for each in flaws if is_rejectable(Kind(each.kind), each.advice, each.measured)]
    is_doubted = any(each["code"] in _DOUBTS for each in row.reasons or ()) and not standing.decided
    return JointFilm(
        id=row.film_id,
        name=f"{row.relative_path} #{row.part}" if row.part else row.relative_path,
        digitized_at=row.digitized_at,
        standing=standing,
        decided_at=row.decided_at,
        segment=row.segment,
        exposure=row.exposure,
        length_mm=row.seam_length_mm,
        welders=row.welders,
        flaws=list(map(_confirmed_flaw, confirmed)) if standing.is_rejected else (),
        unsettled=list(map(_belt, unsettled)),
        belt=_belt(row),
        rescan_of=row.rescan_of,
        is_in_conflict=is_doubted or (row.identity_conflict is not None and standing.in_force != Disposition.RESHOOT),
    )


def _belt(row: _Row) -> Span | None:
    return None if row.belt_from is None else Span(row.belt_from, row.belt_to)


def _confirmed_flaw(row: _Row) -> ConfirmedFlaw:
    start_mm = row.mm_per_px and row.along_px * row.mm_per_px
    return ConfirmedFlaw(Kind(row.kind), row.page, start_mm, row.length_mm, row.advice, _belt(row))


def _standing_flaws(connection: Connection, film_ids: Sequence[int]) -> defaultdict[int, list[_Row]]:
    by_film = defaultdict(list)
    for ids in batches(film_ids):
        for row in connection.execute(_FLAWS, {"ids": ids}):
            by_film[row.film_id].append(row)
    return by_film
