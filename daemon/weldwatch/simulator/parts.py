"""Broad changes of density that are no flaw: the parts that the weld joins, and what lay over the film."""

import numpy as np

from weldwatch.imaging.arrays import blur
from weldwatch.simulator.plate import BEAD_HEIGHT, Plate
from weldwatch.simulator.randomness import between, ramp, sign, wave
from weldwatch.simulator.seam import WeldLines, weld


def unequal_walls(plate: Plate, seam: WeldLines) -> None:
    """A pipe meets a thicker one: a step at the root, and a taper that runs up from under the cap."""
    rng = plate.rng
    toward = sign(rng) * (plate.y - seam.centre)
    length = rng.uniform(8, 35)
    foot = rng.uniform(-0.5, 0.5) * seam.width + length / 2
    taper = ramp(toward - foot, length) - ramp(np.array(-foot, np.float32), length)
    step = ramp(toward - rng.normal(0, 0.12) * seam.width, between(rng, 1, 8)) - 0.5
    plate.thickness += BEAD_HEIGHT * (between(rng, 1, 9) * taper + rng.uniform(0, 1) * step)


def counterbore(plate: Plate, seam: WeldLines) -> None:
    """The weld lies between parts that thicken away from it."""
    rng, offset = plate.rng, plate.y - seam.centre
    away = np.maximum(np.abs(offset) - rng.uniform(0.4, 1) * seam.width, 0) / rng.uniform(4, 20)
    plate.thickness += BEAD_HEIGHT * np.where(offset > 0, *rng.uniform(-0.1, 1.3, 2).astype("f")) * np.tanh(away)


def curve_as_pipe(plate: Plate) -> None:
    """Rays cross more wall toward the ends of a film wrapped round a pipe."""
    rng = plate.rng
    offset = 2 * plate.x / plate.length - rng.uniform(0.7, 1.3)
    plate.thickness += BEAD_HEIGHT * rng.uniform(0.3, 2.5) * np.minimum(np.abs(offset), 1.1) ** rng.uniform(2, 4)


def overlap(plate: Plate) -> None:
    """The next film's cassette lay over this one. Its edge crosses the whole film, sometimes with a band beside it."""
    rng = plate.rng
    past = sign(rng) * (plate.x - rng.uniform(0, plate.length) + rng.normal(0, 0.04) * (plate.y - plate.height / 2))
    sharpness = max(between(rng, 0.3, 4), plate.mm_per_px)
    change = between(rng, 0.1, 1.3) * (ramp(past, sharpness) - rng.random())
    if rng.random() < 0.45:
        band = ramp(-past, sharpness) * ramp(past + between(rng, 1.5, 12), between(rng, 0.5, 5))
        change += sign(rng) * between(rng, 0.08, 0.7) * band
    plate.thickness += BEAD_HEIGHT * change


def streaks(plate: Plate) -> None:
    """Uneven development leaves soft bars across the film."""
    plate.thickness += (
        BEAD_HEIGHT * between(plate.rng, 0.02, 0.15) * wave(plate.rng, plate.x, between(plate.rng, 4, 30))
    )


def mottle(plate: Plate, bead_heights: float, size: float) -> None:
    """Adds soft patches `size` mm across, as fog or an uneven beam does."""
    plate.thickness += BEAD_HEIGHT * bead_heights * plate.texture(size, size)


def tee(plate: Plate, seam: WeldLines) -> None:
    """A pipe's long seam runs into the girth weld from one side."""
    rng = plate.rng
    turned = Plate(rng, plate.shape[::-1], plate.mm_per_px, BEAD_HEIGHT / plate.grain)
    line = np.full(turned.shape[1], rng.uniform(0.1, 0.9) * plate.length, np.float32)
    weld(turned, line, seam.width * rng.uniform(0.7, 1.3), manual=False)
    beyond = sign(rng) * (plate.y - seam.centre) - rng.uniform(0.1, 0.7) * seam.width
    plate.thickness += turned.thickness.T * ramp(beyond, rng.uniform(2, 12)) * rng.uniform(0.4, 1.2)
    plate.bead |= turned.bead.T & (beyond > 0)


