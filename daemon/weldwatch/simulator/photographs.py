"""Pictures that a camera takes by mistake. None shows a weld, though many show a band."""

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, blur, stretch
from weldwatch.simulator.randomness import between, field, sign, wave


def ordinary_photograph(rng: Generator, shape: tuple[int, int]) -> Floats:
    """Shaded and textured things that hide one another: leaves, walls, roads, horizons, limbs and writing."""
    if rng.random() < 0.4:
        # The locator looks closer when it finds no weld at first.
        zoom = between(rng, 1.3, 3.5)
        part = _scene(rng, (round(shape[0] / zoom), round(shape[1] / zoom)))
        return cv2.resize(part, shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 255)
    return _scene(rng, shape)


def _scene(rng: Generator, shape: tuple[int, int]) -> Floats:
    picture = _surface(rng, shape)
    things = (_blob, _polygon, _band, _horizon, _writing, _strokes, _rings, _lanes)
    shares = rng.dirichlet(np.full(len(things), 0.5))
    count = int(between(rng, 3, 30))
    if (form := rng.random()) < 0.25:
        # One object on a plain ground, as in a medical scan.
        picture = picture * 0.05 + rng.choice([0, 0, 240])
    elif form < 0.55:
        picture, count = _clouds(rng, shape), int(rng.integers(3))
    # Out of focus, everything looks more like a radiograph.
    softest = between(rng, 1, 9)
    for _ in range(count):
        mask = np.zeros(shape, np.uint8)
        things[rng.choice(len(things), p=shares)](rng, mask)
        cover = blur(mask.astype(np.float32) / 255, between(rng, 0.3, softest))
        rounded = 1 + rng.normal(0, 0.5) * (blur(cover, between(rng, 4.1, 12)) - 0.7)
        thing = _surface(rng, shape) if rng.random() < 0.75 else picture + rng.normal(0, 50)
        picture += cover * (thing * rounded - picture)
    picture = blur(picture, between(rng, 0.3, 1.5)) + between(rng, 0.05, 4) * field(rng, shape, 1, 1)
    if rng.random() < 0.3:
        picture = stretch(picture, *np.percentile(picture[::4, ::4], [rng.uniform(0, 30), rng.uniform(75, 100)]))
    return picture.clip(0, 255).astype(np.float32)


def _surface(rng: Generator, shape: tuple[int, ...]) -> Floats:
    period, oblong = between(rng, 1.5, 25), between(rng, 0.4, 3.5)
    light = rng.uniform(10, 245) + between(rng, 2, 50) * field(rng, shape, *[between(rng, 30, 200)] * 2)
    surface: Floats = light + between(rng, 0.2, 30) * field(rng, shape, period * oblong, period / oblong)
    return surface


def _clouds(rng: Generator, shape: tuple[int, int]) -> Floats:
    oblong, roughness = between(rng, 1, 4), between(rng, 0.6, 1.8)
    layers = [size**roughness * field(rng, shape, 70 * size * oblong, 70 * size) for size in (0.5**n for n in range(6))]
    clouds: Floats = rng.uniform(20, 200) + between(rng, 10, 50) * np.sum(layers, axis=0)
    return clouds


def _anywhere(rng: Generator, mask: Floats) -> Floats:
    return rng.uniform(0, 1, 2) * mask.shape[::-1]


def _blob(rng: Generator, mask: Floats) -> None:
    turn, size = np.linspace(0, 2 * np.pi, 60, dtype=np.float32), between(rng, 5, 90)
    radius = size * np.exp(rng.uniform(0, 0.35) * wave(rng, turn, rng.uniform(0.2, 1.5)))
    rim = (radius * np.cos(turn) + 1j * radius * np.sin(turn) * between(rng, 0.15, 1)) * np.exp(7j * rng.random())
    cv2.fillPoly(mask, [(np.column_stack([rim.real, rim.imag]) + _anywhere(rng, mask)).astype(np.int32)], (255,))


