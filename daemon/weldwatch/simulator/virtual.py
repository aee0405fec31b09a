"""One simulated flaw by itself, at a stated size, to be laid into a real film. Lengths are in mm."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Mask, blur, components
from weldwatch.simulator.cavities import samples
from weldwatch.simulator.flaws import add_flaw
from weldwatch.simulator.plate import Plate
from weldwatch.simulator.seam import WeldLines
from weldwatch.simulator.site import Site

SHADOW_MM_PER_PX = 0.08
_BEAD_IN_GRAINS = 40
_DRAWS, _NEAR_ENOUGH = 5, 0.3
_IN_ONE_PIECE = 0.9
_FULL_CONTRAST_PERCENTILE = 80
_RIM = 0.3


@dataclass(frozen=True)
class Shadow:
    """A flaw as a film shows it. The seam runs along its rows, at SHADOW_MM_PER_PX a pixel."""

    darkness: Floats
    """A fifth of the flaw reaches 1, or -1 if it is light."""
    across: float
    """How far its middle lies from the bead's."""

    @property
    def outline(self) -> Mask:
        inside: Mask = np.abs(self.darkness) > _RIM
        return inside

    @property
    def size(self) -> float:
        return _length(self.outline)


class _WholeRoom(Site):
    def extent(self, shortest: float) -> Floats:
        return samples(self.room)


def shadow_of(rng: Generator, kind: Kind, size: float, bead_width: float, unsharpness: float) -> Shadow:
    """Makes a flaw about `size` long. The simulator picks its own sizes, so the nearest of a few is scaled to fit."""
    drawn: list[tuple[float, Plate]] = []
    while len(drawn) < _DRAWS and not any(abs(np.log(zoom)) < _NEAR_ENOUGH for zoom, _ in drawn):
        plate = _drawn(rng, kind, size, bead_width)
        pieces = np.bincount(components(plate.flaws)[1].ravel())[1:]
        if pieces.size and pieces.max() >= _IN_ONE_PIECE * pieces.sum():
            drawn.append((size / _length(plate.flaws), plate))
    zoom, plate = min(drawn, key=lambda each: abs(np.log(each[0])))
    x, y, width, height = cv2.boundingRect((np.abs(plate.hollows) > 0.02 * np.abs(plate.hollows).max()).view(np.uint8))
    shape = max(round(width * zoom), 1), max(round(height * zoom), 1)
    way = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    depth = cv2.resize(plate.hollows[y : y + height, x : x + width], shape, interpolation=way)
    sigma = unsharpness / SHADOW_MM_PER_PX
    depth = blur(np.pad(depth, round(3 * sigma) + 1), sigma)
    strength = np.abs(depth)
    full = np.percentile(strength[strength > _RIM * strength.max()], _FULL_CONTRAST_PERCENTILE)
    return Shadow(depth / np.float32(full), (y + (height - 1) / 2) * SHADOW_MM_PER_PX - plate.height / 2)


def _drawn(rng: Generator, kind: Kind, size: float, bead_width: float) -> Plate:
    """A plain flaw on a bare, straight seam."""
    rows, columns = (round(mm / SHADOW_MM_PER_PX) for mm in (1.5 * bead_width + 8, max(size, bead_width) + 12))
    plate = Plate(rng, (rows, columns), SHADOW_MM_PER_PX, _BEAD_IN_GRAINS)
    centre = np.full_like(plate.x, plate.height / 2)
    seam = WeldLines(centre, bead_width, (centre - bead_width / 2, centre + bead_width / 2), None)
    # A pore takes no notice of its room, and no line can be drawn in less.
    add_flaw(_WholeRoom(plate, seam, plate.length / 2, max(size, 2), plain=True), kind)
    return plate


def _length(mask: Mask) -> float:
    points = np.argwhere(mask).astype(np.float32)
    return float(max(cv2.minAreaRect(points)[1]) + 1) * SHADOW_MM_PER_PX
