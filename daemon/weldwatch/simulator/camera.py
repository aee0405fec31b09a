"""Films on a light box, as a camera sees them."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Box
from weldwatch.imaging.arrays import Floats, Pixels, to_bytes
from weldwatch.simulator.film import SimulatedFilm
from weldwatch.simulator.randomness import field

_NOISE_PATCH_PX = 509


def photograph(
    film: SimulatedFilm, seed: int, size: tuple[int, int] = (9280, 6944), *, degrees: float | None = None
) -> SimulatedFilm:
    """Photographs a simulated film as `shoot` does, and moves its true flaws with it."""
    pixels, placement, zoom = shoot(film.pixels, seed, size, degrees=degrees)
    flaws = tuple(replace(flaw, box=move_box(flaw.box, placement)) for flaw in film.flaws)
    return SimulatedFilm(pixels, film.mm_per_px / zoom, flaws)


def shoot(
    film: Pixels, seed: int, size: tuple[int, int] = (9280, 6944), *, degrees: float | None = None
) -> tuple[Pixels, Floats, float]:
    """An RGB shot of `size` (width, height), the film's placement in it, and its enlargement.

    The film is turned, unevenly lit and tinted, with glare or black around it.
    """
    rng = np.random.default_rng(seed)
    height, width = film.shape
    angle = np.radians(rng.uniform(-6, 6) if degrees is None else degrees)
    extent = np.abs([[np.cos(angle), np.sin(angle)], [np.sin(angle), np.cos(angle)]]) @ (width, height)
    zoom = float(np.min(np.array(size) / extent)) * rng.uniform(0.8, 0.94)
    placement = place(rng, film.shape, (size[0] / 2, size[1] / 2), zoom, angle, tilt=0.01)
    frame = np.full(size[::-1], rng.choice([6, 248]), np.uint8)
    lay(frame, film, placement)
    frame = light_unevenly(rng, frame)
    tints = (np.arange(256) * gain for gain in rng.uniform(0.82, 1.0, 3))
    return cv2.merge([cv2.LUT(frame, to_bytes(tint)) for tint in tints]), placement, zoom


def place(
    rng: Generator,
    shape: tuple[int, ...],
    centre: tuple[float, float],
    zoom: float,
    angle: float,
    *,
    tilt: float,
) -> Floats:
    """The homography from a film to the frame. `tilt` is how much the scale may differ from end to end."""
    to_origin = np.array([[1, 0, -shape[1] / 2], [0, 1, -shape[0] / 2], [0, 0, 1]])
    perspective = np.array([[1, 0, 0], [0, 1, 0], [*rng.uniform(-tilt, tilt, 2) / max(shape), 1]])
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    homography: Floats = np.array([[cos, -sin, centre[0]], [sin, cos, centre[1]], [0, 0, 1]]) @ perspective @ to_origin
    return homography


def lay(frame: Pixels, film: Pixels, placement: Floats) -> None:
    cv2.warpPerspective(film, placement, frame.shape[1::-1], frame, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)


def light_unevenly(rng: Generator, frame: Pixels) -> Pixels:
    """Vignetting, a patchy light box, and the sensor's noise."""
    height, width = frame.shape
    y, x = np.mgrid[-1:1:48j, -1:1:64j]
    light = np.exp(-rng.uniform(0, 0.2) * (x**2 + y**2) + rng.uniform(0.02, 0.1) * field(rng, x.shape, 30, 30))
    # NumPy asks for huge pages, which are far quicker to fill than the memory that OpenCV would take.
    lamp = np.empty(frame.shape, np.float32)
    cv2.resize((light / light.max()).astype(np.float32), (width, height), lamp, interpolation=cv2.INTER_LINEAR)
    noise = rng.standard_normal((_NOISE_PATCH_PX,) * 2, np.float32) * np.float32(rng.uniform(0.5, 1.5))
    noise = np.tile(noise, (1, width // _NOISE_PATCH_PX + 1))[:, :width]
    lamp *= frame
    for band in np.split(lamp, range(_NOISE_PATCH_PX, height, _NOISE_PATCH_PX)):
        band += noise[: len(band)]
    lit: Floats = cv2.convertScaleAbs(lamp)
    return lit


def move_box(box: Box, placement: Floats) -> Box:
    corners = [(box.x + dx, box.y + dy) for dx in (0, box.width) for dy in (0, box.height)]
    return Box(*cv2.boundingRect(cv2.perspectiveTransform(np.array([corners], np.float32), placement)))
