"""Fingerprints of simulated beads."""

from functools import cache

import cv2
import numpy as np

from weldwatch.inspection.fingerprint import fingerprint_of_band


@cache
def band(seed):
    """A simulated bead, straightened: 48 px across and 40 of its widths long."""
    ripple = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((48, 960), np.float32), (0, 0), 2)
    return 60 + np.hanning(48).astype(np.float32)[:, None] * (100 + 80 * ripple)


def bead(seed, start=0, stop=400, change=lambda levels: levels):
    levels = np.ascontiguousarray(change(band(seed)[:, start:stop]))
    return {"fingerprints": (fingerprint_of_band(levels, np.ones(levels.shape, bool)),)}


def disguised(levels):
    return 255 * (cv2.resize(levels, None, fx=0.87, fy=0.87)[:, ::-1] / 255) ** 1.4
