"""The size of a pixel, and making pixels square."""

import math
from typing import NamedTuple, cast

import cv2

from weldwatch.imaging.formats.page import Grey, check_sizes

# Cameras and editors write 72, 96, 180, 240, 300 or 350 dpi whatever the picture shows.
_LOWEST_SCANNER_DPI = 400
_HIGHEST_SCANNER_DPI = 12800


class Spacing(NamedTuple):
    """From one stored pixel to the next."""

    down: float
    across: float


def scanner_spacing(x_dpi: float, y_dpi: float) -> Spacing | None:
    """In millimetres, if only a film scanner would have written this resolution."""
    if all(_LOWEST_SCANNER_DPI <= round(dpi) <= _HIGHEST_SCANNER_DPI for dpi in (x_dpi, y_dpi)):
        return Spacing(down=round(25.4 / y_dpi, 5), across=round(25.4 / x_dpi, 5))
    return None


def squared(pixels: Grey, spacing: Spacing | None) -> Grey:
    """Stretches the coarser axis, so that the finer spacing holds in every direction."""
    if not spacing or math.isclose(*spacing, rel_tol=0.01):
        return pixels
    height, width = (round(side * step / min(spacing)) for side, step in zip(pixels.shape, spacing, strict=True))
    check_sizes([(width, height)])
    return cast(Grey, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR))


def finest(spacing: Spacing | None) -> float | None:
    return min(spacing) if spacing else None
