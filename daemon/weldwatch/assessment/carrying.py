"""Works out which of a film's verdicts pass to its new inspection, and whether its disposition still covers it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from weldwatch.assessment.decisions import Action, Decision
from weldwatch.assessment.evidence import StandingVerdict
from weldwatch.assessment.geometry import overlap
from weldwatch.domain import Indication, Page, Verdict, gravest

SAME_FLAW_OVERLAP = 0.5

Indications = Mapping[int, Indication]
"""Those of one inspection, by ID."""


@dataclass(frozen=True, kw_only=True)
class Carried:
    found_again: dict[int, StandingVerdict]
    """By the new indication's ID."""
    kept: list[tuple[Indication, StandingVerdict]]
    """Confirmed flaws that the machine no longer finds, numbered to follow the new indications."""
    has_news: bool
    """Something is flagged that was not there, or looked milder, when the film got its disposition."""


def carry_over(
    trail: Sequence[Decision], earlier: Mapping[int, Indications], new: Indications, pages: Sequence[Page]
) -> Carried:
    """Passes a film's verdicts on to its new indications.

    A confirmed flaw always stays. A dismissal stays unless the machine now calls the spot something worse. `trail` has
    the oldest decision first. `earlier` holds each inspection that it names, by ID.
    """
    latest = {each.flaw: each for each in trail if each.flaw}
    judged = {flaw: earlier[each.inspection_id][each.indication_id or 0] for flaw, each in latest.items()}
    matches = _pair(judged, new)
    scales = {page.number: page.scale.mm_per_px for page in pages if page.scale}
    last_number = max((each.number for each in new.values()), default=0)
    found_again: dict[int, StandingVerdict] = {}
    kept: list[tuple[Indication, StandingVerdict]] = []
    for flaw, decision in latest.items():
        before, target = judged[flaw], matches.get(flaw)
        verdict = StandingVerdict(
            flaw=flaw,
            verdict=decision.verdict or Verdict.CONFIRMED,
            kind=decision.kind or before.kind,
            iso_6520=decision.iso_6520,
            drawn=target is None,
            decided_by=decision.decided_by,
            decided_at=decision.decided_at,
        )
        is_confirmed = verdict.verdict is Verdict.CONFIRMED
        if target is None:
            if is_confirmed:
                number = last_number + len(kept) + 1
                kept.append((replace(before, number=number, mm_per_px=scales.get(before.page)), verdict))
        elif is_confirmed or new[target].gravest_kind.rank >= gravest(verdict.kind, before.gravest_kind).rank:
            found_again[target] = verdict

    disposed = [each for each in trail if each.action is Action.DISPOSITION]
    unjudged = {key: each for key, each in new.items() if key not in found_again}
    has_news = bool(disposed) and _holds_news(unjudged, earlier[disposed[-1].inspection_id])
    return Carried(found_again=found_again, kept=kept, has_news=has_news)


def _pair(old: Indications, new: Indications) -> dict[int, int]:
    """Keys of `old` to keys of `new`, one to one, the closest first."""
    candidates = [
        (share, before.kind is after.kind, old_key, new_key)
        for old_key, before in old.items()
        for new_key, after in new.items()
        if before.page == after.page and (share := overlap(before.box, after.box)) >= SAME_FLAW_OVERLAP
    ]
    pairs: dict[int, int] = {}
    for *_, old_key, new_key in sorted(candidates, reverse=True):
        if old_key not in pairs and new_key not in pairs.values():
            pairs[old_key] = new_key
    return pairs


def _holds_news(unjudged: Indications, seen: Indications) -> bool:
    twins = {key: seen[twin] for key, twin in _pair(unjudged, seen).items()}
    return any(
        flag.relevant
        and not (key in twins and twins[key].relevant and twins[key].gravest_kind.rank <= flag.gravest_kind.rank)
        for key, flag in unjudged.items()
    )
