"""Simulated 9280x6944 films for timing. Nothing was tuned on their seeds."""

import cv2
import numpy as np

from weldwatch.domain import Kind
from weldwatch.simulator import photograph, simulate_film

FRAME = 9280, 6944
_TYPICAL = Kind.CRACK, Kind.PORE, Kind.SLAG
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 92]


def write_cases(folder):
    typical = photograph(simulate_film(9001, _TYPICAL), 9002).pixels
    yield _write(folder / "typical.jpg", typical, _JPEG)
    yield _write(folder / "typical.tif", typical)
    yield _write(folder / "typical.png", typical)
    yield _write(folder / "clean.jpg", photograph(simulate_film(9003), 9004).pixels, _JPEG)
    yield _write(folder / "porous.jpg", photograph(simulate_film(9005, (Kind.PORE,) * 120), 9006).pixels, _JPEG)
    yield _write(folder / "full-frame.jpg", _three_seams(), _JPEG)


def write_resized(film, megapixels):
    pixels = cv2.imread(str(film), cv2.IMREAD_GRAYSCALE)
    zoom = (megapixels * 1e6 / pixels.size) ** 0.5
    size = int(pixels.shape[1] * zoom), int(pixels.shape[0] * zoom)
    return _write(film.with_name(f"{megapixels}-megapixels.jpg"), cv2.resize(pixels, size), _JPEG)


def _three_seams():
    """Radiograph from edge to edge, with grain in every pixel."""
    plate = cv2.resize(np.vstack([simulate_film(seed, _TYPICAL, 208).pixels for seed in (9007, 9008, 9009)]), FRAME)
    return cv2.add(plate, np.random.default_rng(9010).integers(0, 4, plate.shape, np.uint8))


def _write(path, pixels, options=()):
    cv2.imwrite(str(path), pixels, list(options))
    return path