def _polygon(rng: Generator, mask: Floats) -> None:
    size, angle = (between(rng, 6, 250), between(rng, 6, 150)), rng.choice([0, rng.uniform(0, 180)])
    corners = cv2.boxPoints((_anywhere(rng, mask).tolist(), size, angle)) + rng.normal(0, rng.choice([0, 8]), (4, 2))
    cv2.fillPoly(mask, [corners.astype(np.int32)], (255,))


def _band(rng: Generator, mask: Floats) -> None:
    """It narrows with distance, as a road or a stem does."""
    start, way = _anywhere(rng, mask), np.exp(1j * rng.choice([rng.normal(0, 0.1), rng.uniform(0, np.pi)]))
    along = np.linspace(-1, 1, 20, dtype=np.float32)
    line = (along * rng.uniform(50, 350) + 1j * between(rng, 0.1, 25) * wave(rng, along, 0.8)) * way
    half = between(rng, 1, 25) * (1 + sign(rng) * rng.uniform(0.4, 1) * along) * 1j * way
    rim = np.concatenate([line + half, (line - half)[::-1]])
    cv2.fillPoly(mask, [(np.column_stack([rim.real, rim.imag]) + start).astype(np.int32)], (255,))


def _horizon(rng: Generator, mask: Floats) -> None:
    x = np.arange(mask.shape[1], dtype=np.float32)
    line = (
        rng.uniform(0, len(mask)) + rng.normal(0, 0.08) * x + between(rng, 0.1, 15) * wave(rng, x, between(rng, 5, 150))
    )
    mask[np.arange(len(mask))[:, None] > line] = 255


def _writing(rng: Generator, mask: Floats) -> None:
    x, y = _anywhere(rng, mask).astype(int).tolist()
    size = between(rng, 0.25, 1.2)
    for line in range(rng.integers(1, 9)):
        text = "".join(rng.choice(list("weld log 0123456789"), 30))
        cv2.putText(mask, text, (x - 80, y + round(line * 35 * size)), cv2.FONT_HERSHEY_SIMPLEX, size, (255,))


def _rings(rng: Generator, mask: Floats) -> None:
    """Cups, wheels, or bone in a medical scan."""
    centre, size, angle = _anywhere(rng, mask), between(rng, 25, 300), rng.uniform(0, 180)
    for _ in range(rng.integers(1, 5)):
        axes = size * rng.uniform(0.3, 1) * np.array([1, rng.uniform(0.5, 1)])
        box = (centre + rng.normal(0, 0.1 * size, 2)).tolist(), axes.tolist(), angle
        cv2.ellipse(mask, box, (int(rng.integers(120, 256)),), int(between(rng, 1, 14)))


def _lanes(rng: Generator, mask: Floats) -> None:
    """Long streaks that fan out from one far point: a road, rails or petals."""
    way = np.exp(1j * rng.choice([rng.normal(0, 0.1), rng.uniform(0, np.pi)]))
    distance, spread = between(rng, 100, 1500), between(rng, 10, 60)
    start = complex(*_anywhere(rng, mask)) - distance * way
    for aside in rng.normal(0, spread, rng.integers(3, 10)):
        edges = aside + np.array([0, between(rng, 1, 18)])
        rim = np.r_[start, start + 4 * (distance + 1j * edges) * way]
        cv2.fillPoly(mask, [np.column_stack([rim.real, rim.imag]).astype(np.int32)], (int(rng.integers(90, 256)),))


def _strokes(rng: Generator, mask: Floats) -> None:
    """Grass, planks, railings or ribs."""
    start, way, step = _anywhere(rng, mask), rng.normal(0, 70, 2), rng.normal(0, 9, 2)
    wobble, weight = between(rng, 0.2, 25), int(between(rng, 1, 9))
    for index in range(rng.integers(3, 25)):
        ends = start + index * step + np.array([-way, way]) + rng.normal(0, wobble, (2, 2))
        cv2.polylines(mask, [ends.astype(np.int32)], False, (255,), weight)
