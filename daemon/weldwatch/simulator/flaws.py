"""Each kind of flaw, placed where in a seam it occurs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats
from weldwatch.simulator.cavities import bubble, groove, samples, taper
from weldwatch.simulator.plate import Plate
from weldwatch.simulator.randomness import between, jagged, sign, wave
from weldwatch.simulator.seam import Seam


@dataclass(frozen=True)
class Site:
    """Where a flaw goes. A `plain` one is among the easier to see."""

    plate: Plate
    seam: Seam
    x: float
    room: float
    plain: bool = False

    def point(self, across: float, dx: float = 0.0) -> tuple[float, float]:
        """`across` runs from -1 at one toe to 1 at the other."""
        x = self.x + dx
        return x, float(np.interp(x, self.plate.x, self.seam.centre)) + across * self.seam.width / 2

    def follow(self, line: Floats, along: Floats) -> tuple[tuple[float, float], Floats]:
        """The centre and path of a groove on one of the seam's lines."""
        y = np.interp(self.x + along, self.plate.x, line).astype(np.float32)
        return (self.x, float(y.mean())), y - y.mean()

    def size(self, low: float, high: float) -> float:
        return between(self.plate.rng, (low * high) ** 0.5 if self.plain else low, high)

    def extent(self, shortest: float) -> Floats:
        return samples(self.size(min(shortest, self.room), self.room))


def add_flaw(site: Site, kind: Kind) -> None:
    site.plate.begin_flaw(kind)
    _MAKERS[kind](site)


def _crack(site: Site) -> None:
    rng, depth, form = site.plate.rng, site.size(1.4, 36), site.plate.rng.random()
    if form < 0.5:
        along = site.extent(5)
        across = rng.normal(0, 0.2) if rng.random() < 0.6 else rng.uniform(-1.05, 1.05)
        centre, path = site.follow(site.seam.centre + across * site.seam.width / 2, along)
        line = _hot_crack if rng.random() < 0.3 else _crack_line
        line(site.plate, centre, rng.normal(0, 0.03), along, path, depth)
    elif form < 0.85:
        for _ in range(1 if site.plain else rng.integers(1, 4)):
            along = samples(site.size(2, site.seam.width))
            centre = site.point(rng.uniform(-0.4, 0.4), rng.uniform(-1, 1) * min(6, site.room / 2))
            _crack_line(site.plate, centre, np.pi / 2 + rng.normal(0, 0.2), along, 0 * along, min(depth, 14))
    else:
        for _ in range(rng.integers(2, 7)):
            along = samples(rng.uniform(2, 7))
            centre = site.point(rng.normal(0, 0.3), rng.normal(0, 2))
            _crack_line(site.plate, centre, rng.uniform(0, np.pi), along, 0 * along, min(depth, 10))


def _crack_line(
    plate: Plate, centre: tuple[float, float], angle: float, along: Floats, course: Floats, depth: float
) -> None:
    rng, length = plate.rng, 2 * float(along[-1])
    longest = min(length / 1.5, between(rng, 1.5, 10))
    path = course + longest * between(rng, 0.025, 0.13) * jagged(rng, along, longest, between(rng, 0.15, 0.5))
    opening = between(rng, 0.06, 0.22) * (1 + depth / 9)
    tips = taper(along, length * rng.uniform(0.1, 0.4))
    width = opening * np.exp(0.3 * jagged(rng, along, 3, 0.5)) * (0.4 + 0.6 * tips)
    strength = depth * np.exp(rng.uniform(0.15, 0.5) * jagged(rng, along, between(rng, 1, 5), 0.4)) * tips
    groove(plate, centre, angle, along, path, width, strength, skew=max(1, rng.normal(0.8, 0.8)))
    for _ in range(rng.poisson(min(length, 40) * rng.uniform(0, 0.3))):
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


def _coming_and_going(site: Site, along: Floats, chance: float) -> Floats:
    rng = site.plate.rng
    strength = np.exp(rng.uniform(0.1, 0.45) * jagged(rng, along, between(rng, 2, 10), 0.8))
    if not site.plain and rng.random() < chance:
        strength *= np.clip(2 * wave(rng, along, between(rng, 1.5, 7)) + rng.uniform(0.6, 2), 0, 1)
    return strength


def _lack_of_penetration(site: Site) -> None:
    """The unmelted gap between the two machined edges: dead straight, in the middle."""
    plate, rng, along = site.plate, site.plate.rng, site.extent(5)
    line = site.seam.centre + rng.normal(0, 0.045) * site.seam.width
    centre, path = site.follow(line, along)
    gap = between(rng, 0.1, 0.6) if rng.random() < 0.75 else rng.uniform(0.6, 1.8)
    strength = _coming_and_going(site, along, 0.45)
    width = gap * np.clip(strength, 0.4, 1.5) ** rng.uniform(0, 0.6)
    depth = site.size(1.0, 14) * (1 + gap) * strength * taper(along, rng.uniform(0.3, 3))
    path += 0.015 * wave(rng, along, 3)
    groove(plate, centre, rng.normal(0, 0.005), along, path, width, depth, squareness=rng.uniform(2, 5))


def _lack_of_fusion(site: Site) -> None:
    """On the bevel, so off the middle, with one straight edge and one soft."""
    plate, rng, along = site.plate, site.plate.rng, site.extent(4)
    line = site.seam.centre + sign(rng) * rng.uniform(0.2, 0.7) * site.seam.width / 2
    centre, path = site.follow(line, along)
    strength = _coming_and_going(site, along, 0.6)
    width = between(rng, 0.1, 0.45) * np.clip(strength, 0.4, 2) ** 0.6
    depth = site.size(0.6, 8) * strength * taper(along, rng.uniform(0.5, 3))
    path += rng.uniform(0, 0.09) * wave(rng, along, rng.uniform(4, 12))
    groove(plate, centre, rng.normal(0, 0.008), along, path, width, depth, skew=rng.uniform(1, 2.2))


