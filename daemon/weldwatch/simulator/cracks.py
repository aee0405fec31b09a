"""Cracks, in each of the forms and places in which they occur."""

from dataclasses import replace

import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.simulator.cavities import groove, samples, taper
from weldwatch.simulator.plate import Plate
from weldwatch.simulator.randomness import between, jagged, sign, wave
from weldwatch.simulator.site import Site

# Cracks also form this far beyond a toe.
_BEYOND_A_TOE_MM = 3.5


def crack(site: Site) -> None:
    rng, depth, form = site.plate.rng, site.size(1.1, 36), site.plate.rng.random()
    reach = 1 if site.plain else min(1 + 2 * _BEYOND_A_TOE_MM / site.seam.width, 1.6)
    if not site.plain and site.plate.flaws.any() and rng.random() < 0.25:
        _crack_at_a_flaw(site, depth)
    elif form < 0.04 and not site.plain:
        _gaping_crack(site)
    elif form < 0.45:
        along = site.extent(5)
        across = rng.normal(0, 0.2) if rng.random() < 0.7 else rng.uniform(-1.05, 1.05) * reach
        centre, path = site.follow(site.seam.centre + across * site.seam.width / 2, along)
        line = _hot_crack if rng.random() < 0.35 and along[-1] > 6 else _crack_line
        line(site.plate, centre, rng.normal(0, 0.03), along, path, depth)
    elif form > 0.75 and not site.plain:
        _web(site, min(depth, 20))
    elif form < 0.85:
        for _ in range(1 if site.plain else rng.integers(1, 5)):
            along = samples(site.size(2, site.seam.width))
            centre = site.point(rng.uniform(-0.4, 0.4) * reach**2, rng.uniform(-1, 1) * min(6, site.room / 2))
            depth = depth if site.plain else depth * between(rng, 0.5, 1.4)
            _crack_line(site.plate, centre, np.pi / 2 + rng.normal(0, 0.25), along, 0 * along, np.clip(depth, 1.3, 24))
    else:
        for _ in range(rng.integers(2, 7)):
            along = samples(rng.uniform(2, 7))
            centre = site.point(rng.normal(0, 0.3), rng.normal(0, 2))
            _crack_line(site.plate, centre, rng.uniform(0, np.pi), along, 0 * along, min(depth, 10))


def _crack_at_a_flaw(site: Site, depth: float) -> None:
    """Other flaws start cracks, which run along their bottom, through them, or on from their end."""
    plate, rng, seam = site.plate, site.plate.rng, site.seam
    places = np.argwhere(plate.flaws == rng.choice(np.unique(plate.flaws[plate.flaws > 0])))
    row, column = places[rng.choice([places[:, 1].argmin(), places[:, 1].argmax(), *rng.integers(len(places), size=4)])]
    x, y = float(plate.x[column]), float(plate.y[row, 0])
    depth = max(depth, 2.5, rng.uniform(0.25, 0.8) * float(plate.hollows[row, column]) / plate.grain)
    if rng.random() < 0.25:
        along = samples(between(rng, 4, 12))
        _crack_line(plate, (x, y), rng.uniform(0, np.pi), along, 0 * along, depth)
        return
    line = min(seam.centre, *seam.toes, *(seam.root_edges or ()), key=lambda line: abs(line[column] - y))
    along = samples(between(rng, 4, 28))
    centre, path = replace(site, x=x + rng.uniform(-0.9, 0.9) * along[-1]).follow(line + y - line[column], along)
    _crack_line(plate, centre, 0, along, path, depth)


def _gaping_crack(site: Site) -> None:
    """Pulled wide open: as dark as a hole, with two sharp edges that turn together."""
    rng, along = site.plate.rng, site.extent(10)
    centre, path = site.follow(site.seam.centre + rng.normal(0, 0.12) * site.seam.width, along)
    path += rng.uniform(0.25, 0.7) * jagged(rng, along, rng.uniform(3, 8), 0.8)
    swell = np.exp(rng.uniform(0, 0.25) * jagged(rng, along, 5, 1)) * taper(along, between(rng, 0.5, 8))
    width, depth = between(rng, 0.8, 2.2) * swell, (site.bead_heights(0.35, 2) + 6) * swell**0.5
    groove(site.plate, centre, rng.normal(0, 0.05), along, path, width, depth, squareness=rng.uniform(3, 7))


