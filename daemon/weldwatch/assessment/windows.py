"""Sums along the seam, over the worst sliding window."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from weldwatch.assessment.advice import Flaw

_SHORTEST = 1e-3


def worst_sums(flaws: Sequence[Flaw], amounts: Sequence[float], window: float) -> list[float]:
    """For each flaw, the largest total in a window that holds part of it.

    A flaw's amount is spread evenly over its length, so a window counts only the part inside it.
    """
    spans = [(flaw.along, flaw.along + max(flaw.length, _SHORTEST)) for flaw in flaws]
    changes = sorted(
        (place, sign * amount / (end - start))
        for (start, end), amount in zip(spans, amounts, strict=True)
        for place, sign in ((start, 1), (end, -1))
    )
    places = [place for place, _ in changes]
    rates = list(accumulate(change for _, change in changes))
    steps = (rate * (end - start) for rate, (start, end) in zip(rates, pairwise(places), strict=False))
    totals = list(accumulate(steps, initial=0.0))

    def total_before(place: float) -> float:
        index = bisect_right(places, place) - 1
        return 0.0 if index < 0 else totals[index] + rates[index] * (place - places[index])

    # The worst window starts where a flaw starts, or ends where one ends.
    starts = sorted({start for start, _ in spans} | {end - window for _, end in spans})
    sums = [total_before(start + window) - total_before(start) for start in starts]
    return [
        max(sums[bisect_right(starts, start - window + _SHORTEST / 2) : bisect_left(starts, end)])
        for start, end in spans
    ]


def chains(flaws: Sequence[Flaw], gap_times_longest: float) -> list[list[int]]:
    """Groups of two or more flaws, by index, with no gap over that multiple of the group's longest."""
    groups: list[tuple[list[int], float, float, float]] = []
    for index in sorted(range(len(flaws)), key=lambda index: flaws[index].along):
        members, start, longest = [index], flaws[index].along, flaws[index].length
        end = start + longest
        # A long newcomer can reach back over gaps that parted the groups before it.
        while groups and start - groups[-1][2] <= gap_times_longest * max(longest, groups[-1][3]):
            earlier, start, earlier_end, earlier_longest = groups.pop()
            members, end, longest = earlier + members, max(end, earlier_end), max(longest, earlier_longest)
        groups.append((members, start, end, longest))
    return [members for members, *_ in groups if len(members) > 1]


def aligned(flaws: Sequence[Flaw], at_least: int) -> list[list[int]]:
    """The largest groups, by index, whose members all touch one line along the seam."""
    edges = sorted(
        (flaw.across + side * flaw.width / 2, side, index) for index, flaw in enumerate(flaws) for side in (-1, 1)
    )
    groups, touched, has_grown = [], set(), False
    for _, side, index in edges:
        if side < 0:
            touched.add(index)
        else:
            if has_grown and len(touched) >= at_least:
                groups.append(sorted(touched))
            touched.remove(index)
        has_grown = side < 0
    return groups
