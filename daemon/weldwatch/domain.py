"""The values that pass between stages. Coordinates are (x, y) pixels of the upright original."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import NamedTuple

Point = tuple[int, int]
Polygon = tuple[Point, ...]


class Kind(StrEnum):
    """Kinds of flaw, the most serious first."""

    CRACK = "crack"
    LACK_OF_FUSION = "lack_of_fusion"
    LACK_OF_PENETRATION = "lack_of_penetration"
    BURN_THROUGH = "burn_through"
    OTHER = "other"
    """It stands out from the rest of its seam, and nothing can name it."""
    UNDERFILL = "underfill"
    SLAG = "slag"
    UNDERCUT = "undercut"
    ROOT_CONCAVITY = "root_concavity"
    TUNGSTEN = "tungsten"
    PORE = "pore"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ")

    @property
    def rank(self) -> int:
        """0 for the most serious."""
        return list(Kind).index(self)

    @property
    def is_planar(self) -> bool:
        return self in (Kind.CRACK, Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION)

    @property
    def iso_6520(self) -> str:
        return _ISO_6520[self]


_ISO_6520 = {
    Kind.CRACK: "100",
    Kind.LACK_OF_FUSION: "401",
    Kind.LACK_OF_PENETRATION: "402",
    Kind.BURN_THROUGH: "510",
    Kind.OTHER: "600",
    Kind.UNDERFILL: "511",
    Kind.SLAG: "301",
    Kind.UNDERCUT: "501",
    Kind.ROOT_CONCAVITY: "515",
    Kind.TUNGSTEN: "3041",
    Kind.PORE: "2011",
}
ISO_PORE_CLUSTER = "2013"
ISO_PORE_LINE = "2014"
ISO_ELONGATED_CAVITY = "2015"
PORE_GROUP_GAP_MM = 2.5
"""Pores this close to one another count towards one cluster or line."""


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
        return min(filter(None, (self.kind, self.first_kind, self.second_kind)), key=lambda kind: kind.rank)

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
    reason: str | None = None
    scale: Scale | None = None
    inspected: tuple[Polygon, ...] = ()
    seam_length_px: float = 0.0
    strip_breaks_px: tuple[float, ...] = ()
    """Positions along the seam at which one strip ends and the next begins."""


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
    reason: str | None = None
    pages: tuple[Page, ...] = ()
    indications: tuple[Indication, ...] = ()
    tags: FilmTags = FilmTags()
    model: ModelStamp
    seconds: float = 0.0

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
