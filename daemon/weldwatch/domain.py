"""The values that pass between stages. Coordinates are (x, y) pixels of the upright original."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple, Self

from weldwatch.reasons import Reason, in_words

Point = tuple[int, int]
Polygon = tuple[Point, ...]


class Kind(StrEnum):
    """Kinds of flaw, the most serious first, each with its ISO 6520-1 number and its rank.

    A lower rank is more serious. Ranks are stored, so a new kind takes a free one between its neighbours.
    """

    iso_6520: str
    rank: int

    def __new__(cls, value: str, iso_6520: str = "", rank: int = 0) -> Self:
        kind = str.__new__(cls, value)
        kind._value_, kind.iso_6520, kind.rank = value, iso_6520, rank
        return kind

    CRACK = "crack", "100", 0
    LACK_OF_FUSION = "lack_of_fusion", "401", 10
    LACK_OF_PENETRATION = "lack_of_penetration", "402", 20
    BURN_THROUGH = "burn_through", "510", 22
    OTHER = "other", "600", 25
    """It stands out from the rest of its seam, and nothing can name it."""
    UNDERFILL = "underfill", "511", 28
    SLAG = "slag", "301", 30
    UNDERCUT = "undercut", "501", 40
    ROOT_CONCAVITY = "root_concavity", "515", 42
    MISALIGNMENT = "misalignment", "507", 44
    EXCESS_PENETRATION = "excess_penetration", "504", 46
    """Only a person names this and misalignment."""
    TUNGSTEN = "tungsten", "3041", 48
    PORE = "pore", "2011", 50

    @property
    def label(self) -> str:
        return "burn-through" if self is Kind.BURN_THROUGH else self.value.replace("_", " ")

    @property
    def is_planar(self) -> bool:
        return self in (Kind.CRACK, Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION)

    @property
    def is_grave(self) -> bool:
        """Whether it is presumed unacceptable until a code or a person shows otherwise."""
        return self.rank <= Kind.OTHER.rank

    @property
    def is_minor_when_small(self) -> bool:
        """Whether a lone one counts only from `relevant_pore_mm` up."""
        return self in (Kind.PORE, Kind.TUNGSTEN)


def gravest(kind: Kind, *others: Kind | None) -> Kind:
    """The most serious of the names that one flaw may have."""
    return min(filter(None, (kind, *others)), key=lambda each: each.rank)


ISO_PORE_CLUSTER = "2013"
ISO_PORE_LINE = "2014"
ISO_ELONGATED_CAVITY = "2015"
PORE_GROUP_GAP_MM = 2.5
"""Pores this close to one another count towards one cluster or line."""


_PORE_FORMS = {ISO_PORE_CLUSTER: "pore_cluster", ISO_PORE_LINE: "pore_line", ISO_ELONGATED_CAVITY: "elongated_cavity"}


class FlawName(NamedTuple):
    """A kind with its ISO 6520-1 number, which tells a lone pore from a cluster, a line and a cavity."""

    kind: Kind
    iso_6520: str

    @classmethod
    def of(cls, kind: Kind) -> Self:
        return cls(kind, kind.iso_6520)

    @property
    def word(self) -> str:
        """As acceptance tables and the API spell it."""
        return _PORE_FORMS.get(self.iso_6520, self.kind.value)

    @property
    def label(self) -> str:
        return self.word.replace("_", " ") if self.iso_6520 in _PORE_FORMS else self.kind.label

    @property
    def is_group(self) -> bool:
        return self.iso_6520 in (ISO_PORE_CLUSTER, ISO_PORE_LINE)


PORE_CLUSTER = FlawName(Kind.PORE, ISO_PORE_CLUSTER)
FLAW_NAMES = {name.word: name for name in (*map(FlawName.of, Kind), *(FlawName(Kind.PORE, iso) for iso in _PORE_FORMS))}
NAMES_TO_GIVE = {name.word: name for name in (*map(FlawName.of, Kind), PORE_CLUSTER)}
"""What a person can call a flaw."""


class Status(StrEnum):
    """What the machine says of a film."""

    SUSPECT = "suspect"
    CLEAR = "clear"
    NOT_EVALUABLE = "not_evaluable"

    @classmethod
    def of(cls, indications: "Iterable[Indication]", faults: Collection[Reason]) -> "Status":
        """A flaw that was seen counts even when another part could not be judged."""
        if any(indication.relevant for indication in indications):
            return cls.SUSPECT
        return cls.NOT_EVALUABLE if faults else cls.CLEAR

    @property
    def label(self) -> str:
        return "nothing found" if self is Status.CLEAR else self.value.replace("_", " ")


class FileState(StrEnum):
    """Where a file seen on a share stands in the ledger."""

    WAITING = "waiting"
    INSPECTED = "inspected"
    DUPLICATE = "duplicate"
    IGNORED = "ignored"
    FAILED = "failed"


class Verdict(StrEnum):
    """What a person says of one indication."""

    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class ReviewState(StrEnum):
    """An indication's verdict, or that it has none yet."""

    UNREVIEWED = "unreviewed"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class Disposition(StrEnum):
    """What a person says of a film."""

    ACCEPT = "accept"
    REPAIR = "repair"
    RESHOOT = "reshoot"


