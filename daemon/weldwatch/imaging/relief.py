"""What the U-Nets see in place of grey levels, so that exposure and gain do not matter."""

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, Pixels, asinh, blur

OUTLINE_MM_PER_PX = 0.08
OVERVIEW_CHANNELS = 3

_GRAIN_BLOCK_PX = 12
# In 8-bit levels. Below this, a flat or clipped area would be amplified into noise.
_LEAST_GRAIN = 0.08


def tame_burnt_in_text(pixels: Pixels) -> Pixels:
    """Brings text that software wrote at the top of 16 bits down to the picture's own lightest value."""
    if pixels.dtype == np.uint8:
        return pixels
    sample, top = pixels[::3, ::3], int(pixels.max())
    lightest = int(sample.max(where=sample < top, initial=0))
    return np.minimum(pixels, lightest + 1) if 0 < 1.5 * lightest < top else pixels


def local_grain(image: Floats) -> Floats:
    """The strength of the grain around each pixel. Medians keep flaws and edges out of it."""
    height, width = image.shape
    fine = blur(image, 0.7)
    detail = cv2.absdiff(fine, blur(fine, 1.1))
    blocks = (max(1, width // _GRAIN_BLOCK_PX), max(1, height // _GRAIN_BLOCK_PX))
    coarse = blur(cv2.medianBlur(cv2.resize(detail, blocks, interpolation=cv2.INTER_AREA), 5), 1.0)
    grain: Floats = cv2.resize(np.maximum(coarse * 4, _LEAST_GRAIN), (width, height), interpolation=cv2.INTER_LINEAR)
    return grain


def valleys(smooth: Floats, width_px: int) -> Floats:
    """How far each pixel lies below its surroundings. Unlike a blurred copy, this leaves no halo on a slope."""
    return cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, np.ones((width_px, width_px), np.uint8))


def format_1_relief(image: Floats, grain: Floats) -> Floats:
    """What the outliner of model format 1 sees: fine detail, broad shape, and narrow and wide valleys, in grains."""
    smooth = blur(image, 1.1)
    channels = (
        (image - blur(image, 2.5)) / (2 * grain),
        (smooth - blur(image, 14)) / (3 * grain),
        valleys(smooth, 11) / grain - 0.5,
        valleys(smooth, 51) / (3 * grain) - 0.4,
    )
    return cv2.merge([asinh(channel) for channel in channels])


def overview(image: Floats, within: Mask | None = None) -> Floats:
    """A small picture's brightness and its structure at two sizes. Levels are taken from `within`."""
    low, high = np.percentile((image if within is None else image[within]).ravel()[::3], [2, 98])
    level = (image - np.float32(low)) / np.float32(max(high - low, 4))
    channels = (
        np.clip(level, -0.5, 1.5) * 2 - 1,
        (level - blur(level, 2)) * 40,
        (level - blur(level, 12)) * 15,
    )
    return cv2.merge([asinh(channel) for channel in channels])
