"""Writes films' assessments into the derived tables, and keeps track of those that are out of date."""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, true, update

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.evidence import Evidence, RecordedFilm
from weldwatch.assessment.film import FilmAssessment
from weldwatch.assessment.findings import Finding
from weldwatch.assessment.standing import Standing
from weldwatch.domain import Kind, ReviewState
from weldwatch.reasons import in_words, write_reasons
from weldwatch.store.database import batches
from weldwatch.store.search.conditions import DISPUTED, MANY_WELDERS, RELEVANT, UNMATCHED, trait_bits, welder_list
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments, film_welders, findings
from weldwatch.welds.names import letters_and_digits, name_key, repair_of, search_name, shows_reshoot
from weldwatch.welds.weld import WeldKey

STANDING = (assessments.c.status, assessments.c.reason, film_reviews.c.disposition, assessments.c.settled)
"""A query that ends in these columns gives each film's `Standing`."""

_LOCK = 0x6C6F6773
_LONGEST_WELDER_LIST = 200
_JOINT = ("project_key", "line_key", "joint_key")

_Row = dict[str, Any]


class _Rows(NamedTuple):
    film: _Row
    findings: list[_Row]
    welders: list[_Row]


def standing_in(row: Sequence[Any]) -> Standing:
    return Standing._make(row[-len(STANDING) :])


