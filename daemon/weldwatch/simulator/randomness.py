"""Smooth functions. The random ones have a mean near 0 and a spread near 1."""

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats


def between(rng: Generator, low: float, high: float) -> float:
    """A random number that is uniform in the logarithm, as sizes and contrasts are."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sign(rng: Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def ramp(distance: Floats, width: float) -> Floats:
    """Rises smoothly from 0 to 1 over about `width`, where `distance` passes 0."""
    risen: Floats = 0.5 + 0.5 * np.tanh(distance * np.float32(2 / width))
    return risen


def wave(rng: Generator, along: Floats, period: float) -> Floats:
    """Smooth, changing over about `period`, at each position in `along`."""
    start = float(along.min())
    knots = int((float(along.max()) - start) / period) + 4
    fine = cv2.resize(rng.standard_normal((1, knots), np.float32), (knots * 8, 1), interpolation=cv2.INTER_CUBIC)
    values: Floats = np.interp((along - start) / period * 8 + rng.uniform(4, 12), np.arange(knots * 8), fine[0]).astype(
        "f"
    )
    return values


def jagged(rng: Generator, along: Floats, longest: float, shortest: float) -> Floats:
    """Waves of every period between the two, with equal slopes: the path of a crack."""
    periods = longest / 2.2 ** np.arange(max(1, int(np.log(longest / shortest) / np.log(2.2)) + 1))
    total: Floats = np.sum([wave(rng, along, period) * (period / longest) ** 0.85 for period in periods], axis=0)
    return total.astype(np.float32)


def field(rng: Generator, shape: tuple[int, ...], period_x: float, period_y: float) -> Floats:
    """Smooth noise in two dimensions. Periods are in pixels. Detail finer than a pixel averages away."""
    fade = min(1.0, period_x) * min(1.0, period_y)
    period_x, period_y = max(period_x, 1), max(period_y, 1)
    knots = rng.standard_normal((int(shape[0] / period_y) + 2, int(shape[1] / period_x) + 2), np.float32)
    return cv2.resize(knots * np.float32(fade**0.5), (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
