"""Simulated scenes to train on: close-ups of a seam, and whole frames."""

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, blur, to_bytes
from weldwatch.simulator import markers
from weldwatch.simulator.camera import lay, light_unevenly, place
from weldwatch.simulator.exposure import expose
from weldwatch.simulator.film import random_seam
from weldwatch.simulator.flaws import Site, add_flaw
from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between, field, sign, wave
from weldwatch.simulator.seam import weld
from weldwatch.simulator.surface import add_surface, curve_as_pipe

_KIND_CHANCES = {
    Kind.CRACK: 0.26,
    Kind.LACK_OF_FUSION: 0.11,
    Kind.LACK_OF_PENETRATION: 0.1,
    Kind.SLAG: 0.1,
    Kind.UNDERCUT: 0.08,
    Kind.PORE: 0.35,
}


def close_up(rng: Generator, shape: tuple[int, int], mm_per_px: float, flaws: int) -> tuple[Floats, Plate]:
    """A stretch of seam running roughly left to right, and the plate that holds its truth."""
    plate = Plate(rng, shape, mm_per_px, between(rng, 10, 95))
    width, curved = between(rng, 6, 24), rng.random() < 0.12
    middle = plate.height / 2 + rng.uniform(-0.3, 0.3) * width
    seam = random_seam(plate, middle, rng.normal(0, 0.3 if curved else 0.02), width, rng.normal(0, 0.015) * curved)
    for index in rng.choice(len(_KIND_CHANCES), flaws, p=list(_KIND_CHANCES.values())):
        add_flaw(Site(plate, seam, rng.uniform(0, plate.length), 70), list(_KIND_CHANCES)[index])
    add_surface(plate)
    if rng.random() < 0.2:
        markers.iqi_wires(plate, plate.anywhere())
    beside = rng.uniform(0, plate.length), middle + sign(rng) * (width / 2 + rng.uniform(-3, 6))
    if rng.random() < 0.09:
        markers.lead_letters(plate, beside, rng.uniform(6, 13))
    for add in (markers.number_tag, markers.tape, markers.pen_mark):
        if rng.random() < 0.09:
            add(plate, beside)
    markers.scratches_and_dust(plate)
    picture = expose(plate)
    plate.flaws[plate.markers] = 0
    if rng.random() < 0.1:
        picture = _with_border(plate, picture)
    return picture, plate


def _with_border(plate: Plate, picture: Floats) -> Floats:
    """The film ends in the picture, with black or glare beyond, and sometimes a dark line along its edge."""
    rng = plate.rng
    inward = (plate.x if rng.random() < 0.5 else plate.length - plate.x) - between(rng, 0.2, 6)
    inward = inward + rng.normal(0, 0.04) * (plate.y - plate.height / 2)
    if rng.random() < 0.4:
        picture = picture * (1 - rng.uniform(0.2, 0.9) * np.exp(-np.minimum((inward / 0.25) ** 2, 20)))
    plate.flaws[inward < 0.3] = 0
    outside = blur((inward < 0).astype(np.float32), between(rng, 0.5, 4))
    bordered: Floats = picture * (1 - outside) + outside * rng.choice([3, 3, 250, rng.uniform(0, 255)])
    return bordered.astype(np.float32)


