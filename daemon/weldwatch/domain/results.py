"""The result of inspecting a file."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from weldwatch.domain.hints import FilmTags, Scale
from weldwatch.domain.indications import Indication
from weldwatch.domain.lead import Belt, Iqi, Lettering
from weldwatch.domain.places import Box, Polygon
from weldwatch.domain.states import Status
from weldwatch.reasons import Reason, in_words


@dataclass(frozen=True, kw_only=True)
class Tone:
    """A bead's median grey and grain, in percent of the greatest value that its file can hold."""

    grey: float
    grain: float


@dataclass(frozen=True, kw_only=True)
class Page:
    """One picture in a file. Only TIFF and DICONDE files hold more than one."""

    number: int = 1
    width: int
    height: int
    status: Status
    reasons: tuple[Reason, ...] = ()
    """Why it, or a part of it, could not be judged."""
    reason: str | None = field(init=False, default=None)
    """The same as a sentence."""
    scale: Scale | None = None
    inspected: tuple[Polygon, ...] = ()
    seam_length_px: float = 0.0
    strip_breaks_px: tuple[float, ...] = ()
    """Positions along the seam at which one strip ends and the next begins."""
    strips: tuple[Polygon, ...] = ()
    """The corners of each film in the picture. Whatever has a `strip` counts these from 1."""
    lettering: tuple[Lettering, ...] = ()
    lettering_beside: tuple[Lettering, ...] = ()
    """In the record of one of several films in a picture, that of the others."""
    fingerprints: tuple[bytes, ...] = field(default=(), repr=False)
    """Of each strip's bead. They are stored apart, so a page that is read back has none."""
    belts: tuple[Belt, ...] = ()
    """At most one for each strip."""
    iqis: tuple[Iqi, ...] = ()
    tone: Tone | None = None
    """Of the first weld that was inspected."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "reason", in_words(self.reasons))

    def strip_at(self, point: tuple[float, float]) -> int:
        """The number of the strip that a point lies on, or nearest to."""
        return min(range(len(self.strips)), key=lambda n: _outside_by(self.strips[n], point), default=0) + 1

    def is_on_a_film(self, point: tuple[float, float]) -> bool:
        """With no film found, the whole picture counts as one."""
        return not self.strips or any(_outside_by(corners, point) <= 0 for corners in self.strips)

    def belt_span(self, box: Box) -> tuple[float, float] | tuple[None, None]:
        """An indication's `belt_from` and `belt_to`, on the belt of its own strip."""
        strip = self.strip_at(box.centre)
        return next((belt.span(box) for belt in self.belts if belt.strip == strip), (None, None))


def _outside_by(corners: Polygon, point: tuple[float, float]) -> float:
    """How far a point lies beyond the sides of a convex polygon whose corners run clockwise. Negative inside."""
    x, y = point
    sides = pairwise((*corners, corners[0]))
    return max(((x - a[0]) * (b[1] - a[1]) - (y - a[1]) * (b[0] - a[0])) / (math.dist(a, b) or 1) for a, b in sides)


@dataclass(frozen=True, kw_only=True)
class ModelStamp:
    """Which model made a result."""

    name: str
    sha256: str
    thresholds: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """The result for one file. It has no pages when the file could not be read."""

    status: Status
    reasons: tuple[Reason, ...] = ()
    """Why it, or a part of it, could not be judged: those of all its pages, or why it has none."""
    pages: tuple[Page, ...] = ()
    indications: tuple[Indication, ...] = ()
    tags: FilmTags = FilmTags()
    model: ModelStamp
    seconds: float = 0.0

    @classmethod
    def unread(cls, reason: Reason, model: ModelStamp) -> Self:
        return cls(status=Status.NOT_EVALUABLE, reasons=(reason,), model=model)

    @property
    def reason(self) -> str | None:
        return in_words(self.reasons)

    @property
    def scale(self) -> Scale | None:
        return self.pages[0].scale if self.pages else None


@dataclass(frozen=True, kw_only=True)
class Pictures:
    """JPEG files made while the pixels are in memory, so that no report decodes a film again."""

    overlays: dict[int, bytes] = field(default_factory=dict)
    """By page number."""
    crops: dict[int, bytes] = field(default_factory=dict)
    """By indication number."""
    strips: dict[tuple[int, int], bytes] = field(default_factory=dict)
    """An overlay of each film in a picture that holds several, by the numbers of its page and strip."""