def _web(site: Site, depth: float) -> None:
    """Cracks that wander at any angle, fork, and stray into the heat-affected zone."""
    rng, farthest = site.plate.rng, site.seam.width / 2 + _BEYOND_A_TOE_MM
    tips = [(np.array([0, rng.uniform(-1, 1) * farthest]), rng.uniform(0, 2 * np.pi))]
    for _ in range(round(between(rng, 1, 16))):
        start, heading = tips.pop(rng.integers(len(tips)))
        step = between(rng, 3, 16) * np.array([np.cos(heading), np.sin(heading)])
        if abs(start[1] + step[1]) > farthest:
            step[1] = np.clip(start[1] - step[1], -farthest, farthest) - start[1]
        along, heading = samples(max(float(np.hypot(*step)), 2)), float(np.arctan2(step[1], step[0]))
        bow = rng.normal(0, 0.1) * along[-1] * (1 - (along / along[-1]) ** 2)
        x, y = (start + step / 2).tolist()
        centre = site.point(2 * y / site.seam.width, x)
        _crack_line(site.plate, centre, heading, along, bow, max(depth * between(rng, 0.45, 1.3), 1.3))
        tips.append((start + 0.95 * step, heading + rng.normal(0, 0.5)))
        if rng.random() < 0.6:
            tips.append((start + rng.random() * step, heading + sign(rng) * rng.uniform(0.6, 1.9)))


def _crack_line(
    plate: Plate, centre: tuple[float, float], angle: float, along: Floats, course: Floats, depth: float
) -> None:
    rng, length = plate.rng, 2 * float(along[-1])
    longest = min(length / 1.5, between(rng, 1.5, 10))
    path = course + longest * between(rng, 0.035, 0.14) * jagged(rng, along, longest, between(rng, 0.15, 0.5))
    opening = min(between(rng, 0.06, 0.22) * (1 + depth / 9), length / 14)
    tips = taper(along, length * between(rng, 0.03, 0.4))
    width = opening * np.exp(0.3 * jagged(rng, along, 3, 0.5)) * (0.4 + 0.6 * tips)
    strength = depth * np.exp(rng.uniform(0.03, 0.5) * jagged(rng, along, between(rng, 1, 5), 0.4)) * tips
    if rng.random() < 0.2:
        # A twisted crack shows only where it is in line with the beam.
        strength = strength * np.exp(0.6 * wave(rng, along, between(rng, 0.3, 1)))
    groove(plate, centre, angle, along, path, width, strength, skew=max(1, rng.normal(0.8, 0.8)))
    for _ in range(rng.poisson(min(length, 40) * max(rng.uniform(-0.1, 0.3), 0))):
        # Branches, and strands that run beside the crack and feather it.
        at, twig = int(rng.integers(len(along))), samples(rng.uniform(0.8, 4))
        turn = rng.normal(0, 0.15 if rng.random() < 0.6 else 0.7)
        forward = sign(rng) * float(twig[-1]) * rng.uniform(0.3, 1)
        u, v = along[at] + forward * np.cos(turn), path[at] + forward * np.sin(turn) + rng.normal(0, opening)
        start = (
            centre[0] + u * np.cos(angle) - v * np.sin(angle),
            centre[1] + u * np.sin(angle) + v * np.cos(angle),
        )
        wiggle, weaker = (
            0.07 * jagged(rng, twig, 1.2, 0.3),
            strength[at] * rng.uniform(0.3, 0.8) * taper(twig, 0.6),
        )
        groove(plate, start, angle + turn, twig, wiggle, np.full_like(twig, 0.6 * opening), weaker)


def _hot_crack(
    plate: Plate, centre: tuple[float, float], angle: float, along: Floats, course: Floats, depth: float
) -> None:
    """Torn while the metal froze: wide and soft, and told from lack of penetration by how it meanders."""
    rng, longest = plate.rng, plate.rng.uniform(3, 10)
    path = course + longest * rng.uniform(0.04, 0.09) * jagged(rng, along, longest, rng.uniform(0.4, 1))
    swell = np.exp(0.28 * jagged(rng, along, 4, 0.5)) * taper(along, rng.uniform(1, 4))
    width = between(rng, 0.3, 0.9) * swell
    groove(plate, centre, angle, along, path, width, max(depth / 1.5, 3) * swell, squareness=rng.uniform(2, 3))