def _wagon_tracks(site: Site, edges: tuple[Floats, Floats]) -> None:
    """Slag left along the edges of the root pass."""
    rng = site.plate.rng
    for side in (0, 1) if rng.random() < 0.5 else (int(rng.integers(2)),):
        along, size = site.extent(6), between(rng, 0.4, 1.1)
        centre, path = site.follow(edges[side] + (2 * side - 1) * rng.uniform(0, 0.6) * size, along)
        lumpy = np.exp(0.5 * jagged(rng, along, 2 * size, 0.4)) * _coming_and_going(site, along, 0.7)
        width, depth = size * np.clip(lumpy, 0.3, 1.8) ** 0.7, site.size(3, 12) * lumpy**0.8 * taper(along, 0.5)
        groove(
            site.plate, centre, 0, along, path + 0.12 * size * jagged(rng, along, 2, 0.4), width, depth, squareness=3
        )


def _slag(site: Site) -> None:
    plate, rng = site.plate, site.plate.rng
    if site.seam.root_edges and not site.plain and rng.random() < 0.7:
        _wagon_tracks(site, site.seam.root_edges)
        return
    along = samples(site.size(1.5, min(site.room, 25)))
    centre, path = site.follow(site.seam.centre + rng.uniform(-0.6, 0.6) * site.seam.width / 2, along)
    size = min(between(rng, 0.6, 2), float(along[-1]) * 1.2)
    lumpy = np.exp(0.45 * jagged(rng, along, 1.6 * size, 0.3))
    path += 0.2 * size * jagged(rng, along, 2 * size, 0.3)
    depth = site.size(3, 18) * lumpy**0.7 * _coming_and_going(site, along, 0.4) * taper(along, 0.25)
    groove(
        plate,
        centre,
        rng.normal(0, 0.05),
        along,
        path,
        size * lumpy * taper(along, 0.7),
        depth,
        squareness=3.5,
    )


def _undercut(site: Site) -> None:
    plate, rng, along, seam = site.plate, site.plate.rng, site.extent(4), site.seam
    side = int(rng.integers(2))
    edges = seam.root_edges if seam.root_edges and rng.random() < 0.3 else seam.toes
    size = between(rng, 0.4, 1.5)
    centre, path = site.follow(edges[side] + (2 * side - 1) * 0.3 * size, along)
    scalloped = _coming_and_going(site, along, 0.5) * np.exp(0.25 * wave(rng, along, rng.uniform(0.8, 3)))
    depth = (site.size(2.5, 12) + 0.04 / plate.grain) * scalloped * taper(along, 1.5)
    groove(plate, centre, 0, along, path, size * np.clip(scalloped, 0.3, 2) ** 0.5, depth)


def _pores(site: Site) -> None:
    plate, rng = site.plate, site.plate.rng
    grains_per_mm, form = site.size(4, 32), rng.random() * (0.7 if site.plain else 1)
    across = rng.normal(0, 0.1) if rng.random() < 0.4 else rng.uniform(-0.8, 0.8)

    def pore(centre: tuple[float, float], diameter: float) -> None:
        depth = max(grains_per_mm * diameter**0.75 * rng.uniform(0.6, 1.2), 1.4 + 0.5 / diameter)
        bubble(
            plate,
            centre,
            diameter,
            depth,
            rng.normal(0, 0.3) if rng.random() < 0.5 else rng.uniform(0, np.pi),
        )

    if form < 0.45:
        largest = 8 if rng.random() < 0.15 and not site.plain else 3.5
        pore(site.point(across), min(site.size(0.3, largest), 0.55 * site.seam.width))
    elif form < 0.7:
        spread, typical = between(rng, 0.6, 3), site.size(0.35, 1.2)
        for _ in range(rng.integers(4, 16)):
            where = np.clip(across / 2 + rng.normal(0, 1.4 * spread / site.seam.width), -0.85, 0.85)
            pore(site.point(where, rng.normal(0, spread)), typical * between(rng, 0.65, 1.5))
    elif form < 0.8:
        typical = between(rng, 0.4, 1.5)
        for dx in np.cumsum(rng.uniform(0.9, 3.5, rng.integers(3, 9))) * typical:
            pore(site.point(across + rng.normal(0, 0.015), dx - 6 * typical), typical * between(rng, 0.6, 1.3))
    else:
        slant = rng.choice([0, np.pi / 2, np.pi / 2, rng.uniform(0, np.pi)])
        for _ in range(rng.integers(1, 11)):
            _wormhole(site, site.point(rng.uniform(-0.6, 0.6), rng.normal(0, 4)), slant, grains_per_mm)


def _wormhole(site: Site, centre: tuple[float, float], slant: float, grains_per_mm: float) -> None:
    rng = site.plate.rng
    size = between(rng, 0.28, 1.1)
    along = samples(size * rng.uniform(2, 5))
    swelling = taper(along, size / 2) * (1 + rng.uniform(-0.6, 0.6) * along / along[-1])
    path, depth = 0.15 * size * wave(rng, along, 2 * size), max(grains_per_mm * size, 3) * swelling
    groove(site.plate, centre, slant + rng.normal(0, 0.2), along, path, size * swelling, depth, squareness=3)


_MAKERS: dict[Kind, Callable[[Site], None]] = {
    Kind.CRACK: _crack,
    Kind.LACK_OF_FUSION: _lack_of_fusion,
    Kind.LACK_OF_PENETRATION: _lack_of_penetration,
    Kind.SLAG: _slag,
    Kind.UNDERCUT: _undercut,
    Kind.PORE: _pores,
}
