"""The values that pass between stages. Coordinates are (x, y) pixels of the upright original."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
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


@dataclass(frozen=True, kw_only=True)
class Scale:
    mm_per_px: float
    source: ScaleSource


@dataclass(frozen=True, kw_only=True)
class FilmHints:
    """What is known of a film before its pixels are read."""

    scale: Scale | None = None
    film_width_mm: float | None = None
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "reason", in_words(self.reasons))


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
