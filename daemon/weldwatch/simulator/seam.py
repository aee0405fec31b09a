"""Sound welds: caps of one or several passes, ripples, and the root."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, blur
from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between, jagged, sign, wave


@dataclass(frozen=True)
class WeldLines:
    """Where a simulated weld runs. Each line gives y for every column of the plate."""

    centre: Floats
    width: float
    toes: tuple[Floats, Floats]
    root_edges: tuple[Floats, Floats] | None
    back_toes: tuple[Floats, Floats] | None = None
    """Of the second cap, on a plate that was welded from both sides."""


def weld(plate: Plate, centre: Floats, width: float, *, manual: bool, rooted: bool = False) -> WeldLines:
    """Lays a sound weld along `centre`. A `rooted` weld is sure to have a root bead; any other may have one."""
    rng = plate.rng
    roughness = rng.uniform(0.35, 1.0) if manual else rng.uniform(0.02, 0.25)
    # Where the seam runs steeply, a column crosses more of it.
    half = width / 2 * np.minimum(np.hypot(1, np.gradient(centre, plate.mm_per_px)), 4).astype(np.float32)
    has_root = rooted or rng.random() < (0.65 if manual else 0.15)
    cap_height = BEAD_HEIGHT * (rng.uniform(0.15, 0.9) if has_root else rng.uniform(0.7, 1.0))
    passes = int(rng.choice([1, 2, 3], p=[0.7, 0.2, 0.1])) if width > 9 else 1
    share = 1.0 if passes == 1 else rng.uniform(1.2, 1.55) / passes
    beads = [
        _bead(plate, centre + half * float(offset), half * share, roughness)
        for offset in np.linspace(share - 1, 1 - share, passes)
    ]
    cap = cap_height * reduce(np.maximum, (height * rng.uniform(0.6, 1.1) for height, _ in beads))
    if manual and rng.random() < 0.5:
        # Round a pipe, the welder's position changes, and the cap's height with it.
        cap *= np.clip(1 + rng.uniform(0.1, 0.4) * wave(rng, plate.x, rng.uniform(15, 70)), 0.25, 2)
    if manual and rng.random() < 0.6:
        cap *= np.maximum(1 + between(rng, 0.05, 0.3) * plate.texture(between(rng, 3, 20), between(rng, 2, 8)), 0.3)
    if rng.random() < 0.25:
        # Flatter toes, or a cap that lies far from the film.
        cap = blur(cap, max(between(rng, 0.2, 1) / plate.mm_per_px, 0.3))
    plate.deposit(cap)
    toes = beads[0][1][0], beads[-1][1][1]
    plate.bead |= (plate.y > toes[0]) & (plate.y < toes[1])
    back_toes = None
    if not has_root and rng.random() < 0.55:
        back, back_toes = _bead(plate, centre + rng.normal(0, 0.09) * width, half * rng.uniform(0.6, 1.05), roughness)
        plate.deposit(back * BEAD_HEIGHT * rng.uniform(0.1, 0.7))
        plate.bead |= (plate.y > back_toes[0]) & (plate.y < back_toes[1])
    if rng.random() < 0.2:
        misalignment = np.tanh((plate.y - centre) / (width * rng.uniform(0.1, 0.4)))
        plate.thickness += misalignment * BEAD_HEIGHT * rng.normal(0, 0.15)
    if manual and rng.random() < 0.3:
        _curls(plate, centre, width)
    for _ in range(plate.count(rng.uniform(0, 1.6)) if manual else 0):
        _hump(plate, centre, width)
    for _ in range(plate.count(between(rng, 1, 12)) if rng.random() < 0.25 else 0):
        _spill(plate, toes)
    root_edges = _root(plate, centre, width, roughness) if has_root else None
    for edges, chance in (toes, 0.3), (root_edges, 0.4):
        if edges and rng.random() < chance:
            _shallow_edges(plate, edges)
    return WeldLines(centre, width, toes, root_edges, back_toes)


def _bead(plate: Plate, centre: Floats, half: Floats, roughness: float) -> tuple[Floats, tuple[Floats, Floats]]:
    """One run of weld metal, about 1 high, and its two edges."""
    rng, reach = plate.rng, float(np.median(half))
    woven = roughness > 0.3 and reach > 4 and rng.random() < 0.4
    pitch = rng.uniform(2.5, 7) if woven else between(rng, 0.7, 4.5)
    top, bottom = (
        centre + side * (half * (1 + _wander(plate, roughness)) + woven * _scallops(plate, pitch)) for side in (-1, 1)
    )
    # Most of a film is not under this run, so only its own rows are worked out.
    first, last = np.searchsorted(plate.y[:, 0], [top.min(), bottom.max()]).tolist()
    rows, whole = slice(min(first, plate.shape[0] - 1), last + 1), np.zeros(plate.shape, np.float32)
    aside = ((2 * plate.y[rows] - top - bottom) / np.maximum(bottom - top, 0.5)).astype(np.float32)
    across, shape = np.minimum(np.abs(aside), 1), aside.shape
    inside = np.clip(1 - cv2.pow(across, rng.uniform(1.7, 5)), 0, 1)
    swell = 1 + (0.04 + 0.14 * roughness) * jagged(rng, plate.x, rng.uniform(8, 30), 4)
    height = cv2.pow(inside, between(rng, 0.5, 2)) * np.maximum(swell, 0.3)
    if rng.random() < 0.3:
        # A cap with a shallow saddle is sound.
        breadth = between(rng, 0.05, 0.55)
        saddle = rng.uniform(0.2, 1) * breadth**1.5 * 0.7 * np.clip(1 + 0.6 * wave(rng, plate.x, 30), 0, 1.7)
        height *= 1 - saddle * np.exp(-np.minimum((across / breadth) ** 2, 20))

    lag = sign(rng) * reach * (rng.uniform(0.1, 1.3) if roughness > 0.3 else rng.uniform(0.5, 3))
    front = plate.x + lag * cv2.pow(across, rng.uniform(1.1, 3.2)) + aside * reach * rng.normal(0, 0.3) * roughness
    front = front + roughness * rng.uniform(0, 0.5) * plate.texture(between(rng, 1, 4), between(rng, 1, 4), shape)
    strength = np.maximum(1 + 0.4 * plate.texture(rng.uniform(4, 12), rng.uniform(2, 6), shape), 0)
    height += _ripples(plate, front, pitch, roughness) * strength * np.minimum(3 * inside, 1)
    lumps = plate.texture(between(rng, 0.5, 4), between(rng, 0.6, 2.5), shape)
    whole[rows] = height + lumps * inside * roughness * between(rng, 0.008, 0.11)
    if roughness > 0.3 and rng.random() < 0.3:
        whole[rows] -= _wrinkles(plate, shape) * inside
    if roughness > 0.3 and rng.random() < 0.3:
        _pools(plate, whole, (top + bottom) / 2, reach)
    return whole, (top, bottom)


def _wrinkles(plate: Plate, shape: tuple[int, ...]) -> Floats:
    """Soft creases that wind between the lumps of a rough bead."""
    rng, size = plate.rng, between(plate.rng, 2, 7)
    creases = np.exp(-np.abs(plate.texture(size * between(rng, 0.6, 2.5), size, shape)) / rng.uniform(0.2, 0.6))
    depth = between(rng, 0.7, 4) * plate.grain / BEAD_HEIGHT
    wrinkles: Floats = creases * depth * np.maximum(plate.texture(size, size, shape), 0)
    return wrinkles


def _pools(plate: Plate, height: Floats, centre: Floats, half: float) -> None:
    """Stiff metal freezes in drops, and each laps over the one before with a step at its edge."""
    rng, rim = plate.rng, between(plate.rng, 0.08, 0.6)
    pitch, relief = max(half * between(rng, 0.25, 1.6), 1, 4 * plate.mm_per_px), between(rng, 0.05, 0.6)
    added = np.zeros_like(height)
    for x in np.cumsum(rng.gamma(3, pitch / 3, int(plate.length / pitch) + 3))[:: sign(rng)].tolist():
        long, short = pitch * rng.uniform(0.8, 2), half * rng.uniform(0.5, 1.1)
        middle = x - pitch, float(np.interp(x, plate.x, centre)) + rng.normal(0, 0.15) * half
        if patch := plate.patch(middle, (1.2 * long, 1.2 * short), rng.normal(0, 0.2)):
            radius = np.hypot(patch.along / long, patch.across / short)
            radius += 0.05 * plate.texture(short / 2, short / 2, radius.shape)
            inside = np.clip((1 - radius) / rim, 0, 1)
            added[patch.where] += inside * (2 - inside) * (relief * rng.exponential(0.6) - added[patch.where])
    height += added * np.clip(4 * height, 0, 1)


def _spill(plate: Plate, toes: tuple[Floats, Floats]) -> None:
    """Metal that ran over the toe."""
    rng, column = plate.rng, int(plate.rng.integers(plate.shape[1]))
    long, short = between(rng, 0.8, 6), between(rng, 0.6, 2.2)
    if patch := plate.patch((plate.x[column], toes[rng.integers(2)][column]), (long, short), rng.normal(0, 0.4)):
        radius = (patch.along / long) ** 2 + (patch.across / short) ** 2
        inside = np.maximum(1 - radius * np.maximum(1.3 + 0.4 * plate.texture(short, short, radius.shape), 1), 0)
        drop = np.sqrt(inside) * BEAD_HEIGHT * between(rng, 0.08, 0.6)
        plate.thickness[patch.where] += np.maximum(drop - 0.7 * plate.weld_metal[patch.where].clip(0), 0)


def _wander(plate: Plate, roughness: float) -> Floats:
    rng = plate.rng
    slow = rng.uniform(0.01, 0.06) * wave(rng, plate.x, rng.uniform(6, 30))
    wander: Floats = slow + roughness * rng.uniform(0.01, 0.08) * jagged(rng, plate.x, rng.uniform(2, 8), 0.8)
    return wander


def _scallops(plate: Plate, pitch: float) -> Floats:
    """The toe of a woven cap, which swings out with each stroke of the electrode."""
    rng = plate.rng
    strokes = np.abs(np.sin(np.pi * (plate.x / pitch + 0.3 * wave(rng, plate.x, 2 * pitch)))) - 0.64
    scallops: Floats = strokes * pitch * rng.uniform(0.05, 0.25)
    return scallops


def _shallow_edges(plate: Plate, edges: tuple[Floats, Floats]) -> None:
    """Most beads lie in a slight groove, which is too shallow to count as undercut."""
    rng, depth, half = plate.rng, between(plate.rng, 0.015, 0.06) * BEAD_HEIGHT, between(plate.rng, 0.3, 1.3)
    for edge in edges:
        strength = np.clip(0.6 + 0.6 * jagged(rng, plate.x, between(rng, 6, 40), 3), 0, 1.4)
        rows = slice(*np.searchsorted(plate.y[:, 0], [edge.min() - 2 * half, edge.max() + 2 * half]))
        groove = np.maximum(1 - ((plate.y[rows] - edge) / (1.6 * half)) ** 2, 0) ** 2
        plate.thickness[rows] -= depth * strength * groove


def _hump(plate: Plate, centre: Floats, width: float) -> None:
    """Metal piled up where two runs overlap."""
    rng, column = plate.rng, int(plate.rng.integers(plate.shape[1]))
    long, short = between(rng, 4, 18), width * rng.uniform(0.2, 0.55)
    if patch := plate.patch((plate.x[column], centre[column] + rng.normal(0, 0.06) * width), (long, short)):
        inside = np.maximum(1 - (patch.along / long) ** 2 - (patch.across / short) ** 2, 0)
        plate.thickness[patch.where] += inside ** rng.uniform(0.8, 2) * BEAD_HEIGHT * between(rng, 0.2, 1.5)


def _ripples(plate: Plate, front: Floats, pitch: float, roughness: float) -> Floats:
    """The frozen edges of the weld pool: scales that overlap, soft waves, and a step where the arc restarted."""
    rng, step = plate.rng, plate.mm_per_px / 2
    along = np.arange(float(front.min()), float(front.max()) + 2 * step, step, dtype=np.float32)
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
    half = min(rng.uniform(1.3, 4), 0.33 * width) * (1 + 0.15 * jagged(rng, plate.x, 8, 2))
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
    if rng.random() < 0.5:
        # It comes and goes, and may lie flush for a long way.
        height *= np.clip(0.8 + 0.7 * wave(rng, plate.x, rng.uniform(15, 60)), 0.05, 1.6)
    plate.deposit(height * BEAD_HEIGHT * (rng.uniform(0.2, 0.9) if rng.random() < 0.75 else rng.uniform(0.03, 0.2)))
    return edges
