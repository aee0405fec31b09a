"""Measures a film's own IQI wire, against which the contrast of virtual flaws is stated."""

from dataclasses import replace

import cv2
import numpy as np

from weldwatch.assessment.wires import WIRES
from weldwatch.domain import Wire
from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX, local_grain
from weldwatch.imaging.view import View
from weldwatch.training.planting import Gauge, Host

# The thinnest wire that shows stands 2 grains out, and is seen only by its length. A plain one is three steps thicker.
PLAIN_GRAINS, USUAL_GRAINS = 6.0, 8.0
# In pixels of OUTLINE_MM_PER_PX, from the wire's axis.
_REACH, _FLANK, _ADRIFT = 26, 17, 5
_SIGMAS_A_HALF_WIDTH, _HALF_WIDTH_A_DIAMETER = 2.355, 0.87
_UNSHARPNESS_MM, _USUAL_UNSHARPNESS_PX = (0.07, 0.3), 1.3


def gauge_of(host: Host) -> Gauge:
    """Measures the thinnest wire that is plainly visible on a seam's film. Without one, it takes a usual film's."""
    corners = host.seam.strip.film_corners.astype(np.float32)
    usual = Gauge(grains=USUAL_GRAINS, unsharpness_mm=_within_reason(_USUAL_UNSHARPNESS_PX * host.mm_per_px))
    own = (iqi for iqi in host.iqis if cv2.pointPolygonTest(corners, iqi.box.centre, False) > 0)
    wires = [wire for iqi in own for wire in iqi.wires]
    profiles = ((wire, _profile(host, wire)) for wire in wires)
    plain = [(profile.max(), wire, profile) for wire, profile in profiles if profile.max() >= PLAIN_GRAINS]
    if not plain:
        return usual
    grains, wire, profile = min(plain, key=lambda each: each[0])
    if not wire.name:
        return replace(usual, grains=round(float(grains), 2), wire="unnamed wire")
    width = np.count_nonzero(cv2.resize(profile[None], None, fx=8, fy=1) > grains / 2) / 8 * OUTLINE_MM_PER_PX
    blurred = max(width**2 - (_HALF_WIDTH_A_DIAMETER * WIRES[wire.name]) ** 2, 0) ** 0.5 / _SIGMAS_A_HALF_WIDTH
    return Gauge(grains=round(float(grains), 2), unsharpness_mm=_within_reason(blurred), wire=wire.name)


def _within_reason(unsharpness_mm: float) -> float:
    return round(float(np.clip(unsharpness_mm, *_UNSHARPNESS_MM)), 2)


def _profile(host: Host, wire: Wire) -> Floats:
    """How many grains lighter than its surroundings the film is, at each distance from the wire."""
    start, end = np.array(wire.ends)
    step, angle = host.seam.view.step, float(np.arctan2(*(end - start)[::-1]))
    length, across = round(float(np.hypot(*(end - start))) / step), np.arange(-_REACH, _REACH + 1)
    flanks, profiles = np.abs(across) >= _FLANK, []
    # Wires in a soft sleeve are not quite parallel.
    for turn in np.linspace(-2, 2, 9) * _ADRIFT / length:
        view = View.centred((start + end) / 2, step, angle + turn, length, len(across))
        picture = host.seam.strip.levels(view, host.seam.original)
        slope, level = np.polyfit(across[flanks], picture[flanks], 1)
        relief = np.sort((picture - level - slope * across[:, None]) / local_grain(picture), axis=1)
        profiles.append(relief[:, length // 10 : length - length // 10].mean(axis=1))
    sharpest: Floats = max(profiles, key=np.max)
    return sharpest
