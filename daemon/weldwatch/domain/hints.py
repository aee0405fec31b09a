"""What is known of a film besides what its pixels show."""

from dataclasses import dataclass
from enum import StrEnum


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


@dataclass(frozen=True, kw_only=True)
class Scale:
    mm_per_px: float
    source: ScaleSource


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
