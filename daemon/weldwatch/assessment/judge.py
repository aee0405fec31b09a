"""Applies an acceptance table to the flaws in one picture."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from weldwatch.assessment.advice import Advice, Flaw, Picture, Ruling, ShownWeld
from weldwatch.assessment.alternatives import gap_between, namings, sizings
from weldwatch.assessment.codes import Code, Measure, Rule
from weldwatch.assessment.windows import aligned, chains, worst_sums
from weldwatch.domain import PORE_GROUP_GAP_MM, Kind
from weldwatch.reasons import Reason, Why

# A weld in thick plate can be far narrower than the plate is thick.
_WIDEST_ASSUMED_MM = 10
_SUMS = (Measure.SUMMED_LENGTH, Measure.AREA_PERCENT)


def judge(code: Code, flaws: Sequence[Flaw], weld: ShownWeld, elsewhere: Sequence[Picture] | None = ()) -> list[Ruling]:
    """For each flaw, the ruling that decides: the most serious, then the one nearest its limit.

    A flaw with two names is judged under both, and the stricter ruling stands. One that is marked by a box is
    judged at the least and the most that the box can hold.
    `elsewhere` are the joint's other pictures. None means that what they hold is not known.
    """
    readings = [_judge_as_sized(code, sized, weld, elsewhere) for sized in sizings(flaws, weld.pixel)]
    return [
        replace(ruling, advice=Advice.NEEDS_PERSON, why=doubt)
        if ruling.advice is Advice.WITHIN and (doubt := _doubt(flaw, flaws))
        else ruling
        for flaw, ruling in zip(flaws, map(_over_all_sizes, *readings), strict=True)
    ]


def _over_all_sizes(recorded: Ruling, *others: Ruling) -> Ruling:
    """A flaw is within its limit only at every size, and exceeds it only if it does at the least."""
    least = others[0] if others else recorded
    strictest = min((recorded, *others), key=_strictness)
    if strictest.advice is Advice.EXCEEDS and {recorded.advice, least.advice} != {Advice.EXCEEDS}:
        return replace(strictest, advice=Advice.NEEDS_PERSON, why=Why.ONLY_A_BOX())
    return strictest if recorded.advice is Advice.WITHIN else recorded


def _judge_as_sized(
    code: Code, flaws: Sequence[Flaw], weld: ShownWeld, elsewhere: Sequence[Picture] | None
) -> list[Ruling]:
    readings = [_judge_as_named(code, named, weld, elsewhere) for named in namings(flaws)]
    return [min(rulings, key=_strictness) for rulings in zip(*readings, strict=True)]


def _doubt(flaw: Flaw, flaws: Sequence[Flaw]) -> Reason | None:
    """Why the flaw may be more than was measured."""
    if Kind.OTHER in (flaw.kind, flaw.other_kind):
        return Why.NO_NAME()
    if flaw.is_cut_off and not _is_lone_pore(flaw):
        return Why.CUT_OFF()
    if flaw.other_kind is Kind.PORE and any(
        other.kind is Kind.PORE and gap_between(flaw, other) <= PORE_GROUP_GAP_MM for other in flaws
    ):
        return Why.MAYBE_CLUSTER()
    return None


def _judge_as_named(
    code: Code, flaws: Sequence[Flaw], weld: ShownWeld, elsewhere: Sequence[Picture] | None
) -> list[Ruling]:
    rulings: list[list[Ruling]] = [[] for _ in flaws]
    for rule in code.rules:
        if not (_fits_weld(rule, weld) and (chosen := _chosen(rule, flaws))):
            continue
        members = [flaws[i] for i in chosen]
        found = [
            (index, _rule_on(rule, measured, weld, code.near_limit_percent))
            for index, measured in _measure(rule, members, weld)
        ]
        if rule.measure in _SUMS and (more := _most_elsewhere(rule, weld, elsewhere)):
            found += enumerate(
                _rule_with_others(rule, own, more, weld, code.near_limit_percent) for own in _sums(rule, members, weld)
            )
        for index, ruling in found:
            if ruling:
                rulings[chosen[index]].append(ruling)
    return [min(each or [_no_rule(code, flaw)], key=_strictness) for flaw, each in zip(flaws, rulings, strict=True)]


def _no_rule(code: Code, flaw: Flaw) -> Ruling:
    why = Why.NO_NAME() if flaw.kind is Kind.OTHER else Why.NO_RULE(code=code.name)
    return Ruling(advice=Advice.NEEDS_PERSON, rule="No rule", why=why)


def pore_limit(code: Code, thickness: float) -> float | None:
    """The smallest diameter that the table may refuse in a single pore."""
    weld = ShownWeld(thickness=thickness, pixel=0)
    limits = [
        _limit(rule, weld)
        for rule in code.rules
        if Kind.PORE in rule.flaws
        and rule.measure in (Measure.DIAMETER, Measure.NONE_PERMITTED)
        and _fits_weld(rule, weld)
    ]
    return min(limits, default=None)


def _is_lone_pore(flaw: Flaw) -> bool:
    return flaw.name.word == Kind.PORE


def _fits_weld(rule: Rule, weld: ShownWeld) -> bool:
    thickness_fits = (rule.thickness_over or 0) < weld.thickness <= (rule.thickness_up_to or math.inf)
    return thickness_fits and (weld.weld_length or weld.length_shown) < (rule.weld_shorter_than or math.inf)


def _chosen(rule: Rule, flaws: Sequence[Flaw]) -> list[int]:
    return [i for i, flaw in enumerate(flaws) if flaw.name.word in rule.flaws and _covers(rule, flaws, i)]


def _covers(rule: Rule, flaws: Sequence[Flaw], index: int) -> bool:
    flaw = flaws[index]
    is_group = flaw.name.is_group
    if rule.shape and flaw.is_elongated != (rule.shape == "elongated"):
        return False

    def has_neighbour(within: float) -> bool:
        return is_group or any(i != index and gap_between(flaw, other) < within for i, other in enumerate(flaws))

    if rule.nearest_at_least and has_neighbour(rule.nearest_at_least):
        return False
    return not rule.nearest_under or has_neighbour(rule.nearest_under)


def _measure(rule: Rule, flaws: Sequence[Flaw], weld: ShownWeld) -> Iterator[tuple[int, float | None]]:
    if rule.measure not in _SUMS:
        yield from enumerate(_size(rule.measure, flaw) for flaw in flaws)
        return
    for group in _summed_together(rule, flaws):
        yield from zip(group, _sums(rule, [flaws[index] for index in group], weld), strict=True)


def _summed_together(rule: Rule, flaws: Sequence[Flaw]) -> list[list[int]]:
    if rule.gap_times_longest:
        return chains(flaws, rule.gap_times_longest)
    if rule.aligned_at_least:
        return aligned(flaws, rule.aligned_at_least)
    return [list(range(len(flaws)))]


def _window(rule: Rule, weld: ShownWeld) -> float:
    """0 for the whole weld."""
    return rule.window or (rule.window_t or 0) * weld.thickness


def _sums(rule: Rule, flaws: Sequence[Flaw], weld: ShownWeld) -> list[float]:
    window = _window(rule, weld)
    if rule.measure is Measure.AREA_PERCENT:
        amounts = [100 * flaw.area / (window * _width_of(weld)) for flaw in flaws]
    else:
        amounts = [flaw.length for flaw in flaws]
    amounts = [0.0 if flaw.is_repeat else amount for flaw, amount in zip(flaws, amounts, strict=True)]
    return worst_sums(flaws, amounts, window) if window else [sum(amounts)] * len(flaws)


def _most_elsewhere(rule: Rule, weld: ShownWeld, elsewhere: Sequence[Picture] | None) -> float:
    """The most that other pictures can add to a sum. Nothing tells how they lie, so the worst are taken to adjoin."""
    if elsewhere is None:
        return math.inf
    if not elsewhere:
        return 0.0
    worst = sorted((_worst_sum(rule, picture) for picture in elsewhere), reverse=True)
    window, shortest = _window(rule, weld), min(each.weld.length_shown for each in elsewhere)
    if not (window and shortest):
        return sum(worst)
    # Besides this picture, a window holds whole ones and part of one more; of two, if it holds all of this one.
    return sum(worst[: math.ceil(window / shortest) + (window > weld.length_shown)])


def _worst_sum(rule: Rule, picture: Picture) -> float:
    readings = (named for sized in sizings(picture.flaws, picture.weld.pixel) for named in namings(sized))
    counted = ([flaws[i] for i in _chosen(rule, flaws)] for flaws in readings)
    return max((max(_sums(rule, flaws, picture.weld)) for flaws in counted if flaws), default=0.0)


def _rule_with_others(rule: Rule, own: float, more: float, weld: ShownWeld, near_percent: float) -> Ruling | None:
    """Films overlap and may not adjoin, so their total can clear a flaw but not condemn it."""
    ruling = _rule_on(rule, own + more, weld, near_percent)
    if ruling is None or ruling.advice is Advice.WITHIN:
        return None
    why = (
        Why.TOO_MANY_FILMS() if math.isinf(more) else Why.WITH_OTHER_FILMS(total=round(own + more, 2), unit=ruling.unit)
    )
    return replace(ruling, advice=Advice.NEEDS_PERSON, measured=round(own, 2), why=why)


def _width_of(weld: ShownWeld) -> float:
    return weld.weld_width or min(weld.thickness, _WIDEST_ASSUMED_MM)


def _size(measure: Measure, flaw: Flaw) -> float | None:
    if measure is Measure.NOT_MEASURABLE:
        return None
    if measure is Measure.WIDTH:
        return flaw.width
    if measure is Measure.DIAMETER and flaw.name.is_group:
        return flaw.largest_pore
    if measure is Measure.DIAMETER and _is_lone_pore(flaw):
        return flaw.largest_pore or flaw.length
    return flaw.length


def _limit(rule: Rule, weld: ShownWeld) -> float:
    limits = []
    if rule.limit:
        limits.append(rule.limit)
    if rule.limit_t:
        limits.append(rule.limit_t * weld.thickness)
    if rule.limit_percent_of_weld:
        limits.append(rule.limit_percent_of_weld / 100 * (weld.weld_length or weld.length_shown))
    return round(min(limits, default=0.0), 2)


def _rule_on(rule: Rule, measured: float | None, weld: ShownWeld, near_percent: float) -> Ruling | None:
    is_area = rule.measure is Measure.AREA_PERCENT
    limit = _limit(rule, weld)
    ruling = Ruling(
        advice=Advice.NEEDS_PERSON,
        rule=rule.name,
        measured=None if measured is None else round(measured, 2),
        limit=None if rule.measure is Measure.NOT_MEASURABLE else limit,
        unit="%" if is_area else "mm",
    )
    asked = Why.TABLE_ASKS(question=rule.ask_person) if rule.ask_person else None
    if ruling.measured is None:
        return replace(ruling, why=asked or Why.NOT_MEASURABLE())
    if rule.measure is Measure.NONE_PERMITTED:
        return replace(ruling, advice=Advice.EXCEEDS)

    margin = round(max(limit * near_percent / 100, 0 if is_area else weld.pixel), 6)
    excess = round(ruling.measured - limit, 6)
    is_within = excess <= -margin
    # Both stand-ins err on the strict side, so they can clear a flaw but not condemn it.
    if (rule.limit_percent_of_weld or rule.weld_shorter_than) and weld.weld_length is None:
        return None if is_within else replace(ruling, limit=None, why=Why.NO_WELD_LENGTH())
    if is_area and weld.weld_width is None and not is_within:
        return replace(ruling, why=Why.NO_WELD_WIDTH(assumed_mm=_width_of(weld)))
    if is_within:
        return replace(ruling, why=asked) if asked else replace(ruling, advice=Advice.WITHIN)
    if rule.ask_person_if_over:
        return replace(ruling, why=Why.TABLE_ASKS(question=rule.ask_person_if_over))
    if excess >= margin:
        return replace(ruling, advice=Advice.EXCEEDS)
    return replace(ruling, why=Why.NEAR_LIMIT())


def _strictness(ruling: Ruling) -> tuple[int, float]:
    """Chooses among the rulings on one flaw. Flaws are compared with each other in `seriousness`."""
    if ruling.measured is None or ruling.limit is None:
        return ruling.advice.rank, 0.0
    return ruling.advice.rank, -ruling.measured / ruling.limit if ruling.limit else -math.inf
