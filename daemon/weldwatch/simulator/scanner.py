"""What a scanner, a video grabber or a camera does to a picture."""

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, blur, through_jpeg
from weldwatch.simulator.randomness import between


def scan(rng: Generator, picture: Floats, zoom: float) -> Floats:
    """Digitises it with `zoom` pixels to one of its own, in 8 bits."""
    scanned = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    if rng.random() < 0.4:
        # Most of the film's grain is finer than this scanner's optics.
        scanned = cv2.GaussianBlur(scanned, (0, 0), rng.uniform(0.5, 0.9))
    scanned = (scanned + rng.standard_normal(scanned.shape, np.float32) * between(rng, 0.15, 1.2)).astype(np.float32)
    if rng.random() < 0.5:
        _sensor_lines(rng, scanned if rng.random() < 0.7 else scanned.T)
    scanned = retouch(rng, scanned)
    return through_jpeg(scanned, int(rng.integers(65, 96))) if rng.random() < 0.75 else scanned.clip(0, 255).round()


def retouch(rng: Generator, picture: Floats) -> Floats:
    """What software does to a picture before anyone sees it: tone curves with kinks, noise reduction and sharpening."""
    if rng.random() < 0.3:
        knots = np.linspace(0, 255, rng.integers(5, 16))
        curve = np.cumsum(np.exp(rng.normal(0, rng.uniform(0.05, 0.35), len(knots))))
        picture = np.interp(picture, knots, (curve - curve[0]) * 255 / np.ptp(curve)).astype(np.float32)
    if rng.random() < 0.08:
        picture = (picture + 2 * cv2.medianBlur(picture, 3)) / 3
    if rng.random() < 0.2:
        picture = picture + between(rng, 0.3, 1.5) * (picture - blur(picture, between(rng, 0.8, 4)))
    retouched: Floats = picture.clip(0, 255)
    return retouched.round() if rng.random() < 0.3 else retouched


def _sensor_lines(rng: Generator, rows: Floats) -> None:
    """Odd and even cells of the sensor differ in gain, and a dirty cell draws a line through the whole picture."""
    gain = rng.normal(0, between(rng, 0.0005, 0.004), len(rows))
    gain[::2] += between(rng, 0.002, 0.04)
    if rng.random() < 0.2:
        gain[rng.integers(len(rows))] += rng.uniform(-0.03, 0.1)
    rows *= (1 + gain[:, None]).astype(np.float32)
