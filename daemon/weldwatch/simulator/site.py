"""The place on a seam where a flaw is made."""

from dataclasses import dataclass

import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.simulator.cavities import samples
from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between, jagged, wave
from weldwatch.simulator.seam import WeldLines


@dataclass(frozen=True)
class Site:
    """Where a flaw goes. A `plain` one is among the easier to see."""

    plate: Plate
    seam: WeldLines
    x: float
    room: float
    plain: bool = False

    def point(self, across: float, dx: float = 0.0) -> tuple[float, float]:
        """A point on the seam. `across` runs from -1 at one toe to 1 at the other."""
        x = self.x + dx
        return x, float(np.interp(x, self.plate.x, self.seam.centre)) + across * self.seam.width / 2

    def follow(self, line: Floats, along: Floats) -> tuple[tuple[float, float], Floats]:
        """The centre and path of a groove on one of the seam's lines."""
        y = np.interp(self.x + along, self.plate.x, line).astype(np.float32)
        return (self.x, float(y.mean())), y - y.mean()

    def size(self, low: float, high: float) -> float:
        return between(self.plate.rng, (low * high) ** 0.5 if self.plain else low, high)

    def extent(self, shortest: float) -> Floats:
        return samples(self.size(min(shortest, self.room), self.room))

    def bead_heights(self, low: float, high: float) -> float:
        """A depth in grains, for a flaw whose depth goes by the weld's and not by what the film can show."""
        return self.size(low, high) * BEAD_HEIGHT / self.plate.grain

    def standing_out(self, most_bead_heights: float) -> float:
        """A depth in grains, for a soft flaw. On a rough bead it must be deeper, or it would be one more ripple."""
        plate = self.plate
        rows = np.clip(self.seam.centre / plate.mm_per_px, 0, plate.shape[0] - 1).astype(int)
        roughness = float(plate.weld_metal[rows, np.arange(len(rows))].std()) / BEAD_HEIGHT
        return self.bead_heights(min(0.15 + 3 * roughness, 0.8), most_bead_heights) + 3

    def coming_and_going(self, along: Floats, chance: float) -> Floats:
        """A flaw's changing strength, about 1. With `chance`, it also breaks off in places."""
        rng = self.plate.rng
        strength = np.exp(rng.uniform(0.02, 0.45) * jagged(rng, along, between(rng, 2, 10), 0.8))
        if not self.plain and rng.random() < chance:
            strength *= np.clip(2 * wave(rng, along, between(rng, 1.5, 7)) + rng.uniform(0.6, 2), 0, 1)
        return strength
