"""The thing being radiographed: a map of thickness, and the truth about what is in it. Lengths are in mm."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Box, Kind
from weldwatch.imaging.arrays import Floats, Mask
from weldwatch.simulator.randomness import field

BEAD_HEIGHT = 2.5


@dataclass(frozen=True)
class Patch:
    """Part of a plate, with each pixel's position along and across a local axis."""

    where: tuple[slice, slice]
    along: Floats
    across: Floats


class Plate:
    def __init__(self, rng: Generator, shape: tuple[int, int], mm_per_px: float, bead_in_grains: float) -> None:
        self.rng = rng
        self.shape = shape
        self.mm_per_px = mm_per_px
        self.height, self.length = shape[0] * mm_per_px, shape[1] * mm_per_px
        self.x = np.arange(shape[1], dtype=np.float32) * np.float32(mm_per_px)
        self.y = np.arange(shape[0], dtype=np.float32)[:, None] * np.float32(mm_per_px)
        self.grain = BEAD_HEIGHT / bead_in_grains
        """The change in thickness that shows as strongly as the grain of a 0.08 mm pixel."""
        self.thickness: Floats = np.zeros(shape, np.float32)
        """Relative to the parent metal."""
        self.weld_metal: Floats = np.zeros(shape, np.float32)
        """The part of `thickness` that is cap and root."""
        self.hollows: Floats = np.zeros(shape, np.float32)
        """What flaws have taken from `thickness`. A dense inclusion takes a negative amount."""
        self.transmission: Floats = np.ones(shape, np.float32)
        """What lies on the developed film: ink, dust, scratches."""
        self.bead: Mask = np.zeros(shape, bool)
        self.markers: Mask = np.zeros(shape, bool)
        self.flaws = np.zeros(shape, np.uint8)
        """0, or the flaw's position in `kinds` plus 1."""
        self.kinds: list[Kind] = []

    def count(self, per_100_mm: float) -> int:
        return int(self.rng.poisson(per_100_mm * self.length / 100))

    def anywhere(self) -> tuple[float, float]:
        return self.rng.uniform(0, self.length), self.rng.uniform(0, self.height)

    def texture(self, period_x: float, period_y: float, shape: tuple[int, ...] | None = None) -> Floats:
        return field(self.rng, shape or self.shape, period_x / self.mm_per_px, period_y / self.mm_per_px)

    def patch(self, centre: tuple[float, float], reach: tuple[float, float], angle: float = 0.0) -> Patch | None:
        """The pixels within `reach` (along, across) of `centre`, or None when they are all off the plate."""
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        columns = self._span(centre[0], reach[0] * abs(cos) + reach[1] * abs(sin), self.shape[1])
        rows = self._span(centre[1], reach[0] * abs(sin) + reach[1] * abs(cos), self.shape[0])
        dx, dy = self.x[columns] - float(centre[0]), self.y[rows] - float(centre[1])
        return Patch((rows, columns), dx * cos + dy * sin, dy * cos - dx * sin) if dx.size and dy.size else None

    def deposit(self, metal: Floats) -> None:
        self.thickness += metal
        self.weld_metal += metal

    def begin_flaw(self, kind: Kind) -> None:
        self.kinds.append(kind)

    def hollow(self, patch: Patch, depth_in_grains: Floats, outline: Mask) -> None:
        """Takes metal away for the flaw last begun."""
        self.thickness[patch.where] -= depth_in_grains * self.grain
        self.hollows[patch.where] += depth_in_grains * self.grain
        self.flaws[patch.where][outline] = len(self.kinds)

    def flaw_boxes(self) -> list[tuple[Kind, Box]]:
        boxes = []
        for number, kind in enumerate(self.kinds, start=1):
            box = Box(*cv2.boundingRect((self.flaws == number).view(np.uint8)))
            if box.width:
                boxes.append((kind, box))
        return boxes

    def _span(self, centre: float, reach: float, size: int) -> slice:
        low, high = (centre - reach) / self.mm_per_px - 2, (centre + reach) / self.mm_per_px + 3
        return slice(min(max(int(low), 0), size), min(max(int(high), 0), size))
