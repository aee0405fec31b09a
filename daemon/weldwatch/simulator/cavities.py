"""The shapes that every flaw is made of. Depths are in grains, so that what is labelled can be seen."""

import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.simulator.plate import BEAD_HEIGHT, Patch, Plate
from weldwatch.simulator.randomness import between, ramp, sign, wave

_FAINTEST_LABELLED = 0.35
# A cavity is about as deep as it is wide. On a fine film that makes it plain, and tells it from a shallow dent.
_LEAST_BEAD_HEIGHTS_A_MM = 0.04


def samples(length: float) -> Floats:
    """Positions along a groove, about its middle."""
    return np.linspace(-length / 2, length / 2, int(length / 0.04) + 3, dtype=np.float32)


def taper(along: Floats, tip: float) -> Floats:
    """1, falling to 0 over the last `tip` mm of each end."""
    tapered: Floats = np.sqrt(np.clip((along[-1] - np.abs(along)) / tip, 0, 1))
    return tapered


def least_depth(plate: Plate, width: float) -> float:
    """How deep a pore or an inclusion of this width is at the least."""
    return _LEAST_BEAD_HEIGHTS_A_MM * width * BEAD_HEIGHT / plate.grain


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
    """Cuts a groove. `path`, `width` and `depth` are given at each of `along`. A `skew` above 1 softens one edge."""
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
    # A groove that is narrower than a pixel is drawn wider, and so shallower.
    thinning = np.minimum(np.hypot(width / 2, 0.05) / half, 1)[index]
    outline = (offset < np.maximum(1, 1.3 * plate.mm_per_px / half)[index]) & (here > _FAINTEST_LABELLED)
    plate.hollow(patch, here * thinning * np.exp(-(offset**squareness)), outline)


def lens(
    plate: Plate, centre: tuple[float, float], angle: float, size: tuple[float, float], depth: float, *, bow: float
) -> None:
    """A smooth groove of `size` (length, width) that thins to both tips. Its middle lies `bow` mm off their line."""
    rng, along = plate.rng, samples(size[0])
    swell = (1 - (along / along[-1]) ** 2).clip(0) * np.exp(rng.normal(0, 0.5) * along / along[-1])
    path = bow * (1 - (along / along[-1]) ** 2 + rng.uniform(0, 0.5) * wave(rng, along, size[0] / 2))
    skew = between(rng, 0.6, 1.8)
    groove(plate, centre, angle, along, path, size[1] * swell**0.7, depth * swell ** rng.uniform(0.5, 1.5), skew=skew)


def bubble(plate: Plate, centre: tuple[float, float], diameter: float, depth: float, angle: float) -> None:
    """A pore: round, drawn out or shaped like a drop, and always smooth. Some are nearly flat."""
    rng = plate.rng
    long, short = diameter / 2, diameter / 2 * rng.uniform(0.6 if rng.random() < 0.75 else 0.3, 1.0)
    if patch := plate.patch(centre, (1.3 * long, 1.3 * long), angle):
        dent = rng.uniform(0, 0.16) * plate.texture(diameter / 2, diameter / 2, patch.along.shape)
        tapering = sign(rng) * rng.uniform(0.4, 0.9) if rng.random() < 0.2 else rng.normal(0, 0.1)
        pear = 1 + tapering * np.clip(patch.along / long, -1, 1)
        radius = ((patch.along / long) ** 2 + (patch.across / (short * pear)) ** 2) * np.maximum(1 + dent, 0.7)
        # A pore may be flattened to half its width.
        depth = max(depth, least_depth(plate, short))
        plate.hollow(patch, depth * np.maximum(1 - radius, 0) ** between(rng, 0.2, 1.4), radius < 1)


def blotch(
    plate: Plate, centre: tuple[float, float], size: tuple[float, float], angle: float, *, ragged: float, edge: float
) -> tuple[Patch, Floats] | None:
    """An uneven patch of `size` (length, width): 1 inside, falling to 0 over `edge` mm. None when off the plate."""
    rng, long, short = plate.rng, size[0] / 2, size[1] / 2
    patch = plate.patch(centre, (1.5 * long + edge, 1.5 * short + edge), angle)
    if patch is None:
        return None
    squareness, pear = rng.uniform(1.5, 3.5), 1 + rng.normal(0, 0.15) * np.clip(patch.along / long, -1, 1)
    along, across = np.abs(patch.along / long), np.abs(patch.across / (short * np.maximum(pear, 0.5)))
    radius = (along**squareness + across**squareness) ** (1 / squareness)
    radius *= np.clip(1 + ragged * plate.texture(1.2 * short, 1.2 * short, radius.shape), 0.8, 2)
    return patch, ramp((1 - radius) * short, max(edge, plate.mm_per_px))
