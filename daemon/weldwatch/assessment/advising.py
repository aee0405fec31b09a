"""Puts a film's indications to its code, along with what the joint's other films show."""

from collections.abc import Sequence
from itertools import pairwise

from weldwatch.assessment.advice import Flaw, Picture, Ruling, ShownWeld
from weldwatch.assessment.evidence import Evidence, RecordedIndication
from weldwatch.assessment.judge import judge
from weldwatch.domain import ReviewState
from weldwatch.reasons import Reason, Why
from weldwatch.welds.names import name_key, repair_stage

_END_OF_PICTURE_MM = 1.0


def advise(evidence: Evidence, joint_films: Sequence[Evidence] | None) -> dict[int, Ruling]:
    """Gives each indication its ruling, by ID. `joint_films` is None where the joint has too many to read."""
    own = _pictures(evidence)
    if evidence.code is None or not own:
        return {}
    others = [picture for film in _other_stretches(evidence, joint_films or ()) for _, picture in _pictures(film)]
    rulings: dict[int, Ruling] = {}
    for ids, picture in own:
        elsewhere = None if joint_films is None else [*others, *(each for _, each in own if each is not picture)]
        rulings.update(zip(ids, judge(evidence.code, picture.flaws, picture.weld, elsewhere), strict=True))
    return rulings


def missing_for_advice(evidence: Evidence) -> tuple[Reason, ...]:
    film, missing = evidence.film, []
    if evidence.code is None:
        missing.append(Why.NO_TABLE(code=evidence.code_name) if evidence.code_name else Why.NO_CODE())
    if not evidence.thickness_mm:
        missing.append(Why.NO_THICKNESS())
    scales = [film.scale_of(each) for each in film.indications or film.pages[:1]] or [film.review.mm_per_px]
    if not all(scales):
        missing.append(Why.NO_SCALE())
    return tuple(missing)


def _other_stretches(evidence: Evidence, joint_films: Sequence[Evidence]) -> list[Evidence]:
    """The rest of the weld, as it stood when this film was shot: a repair replaces only its own segment."""
    stage, segment = _stage(evidence), _segment(evidence)
    by_segment: dict[str, list[Evidence]] = {}
    for other in _without_rescans(evidence, joint_films):
        # Films that name no segment may each show another one, also a reshoot.
        is_elsewhere = _segment(other) != segment or (
            not segment and other.film.id != evidence.film.id and _stage(other) == stage
        )
        if is_elsewhere and (stage[0], 0) <= _stage(other) <= stage:
            by_segment.setdefault(_segment(other), []).append(other)
    return [film for films in by_segment.values() for film in films if _stage(film) == max(map(_stage, films))]


def _without_rescans(evidence: Evidence, joint_films: Sequence[Evidence]) -> list[Evidence]:
    """Each of the other films once, by the scan of it that shows the most."""

    def flawed_length(scan: Evidence) -> float:
        return sum(flaw.length for _, picture in _pictures(scan) for flaw in picture.flaws)

    scans: dict[int, list[Evidence]] = {}
    for each in joint_films:
        scans.setdefault(each.kin.rescan_of or each.film.id, []).append(each)
    own = evidence.kin.rescan_of or evidence.film.id
    return [max(same, key=flawed_length) if same[1:] else same[0] for first, same in scans.items() if first != own]


def _stage(evidence: Evidence) -> tuple[int, int]:
    return repair_stage(evidence.identity.exposure)


def _segment(evidence: Evidence) -> str:
    return name_key(evidence.identity.segment)


def _pictures(evidence: Evidence) -> list[tuple[list[int], Picture]]:
    """Each page with flaws that stand and can be measured, and their IDs."""
    if not evidence.thickness_mm:
        return []
    film, weld = evidence.film, evidence.identity.weld
    by_page: dict[tuple[int, float], list[RecordedIndication]] = {}
    for each in film.indications:
        if each.review is not ReviewState.DISMISSED and (scale := film.scale_of(each)):
            by_page.setdefault((each.indication.page, scale), []).append(each)
    ends_px = {page.number: (0, *page.strip_breaks_px, page.seam_length_px) for page in film.pages}
    pictures = []
    for (page, scale), standing in by_page.items():
        ends = [end * scale for end in ends_px.get(page, (0, 0))]
        shown = ShownWeld(
            thickness=evidence.thickness_mm,
            pixel=scale,
            length_shown=ends[-1],
            weld_length=weld.length_mm if weld else None,
            weld_width=weld.width_mm if weld else None,
        )
        flaws = [_flaw(each, scale, ends) for each in standing]
        pictures.append(([each.id for each in standing], Picture(flaws=flaws, weld=shown)))
    return pictures


def _flaw(recorded: RecordedIndication, scale: float, ends: Sequence[float]) -> Flaw:
    """`ends` are those of each strip in the picture."""
    indication, (kind, iso_6520) = recorded.indication, recorded.name
    along, length = indication.along_px * scale, indication.length_px * scale
    return Flaw(
        kind=kind,
        iso_6520=iso_6520,
        length=length,
        width=indication.width_px * scale,
        area=indication.area_px * scale**2,
        largest_pore=indication.largest_pore_px and indication.largest_pore_px * scale,
        along=along,
        across=indication.across_px * scale,
        other_kind=recorded.other_kind,
        is_box=indication.is_box,
        is_cut_off=not any(
            min(along - start, stop - along - length) >= _END_OF_PICTURE_MM for start, stop in pairwise(ends)
        ),
    )
