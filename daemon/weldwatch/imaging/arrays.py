"""Names for the arrays that image code passes around. Axes are rows, then columns, then channels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs do not keep track of the element type, so these names only tell the reader.
Pixels = NDArray[Any]
"""Whole numbers or floats, as decoded."""
Floats = NDArray[Any]
Mask = NDArray[Any]
"""True or non-zero inside."""


def blur(image: Floats, sigma: float) -> Floats:
    """A Gaussian blur. A wide one runs on a smaller copy, which gives nearly the same for far less."""
    if sigma <= 4:
        return cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)
    height, width = image.shape[:2]
    step = int(sigma / 2)
    small = cv2.resize(image, (-(-width // step), -(-height // step)), interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), sigma / step, borderType=cv2.BORDER_REPLICATE)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_LINEAR)


def quick_median(values: Floats) -> Floats:
    """The upper middle value along the last axis. On few values, sorting is several times quicker than `np.median`."""
    return np.sort(values)[..., values.shape[-1] // 2]


def to_bytes(image: Floats) -> Pixels:
    rounded: Pixels = np.clip(image + 0.5, 0, 255).astype(np.uint8)
    return rounded


def stretch(image: Pixels, low: float, high: float) -> Floats:
    """Maps `low` to 0 and `high` to 255, without clipping."""
    stretched: Floats = (image.astype(np.float32) - np.float32(low)) * np.float32(255 / max(high - low, 1e-6))
    return stretched


def encode_jpeg(image: Pixels, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def through_jpeg(image: Floats, quality: int) -> Floats:
    """A grey picture as it comes back from a JPEG file."""
    encoded = np.frombuffer(encode_jpeg(to_bytes(image), quality), np.uint8)
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE), np.float32)


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = 1 / (1 + np.exp(-np.clip(logits, -30, 30)))
    return probabilities


def logit(chances: Floats) -> Floats:
    log_odds: Floats = np.log(chances / (1 - chances))
    return log_odds


def asinh(image: Floats) -> Floats:
    """A quick inverse hyperbolic sine. NumPy's own is several times slower without AVX-512."""
    # cv2.magnitude rounds by where an array lies in memory, so a film's result would vary from run to run.
    root = np.sqrt(image * image + 1)
    root += np.abs(image)
    squashed: Floats = np.copysign(cv2.log(root), image, out=root)
    return squashed


def softmax(logits: Floats) -> Floats:
    """Turns logits into chances, over the last axis."""
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return probabilities


def disc(radius: float) -> Mask:
    side = 2 * round(radius) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))


def components(mask: Mask) -> tuple[int, Pixels]:
    """The number of labels, and each pixel's. Label 0 is the outside."""
    return cv2.connectedComponents(mask.astype(np.uint8))


def hysteresis(values: Floats, low: float, high: float) -> Mask:
    """The connected areas above `low` that reach `high` somewhere."""
    count, labels = components(values > low)
    reached = np.zeros(count, bool)
    reached[labels[values > high]] = True
    reached[0] = False
    return reached[labels]
