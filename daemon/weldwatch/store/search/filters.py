"""What a search of the history can ask for."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Any, Literal, Self, cast

from weldwatch.assessment.advice import Advice
from weldwatch.domain import SHAPE_FEATURES, Disposition, FileState, Kind, ReviewState, Status
from weldwatch.errors import InputError

Comparison = Literal["<", "<=", "=", ">=", ">"]

COMPARISONS: dict[str, Callable[[Any, float], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
_LIMIT = re.compile(r"([\w -]*\w) *([<>]=?|=) *([0-9]{1,9}(?:[.,][0-9]*)?|[.,][0-9]+)")


@dataclass(frozen=True)
class ShapeLimit:
    """A limit on one shape feature. An indication with no shape, such as one that a person drew, passes none."""

    feature: str
    """A field of `Shape`."""
    comparison: Comparison
    value: float

    def __post_init__(self) -> None:
        if self.feature not in SHAPE_FEATURES:
            raise InputError(f"shape: there is no feature {self.feature!r}: choose from {', '.join(SHAPE_FEATURES)}")
        if self.comparison not in COMPARISONS:
            raise InputError(f"shape: cannot compare by {self.comparison!r}: choose from {' '.join(COMPARISONS)}")

    @classmethod
    def read(cls, text: str) -> Self:
        found = _LIMIT.fullmatch(text.strip())
        if not found:
            raise InputError(f'shape: {text!r} will not do: write it as "aspect_ratio>5", in a shell with the quotes')
        feature = re.sub("[ -]+", "_", found[1].casefold())
        return cls(feature, cast(Comparison, found[2]), float(found[3].replace(",", ".")))


class GroupBy(StrEnum):
    WELDER = "welder"
    CLASS = "class"
    LINE = "line"
    JOINT = "joint"
    ADVICE = "advice"
    REVIEW = "review"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"

    @property
    def heading(self) -> str:
        is_period = self in (GroupBy.DAY, GroupBy.WEEK, GroupBy.MONTH)
        return self.capitalize() + " digitized" * is_period


@dataclass(frozen=True, kw_only=True)
class HistoryFilter:
    """What a search asks for. Every field that is set must hold; within a tuple, any value will do.

    A film passes the tests on indications if one of its indications passes them all.
    """

    since: datetime | None = None
    until: datetime | None = None
    """Exclusive. Both bound the time of digitizing."""
    welded_since: date | None = None
    welded_until: date | None = None
    """Inclusive. Both bound the weld log's date, and a film with none passes neither."""
    no_weld_date: bool = False
    shifts: tuple[str, ...] = ()
    """By name. The query then needs the shift calendar."""
    film_ids: tuple[int, ...] = ()
    name: str | None = None
    """Part of the path below the share, in any case. `*` and `?` are wildcards."""
    lettering: str | None = None
    """Part of a line of lead letters, whatever its case, spaces and signs."""
    states: tuple[FileState, ...] = ()
    statuses: tuple[Status, ...] = ()
    dispositions: tuple[Disposition, ...] = ()
    backlog: bool | None = None
    projects: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    joints: tuple[str, ...] = ()
    welders: tuple[str, ...] = ()
    unmatched: bool = False
    """Only films with no row in the weld log."""

    kinds: tuple[Kind, ...] = ()
    """Under either name while disputed. What a person dismissed is of no kind, unless `reviews` asks for it."""
    advice: tuple[Advice, ...] = ()
    reviews: tuple[ReviewState, ...] = ()
    relevant: bool = False
    """Leaves out what is recorded but does not make a film suspect."""
    disputed: bool = False
    """Only those on which the two opinions differ."""
    min_confidence: float | None = None
    max_confidence: float | None = None
    min_length_mm: float | None = None
    max_length_mm: float | None = None
    shape: tuple[ShapeLimit, ...] = ()
    """Unlike the other tuples, all of these must hold."""
