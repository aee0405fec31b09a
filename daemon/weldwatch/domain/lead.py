"""What is read from a film: its lead letters, number belt and IQIs."""

import math
from dataclasses import dataclass
from itertools import pairwise

from weldwatch.domain.places import Box, Point


@dataclass(frozen=True, kw_only=True)
class Lettering:
    """One line of lead letters, as it was read."""

    text: str
    """Capitals, digits, signs and spaces."""
    confidences: tuple[float, ...]
    """From 0 to 1, one for each character of `text`."""
    box: Box
    angle_deg: float = 0.0
    """The direction in which it reads, clockwise from the picture's x axis."""
    mirrored: bool = False
    """Once turned to read from left to right, it stands on its head and must be flipped from top to bottom."""
    strip: int = 1


@dataclass(frozen=True, kw_only=True)
class BeltMark:
    number: int
    at: Point


@dataclass(frozen=True, kw_only=True)
class Belt:
    """The numbers that run round the pipe, as far as one film shows them."""

    marks: tuple[BeltMark, ...]
    """In the order in which they count up, which two at least do. After the belt's end they start again from 0."""
    unit_mm: float | None = None
    """10 or 25.4. None unless something else on or about the film bears it out."""
    strip: int = 1
    circumference: float | None = None
    """Of the logged pipe, in the belt's unit. An inspection does not know it."""

    @property
    def px_per_unit(self) -> float:
        steps = [(a, b) for a, b in pairwise(self.marks) if b.number > a.number]
        return sum(math.dist(a.at, b.at) for a, b in steps) / sum(b.number - a.number for a, b in steps)

    @property
    def wraps_at(self) -> float | None:
        """The position that is 0 again, if the film shows the belt's end."""
        ends = ((a, b) for a, b in pairwise(self.marks) if b.number < a.number)
        return next((a.number + math.dist(a.at, b.at) / self.px_per_unit - b.number for a, b in ends), None)

    @property
    def ends_at(self) -> float | None:
        """The position that is 0 again, by the film or else by the log."""
        return self.wraps_at or self.circumference

    def position(self, point: tuple[float, float]) -> float:
        """The belt's reading abreast of a point, in its own unit. With no known end, it is negative before 0."""
        around, position = self.ends_at, self._unwrapped(point)
        return position % around if around else position

    def span(self, box: Box) -> tuple[float, float]:
        """Where a box starts and ends on the belt, to a tenth. Across 0, the end is the smaller number."""
        corners = [(x, y) for x in (box.x, box.x + box.width) for y in (box.y, box.y + box.height)]
        start, *_, end = sorted(corners, key=self._unwrapped)
        return round(self.position(start), 1), round(self.position(end), 1)

    def _unwrapped(self, point: tuple[float, float]) -> float:
        """Counts on past the belt's end. Between two marks it follows them, and beyond them the mean spacing."""
        (x0, y0), (x1, y1) = self.marks[0].at, self.marks[-1].at
        length = math.hypot(x1 - x0, y1 - y0)
        here, *places = (
            ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / length for x, y in (point, *(m.at for m in self.marks))
        )
        around, first = self.wraps_at or 0, self.marks[0].number
        numbers = [mark.number + around * (mark.number < first) for mark in self.marks]
        for (start, low), (end, high) in pairwise(zip(places, numbers, strict=True)):
            if start <= here < end:
                return low + (high - low) * (here - start) / (end - start)
        nearest = 0 if here < 0 else -1
        return numbers[nearest] + (here - places[nearest]) / self.px_per_unit


@dataclass(frozen=True, kw_only=True)
class Wire:
    ends: tuple[Point, Point]
    name: str | None = None
    """Such as W11 in an ISO set, or 8 in an ASTM set. None unless the tag was read."""


@dataclass(frozen=True, kw_only=True)
class Iqi:
    """A wire image quality indicator."""

    wires: tuple[Wire, ...]
    """Those that can be seen, the thickest first."""
    box: Box
    tag: str | None = None
    """Such as "6 FE JB"."""
    strip: int = 1

    @property
    def thinnest_wire(self) -> str | None:
        return self.wires[-1].name


def belt_words(start: float | None, end: float | None) -> str | None:
    """A stretch of the number belt as a person reads it."""
    if start is None or end is None:
        return None
    to = ", to " if start < 0 else " to "
    return to.join(f"{abs(each):g}" + " before 0" * (each < 0) for each in dict.fromkeys((start, end)))
