"""What else a picture's flaws may be: a boxed one has a range of sizes, and a disputed one two names."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from weldwatch.assessment.advice import Flaw
from weldwatch.domain import Kind


def sizings(flaws: Sequence[Flaw], pixel: float) -> list[Sequence[Flaw]]:
    """The flaws as recorded. With boxes, also the least that these hold, and a wide and a thin flaw on the diagonal."""
    if not any(flaw.is_box for flaw in flaws):
        return [flaws]
    least = [_least(flaws, index, pixel) for index in range(len(flaws))]
    diagonal = [replace(each, length=math.hypot(each.length, each.width)) if each.is_box else each for each in flaws]
    return [flaws, least, diagonal, [_thin(each, pixel) for each in diagonal]]


def namings(flaws: Sequence[Flaw]) -> list[Sequence[Flaw]]:
    """Sums and neighbours tie flaws together, so the whole picture is read as named, and once each way."""
    if not any(flaw.other_kind for flaw in flaws):
        return [flaws]
    return [flaws, *([_named(flaw, pick) for flaw in flaws] for pick in (min, max))]


def gap_between(one: Flaw, other: Flaw) -> float:
    along = max(one.along - other.along - other.length, other.along - one.along - one.length, 0)
    across = max(abs(one.across - other.across) - (one.width + other.width) / 2, 0)
    return round(math.hypot(along, across), 6)


def _least(flaws: Sequence[Flaw], index: int, pixel: float) -> Flaw:
    """A box may lie around a flaw that is on record already, and then only the longer of the two counts."""
    flaw = flaws[index]
    is_repeat = any(
        (flaw.is_box or other.is_box)
        and other.kind is flaw.kind
        and (other.length, i) > (flaw.length, index)
        and -flaw.length < flaw.along - other.along < other.length
        and not gap_between(flaw, other)
        for i, other in enumerate(flaws)
    )
    return replace(flaw if flaw.kind.is_minor_when_small else _thin(flaw, pixel), is_repeat=is_repeat)


def _thin(flaw: Flaw, pixel: float) -> Flaw:
    return replace(flaw, width=pixel, area=flaw.length * pixel) if flaw.is_box else flaw


def _named(flaw: Flaw, pick: Callable[..., Kind]) -> Flaw:
    kind = pick(flaw.kind, flaw.other_kind or flaw.kind, key=lambda each: each.rank)
    return flaw if kind is flaw.kind else replace(flaw, kind=kind, iso_6520=kind.iso_6520)