def end_of_part(plate: Plate) -> None:
    """The part ends and the film is burnt black, or a thicker part begins."""
    rng = plate.rng
    beyond = sign(rng) * (plate.x - plate.length / 2) - rng.uniform(0.33, 0.48) * plate.length
    beyond = beyond + 1.5 * wave(rng, plate.y, 15)
    gone = np.clip(beyond / rng.uniform(1, 5), 0, 1)
    plate.thickness += gone * (BEAD_HEIGHT * rng.choice([-5, -5, 2]) - plate.weld_metal)
    plate.bead &= beyond < 0
    plate.flaws[beyond > 0] = 0


def elliptical_seam(plate: Plate, width: float) -> None:
    """A girth weld shot at a slant through both walls of a small pipe."""
    rng = plate.rng
    reach = rng.uniform(0.2, 0.65) * plate.length
    opening = rng.uniform(0.6 * width, 0.45 * plate.height - width / 2)
    offset = (plate.x - plate.length * rng.uniform(0.45, 0.55)) / reach
    for side in (-1, 1):
        arc = plate.height / 2 + side * opening * np.sqrt(np.maximum(1 - offset**2, 0))
        weld(plate, arc.astype(np.float32), width * rng.uniform(0.8, 1.1), manual=True)
    on_pipe = np.abs(offset) < 1.03
    walls = BEAD_HEIGHT * rng.uniform(0.3, 2) * np.minimum(np.abs(offset), 1) ** 5
    plate.thickness = np.where(on_pipe, plate.thickness + walls, -3 * BEAD_HEIGHT).astype(np.float32)
    plate.bead &= on_pipe


def small_pipe(plate: Plate, *, welded: bool = True) -> None:
    """A whole pipe that lies along the plate. Its walls are seen edge on, and show as two light bands.

    The girth weld crosses it: as an ellipse in a slanting shot, and as one bar in a square one.
    """
    rng = plate.rng
    radius = plate.height / 2 * (rng.uniform(0.85, 1.15) if rng.random() < 0.5 else rng.uniform(0.3, 0.9))
    axis = plate.height / 2 + rng.uniform(-1, 1) * max(plate.height / 2 - radius, 2)
    aside = (plate.y - axis) / radius
    if welded:
        turned = Plate(rng, plate.shape[::-1], plate.mm_per_px, BEAD_HEIGHT / plate.grain)
        width = max(np.clip(radius * rng.uniform(0.18, 0.45), 3.5, 16), 5 * plate.mm_per_px)
        opening = width * rng.uniform(0.55, 1.9) * (rng.random() < 0.75)
        bow = opening * np.maximum(1 - (aside[:, 0] / 1.03) ** 2, 0) ** rng.uniform(0.5, 0.7)
        middle, manual = plate.length * rng.uniform(0.38, 0.62), rng.random() < 0.85
        for side in -1, 1:
            weld(turned, (middle + side * bow).astype(np.float32), width * rng.uniform(0.8, 1.1), manual=manual)
        crown = ramp(radius + rng.uniform(0, 0.3) * width - np.abs(plate.y - axis), 1.5)
        plate.deposit(turned.thickness.T * crown * between(rng, 0.35, 1.2) * (1 + rng.uniform(-0.6, 0.8) * aside**2))
        plate.bead |= turned.bead.T & (crown > 0.5)
    bore = rng.uniform(0.6, 0.93)
    crossed = (np.sqrt(np.maximum(1 - aside**2, 0)) - np.sqrt(np.maximum(bore**2 - aside**2, 0))) / (1 - bore)
    # Scatter softens the walls, and the film shows little of how thick they are.
    crossed = blur(crossed, max(radius * between(rng, 0.02, 0.14) / plate.mm_per_px, 0.5))
    walls = between(rng, 0.5, 3.5) * (np.maximum(crossed - 1, 0) / (crossed.max() - 1)) ** rng.uniform(0.6, 1.2)
    bare = between(rng, 0.15, 3)
    body = (walls - bare * np.maximum(1 - crossed, 0)) * (1 + 0.12 * plate.texture(150, 80))
    # A short piece of pipe shows its open end.
    end = sign(rng) * (plate.x - plate.length / 2) + rng.uniform(0, 0.4) * radius * (1 - aside**2).clip(0) ** 0.5
    gone = ramp(end - plate.length * rng.uniform(0.42, 0.8), 1.5)
    plate.thickness += BEAD_HEIGHT * (body * (1 - gone) - bare * gone)
