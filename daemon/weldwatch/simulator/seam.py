"""Sound welds: caps of one or several passes, ripples, and the root."""

from dataclasses import dataclass

import numpy as np

from weldwatch.imaging.arrays import Floats, blur
from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between, jagged, sign, wave


@dataclass(frozen=True)
class Seam:
    """Each line gives y for every column of the plate."""

    centre: Floats
    width: float
    toes: tuple[Floats, Floats]
    root_edges: tuple[Floats, Floats] | None


def weld(plate: Plate, centre: Floats, width: float, *, manual: bool) -> Seam:
    rng = plate.rng
    roughness = rng.uniform(0.35, 1.0) if manual else rng.uniform(0.02, 0.25)
    # Where the seam runs steeply, a column crosses more of it.
    half = width / 2 * np.minimum(np.hypot(1, np.gradient(centre, plate.mm_per_px)), 4).astype(np.float32)
    has_root = rng.random() < (0.65 if manual else 0.15)
    cap_height = BEAD_HEIGHT * (rng.uniform(0.12, 0.8) if has_root else rng.uniform(0.7, 1.0))
    passes = int(rng.choice([1, 2, 3], p=[0.7, 0.2, 0.1])) if width > 9 else 1
    share = 1.0 if passes == 1 else rng.uniform(1.2, 1.5) / passes
    beads = [
        _bead(plate, centre + half * float(offset), half * share, roughness)
        for offset in np.linspace(share - 1, 1 - share, passes)
    ]
    plate.thickness += cap_height * np.max([height * rng.uniform(0.8, 1.1) for height, _ in beads], axis=0)
    toes = beads[0][1][0], beads[-1][1][1]
    plate.bead |= (plate.y > toes[0]) & (plate.y < toes[1])
    if not has_root and rng.random() < 0.55:
        back, edges = _bead(plate, centre + rng.normal(0, 0.07) * width, half * rng.uniform(0.6, 1.05), roughness)
        plate.thickness += back * BEAD_HEIGHT * rng.uniform(0.15, 0.6)
        plate.bead |= (plate.y > edges[0]) & (plate.y < edges[1])
    if rng.random() < 0.2:
        misalignment = np.tanh((plate.y - centre) / (width * rng.uniform(0.1, 0.4)))
        plate.thickness += misalignment * BEAD_HEIGHT * rng.normal(0, 0.15)
    if manual and rng.random() < 0.3:
        _curls(plate, centre, width)
    root_edges = _root(plate, centre, width, roughness) if has_root else None
    return Seam(centre, width, toes, root_edges)


def _bead(plate: Plate, centre: Floats, half: Floats, roughness: float) -> tuple[Floats, tuple[Floats, Floats]]:
    """One run of weld metal, about 1 high, and its two edges."""
    rng, reach = plate.rng, float(np.median(half))
    top, bottom = (centre + side * half * (1 + _wander(plate, roughness)) for side in (-1, 1))
    across = np.abs((2 * plate.y - top - bottom) / np.maximum(bottom - top, 0.5))
    inside = np.clip(1 - np.minimum(across, 1) ** rng.uniform(1.7, 5), 0, 1)
    swell = 1 + (0.04 + 0.14 * roughness) * jagged(rng, plate.x, rng.uniform(8, 30), 4)
    height = inside ** rng.uniform(0.7, 2) * np.maximum(swell, 0.3)

    lag = sign(rng) * reach * (rng.uniform(0.1, 1.3) if roughness > 0.3 else rng.uniform(0.5, 3))
    front = plate.x + lag * np.minimum(across, 1.2) ** rng.uniform(1.3, 2.6)
    front = front + roughness * rng.uniform(0, 0.5) * plate.texture(between(rng, 1, 4), between(rng, 1, 4))
    strength = np.maximum(1 + 0.4 * plate.texture(rng.uniform(4, 12), rng.uniform(2, 6)), 0)
    height += _ripples(plate, front, roughness) * strength * np.minimum(3 * inside, 1)
    lumps = plate.texture(between(rng, 0.5, 4), between(rng, 0.6, 2.5))
    height += lumps * inside * roughness * between(rng, 0.008, 0.11)
    return height.astype(np.float32), (top, bottom)


