"""Limits on an indication's shape features, such as aspect_ratio>5."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self, cast

from weldwatch.domain import SHAPE_FEATURES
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
    """An indication with no shape, such as one that a person drew, passes none."""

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
