"""Turns thickness into the picture on a film or a detector."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, blur
from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between

ToneCurve = Callable[[Floats], Floats]
"""From thickness to grey levels, with thick metal light. They may leave the range from 0 to 255."""

_FAINTEST_IN_GRAINS, _FAINTEST_IN_LEVELS = 0.4, 0.55


def film_curve(plate: Plate, *, harsh: bool = False) -> ToneCurve:
    """A film's tone curve. A `harsh` scan is dark and flat in the metal, and burns out where it is thick."""
    # Density follows the dose, which falls exponentially with thickness, and light falls
    # exponentially with density. The two constants are set by the greys of the parent metal and the bead.
    rng = plate.rng
    contrast = float(np.clip(BEAD_HEIGHT / plate.grain * between(rng, 0.7 if harsh else 1.6, 5), 14, 185))
    if harsh:
        # The radiographer exposes for the weld, so a thick part beside it leaves the bead little contrast.
        thickest = float(np.percentile(plate.thickness[::4, ::4], 85)) / BEAD_HEIGHT
        contrast = min(contrast, max(between(rng, 60, 260) / max(thickest, 1), 10))
    floor, white = (rng.uniform(0, 24), between(rng, 255, 900)) if harsh else (0, rng.uniform(225, 255))
    parent = (8 if harsh else 22) + (200 - contrast) * rng.random() ** (2.5 if harsh else 1.7)
    density = -np.log(parent / max(white, 255))
    attenuation = np.log(density / -np.log((parent + contrast) / max(white, 255))) / (1.15 * BEAD_HEIGHT)

    def curve(thickness: Floats) -> Floats:
        dose = np.exp(np.minimum(thickness * np.float32(-attenuation), 5))
        levels: Floats = np.exp(dose * np.float32(-density)) * np.float32(white) + np.float32(floor)
        return levels

    return curve


def detector_curve(plate: Plate) -> ToneCurve:
    """A detector's tone curve. It answers to the dose itself, and its window may cut off the parent metal."""
    rng = plate.rng
    attenuation = between(rng, 0.1, 2) / BEAD_HEIGHT
    contrast = float(np.clip(BEAD_HEIGHT / plate.grain * between(rng, 1.2, 5), 25, 200))
    parent = rng.uniform(-0.25 * contrast, 235 - contrast) if rng.random() < 0.7 else rng.uniform(-0.3, 0.1) * contrast
    gain = contrast / (1 - np.exp(-1.3 * attenuation * BEAD_HEIGHT))

    def curve(thickness: Floats) -> Floats:
        dose = np.exp(np.minimum(thickness * np.float32(-attenuation), 5))
        levels: Floats = np.float32(parent) + np.float32(gain) * (1 - dose)
        return levels

    return curve


def expose(plate: Plate, curve: ToneCurve, *, softest: float = 0.11, grain_share: float = 1.0) -> Floats:
    """Grey levels from 0 to 255. A flaw that leaves no trace in them loses its label.

    `softest` is the greatest unsharpness, in mm.
    """
    rng, pixel = plate.rng, plate.mm_per_px
    unsharpness = max(between(rng, 0.03, softest) / pixel, 0.3)
    thickness = blur(plate.thickness, unsharpness)
    strength = grain_share * plate.grain * 0.08 / pixel
    _unlabel_unseen(plate, curve, thickness, unsharpness, strength)
    grain = blur(rng.standard_normal(plate.shape, np.float32), max(_grain_mm(rng) / pixel, 0.2))
    scanner = rng.standard_normal(plate.shape, np.float32) * np.float32(rng.uniform(0.1, 0.5) * grain_share)
    picture: Floats = np.clip(curve(thickness + grain * np.float32(strength)) * plate.transmission + scanner, 0, 255)
    return picture


def _grain_mm(rng: Generator) -> float:
    """Fast film and gamma rays give the coarser kind."""
    return between(rng, 0.018, 0.042 if rng.random() < 0.8 else 0.07)


def _unlabel_unseen(plate: Plate, curve: ToneCurve, thickness: Floats, unsharpness: float, grain: float) -> None:
    where = np.unravel_index(np.flatnonzero(plate.flaws > 0), plate.shape)
    if not where[0].size:
        return
    hollows = blur(plate.hollows, unsharpness)
    # A flaw's rim is judged by its middle.
    deepest = cv2.dilate(np.abs(hollows), np.ones((3, 3), np.uint8))[where]
    sound = thickness[where] + hollows[where]
    change = np.clip(curve(sound), 0, 255) - np.clip(curve(sound - deepest * np.sign(hollows[where])), 0, 255)
    plate.flaws[where] *= (deepest > _FAINTEST_IN_GRAINS * grain) & (np.abs(change) > _FAINTEST_IN_LEVELS)