def _wander(plate: Plate, roughness: float) -> Floats:
    rng = plate.rng
    slow = rng.uniform(0.01, 0.06) * wave(rng, plate.x, rng.uniform(6, 30))
    wander: Floats = slow + roughness * rng.uniform(0.01, 0.08) * jagged(rng, plate.x, rng.uniform(2, 8), 0.8)
    return wander


def _ripples(plate: Plate, front: Floats, roughness: float) -> Floats:
    """The frozen edges of the weld pool: scales that overlap, soft waves, and a step where the arc restarted."""
    rng, step = plate.rng, plate.mm_per_px / 2
    along = np.arange(float(front.min()), float(front.max()) + 2 * step, step, dtype=np.float32)
    pitch = between(rng, 0.7, 4.5)
    phase = sign(rng) * along / pitch + 0.35 * wave(rng, along, 1.7 * pitch)
    scales = phase % 1 - 0.5 if rng.random() < 0.6 else np.abs(np.sin(np.pi * phase)) - 0.64
    signal = scales * (1 + 0.5 * wave(rng, along, pitch)) * rng.uniform(0.3, 2) * min(1, pitch / 2)
    signal += wave(rng, along, pitch * rng.uniform(0.4, 1.2)) * rng.uniform(0.1, 0.6) * min(1, pitch / 2)
    signal *= roughness**1.3 * between(rng, 0.05, 0.28)
    for _ in range(plate.count(0.4 + 2 * roughness)):
        behind = (along - rng.uniform(0, plate.length)) * sign(rng)
        hump = (behind > 0) * np.exp(-np.abs(behind) / rng.uniform(2, 12))
        signal += hump * rng.normal(0.1, 0.2) * (0.2 + roughness)
    signal = blur(signal[None].astype(np.float32), min(4, between(rng, 0.06, 0.3) / step))[0]
    ripples: Floats = signal[((front - along[0]) / step + 0.5).astype(np.int32).clip(0, len(along) - 1)]
    return ripples


def _curls(plate: Plate, centre: Floats, width: float) -> None:
    """Crescents of metal left by a short-circuiting arc. The gaps between them are dark, and sound."""
    rng, relief = plate.rng, between(plate.rng, 0.05, 0.3) * BEAD_HEIGHT
    for _ in range(plate.count(rng.uniform(40, 220)) if plate.mm_per_px < 0.2 else 0):
        column, radius = int(rng.integers(plate.shape[1])), between(rng, 0.4, 1.8)
        middle = plate.x[column], centre[column] + rng.normal(0, 0.14) * width
        if patch := plate.patch(middle, (2 * radius, 2 * radius), rng.normal(0, 1)):
            distance = np.hypot(patch.along * rng.uniform(1, 1.5), patch.across) / radius
            ridge = np.exp(-np.minimum(((distance - 0.8) / rng.uniform(0.25, 0.6)) ** 2, 20))
            plate.thickness[patch.where] += (
                relief * rng.uniform(0.3, 1) * ridge * np.clip(patch.along / radius + 0.6, 0, 1)
            )


def _root(plate: Plate, centre: Floats, width: float, roughness: float) -> tuple[Floats, Floats]:
    """A narrow uneven bead under the cap, with drops where it sagged."""
    rng = plate.rng
    line = centre + rng.normal(0, 0.05) * width + 0.3 * wave(rng, plate.x, 15)
    half = min(rng.uniform(1.3, 3.2), 0.33 * width) * (1 + 0.15 * jagged(rng, plate.x, 8, 2))
    height, edges = _bead(plate, line, half, min(1.0, 1.3 * roughness))
    height *= np.maximum(1 + 0.35 * wave(rng, plate.x, rng.uniform(3, 12)), 0)
    for _ in range(plate.count(rng.uniform(0, 35) * roughness)):
        column = int(rng.integers(plate.shape[1]))
        radius = float(half[column]) * rng.uniform(0.4, 1.2)
        length = radius * rng.uniform(0.7, 2.2)
        if patch := plate.patch((plate.x[column], line[column] + rng.normal(0, 0.3 * abs(radius))), (length, radius)):
            inside = np.maximum(1 - (patch.along / length) ** 2 - (patch.across / radius) ** 2, 0)
            drop = inside ** rng.uniform(0.5, 0.9) * rng.uniform(0.6, 1.7)
            height[patch.where] = np.maximum(height[patch.where], drop) + 0.1 * drop
    plate.thickness += height * BEAD_HEIGHT * rng.uniform(0.2, 0.7)
    return edges
