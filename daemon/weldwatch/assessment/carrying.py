"""Works out which of a film's verdicts pass to its new inspection, and whether its disposition still covers it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from weldwatch.assessment.decisions import Action, Decision, not_undone
from weldwatch.assessment.evidence import StandingVerdict
from weldwatch.assessment.geometry import overlap
from weldwatch.domain import Indication, Kind, Page, Verdict, gravest

SAME_FLAW_OVERLAP = 0.5

Indications = Mapping[int, Indication]
"""Those of one inspection, by ID."""


@dataclass(frozen=True, kw_only=True)
class Carried:
    found_again: dict[int, StandingVerdict]
    """By the new indication's ID."""
    kept: list[tuple[Indication, StandingVerdict]]
    """Confirmed flaws that a person drew, or that the machine no longer finds."""
    replaced: set[int]
    """The new indications that a person's drawing stands for."""
    has_news: bool
    """Something is flagged that was not there, or looked milder, when the film got its disposition."""


def carry_over(
    trail: Sequence[Decision], earlier: Mapping[int, Indications], new: Indications, pages: Sequence[Page]
) -> Carried:
    """Passes a film's verdicts on to its new indications.

    A confirmed flaw always stays, and so does a person's size of it. No verdict passes to a flag that calls the spot
    something worse. `trail` has the oldest decision first. `earlier` holds each inspection that it names.
    """
    latest = _latest_on_each_flaw(trail)
    judged = {flaw: earlier[each.inspection_id][each.indication_id or 0] for flaw, each in latest.items()}
    drawings = {flaw for flaw, each in judged.items() if each.drawing and latest[flaw].verdict is Verdict.CONFIRMED}
    names = {flaw: gravest(each.gravest_kind, latest[flaw].kind) for flaw, each in judged.items()}
    matches = _pair({flaw: each for flaw, each in judged.items() if flaw not in drawings}, names, new)
    unmatched = {key: each for key, each in new.items() if key not in matches.values()}
    scales = {page.number: page.scale.mm_per_px for page in pages if page.scale}
    free_numbers = count(max((each.number for each in new.values()), default=0) + 1)
    found_again: dict[int, StandingVerdict] = {}
    kept: list[tuple[Indication, StandingVerdict]] = []
    replaced: set[int] = set()
    for flaw, decision in latest.items():
        before, target = judged[flaw], matches.get(flaw)
        under = [key for key, each in unmatched.items() if flaw in drawings and _stands_for(before, names[flaw], each)]
        verdict = StandingVerdict(
            flaw=flaw,
            verdict=decision.verdict or Verdict.CONFIRMED,
            kind=decision.kind or before.kind,
            iso_6520=decision.iso_6520,
            drawn=target is None and not under,
            decided_by=decision.decided_by,
            decided_at=decision.decided_at,
        )
        if target:
            found_again[target] = verdict
        elif verdict.verdict is Verdict.CONFIRMED:
            number = next((new[key].number for key in under if key not in replaced), None) or next(free_numbers)
            own = before.in_place_of([new[key] for key in under]) if flaw in drawings else before
            kept.append((replace(own, number=number, mm_per_px=scales.get(before.page)), verdict))
            replaced.update(under)

    disposed = [each for each in trail if each.action is Action.DISPOSITION]
    unjudged = {key: each for key, each in new.items() if key not in found_again and key not in replaced}
    has_news = bool(disposed) and _holds_news(unjudged, earlier[disposed[-1].inspection_id])
    return Carried(found_again=found_again, kept=kept, replaced=replaced, has_news=has_news)


def _latest_on_each_flaw(trail: Sequence[Decision]) -> dict[int, Decision]:
    """A flaw that was joined to another has ended."""
    latest: dict[int, Decision] = {}
    for decision in not_undone(trail):
        for flaw in {each.verdict.flaw for each in decision.earlier if each.verdict} - {decision.flaw}:
            del latest[flaw]
        if decision.flaw:
            latest[decision.flaw] = decision
    return latest


def _may_be(old: Indication, name: Kind, flag: Indication) -> bool:
    """`name` is the gravest that the machine or a person has given the old one."""
    return old.page == flag.page and flag.gravest_kind.rank >= name.rank


def _stands_for(drawn: Indication, name: Kind, flag: Indication) -> bool:
    boxes = (drawn.box, *(each.box for each in drawn.machine_sizes))
    return _may_be(drawn, name, flag) and any(overlap(box, flag.box) >= SAME_FLAW_OVERLAP for box in boxes)


def _pair(old: Indications, names: Mapping[int, Kind], new: Indications) -> dict[int, int]:
    """Keys of `old` to keys of `new`, one to one, the closest first."""
    candidates = [
        (share, before.kind is after.kind, old_key, new_key)
        for old_key, before in old.items()
        for new_key, after in new.items()
        if _may_be(before, names[old_key], after) and (share := overlap(before.box, after.box)) >= SAME_FLAW_OVERLAP
    ]
    pairs: dict[int, int] = {}
    for *_, old_key, new_key in sorted(candidates, reverse=True):
        if old_key not in pairs and new_key not in pairs.values():
            pairs[old_key] = new_key
    return pairs


def _holds_news(unjudged: Indications, seen: Indications) -> bool:
    flagged = {key: each for key, each in seen.items() if each.relevant}
    known = _pair(flagged, {key: each.gravest_kind for key, each in flagged.items()}, unjudged).values()
    return any(flag.relevant and key not in known for key, flag in unjudged.items())
