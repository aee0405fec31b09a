"""Works out a film's rows in the derived tables from its evidence."""

from dataclasses import dataclass
from typing import Any

from weldwatch.acceptance.advice import Advice, Flaw, Ruling, Seam
from weldwatch.acceptance.judge import judge
from weldwatch.domain import ISO_PORE_CLUSTER, ISO_PORE_LINE, Kind, Status, Verdict
from weldwatch.store.history.rows import ReviewState
from weldwatch.store.history.traits import DISPUTED, RELEVANT, UNMATCHED, trait_bits, welder_list
from weldwatch.store.welds.evidence import AnyRow, Evidence
from weldwatch.welds.names import name_key, repair_of, search_name

Values = dict[str, Any]

_LONGEST_WELDER_LIST = 200


@dataclass(frozen=True, kw_only=True)
class Assessed:
    film: Values
    findings: list[Values]
    welders: list[Values]


def assess(evidence: Evidence) -> Assessed:
    film, identity, code = evidence.film, evidence.identity, evidence.code
    rulings = _rulings(evidence)
    findings = [_finding(evidence, each, rulings.get(each.id)) for each in evidence.indications]
    welders = {name_key(welder): welder for welder in reversed(evidence.welders) if name_key(welder)}
    traits = [film.disposition, UNMATCHED if identity.unmatched else None]
    for finding in findings:
        traits += [finding["kind"], finding["advice"], finding["review"], finding["relevant"] and RELEVANT]
        traits.append(finding["disputed"] and DISPUTED)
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
        "welder_keys": welder_list(sorted(welders))[:_LONGEST_WELDER_LIST],
        "thickness_mm": evidence.thickness_mm,
        "code": code.name if code else None,
        "code_version": code.edition if code else None,
        "code_verified": code.verified if code else None,
        "no_advice": _missing_for_advice(evidence),
        "mm_per_px": film.given_mm_per_px or film.mm_per_px,
        "scale_source": "person" if film.given_mm_per_px else film.scale_source,
        "seam_length_mm": _seam_length(film),
        "settled": bool(film.settled),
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


def _rulings(evidence: Evidence) -> dict[int, Ruling]:
    if evidence.code is None or not evidence.thickness_mm:
        return {}
    film, weld = evidence.film, evidence.identity.weld
    by_page: dict[int, list[AnyRow]] = {}
    for each in evidence.indications:
        if each.verdict != Verdict.DISMISSED and _scale(film, each):
            by_page.setdefault(each.page, []).append(each)
    shown_px = {page["number"]: page["seam_length_px"] for page in film.pages or ()}
    rulings: dict[int, Ruling] = {}
    for page, standing in by_page.items():
        pixel = _scale(film, standing[0])
        seam = Seam(
            thickness=evidence.thickness_mm,
            pixel=pixel,
            length_shown=shown_px.get(page, 0) * pixel,
            weld_length=weld.length_mm if weld else None,
            weld_width=weld.width_mm if weld else None,
        )
        flaws = [_flaw(each, _scale(film, each)) for each in standing]
        rulings.update(zip((each.id for each in standing), judge(evidence.code, flaws, seam), strict=True))
    return rulings


def _scale(film: AnyRow, indication: AnyRow) -> Any:
    return film.given_mm_per_px or indication.mm_per_px


def _named(indication: AnyRow) -> tuple[Kind, str]:
    """A renamed indication loses the finer code, such as cluster, that went with its first name."""
    kind = Kind(indication.given_kind or indication.kind)
    return kind, indication.iso_6520 if kind == indication.kind else kind.iso_6520


def _other_kind(indication: AnyRow) -> Kind | None:
    """The name from the opinion that was not followed. A person's verdict ends the dispute."""
    if indication.verdict or not indication.second_kind:
        return None
    return Kind(indication.first_kind if indication.kind == indication.second_kind else indication.second_kind)


def _flaw(indication: AnyRow, scale: float) -> Flaw:
    kind, iso_6520 = _named(indication)
    return Flaw(
        kind=kind,
        iso_6520=iso_6520,
        length=indication.length_px * scale,
        width=indication.width_px * scale,
        area=indication.area_px * scale**2,
        largest_pore=indication.largest_pore_px and indication.largest_pore_px * scale,
        along=indication.along_px * scale,
        across=indication.across_px * scale,
        other_kind=_other_kind(indication),
    )


def _is_flagged(evidence: Evidence, indication: AnyRow) -> bool:
    """A lone pore is flagged by its size, which a person's scale changes."""
    scale = evidence.film.given_mm_per_px
    if not scale or indication.kind != Kind.PORE or indication.iso_6520 in (ISO_PORE_CLUSTER, ISO_PORE_LINE):
        return bool(indication.relevant)
    return bool(round((indication.largest_pore_px or indication.length_px) * scale, 2) >= evidence.relevant_pore_mm)


def _finding(evidence: Evidence, indication: AnyRow, ruling: Ruling | None) -> Values:
    film = evidence.film
    kind, iso_6520 = _named(indication)
    scale = _scale(film, indication)
    review = indication.verdict or ReviewState.UNREVIEWED
    # A pore too small to flag by itself still counts once its joint's limit turns out to be smaller.
    is_over = ruling is not None and ruling.is_over_limit
    return {
        "indication_id": indication.id,
        "film_id": film.id,
        "number": indication.number,
        "kind": kind,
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
    others = {each.id: _other_kind(each) for each in evidence.indications}
    kinds = [_graver(each["kind"], others[each["indication_id"]]) for each in standing]
    advice = {each["advice"] for each in findings}
    if Advice.WITHIN in advice and not all(each["advice"] for each in standing):
        # A flaw on a page with no scale is not cleared by the other pages.
        advice.add(Advice.NEEDS_PERSON)
    return {
        "status": Status.SUSPECT if standing else evidence.film.status,
        "advice": next((each for each in Advice if each in advice), None),
        "worst_kind": min(kinds, key=lambda kind: kind.rank, default=None),
        "urgency": min(map(_urgency, standing, kinds), default=None),
        "indications": len(findings),
        "unreviewed": sum(each["review"] == ReviewState.UNREVIEWED for each in relevant),
        "disputed": sum(map(_is_in_dispute, relevant)),
        "confirmed": sum(each["review"] == ReviewState.CONFIRMED for each in findings),
        "exceeding": sum(each["advice"] is Advice.EXCEEDS for each in findings),
        **_extremes("confidence", [each["confidence"] for each in findings]),
        **_extremes("pore_mm", [each["length_mm"] for each in findings if each["kind"] is Kind.PORE]),
        **_extremes("linear_mm", [each["length_mm"] for each in findings if each["kind"] is not Kind.PORE]),
    }


def _extremes(column: str, values: list[float | None]) -> Values:
    known = [value for value in values if value is not None]
    return {f"min_{column}": min(known, default=None), f"max_{column}": max(known, default=None)}


def _graver(kind: Kind, other: Kind | None) -> Kind:
    return other if other and other.rank < kind.rank else kind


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
    return 0 if kind is Kind.CRACK else 20 * advice.rank + 2 * kind.rank - in_dispute
