"""Simulated whole frames to train the locator on: films on a light box, scans, and detector images."""

from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Mask, blur, to_bytes
from weldwatch.imaging.relief import overview
from weldwatch.inspection.bands import mirror_outside
from weldwatch.models.labels import LOCATOR_MAPS
from weldwatch.simulator import markers, parts
from weldwatch.simulator.camera import lay, light_unevenly, place
from weldwatch.simulator.exposure import detector_curve, expose, film_curve
from weldwatch.simulator.film import random_seam
from weldwatch.simulator.flaws import add_flaw
from weldwatch.simulator.photographs import ordinary_photograph
from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between, field, sign, wave
from weldwatch.simulator.seam import WeldLines, weld
from weldwatch.simulator.site import Site
from weldwatch.simulator.surface import add_surface
from weldwatch.training.augment import flip
from weldwatch.training.feeding import Batch, seeded_batch
from weldwatch.training.scenes import some_kinds

# Trained on low pictures alone, it would count on having an edge in sight.
_SHAPES = (160, 384), (160, 384), (320, 256)
# The flaws that are large enough to hide the bead.
_KINDS = {
    Kind.UNDERFILL: 3,
    Kind.BURN_THROUGH: 2,
    Kind.OTHER: 1,
    Kind.UNDERCUT: 2,
    Kind.ROOT_CONCAVITY: 1,
    Kind.PORE: 1,
}


def locator_batch(size: int, seed: int, number: int) -> Batch:
    return seeded_batch(partial(locator_example, shape=_SHAPES[number % len(_SHAPES)]), size, seed, number)