def hold_assessments(connection: Connection) -> None:
    """Lets one transaction at a time assess films, or change the log or the rules that they are assessed by.

    Two films of one joint would otherwise each be assessed without the other. SQLite has one writer in any case.
    A writer may hold its film's row while it waits here, so lock no other film's afterwards.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))


def stale_films(connection: Connection, limit: int) -> Sequence[int]:
    """The films whose assessment is out of date, the newest first."""
    stale = select(assessments.c.film_id).where(assessments.c.stale == true())
    return connection.scalars(stale.order_by(assessments.c.film_id.desc()).limit(limit)).all()


def has_stale_films(connection: Connection, film_ids: Iterable[int]) -> bool:
    stale = select(assessments.c.film_id).where(assessments.c.stale == true())
    return any(connection.scalar(stale.where(assessments.c.film_id.in_(ids)).limit(1)) for ids in batches(film_ids))


def mark_all_stale(connection: Connection) -> None:
    connection.execute(update(assessments).values(stale=True))


def mark_joints_stale(connection: Connection, joint_keys: set[str], lettered: Collection[int]) -> list[int]:
    """Marks as out of date every film that might show one of these joints, and those `lettered` like them."""
    if not joint_keys:
        return []
    rows = connection.execute(select(assessments.c.film_id, assessments.c.candidates))
    affected = [key for key, candidates in rows if key in lettered or not joint_keys.isdisjoint(candidates.split())]
    for ids in batches(affected):
        connection.execute(update(assessments).where(assessments.c.film_id.in_(ids)).values(stale=True))
    return affected


def save_assessments(connection: Connection, results: Iterable[FilmAssessment], now: datetime) -> set[WeldKey]:
    """Replaces the films' rows in the derived tables, and returns the joints that they name or named.

    A film whose rows come out the same keeps its time of change, so that no report is revised for it.
    """
    by_film = {each.evidence.film.id: _rows(each) for each in results}
    stored = select(
        *assessments.c["film_id", "digest", "inspection_id", "gravity", "worsened_at"], *assessments.c[_JOINT]
    )
    earlier = {row.film_id: row for row in connection.execute(stored.where(assessments.c.film_id.in_(by_film)))}
    changed, same = [], []
    for film_id, rows in by_film.items():
        film, before, digest = rows.film, earlier.get(film_id), _digest(rows)
        if before and digest == before.digest:
            same.append({"film": film_id, "candidates": film["candidates"], "stale": False})
            continue
        film.update(digest=digest, stale=False, changed_at=now, worsened_at=None)
        # A new inspection does not count, since it is news for the reports in any case.
        if before and before.inspection_id == film["inspection_id"]:
            film["worsened_at"] = now if film["gravity"] > before.gravity else before.worsened_at
        changed.append(rows)
    if same:
        connection.execute(update(assessments).where(assessments.c.film_id == bindparam("film")), same)
    replaced = [each.film["film_id"] for each in changed if each.film["film_id"] in earlier]
    for table, values in (
        (assessments, [each.film for each in changed]),
        (findings, [row for each in changed for row in each.findings]),
        (film_welders, [row for each in changed for row in each.welders]),
    ):
        if replaced:
            connection.execute(delete(table).where(table.c.film_id.in_(replaced)))
        if values:
            connection.execute(insert(table), values)
    named = [*(each.film for each in by_film.values()), *(row._asdict() for row in earlier.values())]
    return {(row["project_key"], row["line_key"], row["joint_key"]) for row in named}


def _digest(rows: _Rows) -> str:
    shown = [rows.film | {"candidates": None}, rows.findings]
    return hashlib.blake2s(json.dumps(shown, default=str).encode(), digest_size=16).hexdigest()


def _rows(result: FilmAssessment) -> _Rows:
    evidence = result.evidence
    film_id = evidence.film.id
    welders = {name_key(welder): welder for welder in reversed(evidence.welders) if name_key(welder)}
    return _Rows(
        film=_weld_columns(evidence) | _result_columns(result) | _search_columns(result, welders),
        findings=[_finding_row(evidence.film, each) for each in result.findings],
        welders=[{"film_id": film_id, "welder_key": key, "welder": name} for key, name in welders.items()],
    )


def _weld_columns(evidence: Evidence) -> _Row:
    identity, code = evidence.identity, evidence.code
    lettering = [line.text for page in evidence.film.pages for line in page.lettering]
    return {
        "project": identity.project,
        "line": identity.line,
        "joint": identity.joint,
        "project_key": name_key(identity.project),
        "line_key": name_key(identity.line),
        "joint_key": identity.joint_key,
        "segment": identity.segment,
        "exposure": identity.exposure,
        "is_repair": repair_of(identity.exposure) is not None,
        "is_reshoot": shows_reshoot(identity.exposure),
        "identified_by": identity.by,
        "identity_conflict": identity.conflict,
        "lettering": lettering or None,
        "lettering_key": " ".join(map(letters_and_digits, lettering)) or None,
        "belt_from": evidence.filed.belt_from,
        "belt_to": evidence.filed.belt_to,
        "same_weld_as": evidence.kin.same_weld_as or None,
        "rescan_of": evidence.kin.rescan_of,
        "unmatched_reasons": write_reasons(identity.unmatched),
        "unmatched": identity.unmatched and identity.unmatched.text,
        "candidates": " ".join(sorted(evidence.candidates)),
        "welders": list(evidence.welders),
        "welded_on": identity.weld.date_at(identity.exposure) if identity.weld else None,
        "thickness_mm": evidence.thickness_mm,
        "code": code.name if code else None,
        "code_version": code.edition if code else None,
        "code_verified": code.verified if code else None,
    }


def _result_columns(result: FilmAssessment) -> _Row:
    film, found = result.evidence.film, result.findings
    scale = film.pages[0].scale if film.pages else None
    return {
        "film_id": film.id,
        "inspection_id": film.inspection_id,
        "status": result.standing.status,
        "reasons": write_reasons(*result.reasons),
        "reason": result.standing.reason,
        "settled": result.standing.decided,
        "proposed_by": result.proposed_by,
        "mm_per_px": film.review.mm_per_px or (scale and scale.mm_per_px),
        "scale_source": "person" if film.review.mm_per_px else scale and scale.source,
        "seam_length_mm": result.seam_length_mm,
        "advice": result.advice,
        "advice_kind": result.advice_kind,
        "no_advice_reasons": write_reasons(*result.no_advice),
        "no_advice": in_words(result.no_advice, ", "),
        "worst_kind": result.worst_kind,
        "worst_kind_advice": result.worst_kind_advice,
        "worst_kind_confirmed": result.worst_kind_confirmed,
        "urgency": result.seriousness.urgency if result.seriousness else None,
        "gravity": int(result.seriousness.gravity) if result.seriousness else 0,
        "indications": len(found),
        "unreviewed": sum(each.is_undecided for each in found),
        "disputed": sum(each.is_undecided and each.other_kind is not None for each in found),
        "confirmed": sum(each.review is ReviewState.CONFIRMED for each in found),
        "dismissed": sum(each.review is ReviewState.DISMISSED for each in found),
        "exceeding": sum(each.advice is Advice.EXCEEDS for each in found),
    }


def _search_columns(result: FilmAssessment, welder_keys: Collection[str]) -> _Row:
    """The summary with which a search passes over most films unopened."""
    film, found = result.evidence.film, result.findings
    traits = [film.review.disposition, UNMATCHED if result.evidence.identity.unmatched else None]
    pores, linear = [], []
    for each in found:
        kinds = {each.name.kind, each.other_kind or each.name.kind}
        traits += [*kinds, each.advice, each.review, RELEVANT if each.relevant else None]
        traits.append(DISPUTED if each.recorded.indication.disputed else None)
        pores += [each.length_mm] * (Kind.PORE in kinds)
        linear += [each.length_mm] * (kinds != {Kind.PORE})
    welders = welder_list(sorted(welder_keys))
    return {
        "digitized_at": film.digitized_at,
        "search_name": search_name(film.relative_path),
        "welder_keys": welders if len(welders) <= _LONGEST_WELDER_LIST else MANY_WELDERS,
        "traits": trait_bits(traits),
        **_extremes("confidence", [each.recorded.indication.confidence for each in found]),
        **_extremes("pore_mm", pores),
        **_extremes("linear_mm", linear),
    }


def _finding_row(film: RecordedFilm, finding: Finding) -> _Row:
    recorded, ruling = finding.recorded, finding.ruling
    belt_from, belt_to = film.belt_span_of(recorded.indication)
    return {
        "indication_id": recorded.id,
        "film_id": film.id,
        "number": finding.number,
        "kind": finding.name.kind,
        "other_kind": finding.other_kind,
        "iso_6520": finding.name.iso_6520,
        "confidence": recorded.indication.confidence,
        "relevant": finding.relevant,
        "review": finding.review,
        "drawn": bool(recorded.verdict and recorded.verdict.drawn),
        "disputed": recorded.indication.disputed,
        "mm_per_px": finding.mm_per_px,
        "length_mm": finding.length_mm,
        "belt_from": belt_from,
        "belt_to": belt_to,
        "advice": ruling and ruling.advice,
        "rule": ruling and ruling.rule,
        "measured": ruling and ruling.measured,
        "allowed": ruling and ruling.limit,
        "unit": ruling and ruling.unit,
        "note_reasons": write_reasons(ruling.why if ruling else None),
        "note": ruling and ruling.note,
    }


def _extremes(column: str, values: Iterable[float | None]) -> _Row:
    known = [value for value in values if value is not None]
    return {f"min_{column}": min(known, default=None), f"max_{column}": max(known, default=None)}
