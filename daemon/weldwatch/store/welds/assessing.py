"""Works out a film's rows in the derived tables from its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from weldwatch.acceptance.advice import Advice, Ruling
from weldwatch.domain import Disposition, FlawName, Kind, Status
from weldwatch.store.history.rows import ReviewState
from weldwatch.store.history.traits import DISPUTED, MANY_WELDERS, RELEVANT, UNMATCHED, trait_bits, welder_list
from weldwatch.store.welds.advising import advise, name_of, other_kind_of, scale_of
from weldwatch.store.welds.evidence import AnyRow, Evidence
from weldwatch.welds.names import name_key, repair_of, search_name

Values = dict[str, Any]

_LONGEST_WELDER_LIST = 200


@dataclass(frozen=True, kw_only=True)
class Assessed:
    film: Values
    findings: list[Values]
    welders: list[Values]


def assess(evidence: Evidence, joint_films: Sequence[Evidence] | None) -> Assessed:
    film, identity, code = evidence.film, evidence.identity, evidence.code
    rulings = advise(evidence, joint_films)
    findings = [_finding(evidence, each, rulings.get(each.id)) for each in evidence.indications]
    welders = {name_key(welder): welder for welder in reversed(evidence.welders) if name_key(welder)}
    traits = [film.disposition, UNMATCHED if identity.unmatched else None]
    for finding in findings:
        traits += [finding["kind"], finding["advice"], finding["review"], finding["relevant"] and RELEVANT]
        traits += [finding["other_kind"], finding["disputed"] and DISPUTED]
    welder_keys = welder_list(sorted(welders))
    values = {
        "film_id": film.id,
        "inspection_id": film.inspection_id,
        "digitized_at": film.digitized_at,
        "search_name": search_name(film.relative_path),
        "project": identity.project,
        "line": identity.line,
        "joint": identity.joint,
        "project_key": name_key(identity.project),
        "line_key": name_key(identity.line),
        "joint_key": identity.joint_key,
        "segment": identity.segment,
        "exposure": identity.exposure,
        "is_repair": repair_of(identity.exposure) is not None,
        "is_reshoot": "RS" in (identity.exposure or ""),
        "identified_by": identity.by,
        "unmatched": identity.unmatched,
        "candidates": " ".join(sorted(evidence.candidates)),
        "welders": list(evidence.welders),
        "welder_keys": welder_keys if len(welder_keys) <= _LONGEST_WELDER_LIST else MANY_WELDERS,
        "welded_on": identity.weld.date_at(identity.exposure) if identity.weld else None,
        "thickness_mm": evidence.thickness_mm,
        "code": code.name if code else None,
        "code_version": code.edition if code else None,
        "code_verified": code.verified if code else None,
        "no_advice": _missing_for_advice(evidence),
        "mm_per_px": film.given_mm_per_px or film.mm_per_px,
        "scale_source": "person" if film.given_mm_per_px else film.scale_source,
        "seam_length_mm": _seam_length(film),
        "traits": trait_bits(traits),
    }
    return Assessed(
        film=values | _summary(evidence, findings),
        findings=findings,
        welders=[{"film_id": film.id, "welder_key": key, "welder": name} for key, name in welders.items()],
    )


def _missing_for_advice(evidence: Evidence) -> str | None:
    missing = []
    if evidence.code is None:
        missing.append(f"no table for {evidence.code_name}" if evidence.code_name else "no code")
    if not evidence.thickness_mm:
        missing.append("no thickness")
    film = evidence.film
    scales = [each.mm_per_px for each in evidence.indications] or [film.mm_per_px]
    if not film.given_mm_per_px and not all(scales):
        missing.append("no scale")
    return ", ".join(missing) or None


def _is_flagged(evidence: Evidence, indication: AnyRow) -> bool:
    """A lone pore is flagged by its size, which a person's scale changes. What has no name is always flagged."""
    scale, name = evidence.film.given_mm_per_px, FlawName(Kind(indication.kind), indication.iso_6520)
    if name.kind is Kind.OTHER:
        return True
    if not scale or not name.kind.is_minor_when_small or name.is_group:
        return bool(indication.relevant)
    return bool(round((indication.largest_pore_px or indication.length_px) * scale, 2) >= evidence.relevant_pore_mm)


def _finding(evidence: Evidence, indication: AnyRow, ruling: Ruling | None) -> Values:
    film = evidence.film
    kind, iso_6520 = name_of(indication)
    scale = scale_of(film, indication)
    review = indication.verdict or ReviewState.UNREVIEWED
    # A pore too small to flag by itself still counts once its joint's limit turns out to be smaller.
    is_over = ruling is not None and ruling.is_over_limit
    return {
        "indication_id": indication.id,
        "film_id": film.id,
        "number": indication.number,
        "kind": kind,
        "other_kind": other_kind_of(indication),
        "iso_6520": iso_6520,
        "confidence": indication.confidence,
        "relevant": _is_flagged(evidence, indication) or is_over or review == ReviewState.CONFIRMED,
        "review": review,
        "drawn": bool(indication.drawn),
        "disputed": indication.second_kind is not None,
        "mm_per_px": scale,
        "length_mm": round(indication.length_px * scale, 2) if scale else None,
        "advice": ruling and ruling.advice,
        "rule": ruling and ruling.rule,
        "measured": ruling and ruling.measured,
        "allowed": ruling and ruling.limit,
        "unit": ruling and ruling.unit,
        "note": ruling and ruling.note,
    }


