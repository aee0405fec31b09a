"""Whole films."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weldwatch.domain import Box, Kind
from weldwatch.imaging.arrays import Floats, Pixels, to_bytes
from weldwatch.simulator import markers
from weldwatch.simulator.exposure import expose, film_curve
from weldwatch.simulator.flaws import add_flaw
from weldwatch.simulator.plate import Plate
from weldwatch.simulator.randomness import between, wave
from weldwatch.simulator.seam import WeldLines, weld
from weldwatch.simulator.site import Site
from weldwatch.simulator.surface import add_surface


@dataclass(frozen=True)
class TrueFlaw:
    kind: Kind
    box: Box


@dataclass(frozen=True)
class SimulatedFilm:
    pixels: Pixels
    mm_per_px: float
    flaws: tuple[TrueFlaw, ...]


def simulate_film(
    seed: int,
    flaws: Sequence[Kind] = (),
    length_mm: float = 200.0,
    *,
    mm_per_px: float = 0.04,
    plain: bool = True,
    joint: str | None = None,
) -> SimulatedFilm:
    """A grey strip, lettered SIMULATED, with each flaw in a stretch of its own.

    Flaws that are not `plain` go down to the limit of what can be seen. With a `joint`, the film is wider and
    carries that name, a number belt from 0 and a tagged IQI, for which it needs a length of 180 mm.
    """
    rng = np.random.default_rng(seed)
    shape = round((rng.uniform(48, 56) + 14 * bool(joint)) / mm_per_px), round(length_mm / mm_per_px)
    plate = Plate(rng, shape, mm_per_px, between(rng, 40, 80) if plain else between(rng, 10, 95))
    seam = random_seam(
        plate, plate.height * (rng.uniform(0.56, 0.64) - 0.1 * bool(joint)), rng.normal(0, 0.01), between(rng, 10, 18)
    )
    room = length_mm / max(len(flaws), 1)
    for index, kind in enumerate(flaws):
        add_flaw(Site(plate, seam, room * (index + 0.5), min(0.7 * room, 60), plain), kind)
    add_surface(plate)
    if joint:
        markers.joint_name(plate, (6, 7), f"SIMULATED  {joint}")
        markers.number_belt(plate, plate.height - 7, at_left=-2)
        markers.tagged_iqi(plate, (length_mm - 30, plate.height / 2), plate.height / 2 - 12)
    else:
        markers.lead_letters(plate, (min(40, length_mm / 2), 7), min(9, length_mm / 9), "SIMULATED")
        if length_mm > 120:
            markers.number_tag(plate, (length_mm - rng.uniform(15, 35), 9))
        markers.iqi_wires(plate, (rng.uniform(0.3, 0.7) * length_mm, plate.height * 0.6))
    markers.scratches_and_dust(plate)
    return SimulatedFilm(
        to_bytes(expose(plate, film_curve(plate))), mm_per_px, tuple(TrueFlaw(*each) for each in plate.flaw_boxes())
    )


def random_seam(
    plate: Plate, middle: float, slope: float, width: float, bend: float = 0.0, *, rooted: bool = False
) -> WeldLines:
    """Lays a weld along the plate. `bend` is its curvature, in 1/mm."""
    offset = plate.x - plate.length / 2
    centre: Floats = middle + slope * offset + bend / 2 * offset**2 + 0.3 * wave(plate.rng, plate.x, 70)
    return weld(
        plate, centre.astype(np.float32), width, manual=plate.rng.random() < (0.9 if rooted else 0.55), rooted=rooted
    )
