"""Harmless things that change the thickness: the part's finish, spatter and dents."""

import numpy as np

from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between, sign, wave

_HIGHEST_SPATTER = 0.35 * BEAD_HEIGHT
_COARSEST_WITH_SPECKS = 0.7


def add_surface(plate: Plate) -> None:
    rng = plate.rng
    plate.thickness += BEAD_HEIGHT * rng.uniform(0, 0.12) * plate.texture(rng.uniform(40, 150), rng.uniform(25, 80))
    for period in (between(rng, 0.25, 0.8), between(rng, 0.8, 4)):
        # Mill scale and rust, or the streaks that rolling and grinding leave.
        stretch = 1 if rng.random() < 0.6 else between(rng, 0.15, 8)
        mottle = between(rng, 0.04, 0.4) * (3 if rng.random() < 0.08 else 1)
        plate.thickness += plate.grain * mottle * plate.texture(period * stretch**0.5, period / stretch**0.5)
    if rng.random() < 0.08:
        depth, period = plate.grain * between(rng, 0.5, 5), between(rng, 0.5, 1.5)
        plate.thickness += np.where(plate.bead, 0, depth * plate.texture(period, period))
    if rng.random() < 0.25:
        plate.thickness += plate.grain * between(rng, 0.05, 0.3) * wave(rng, plate.x, between(rng, 0.1, 1))
    if plate.mm_per_px > _COARSEST_WITH_SPECKS:
        return
    for _ in range(plate.count(between(rng, 0.5, 25))):
        radius = between(rng, 0.1, 1.4)
        if patch := plate.patch(plate.anywhere(), (radius, radius)):
            ball = np.sqrt(np.maximum(radius**2 - patch.along**2 - patch.across**2, 0))
            plate.thickness[patch.where] += ball * min(rng.uniform(0.3, 1.5), _HIGHEST_SPATTER / radius)
    for _ in range(plate.count(between(rng, 0.5, 14))):
        _dent(plate)
    for _ in range(plate.count(between(rng, 3, 60)) if rng.random() < 0.6 else 0):
        _smudge(plate)


def _smudge(plate: Plate) -> None:
    """A short mark that barely shows. Every real film has some, and no inspector would call one."""
    rng = plate.rng
    long, short = between(rng, 0.3, 2.2), between(rng, 0.1, 0.35)
    angle = rng.normal(0, 0.15) if rng.random() < 0.7 else rng.uniform(0, np.pi)
    if patch := plate.patch(plate.anywhere(), (2 * long, 3 * short), angle):
        shape = np.exp(-np.minimum((patch.along / long) ** 2 + (patch.across / short) ** 2, 20))
        plate.thickness[patch.where] -= plate.grain * rng.uniform(0.5, 2) * (1 if rng.random() < 0.75 else -1) * shape


def _dent(plate: Plate) -> None:
    """Shallow for its size, unlike a pore. Some have the rim of a dried drop of water."""
    rng = plate.rng
    long, short = between(rng, 0.7, 6), between(rng, 0.7, 4)
    if patch := plate.patch(plate.anywhere(), (1.6 * long, 1.6 * short)):
        radius = np.hypot(patch.along / long, patch.across / short)
        radius *= np.maximum(1 + 0.18 * plate.texture(short, short, radius.shape), 0.7)
        # On the bead, a spot with a clear rim could be a pore, and must never be learnt as harmless.
        steepness = np.where(plate.bead[patch.where], 1, rng.uniform(1, 5)).astype(np.float32)
        shape = np.clip((1 - radius) * steepness, 0, 1)
        if rng.random() < 0.25:
            shape = sign(rng) * 0.4 * shape + 0.8 * np.exp(-(((radius - 1) * short / 0.25) ** 2))
        depth = max(plate.grain * rng.uniform(0.6, 2.2), BEAD_HEIGHT * rng.uniform(0, 0.025) * min(long, short))
        plate.thickness[patch.where] -= depth * shape
