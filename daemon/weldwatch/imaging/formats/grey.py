"""Converts stored samples to grey. All lossless formats share these steps, so they give the same pixels."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from weldwatch.imaging.formats.page import Grey, damaged, unsupported

_BAND_ROWS = 256
_SAMPLES_A_SIDE = 512
_OUTLIER_SPANS = 4


def to_grey(samples: NDArray[Any], *, bgr: bool = False) -> Grey:
    """Converts rows by columns, with or without channels last, to grey. Alpha is dropped."""
    if samples.dtype == np.bool_:
        raise unsupported("a picture in pure black and white")
    samples = _as_unsigned(samples.astype(samples.dtype.newbyteorder("="), copy=False))
    if samples.ndim == 2:
        return samples
    if samples.shape[2] < 3:
        return np.ascontiguousarray(samples[..., 0])
    return cast(Grey, cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY if bgr else cv2.COLOR_RGB2GRAY))


def invert(pixels: Grey, bits: int) -> Grey:
    """Swaps light and dark, in place. `bits` is the depth that the header declares."""
    top = min(2**bits - 1, np.iinfo(pixels.dtype).max)
    return cast(Grey, np.subtract(max(top, int(pixels.max())), pixels, out=pixels))


def _as_unsigned(samples: NDArray[Any]) -> NDArray[Any]:
    """Converts signed, 32-bit and floating-point samples to 16 bits, unscaled where they fit."""
    if samples.dtype in (np.uint8, np.uint16):
        return samples
    low, high = min(float(samples.min()), 0.0), float(samples.max())
    if not np.isfinite(high - low):
        raise damaged("some of its pixels have no value")
    fits = samples.dtype.kind != "f" and high - low <= 65535
    if not fits:
        low, high = _without_outliers(samples, low, high)
    gain = 1.0 if fits or high == low else 65535 / (high - low)
    result = np.empty(samples.shape, np.uint16)
    for top in range(0, len(samples), _BAND_ROWS):
        band = slice(top, top + _BAND_ROWS)
        result[band] = np.rint((samples[band].astype(np.float64).clip(low, high) - low) * gain)
    return result


def _without_outliers(samples: NDArray[Any], low: float, high: float) -> tuple[float, float]:
    """Narrows the range of values, so that one hot pixel cannot squeeze the picture into a few levels."""
    rows, columns = (max(side // _SAMPLES_A_SIDE, 1) for side in samples.shape[:2])
    dark, light = np.percentile(samples[::rows, ::columns].astype(np.float64), [0.5, 99.5]).tolist()
    reach = _OUTLIER_SPANS * (light - dark)
    return (max(low, dark - reach), min(high, light + reach)) if reach else (low, high)