class ScaleSource(StrEnum):
    OPTION = "option"
    SETTINGS = "settings"
    CALIBRATION = "calibration"
    FILM_WIDTH = "film_width"
    METADATA = "metadata"
    BELT = "belt"
    IQI = "iqi"


class Polarity(StrEnum):
    """How thick metal looks: light on film, dark on most detector images."""

    AUTO = "auto"
    WELD_LIGHT = "weld_light"
    WELD_DARK = "weld_dark"


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + (self.width - 1) / 2, self.y + (self.height - 1) / 2


@dataclass(frozen=True, kw_only=True)
class Scale:
    mm_per_px: float
    source: ScaleSource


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


@dataclass(frozen=True, kw_only=True)
class FilmHints:
    """What is known of a film before its pixels are read."""

    scale: Scale | None = None
    film_width_mm: float | None = None
    belt_unit_mm: float | None = None
    polarity: Polarity = Polarity.AUTO
    pore_limit_mm: float | None = None
    """The joint's acceptance limit for one pore. It lowers the relevant size, and never raises it."""


@dataclass(frozen=True, kw_only=True)
class FilmTags:
    """What a DICONDE file says of its weld."""

    component: str | None = None
    component_id: str | None = None
    welders: tuple[str, ...] = ()
    thickness_mm: float | None = None
    repair: str | None = None


@dataclass(frozen=True, kw_only=True)
class Shape:
    """The eight features of Carvalho et al."""

    aspect_ratio: float
    area_over_box: float
    box_ratio: float
    angle_deg: float
    radius_ratio: float
    roundness: float
    fractal_dimension: float
    mean_density: float


SHAPE_FEATURES = tuple(feature.name for feature in fields(Shape))


class Form(StrEnum):
    """How a person drew a flaw."""

    LINE = "line"
    CIRCLE = "circle"
    OUTLINE = "outline"
    BOX = "box"
    """The flaw lies somewhere inside, so the box only bounds its size."""


@dataclass(frozen=True, kw_only=True)
class MachineSize:
    box: Box
    length_px: float
    width_px: float


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """Says that an indication's outline and size are a person's."""

    form: Form
    machine: tuple[MachineSize, ...] = ()
    """The machine's indications that it stands for."""


@dataclass(frozen=True, kw_only=True)
class Indication:
    """One flaw as an inspector counts it: a whole crack, a lone pore, a cluster or a line of pores."""

    number: int
    """From 1, unique in its inspection, the most serious first."""
    page: int = 1
    kind: Kind
    iso_6520: str
    confidence: float
    relevant: bool = True
    """False for what is recorded but does not alone make a film suspect."""
    box: Box
    outlines: tuple[Polygon, ...]
    length_px: float
    width_px: float
    area_px: float
    largest_pore_px: float | None = None
    """The diameter of the largest member, for pores."""
    along_px: float
    """Where it starts along the seam."""
    across_px: float
    """Its centre's signed distance from the seam's centre line."""
    mm_per_px: float | None
    shape: Shape | None = None
    first_kind: Kind | None = None
    second_kind: Kind | None = None
    """The names given by the image networks and by the shape network, where they differ. `kind` is one of them."""
    drawing: Drawing | None = None

    @property
    def is_box(self) -> bool:
        return self.drawing is not None and self.drawing.form is Form.BOX

    @property
    def machine_sizes(self) -> tuple[MachineSize, ...]:
        if self.drawing:
            return self.drawing.machine
        return (MachineSize(box=self.box, length_px=self.length_px, width_px=self.width_px),)

    def in_place_of(self, flags: Sequence["Indication"]) -> Self:
        """A person's drawing, with the machine's name for the gravest of these and its sizes of them all."""
        assert self.drawing
        sizes = tuple(dict.fromkeys(size for each in flags for size in each.machine_sizes))
        flag = min(flags, key=lambda each: each.kind.rank, default=self)
        said = {name: getattr(flag, name) for name in ("kind", "confidence", "first_kind", "second_kind")}
        iso_6520 = self.iso_6520 if flag.kind is self.kind else flag.iso_6520
        return replace(self, drawing=replace(self.drawing, machine=sizes), iso_6520=iso_6520, **said)

    @property
    def disputed(self) -> bool:
        return self.second_kind is not None

    @property
    def gravest_kind(self) -> Kind:
        return gravest(self.kind, self.first_kind, self.second_kind)

    def in_mm(self, pixels: float | None) -> float | None:
        return None if self.mm_per_px is None or pixels is None else round(pixels * self.mm_per_px, 2)

    @property
    def length_mm(self) -> float | None:
        return self.in_mm(self.length_px)

    @property
    def width_mm(self) -> float | None:
        return self.in_mm(self.width_px)

    @property
    def area_mm2(self) -> float | None:
        return None if self.mm_per_px is None else round(self.area_px * self.mm_per_px**2, 2)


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