def locator_example(rng: Generator, shape: tuple[int, int] = _SHAPES[0]) -> Batch:
    picture, maps = flip(rng, *whole_frame(rng, shape))
    picture = _retaken(rng, picture)
    if rng.random() < 0.2:
        _mirror_corners(rng, picture, maps)
    # A look is padded with zeros to a fixed size, and the frame's edge must not pass for a bead's.
    top, bottom, left, right = (rng.integers(1, 32, 4) * (rng.random(4) < 0.5)).tolist()
    if rng.random() < 0.25:
        top, bottom = _trimmed_rows(rng, maps[..., 1:3].max(axis=2) > 0.5)
    kept, padding = np.s_[top : shape[0] - bottom, left : shape[1] - right], ((top, bottom), (left, right), (0, 0))
    film = maps[kept][..., 0] > 0.99
    # A first look takes its levels from the whole frame, and a second from the film that the first found.
    channels = overview(picture[kept], film if film.sum() > 500 and rng.random() < 0.5 else None)
    halved = cv2.resize(np.pad(maps[kept], padding), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.pad(channels, padding).astype(np.float16), halved.astype(np.float16)


def _retaken(rng: Generator, picture: Floats) -> Floats:
    """Another tone curve, focus and noise, so that none of them tells a radiograph from a photograph."""
    if rng.random() < 0.4:
        picture = 255 * (picture.clip(0) / 255) ** np.float32(between(rng, 0.55, 1.7))
    if rng.random() < 0.5:
        picture = blur(picture, between(rng, 0.3, 1.5))
    if rng.random() < 0.35:
        size = between(rng, 0.8, 2.5)
        picture = picture + between(rng, 0.01, 0.15) * picture.std() * field(rng, picture.shape, size, size)
    return picture.astype(np.float32)


def _mirror_corners(rng: Generator, picture: Floats, maps: Floats) -> None:
    """A close look is turned along the seam, and what lies outside the frame is then filled with mirror images."""
    (height, width), frame = picture.shape, np.zeros(picture.shape, np.uint8)
    box = (width / 2, height / 2), (width * rng.uniform(0.5, 1), width * rng.uniform(0.35, 0.8)), rng.uniform(-50, 50)
    cv2.fillConvexPoly(frame, cv2.boxPoints(box).astype(np.int32), (1,))
    for each in picture, *np.moveaxis(maps, 2, 0):
        mirror_outside(each, frame > 0)


def _trimmed_rows(rng: Generator, bead: Mask) -> list[int]:
    """How many rows are cut off above and below, to leave little but the bead. A picture with none is cut as well."""
    rows = np.flatnonzero(bead.any(axis=1)) if bead.any() else rng.integers(len(bead), size=2)
    spare = np.array([rows.min(), len(bead) - 1 - rows.max()])
    return [max(round(each - between(rng, 0.12, 1.2) * max(int(np.ptp(rows)), 16)), 0) for each in spare.tolist()]


def whole_frame(rng: Generator, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    """A small picture, and its maps in the order of LOCATOR_MAPS."""
    form = rng.random()
    if form < 0.15:
        return ordinary_photograph(rng, shape), np.zeros((*shape, len(LOCATOR_MAPS)), np.float32)
    if form < 0.36:
        frame, truth = _detector_image(rng, shape)
    else:
        frame, truth = _films(rng, shape, scanned=form < 0.84, of_small_pipe=rng.random() < 0.2)
    return frame, truth.astype(np.float32) / 255


def _films(rng: Generator, shape: tuple[int, int], *, scanned: bool, of_small_pipe: bool) -> tuple[Floats, Floats]:
    frame = np.full(shape, rng.choice([4, 250, 255, 255, rng.uniform(0, 255)]), np.uint8)
    truth = np.zeros((*shape, len(LOCATOR_MAPS)), np.uint8)
    is_negative = rng.random() < 0.18
    angle = rng.normal(0, 0.02) if rng.random() < (0.9 if scanned else 0.5) else rng.uniform(-np.pi, np.pi)
    if not scanned and rng.random() < 0.2:
        # The light box itself, in a dark room.
        box = place(rng, shape, (shape[1] / 2, shape[0] / 2), rng.uniform(0.75, 1.1), rng.normal(0, 0.05), tilt=0.1)
        frame[:] = rng.uniform(0, 70)
        lay(frame, np.full(shape, rng.uniform(200, 255), np.uint8), box)
    pixel = between(rng, 0.15 if rng.random() < 0.3 else 0.3, 1.1) if scanned else between(rng, 0.5, 1.9)
    length = shape[1] * pixel * (rng.uniform(0.75, 1.15) if scanned else rng.uniform(0.55, 1.1))
    height = min(rng.uniform(40, 115), 1.15 * shape[0] * pixel)
    if of_small_pipe and rng.random() < 0.35:
        # A close look is turned to run along the weld, and so across the pipe.
        angle, pixel = angle + np.pi / 2, between(rng, 0.14, 0.6)
        length, height = shape[1] * pixel * rng.uniform(0.6, 1), min(height, 1.15 * shape[1] * pixel)
    room = 1 if of_small_pipe or rng.random() < 0.6 else int(np.clip(0.93 * shape[0] * pixel / height, 1, 4))
    rows = (np.arange(room) - (room - 1) / 2) * rng.uniform(1, 1.3) + rng.uniform(-0.15, 0.15) * (not scanned)
    for row in rows.tolist():
        plate = Plate(rng, (round(height / pixel), round(length / pixel)), pixel, between(rng, 10, 130))
        on_pipeline = not of_small_pipe and rng.random() < 0.5
        fill = _small_pipe if of_small_pipe else _pipeline_weld if on_pipeline else _weld_and_parts
        _mark(plate, fill(plate), rows=0.85 if on_pipeline else 0.4)
        shift = row * height / pixel
        centre = shape[1] / 2 - shift * np.sin(angle), shape[0] / 2 + shift * np.cos(angle)
        placement = place(rng, plate.shape, centre, 1, angle + rng.normal(0, 0.01), tilt=0 if scanned else 0.08)
        _fog(plate)
        picture = expose(plate, film_curve(plate, harsh=on_pipeline or rng.random() < 0.4))
        if rng.random() < 0.5:
            glow = blur(np.maximum(picture - 170, 0), between(rng, 1.5, 5) / pixel)
            picture = np.minimum(picture + between(rng, 0.2, 2) * glow, 255)
        lay(frame, to_bytes(255 - picture if is_negative else picture), placement)
        lay(truth, _maps(plate, is_negative=is_negative), placement)
    seen = (frame if scanned and rng.random() < 0.75 else light_unevenly(rng, frame)).astype(np.float32)
    if rng.random() < 0.5:
        flare = rng.uniform(0, 0.25)
        seen = (1 - flare) * seen + flare * blur(seen, between(rng, 1, 15))
    return seen, truth


def _detector_image(rng: Generator, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    """Metal fills the frame, the seam runs at any angle, and there is seldom any lead."""
    side, pixel = round(np.hypot(*shape)), between(rng, 0.3, 0.9)
    plate = Plate(rng, (side // 2 * 2, side), pixel, between(rng, 12, 200))
    middle = plate.height / 2 + rng.uniform(-0.35, 0.35) * shape[0] * pixel
    if rng.random() < 0.7:
        seam: WeldLines | None = _machine_weld(plate, middle)
    else:
        seam = _weld_and_parts(plate, middle)
    if rng.random() < 0.25:
        _mark(plate, seam)
    is_negative, angle = rng.random() < 0.75, rng.normal(0, 0.04) if rng.random() < 0.5 else rng.uniform(0, np.pi)
    picture = expose(plate, detector_curve(plate))
    frame, truth = np.zeros(shape, np.uint8), np.zeros((*shape, len(LOCATOR_MAPS)), np.uint8)
    placement = place(rng, plate.shape, (shape[1] / 2, shape[0] / 2), 1, angle, tilt=0)
    lay(frame, to_bytes(255 - picture if is_negative else picture), placement)
    lay(truth, _maps(plate, is_negative=is_negative), placement)
    frame = light_unevenly(rng, frame) if rng.random() < 0.5 else frame
    if rng.random() < 0.4:
        # A frame of live video has had little dose.
        size = between(rng, 1, 2.2)
        frame = to_bytes(frame + between(rng, 0.06, 0.35) * frame.std() * field(rng, shape, size, size))
    if rng.random() < 0.2:
        # The collimator's shadow, or pixels that the detector does not read.
        unread = round(between(rng, 2, 40))
        frame[:, :unread], truth[:, :unread] = rng.uniform(0, 255), 0
    for line in range(rng.integers(1, 4) * (rng.random() < 0.3)):
        # Software writes in white, whichever way round the picture is.
        cv2.putText(frame, "160 kV 3.0 mA 0412"[line * 3 :], (4, 9 + 9 * line), 0, rng.uniform(0.2, 0.35), (255,))
    return frame.astype(np.float32), truth


def _maps(plate: Plate, *, is_negative: bool) -> Floats:
    beads = plate.bead & (not is_negative), plate.bead & is_negative
    return np.dstack([np.ones(plate.shape, bool), *beads, plate.markers]).astype(np.uint8) * 255


def _weld_and_parts(plate: Plate, middle: float | None = None) -> WeldLines | None:
    """None for an ellipse, and for a part with no weld."""
    rng, form, seam = plate.rng, plate.rng.random(), None
    width = min(between(rng, max(7, 5 * plate.mm_per_px), 32), 0.55 * plate.height)
    if form < 0.2:
        parts.elliptical_seam(plate, min(width, 0.2 * plate.height))
    elif form < 0.93:
        room = plate.height / 2 - 0.55 * width
        middle = middle or plate.height / 2 + room * rng.uniform(-1, 1) * rng.choice([0.3, 1])
        bend = rng.normal(0, 1.5) * plate.height / plate.length**2 * (form < 0.4)
        seam = random_seam(plate, middle, rng.normal(0, 0.02), width, bend, rooted=rng.random() < 0.35)
    if rng.random() < 0.3:
        _flatten(plate)
    if seam:
        for kind in some_kinds(rng, _KINDS, rng.poisson(1)):
            add_flaw(Site(plate, seam, rng.uniform(0, plate.length), plate.length / 3), kind)
        if rng.random() < 0.08:
            gape = (plate.y - seam.centre - rng.normal(0, 0.15) * width - 0.6 * wave(rng, plate.x, 8)) / 0.6
            opening = np.clip(wave(rng, plate.x, 80) + 0.5, 0, 1.5)
            plate.thickness -= BEAD_HEIGHT * opening * np.exp(-np.minimum(gape**2, 20))
        for chance, change in (0.2, parts.unequal_walls), (0.18, parts.counterbore), (0.05, parts.tee):
            if rng.random() < chance:
                change(plate, seam)
    add_surface(plate)
    for chance, add in (
        (0.25, parts.curve_as_pipe),
        (0.3, parts.overlap),
        (0.3, parts.streaks),
        (0.1, parts.end_of_part),
    ):
        if rng.random() < chance:
            add(plate)
    return seam


def _machine_weld(plate: Plate, middle: float) -> WeldLines:
    """Smooth and straight, with nothing else in the picture but the beam's uneven strength."""
    rng = plate.rng
    width = min(between(rng, 18, 85) * plate.mm_per_px, 40)
    seam = weld(plate, middle + 0.3 * wave(rng, plate.x, 60), width, manual=False)
    if rng.random() < 0.6:
        # A submerged-arc bead has steep toes and a flat or sunken top.
        saddle = rng.uniform(-0.1, 0.35) * np.exp(-(((plate.y - seam.centre) / (between(rng, 0.1, 0.25) * width)) ** 2))
        plate.thickness = BEAD_HEIGHT * np.tanh(plate.thickness * between(rng, 1.5, 7) / BEAD_HEIGHT) * (1 - saddle)
    for kind in some_kinds(rng, _KINDS, rng.poisson(0.7)) + [Kind.PORE] * int(rng.choice([0, 0, 8])):
        add_flaw(Site(plate, seam, rng.uniform(0, plate.length), 60), kind)
    parts.mottle(plate, between(rng, 0.02, 0.4), between(rng, 60, 250))
    return seam


def _pipeline_weld(plate: Plate) -> WeldLines:
    """A wide, flat girth weld, often between walls of different thickness."""
    rng = plate.rng
    width, middle = min(rng.uniform(12, 25), 0.4 * plate.height), plate.height * rng.uniform(0.38, 0.62)
    bend = rng.normal(0, 25) / max(plate.length, 250) ** 2
    seam = random_seam(plate, middle, rng.normal(0, 0.015), width, bend, rooted=rng.random() < 0.8)
    if rng.random() < 0.65:
        _flatten(plate)
    for kind in some_kinds(rng, _KINDS, rng.poisson(1.5)):
        add_flaw(Site(plate, seam, rng.uniform(0, plate.length), 40), kind)
    if rng.random() < 0.55:
        parts.unequal_walls(plate, seam)
    add_surface(plate)
    for chance, add in (0.15, parts.curve_as_pipe), (0.4, parts.overlap), (0.5, parts.streaks):
        if rng.random() < chance:
            add(plate)
    return seam


def _small_pipe(plate: Plate) -> None:
    parts.small_pipe(plate, welded=plate.rng.random() < 0.93)
    add_surface(plate)


def _flatten(plate: Plate) -> None:
    """A low cap, or one that was ground nearly flush."""
    plate.thickness = blur(plate.thickness, between(plate.rng, 0.3, 2) / plate.mm_per_px) * plate.rng.uniform(0.3, 0.9)


def _fog(plate: Plate) -> None:
    """Stains, and a rim where light got into the cassette or the screens fell short."""
    rng = plate.rng
    for size in (30, 10) if rng.random() < 0.25 else ():
        parts.mottle(plate, between(rng, 0.003, 0.025) * size, size * between(rng, 0.6, 1.8))
    if rng.random() < 0.35:
        ends, sides = np.minimum(plate.x, plate.length - plate.x), np.minimum(plate.y, plate.height - plate.y)
        for inward in ends, sides:
            plate.thickness += BEAD_HEIGHT * rng.normal(0.3, 0.8) * np.exp(-inward / between(rng, 1, 12))


def _mark(plate: Plate, seam: WeldLines | None, rows: float = 0.4) -> None:
    """`rows` is the chance of a row of lead letters on each side."""
    rng, metal = plate.rng, plate.thickness.copy()
    middle, clear = (float(seam.centre.mean()), seam.width / 2) if seam else (plate.height / 2, 5.0)
    for side in -1, 1:
        if rng.random() < rows:
            markers.lead_row(plate, middle + side * (clear + rng.uniform(6, 28)))
    marks = markers.number_tag, markers.pen_mark, markers.lead_shape, markers.lead_shape, markers.paper_label
    for _ in range(rng.integers(0, 6)):
        x, y = plate.anywhere()
        if abs(y - middle) > clear + 7 or rng.random() < 0.25:
            if rng.random() < 0.35:
                markers.lead_letters(plate, (x, y), rng.uniform(7, 15))
            else:
                marks[rng.integers(len(marks))](plate, (x, y))
    if rng.random() < 0.45:
        # Lead on the far side of a pipe casts a soft shadow, in which a row of letters runs together like a bead.
        soft, halo = (blur(plate.thickness - metal, size / plate.mm_per_px) for size in (between(rng, 0.3, 1.3), 4))
        plate.thickness = metal + soft + rng.uniform(0, 0.6) * halo
    markers.iqi_wires(plate, (plate.anywhere()[0], middle + sign(rng) * rng.uniform(0, 10)))
