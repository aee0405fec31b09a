"""Simulated stretches of a seam to train on, with everything that real films carry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, blur
from weldwatch.simulator import markers, parts
from weldwatch.simulator.exposure import detector_curve, expose, film_curve
from weldwatch.simulator.film import random_seam
from weldwatch.simulator.flaws import add_flaw
from weldwatch.simulator.plate import Plate
from weldwatch.simulator.randomness import between, sign
from weldwatch.simulator.scanner import retouch, scan
from weldwatch.simulator.seam import WeldLines
from weldwatch.simulator.site import Site
from weldwatch.simulator.surface import add_surface
from weldwatch.training.augment import redigitise

# In the order in which they are drawn, so that a crack keeps its label where it runs through a hollow.
KIND_SHARES = {
    Kind.UNDERFILL: 4,
    Kind.ROOT_CONCAVITY: 4,
    Kind.BURN_THROUGH: 2.5,
    Kind.OTHER: 6,
    Kind.UNDERCUT: 19,
    Kind.SLAG: 11,
    Kind.LACK_OF_PENETRATION: 8,
    Kind.LACK_OF_FUSION: 10,
    Kind.TUNGSTEN: 6,
    Kind.PORE: 24,
    Kind.CRACK: 18,
}
SIMULATED_KINDS = tuple(KIND_SHARES)
_AT_THE_ROOT = {Kind.UNDERCUT, Kind.SLAG, Kind.ROOT_CONCAVITY, Kind.BURN_THROUGH}
_SCANNERS_MM_PER_PX = (0.09, 0.21)


@dataclass(frozen=True)
class Scene:
    pixels: Floats
    """As digitised, with thick metal light."""
    plate: Plate
    seams: tuple[WeldLines, ...]
    """One, or the near and the far side of a small pipe."""

    @property
    def zoom(self) -> float:
        """The picture's pixels to one of the plate's."""
        return float(self.pixels.shape[1] / self.plate.shape[1])

    @cached_property
    def picture(self) -> Floats:
        """The picture at the plate's size."""
        way = cv2.INTER_CUBIC if self.zoom < 1 else cv2.INTER_AREA
        return cv2.resize(self.pixels, self.plate.shape[::-1], interpolation=way)

    @property
    def kind_of_flaw(self) -> Floats:
        """For each number in the plate's `flaws`, 0 or its kind's place in SIMULATED_KINDS plus 1."""
        return np.array([0, *(SIMULATED_KINDS.index(kind) + 1 for kind in self.plate.kinds)], np.uint8)


def some_kinds(rng: Generator, shares: Mapping[Kind, float], count: int) -> list[Kind]:
    chances = np.array(list(shares.values()))
    return [list(shares)[index] for index in rng.choice(len(shares), count, p=chances / chances.sum())]


