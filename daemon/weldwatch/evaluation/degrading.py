"""Simulates a poor archive's copy of a tile, to measure how much accuracy that costs."""

import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, Pixels, blur, to_bytes

DEGRADATION = "half the contrast, twice the noise power, and light that varies by 10% across each tile"


def degrade(rng: Generator, tile: Pixels) -> Floats:
    levels = tile.astype(np.float32)
    noise = rng.normal(0, 1.4826 * np.median(np.abs(levels - blur(levels, 2))), levels.shape)
    flat = levels.mean() + (levels + noise - levels.mean()) / 2
    direction, ramp = rng.uniform(0, 2 * np.pi), np.linspace(-0.05, 0.05, len(tile))
    light = 1 + np.cos(direction) * ramp[None, :] + np.sin(direction) * ramp[:, None]
    return to_bytes(flat * light).astype(np.float32)
