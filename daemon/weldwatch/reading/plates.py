"""Finds a belt's number plates, whose digits are cut out of the lead.

Sizes are in pixels of a halved film, which is 300 wide.
"""

from typing import NamedTuple

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, Pixels
from weldwatch.reading.recogniser import LINE_PX

_SIDES_PX = (40, 110)
_LEAST_RISE = 20
# A row of holes runs along a plate's top and bottom.
_MARGINS = (0.17, 0.07)


class Plate(NamedTuple):
    x: float
    y: float
    height: float
    """Its centre, and the height of its digits."""
    face: Floats
    """LINE_PX high, with its digits 1."""


def find_plates(picture: Pixels, on_film: Mask) -> list[Plate]:
    """Those that have a like one beside them, as a belt's do."""
    plates = []
    for x, y, width, height in _squares(picture, on_film):
        top, left = round(_MARGINS[0] * height), round(_MARGINS[1] * width)
        face = picture[y + top : y + height - top, x + left : x + width - left].astype(np.float32)
        hole, lead = np.percentile(face, [3, 60])
        digits = np.clip(1.3 * (lead - face) / max(lead - hole, 1) - 0.2, 0, 1)
        if lead - hole > _LEAST_RISE and (digits > 0.5).any(axis=1).mean() > 0.6:
            rows = LINE_PX - 6
            small = cv2.resize(digits, (rows * face.shape[1] // len(face), rows), interpolation=cv2.INTER_AREA)
            small = np.pad(np.minimum(small / max(np.percentile(small, 92), 0.1), 1), ((3, 3), (6, 6)))
            plates.append(Plate(x + width / 2, y + height / 2, len(face), small))
    return [
        plate
        for plate in plates
        if any(
            abs(other.y - plate.y) < plate.height / 2
            and abs(other.height / plate.height - 1) < 0.15
            and abs(other.x - plate.x) > 3 * plate.height
            for other in plates
        )
    ]


def _squares(picture: Pixels, on_film: Mask) -> list[list[int]]:
    """The boxes of blocks of lead that have a plate's size and shape."""
    least, most = (side // 2 for side in _SIDES_PX)
    closed = cv2.morphologyEx(np.ascontiguousarray(picture[::2, ::2]), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    body, ground = (
        cv2.morphologyEx(closed, cv2.MORPH_OPEN, np.ones((side | 1,) * 2, np.uint8)) for side in (least, most)
    )
    rise = body - np.minimum(ground, body)
    blocks = (rise > _LEAST_RISE) & (rise > 0.7 * cv2.dilate(rise, np.ones((9, 9), np.uint8))) & (on_film[::2, ::2] > 0)
    return [
        [2 * x, 2 * y, 2 * width, 2 * height]
        for x, y, width, height, area in cv2.connectedComponentsWithStats(blocks.astype(np.uint8))[2][1:].tolist()
        if least <= height <= most and 0.7 * height < width < 1.8 * height and area > 0.85 * width * height
    ]
