"""Ways in which another lab's picture of the same weld would differ."""

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, Pixels, blur, through_jpeg


def flip(rng: Generator, *images: Pixels) -> list[Pixels]:
    rows, columns = rng.choice([1, -1], 2)
    return [np.ascontiguousarray(image[::rows, ::columns]) for image in images]


def turn_and_zoom(image: Pixels, degrees: float, zoom: tuple[float, float]) -> Floats:
    """Turns and zooms about the centre, keeping the size. What comes into view is mirrored."""
    height, width = image.shape
    centre = np.array([width - 1, height - 1]) / 2
    linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * zoom
    matrix = np.column_stack([linear, centre - linear @ centre])
    return cv2.warpAffine(
        image.astype(np.float32),
        matrix,
        (width, height),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REFLECT,
    )


def redigitise(rng: Generator, image: Floats) -> Floats:
    """Another tone curve, focus, noise and compression. Noise follows the picture's grain, so flaws stay visible."""
    image = 255 * (np.clip(image, 0, 255) / 255) ** np.float32(np.exp(rng.uniform(-0.4, 0.4)))
    grain = float(np.median(np.abs(image - blur(image, 1.5))[::3, ::3]))
    if rng.random() < 0.35:
        image = blur(image, rng.uniform(0.4, 1.2))
    if rng.random() < 0.4:
        noise = blur(rng.standard_normal(image.shape, np.float32), rng.uniform(0.3, 0.9))
        image = image + noise * np.float32(grain * rng.uniform(0.2, 1.3) / noise.std())
    if rng.random() < 0.25:
        image = through_jpeg(image, int(rng.integers(65, 96)))
    return image.astype(np.float32)
