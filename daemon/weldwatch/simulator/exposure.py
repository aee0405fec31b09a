"""Turns thickness into the picture on a film."""

import numpy as np

from weldwatch.imaging.arrays import Floats, blur
from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between


def expose(plate: Plate) -> Floats:
    """Grey levels from 0 to 255, with thick metal light."""
    rng, pixel = plate.rng, plate.mm_per_px
    thickness = blur(plate.thickness, max(between(rng, 0.03, 0.11) / pixel, 0.3))
    grain = blur(rng.standard_normal(plate.shape, np.float32), max(between(rng, 0.018, 0.042) / pixel, 0.2))
    thickness += grain * np.float32(plate.grain * 0.08 / pixel)

    # Density follows the dose, which falls exponentially with thickness, and light falls
    # exponentially with density. The two constants are set by the greys of the parent metal and the bead.
    contrast = min(BEAD_HEIGHT / plate.grain * between(rng, 1.6, 5), 185)
    parent = 22 + (205 - contrast) * rng.random() ** 1.7
    density = -np.log(parent / 255)
    attenuation = np.log(density / -np.log((parent + contrast) / 255)) / (1.15 * BEAD_HEIGHT)
    dose = np.exp(np.minimum(thickness * np.float32(-attenuation), 5))
    light = np.exp(dose * np.float32(-density)) * plate.transmission
    scanner = rng.standard_normal(plate.shape, np.float32) * np.float32(rng.uniform(0.1, 0.5))
    picture: Floats = light * np.float32(rng.uniform(225, 255)) + scanner
    return picture