def _seam_length(film: AnyRow) -> float | None:
    lengths = []
    for page in film.pages or ():
        scale = film.given_mm_per_px or (page["scale"] and page["scale"]["mm_per_px"])
        if not scale and page["seam_length_px"]:
            return None
        lengths.append(page["seam_length_px"] * (scale or 0))
    return round(sum(lengths), 1) or None


def _summary(evidence: Evidence, findings: list[Values]) -> Values:
    relevant = [each for each in findings if each["relevant"]]
    standing = [each for each in relevant if each["review"] != ReviewState.DISMISSED]
    kinds = list(map(_stricter_name, standing))
    worst_kind = min(kinds, key=lambda kind: kind.rank, default=None)
    of_worst_kind = [each for each in findings if _stricter_name(each) is worst_kind]
    worst_advice, advice_kind = _worst_advice(findings)
    exceeding = sum(each["advice"] is Advice.EXCEEDS for each in findings)
    return {
        "status": Status.SUSPECT if standing else evidence.film.status,
        "advice": worst_advice,
        "advice_kind": advice_kind,
        "worst_kind": worst_kind,
        "worst_kind_advice": worst_advice if advice_kind is worst_kind else _worst_advice(of_worst_kind)[0],
        "worst_kind_confirmed": any(each["review"] == ReviewState.CONFIRMED for each in of_worst_kind),
        "gravity": _gravity(worst_kind, worst_advice),
        "settled": _is_settled(evidence.film, exceeding),
        "urgency": min(map(_urgency, standing, kinds), default=None),
        "indications": len(findings),
        "unreviewed": sum(each["review"] == ReviewState.UNREVIEWED for each in relevant),
        "disputed": sum(map(_is_in_dispute, relevant)),
        "confirmed": sum(each["review"] == ReviewState.CONFIRMED for each in findings),
        "dismissed": sum(each["review"] == ReviewState.DISMISSED for each in findings),
        "exceeding": exceeding,
        **_extremes("confidence", [each["confidence"] for each in findings]),
        **_extremes("pore_mm", [each["length_mm"] for each in findings if Kind.PORE in _names(each)]),
        **_extremes("linear_mm", [each["length_mm"] for each in findings if _names(each) != {Kind.PORE}]),
    }


def _worst_advice(findings: list[Values]) -> tuple[Advice, Kind] | tuple[None, None]:
    """With the worst class that has it."""
    if not any(each["advice"] for each in findings):
        return None, None
    # A flaw on a page with no scale is not cleared by the other pages.
    advised = [
        (each["advice"] or Advice.NEEDS_PERSON, _stricter_name(each))
        for each in findings
        if each["advice"] or (each["relevant"] and each["review"] != ReviewState.DISMISSED)
    ]
    return min(advised, key=lambda pair: (pair[0].rank, pair[1].rank))


def _extremes(column: str, values: list[float | None]) -> Values:
    known = [value for value in values if value is not None]
    return {f"min_{column}": min(known, default=None), f"max_{column}": max(known, default=None)}


def _names(finding: Values) -> set[Kind]:
    return {finding["kind"], finding["other_kind"] or finding["kind"]}


def _stricter_name(finding: Values) -> Kind:
    return min(_names(finding), key=lambda kind: kind.rank)


def _gravity(worst_kind: Kind | None, advice: Advice | None) -> int:
    if worst_kind is Kind.CRACK:
        return 3
    if worst_kind is None or advice is Advice.WITHIN:
        return 0
    return 2 if advice is Advice.EXCEEDS else 1


def _is_settled(film: AnyRow, exceeding: int) -> bool:
    """Whoever accepted a film did not know of a flaw that a later log or rule puts over its limit."""
    return bool(film.settled) and not (film.disposition == Disposition.ACCEPT and exceeding > film.exceeding)


def _is_in_dispute(finding: Values) -> bool:
    return bool(finding["disputed"] and finding["review"] == ReviewState.UNREVIEWED)


def _urgency(finding: Values, kind: Kind) -> int:
    """Cracks; then what exceeds; what needs a person or has no advice; what is within. Then by kind.

    A flaw in dispute needs a person even when it is within, and goes before its equals.
    """
    advice: Advice = finding["advice"] or Advice.NEEDS_PERSON
    in_dispute = _is_in_dispute(finding)
    if in_dispute and advice is Advice.WITHIN:
        advice = Advice.NEEDS_PERSON
    return 0 if kind is Kind.CRACK else 1000 * advice.rank + 2 * kind.rank - in_dispute
