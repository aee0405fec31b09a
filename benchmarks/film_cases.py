"""Simulated 9280x6944 films for timing. Nothing was tuned on their seeds."""

import cv2
import numpy as np

from weldwatch.archive.files import write_whole
from weldwatch.domain import Kind
from weldwatch.simulator import photograph, simulate_film

FRAME = 9280, 6944
_TYPICAL = Kind.CRACK, Kind.PORE, Kind.SLAG
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 92]


def _shot(seed, flaws):
    return photograph(simulate_film(seed, flaws), seed + 1).pixels


def _three_seams(seed):
    """Radiograph from edge to edge, with grain in every pixel."""
    plate = cv2.resize(np.vstack([simulate_film(seed + n, _TYPICAL, 208).pixels for n in range(3)]), FRAME)
    return cv2.add(plate, np.random.default_rng(seed + 3).integers(0, 4, plate.shape, np.uint8))


CASES = {
    **dict.fromkeys(("typical.jpg", "typical.tif", "typical.png"), lambda offset: _shot(9001 + offset, _TYPICAL)),
    "clean.jpg": lambda offset: _shot(9003 + offset, ()),
    "porous.jpg": lambda offset: _shot(9005 + offset, (Kind.PORE,) * 120),
    "full-frame.jpg": lambda offset: _three_seams(9007 + offset),
}


def case_file(folder, case, number=0):
    """Writes one film of a case, unless it is there already. Each `number` is another weld."""
    path = folder / f"{number}-{case}"
    return path if path.exists() else _write(path, CASES[case](100 * number))


def write_resized(film, megapixels):
    pixels = cv2.imread(str(film), cv2.IMREAD_GRAYSCALE)
    zoom = (megapixels * 1e6 / pixels.size) ** 0.5
    size = int(pixels.shape[1] * zoom), int(pixels.shape[0] * zoom)
    return _write(film.with_name(f"{megapixels}-megapixels.jpg"), cv2.resize(pixels, size))


def _write(path, pixels):
    """OpenCV compresses a TIFF with LZW."""
    write_whole(path, cv2.imencode(path.suffix, pixels, _JPEG if path.suffix == ".jpg" else [])[1].tobytes())
    return path
