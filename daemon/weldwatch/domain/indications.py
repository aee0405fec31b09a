"""A flaw that the machine found, or that a person drew."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Self

from weldwatch.domain.kinds import Kind, gravest
from weldwatch.domain.places import Box, Polygon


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
    """The two names of a flaw on which the networks differ. `kind` is one of them."""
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