def whole_frame(rng: Generator, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    """A small picture of up to two films, and its maps in the order of LOCATOR_MAPS."""
    if rng.random() < 0.06:
        return _not_a_film(rng, shape), np.zeros((*shape, 4), np.float32)
    frame = np.full(shape, rng.choice([4, 4, 250, 255, rng.uniform(0, 255)]), np.uint8)
    truth = np.zeros((*shape, 4), np.uint8)
    fills_frame, inverted = rng.random() < 0.42, rng.random() < 0.25
    angle = rng.normal(0, 0.04) if rng.random() < 0.6 else rng.uniform(-np.pi, np.pi)
    if not fills_frame and rng.random() < 0.2:
        # The light box itself, in a dark room.
        box = place(rng, shape, (shape[1] / 2, shape[0] / 2), rng.uniform(0.75, 1.1), rng.normal(0, 0.05), tilt=0.1)
        frame[:] = rng.uniform(0, 70)
        lay(frame, np.full(shape, rng.uniform(200, 255), np.uint8), box)
    pixel = between(rng, 0.25, 0.9) if fills_frame else between(rng, 0.5, 1.9)
    length = shape[1] * pixel * (1.1 if fills_frame else rng.uniform(0.55, 1.1))
    height = shape[0] * pixel * 1.15 if fills_frame and rng.random() < 0.3 else between(rng, 40, 110)
    pair = not fills_frame and 2.2 * height < shape[0] * pixel and rng.random() < 0.35
    for side in (-1, 1) if pair else (rng.uniform(-0.25, 0.25) * (not fills_frame),):
        plate = _small_film(rng, (round(height / pixel), round(length / pixel)), pixel)
        shift = side * rng.uniform(0.52, 0.65) * height / pixel
        centre = shape[1] / 2 - shift * np.sin(angle), shape[0] / 2 + shift * np.cos(angle)
        placement = place(rng, plate.shape, centre, 1, angle + rng.normal(0, 0.02), tilt=0.08)
        picture = to_bytes(expose(plate))
        lay(frame, 255 - picture if inverted else picture, placement)
        maps = [np.ones(plate.shape, bool), plate.bead & (not inverted), plate.bead & inverted, plate.markers]
        lay(truth, np.dstack(maps).astype(np.uint8) * 255, placement)
    seen = frame.astype(np.float32) if fills_frame else light_unevenly(rng, frame).astype(np.float32)
    if not fills_frame and rng.random() < 0.5:
        flare = rng.uniform(0, 0.25)
        seen = (1 - flare) * seen + flare * blur(seen, rng.uniform(2, 15))
    return seen, truth.astype(np.float32) / 255


def _small_film(rng: Generator, shape: tuple[int, int], mm_per_px: float) -> Plate:
    plate = Plate(rng, shape, mm_per_px, between(rng, 10, 130))
    width = min(between(rng, max(6, 5 * mm_per_px), 30), 0.55 * plate.height)
    middle, form = rng.uniform(0.55 * width, plate.height - 0.55 * width), rng.random()
    if form < 0.14:
        _elliptical_seam(plate, min(width, 0.2 * plate.height))
    elif form < 0.9:
        bend = rng.normal(0, 1.5) * plate.height / plate.length**2 * (form < 0.3)
        seam = random_seam(plate, middle, rng.normal(0, 0.02), width, bend)
        for kind in rng.choice(list(_KIND_CHANCES), rng.poisson(1.2)):
            add_flaw(Site(plate, seam, rng.uniform(0, plate.length), plate.length), Kind(kind))
        if rng.random() < 0.1:
            gape = (plate.y - seam.centre - rng.normal(0, 0.15) * width - 0.6 * wave(rng, plate.x, 8)) / rng.uniform(
                0.3, 0.9
            )
            opening = np.clip(wave(rng, plate.x, 80) + 0.5, 0, 1.5)
            plate.thickness -= BEAD_HEIGHT * opening * np.exp(-np.minimum(gape**2, 20))
    if rng.random() < 0.35:
        # A cap ground nearly flush.
        plate.thickness = blur(plate.thickness, rng.uniform(0.3, 2) / mm_per_px) * rng.uniform(0.3, 0.9)
    add_surface(plate)
    if rng.random() < 0.3:
        # The weld lies in a counterbore, or between parts that thicken away from it.
        away = np.maximum(np.abs(plate.y - middle) - rng.uniform(0.4, 1) * width, 0) / rng.uniform(4, 20)
        sides = np.where(plate.y > middle, rng.uniform(-0.1, 1.3), rng.uniform(-0.1, 1.3))
        plate.thickness += BEAD_HEIGHT * sides * np.tanh(away)
    if rng.random() < 0.35:
        curve_as_pipe(plate)
    if rng.random() < 0.15:
        # The part ends and the film is burnt black, or a thicker part begins.
        beyond = sign(rng) * (plate.x - plate.length / 2) - rng.uniform(0.35, 0.48) * plate.length
        beyond = beyond + 1.5 * wave(rng, plate.y, 15)
        plate.thickness += BEAD_HEIGHT * rng.choice([-4, -4, 2]) * np.clip(beyond / rng.uniform(1, 5), 0, 1)
        plate.bead &= beyond < 0
    for _ in range(rng.integers(0, 8)):
        x, y = plate.anywhere()
        if abs(y - middle) > width / 2 + 4 or rng.random() < 0.35:
            if rng.random() < 0.55:
                markers.lead_letters(plate, (x, y), rng.uniform(7, 15))
            else:
                (markers.number_tag, markers.number_tag, markers.pen_mark, markers.pen_mark)[rng.integers(4)](
                    plate, (x, y)
                )
    markers.iqi_wires(plate, (plate.anywhere()[0], middle))
    return plate


def _elliptical_seam(plate: Plate, width: float) -> None:
    """A girth weld shot at a slant through both walls of a pipe."""
    rng = plate.rng
    reach, opening = (
        rng.uniform(0.2, 0.55) * plate.length,
        rng.uniform(0.6 * width, 0.45 * plate.height - width / 2),
    )
    offset = (plate.x - plate.length * rng.uniform(0.45, 0.55)) / reach
    for side in (-1, 1):
        arc = plate.height / 2 + side * opening * np.sqrt(np.maximum(1 - offset**2, 0))
        weld(plate, arc.astype(np.float32), width * rng.uniform(0.8, 1.1), manual=True)
    on_pipe = np.abs(offset) < 1.03
    walls = BEAD_HEIGHT * rng.uniform(0.3, 2) * np.minimum(np.abs(offset), 1) ** 5
    plate.thickness = blur(np.where(on_pipe, plate.thickness + walls, -3 * BEAD_HEIGHT).astype(np.float32), 1)
    plate.bead &= on_pipe


def _not_a_film(rng: Generator, shape: tuple[int, int]) -> Floats:
    """Clouds, blocks and lines of writing: what a camera takes by mistake."""
    picture = to_bytes(rng.uniform(30, 230) + between(rng, 1, 60) * field(rng, shape, *[between(rng, 1, 90)] * 2))
    for _ in range(rng.integers(0, 14)):
        corner, other = (tuple(int(rng.integers(size)) for size in shape[::-1]) for _ in range(2))
        grey = (float(rng.uniform(0, 255)),)
        if rng.random() < 0.5:
            cv2.rectangle(picture, corner, other, grey, int(rng.choice([-1, 1, 3])))
        else:
            cv2.putText(picture, "weld log 0123456789", corner, cv2.FONT_HERSHEY_SIMPLEX, between(rng, 0.3, 1.2), grey)
    return light_unevenly(rng, picture).astype(np.float32)