def flaws_of_a_seam(rng: Generator) -> list[Kind]:
    """Sound, or with up to a dozen flaws. A welder often repeats one or two faults."""
    count = int(rng.choice([0, 2, 4, 6, 8, 12]))
    if rng.random() < 0.25:
        return some_kinds(rng, dict.fromkeys(some_kinds(rng, KIND_SHARES, 2), 1), count // 2)
    return some_kinds(rng, KIND_SHARES, count)


def bead_width(rng: Generator) -> float:
    return rng.uniform(7, 25) if rng.random() < 0.9 else between(rng, 5, 36)


def seam_scene(
    rng: Generator, shape: tuple[int, int], mm_per_px: float, kinds: Sequence[Kind], *, width: float, aside: float
) -> Scene:
    """A bead `width` mm wide that runs roughly left to right, up to `aside` of that width off the middle."""
    plate = Plate(rng, shape, mm_per_px, between(rng, 10, 110))
    on_detector = rng.random() < 0.17
    rooted = rng.random() < (0.05 if on_detector else 0.6 if _AT_THE_ROOT & set(kinds) else 0.25)
    middle = plate.height / 2 + rng.uniform(-aside, aside) * width
    seams = tuple(random_seam(plate, *course, rooted=rooted) for course in _courses(plate, middle, width))
    for kind in sorted(kinds, key=SIMULATED_KINDS.index):
        room = 60 if rng.random() < (0.6 if kind is Kind.LACK_OF_FUSION else 0.85) else 250
        add_flaw(Site(plate, seams[rng.integers(len(seams))], rng.uniform(0, plate.length), room), kind)
    add_surface(plate)
    _surround(plate, seams[0], middle)
    return _digitise(plate, seams, on_detector=on_detector)


def _courses(plate: Plate, middle: float, width: float) -> list[tuple[float, float, float, float]]:
    """Each bead's middle, slope, width and bend: straight, an arc of a pipe's ellipse, or both of its arcs."""
    rng, form = plate.rng, plate.rng.random()
    if form < 0.84:
        return [(middle, rng.normal(0, 0.02), width, 0)]
    sag, slope = rng.uniform(0.1, 0.45) * plate.height, rng.normal(0, 0.06)
    bend = 8 * sag / plate.length**2
    if form < 0.94:
        side = sign(rng)
        return [(middle - side * sag / 3, slope, width, side * bend)]
    width = min(width, 0.4 * plate.height)
    opening = rng.uniform(0.5, 1.1) * width
    return [(middle - side * opening, slope, width, side * bend * rng.uniform(0.3, 1)) for side in (1, -1)]


def _surround(plate: Plate, seam: WeldLines, middle: float) -> None:
    rng = plate.rng
    # What stands in one place is met more often along a longer scene.
    often = float(np.clip(plate.length / 40, 0.7, 1.8))
    for chance, change in (0.22, parts.unequal_walls), (0.08, parts.counterbore), (0.02 * often, parts.tee):
        if rng.random() < chance:
            change(plate, seam)
    if rng.random() < 0.2:
        parts.mottle(plate, between(rng, 0.02, 0.1), between(rng, 5, 20))
    for chance, add in (
        (0.12, parts.curve_as_pipe),
        (0.1 * often, parts.overlap),
        (0.25, parts.streaks),
        (0.015 * often, parts.end_of_part),
    ):
        if rng.random() < chance:
            add(plate)
    if rng.random() < 0.22 * often:
        markers.iqi_wires(plate, plate.anywhere())
    if rng.random() < 0.12 * often:
        markers.lead_row(plate, middle + sign(rng) * (seam.width / 2 + rng.uniform(2, 12)))
    if rng.random() < 0.06:
        markers.lead_letters(plate, _beside(plate, seam, middle), rng.uniform(6, 13))
    for mark in markers.number_tag, markers.tape, markers.pen_mark, markers.lead_shape:
        if rng.random() < 0.05:
            mark(plate, _beside(plate, seam, middle, 4 * (mark is markers.lead_shape)))
    markers.scratches_and_dust(plate)
    plate.flaws[plate.markers] = 0


def _beside(plate: Plate, seam: WeldLines, middle: float, gap: float = 0.0) -> tuple[float, float]:
    rng = plate.rng
    return rng.uniform(0, plate.length), middle + sign(rng) * (seam.width / 2 + gap + rng.uniform(-3, 6))


def _digitise(plate: Plate, seams: tuple[WeldLines, ...], *, on_detector: bool) -> Scene:
    rng = plate.rng
    is_coarse = rng.random() < (0.7 if on_detector else 0.6 if seams[0].root_edges else 0.25)
    curve = detector_curve(plate) if on_detector else film_curve(plate, harsh=rng.random() < 0.2 + 0.6 * is_coarse)
    grain_share = between(rng, 0.2, 1) if rng.random() < (0.3 if on_detector else 0.1) else 1.0
    if on_detector and rng.random() < 0.45:
        # A frame of live video has had little dose.
        grain_share = between(rng, 1, 3.5)
    picture = expose(plate, curve, softest=0.33 if is_coarse else 0.12, grain_share=grain_share)
    if rng.random() < 0.12:
        picture = _with_border(plate, picture)
    if is_coarse:
        source = between(rng, *_SCANNERS_MM_PER_PX)
        return Scene(scan(rng, picture, min(plate.mm_per_px / source, 2)), plate, seams)
    if plate.mm_per_px < 0.15 and rng.random() < 0.4:
        picture = redigitise(rng, picture)
    return Scene(retouch(rng, picture), plate, seams)


def _with_border(plate: Plate, picture: Floats) -> Floats:
    """The film ends in the picture, with black or glare beyond, and sometimes a dark line along its edge."""
    rng = plate.rng
    inward = (plate.x if rng.random() < 0.5 else plate.length - plate.x) - between(rng, 0.2, 6)
    inward = inward + rng.normal(0, 0.04) * (plate.y - plate.height / 2)
    if rng.random() < 0.5:
        # Light leaks in at the end of a cassette.
        reach = max(between(rng, 0.2, 4), plate.mm_per_px)
        picture = picture * (1 - rng.uniform(0.2, 0.8) * np.exp(-np.minimum((inward / reach) ** 2, 20)))
    plate.flaws[inward < 0.3] = 0
    outside = blur((inward < 0).astype(np.float32), max(between(rng, 0.04, 0.5) / plate.mm_per_px, 0.4))
    bordered: Floats = picture * (1 - outside) + outside * rng.choice([3, 250, 255, rng.uniform(0, 255)])
    return bordered.astype(np.float32)
