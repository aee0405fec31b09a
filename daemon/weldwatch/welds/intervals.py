"""Stretches of a weld between two positions, such as 30-60 on a number belt or B-C between two marks."""

import re
from functools import lru_cache
from typing import NamedTuple

_POSITION = r"\d{1,4}(?:\.\d)?|[a-z]"
_INTERVAL = re.compile(
    rf"(?<![^\W_]|[.-])({_POSITION}) ?(?:-|\u2013|to) ?({_POSITION}) ?(mm|cm|in)?(?![^\W_]|[.-]\d)", re.IGNORECASE
)
_UNITS_MM = {"mm": 1.0, "cm": 10.0, "in": 25.4}


class Span(NamedTuple):
    """Across the zero mark of a girth weld, the end is the smaller number."""

    start: float
    end: float

    @property
    def wraps(self) -> bool:
        return self.end < self.start or self.start == self.end == 0

    @property
    def middle(self) -> "Span":
        """One point. That of a span across the zero mark is not known, but it lies near 0."""
        at = 0 if self.end < self.start else (self.start + self.end) / 2
        return Span(at, at + 1e-6)

    def holds(self, other: "Span") -> bool:
        return all(any(a <= c and d <= b for a, b in self._pieces()) for c, d in other._pieces())

    def meets(self, other: "Span") -> bool:
        return any(max(a, c) < min(b, d) for a, b in self._pieces() for c, d in other._pieces())

    def _pieces(self) -> list[tuple[float, float]]:
        if not self.wraps:
            return [self]
        return [(self.start, float("inf")), *([(float("-inf"), self.end)] if self.end else [])]


class Interval(NamedTuple):
    span: Span
    is_lettered: bool
    """Its positions are letters, and A is 0."""
    unit_mm: float | None


@lru_cache(maxsize=1024)
def interval_in(segment: str | None) -> Interval | None:
    """The interval that a film's segment names: 0-30, 30-60cm, "2 to 0" or A-B."""
    found = _INTERVAL.search(segment or "")
    if not found or found[1].isalpha() != found[2].isalpha():
        return None
    is_lettered = found[1].isalpha()
    start, end = (ord(each.upper()) - ord("A") if is_lettered else float(each) for each in found.group(1, 2))
    if start == end != 0:
        return None
    return Interval(Span(start, end), is_lettered, _UNITS_MM.get((found[3] or "").lower()))
