"""The two shapes that every flaw is made of. Depths are in grains, so that what is labelled can be seen."""

import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.simulator.plate import Plate

_FAINTEST_LABELLED = 0.35


def samples(length: float) -> Floats:
    """Positions along a groove, about its middle."""
    return np.linspace(-length / 2, length / 2, int(length / 0.04) + 3, dtype=np.float32)


def taper(along: Floats, tip: float) -> Floats:
    """1, falling to 0 over the last `tip` mm of each end."""
    tapered: Floats = np.sqrt(np.clip((along[-1] - np.abs(along)) / tip, 0, 1))
    return tapered


def groove(
    plate: Plate,
    centre: tuple[float, float],
    angle: float,
    along: Floats,
    path: Floats,
    width: Floats,
    depth: Floats,
    *,
    squareness: float = 2.0,
    skew: float = 1.0,
) -> None:
    """`path`, `width` and `depth` are given at each of `along`. A `skew` above 1 softens one edge."""
    half = np.hypot(width / 2, plate.mm_per_px * 0.6)
    patch = plate.patch(centre, (float(along[-1]), float(np.abs(path).max() + 2.5 * half.max() * skew)), angle)
    if patch is None:
        return
    index = np.rint((patch.along - along[0]) / (along[1] - along[0])).astype(np.int32)
    within = (index >= 0) & (index < len(along))
    index = index.clip(0, len(along) - 1)
    offset = (patch.across - path[index]) / half[index]
    offset = np.minimum(np.where(offset > 0, offset / skew, -offset), 4)
    here = depth[index] * within
    outline = (offset < np.maximum(1, 0.085 / half)[index]) & (here > _FAINTEST_LABELLED)
    plate.hollow(patch, here * np.exp(-(offset**squareness)), outline)


def bubble(plate: Plate, centre: tuple[float, float], diameter: float, depth: float, angle: float) -> None:
    rng = plate.rng
    long, short = diameter / 2, diameter / 2 * rng.uniform(0.6, 1.0)
    if patch := plate.patch(centre, (1.3 * long, 1.3 * long), angle):
        dent = rng.uniform(0, 0.16) * plate.texture(diameter / 2, diameter / 2, patch.along.shape)
        pear = 1 + rng.normal(0, 0.1) * np.clip(patch.along / long, -1, 1)
        radius = ((patch.along / long) ** 2 + (patch.across / (short * pear)) ** 2) * np.maximum(1 + dent, 0.7)
        plate.hollow(patch, depth * np.maximum(1 - radius, 0) ** rng.uniform(0.45, 0.9), radius < 1)
