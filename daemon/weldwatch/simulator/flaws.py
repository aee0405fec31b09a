"""Cracks, lacks, inclusions and pores, each placed where in a seam it occurs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats
from weldwatch.simulator import shape_flaws
from weldwatch.simulator.cavities import blotch, bubble, groove, least_depth, lens, samples, taper
from weldwatch.simulator.plate import Plate
from weldwatch.simulator.randomness import between, jagged, sign, wave
from weldwatch.simulator.site import Site

# Cracks also form this far beyond a toe.
_HEAT_AFFECTED_MM = 3.5


def add_flaw(site: Site, kind: Kind) -> None:
    site.plate.begin_flaw(kind)
    _MAKERS[kind](site)


def _crack(site: Site) -> None:
    rng, depth, form = site.plate.rng, site.size(1.1, 36), site.plate.rng.random()
    reach = 1 if site.plain else min(1 + 2 * _HEAT_AFFECTED_MM / site.seam.width, 1.6)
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
    rng, farthest = site.plate.rng, site.seam.width / 2 + _HEAT_AFFECTED_MM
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


def _lack_of_penetration(site: Site) -> None:
    """The unmelted gap between the two machined edges: dead straight, in the middle."""
    plate, rng, along = site.plate, site.plate.rng, site.extent(5)
    line = site.seam.centre + rng.normal(0, 0.045) * site.seam.width
    centre, path = site.follow(line, along)
    gap = between(rng, 0.1, 0.6) if rng.random() < 0.75 else rng.uniform(0.6, 1.8)
    strength = site.coming_and_going(along, 0.45)
    width = gap * np.clip(strength, 0.4, 1.5) ** rng.uniform(0, 0.6)
    depth = site.size(1.0, 18) * (1 + gap) * strength * taper(along, rng.uniform(0.3, 3))
    if rng.random() < 0.15:
        # A whole run is missing.
        width = np.full_like(along, between(rng, 0.8, 3))
        depth = (site.bead_heights(0.15, 1) + 3) * taper(along, rng.uniform(1, 5))
    path += 0.015 * wave(rng, along, 3)
    if not site.plain and rng.random() < 0.35:
        # The gap's edges have melted a little, or it holds slag.
        ragged = jagged(rng, along, between(rng, 1, 4), 0.4)
        width, depth = width * np.exp(rng.uniform(0.1, 0.3) * ragged), depth * np.exp(rng.uniform(0.1, 0.4) * ragged)
        path += rng.uniform(0, 0.08) * max(gap, 0.6) * wave(rng, along, between(rng, 0.7, 3))
    groove(plate, centre, rng.normal(0, 0.005), along, path, width, depth, squareness=rng.uniform(2, 5))
    if not site.plain and rng.random() < 0.35:
        _gas(site, centre[0] + along, centre[1] + path, width)


def _gas(site: Site, x: Floats, y: Floats, gap: Floats) -> None:
    """Pores and wormholes that rise from the open gap of a lack."""
    plate, rng = site.plate, site.plate.rng
    plate.begin_flaw(Kind.PORE)
    for at in rng.integers(len(x), size=rng.integers(1, min(5, 2 + np.ptp(x) // 4))):
        diameter = 1.5 * float(gap[at]) + between(rng, 0.4, 2.8)
        if rng.random() < 0.7:
            bubble(plate, (x[at], y[at] + rng.normal(0, 0.2) * diameter), diameter, site.size(4, 25) * diameter, 0)
        else:
            _wormhole(site, (x[at], y[at] + sign(rng) * rng.uniform(0.5, 1.5)), np.pi / 2, site.size(6, 30))


def _lack_of_fusion(site: Site) -> None:
    """On the bevel, so off the middle, with one straight edge and one soft."""
    plate, rng, along = site.plate, site.plate.rng, site.extent(4)
    line = site.seam.centre + sign(rng) * rng.uniform(0.15, 0.75) * site.seam.width / 2
    centre, path = site.follow(line, along)
    if not site.plain and rng.random() < 0.12:
        for at in rng.integers(len(along), size=rng.integers(1, 4)):
            place, size = (centre[0] + along[at], centre[1] + path[at]), (between(rng, 3, 9), between(rng, 0.25, 0.9))
            lens(plate, place, rng.normal(0, 0.03), size, site.size(3.5, 15), bow=rng.normal(0, 0.2) * size[1])
        return
    strength = site.coming_and_going(along, 0.6)
    is_tight = not site.plain and rng.random() < 0.45
    width = between(rng, 0.1, 0.3 if is_tight else 0.6) * np.clip(strength, 0.4, 2) ** 0.6
    depth = (site.size(0.55, 3) if is_tight else site.size(1, 18)) * strength
    depth *= taper(along, rng.uniform(0.5, 3))
    # Between two runs it follows the edge of the first, which wanders smoothly.
    period = rng.uniform(4, 16)
    path += period * rng.uniform(0, 0.022 if rng.random() < 0.3 else 0.008) * wave(rng, along, period)
    path += rng.uniform(0, 0.045) * wave(rng, along, between(rng, 0.7, 2.5))
    groove(plate, centre, rng.normal(0, 0.008), along, path, width, depth, skew=rng.uniform(1, 2.2))
    if not site.plain and not is_tight and rng.random() < 0.3:
        _gas(site, centre[0] + along, centre[1] + path, width)


def _wagon_tracks(site: Site, edges: tuple[Floats, Floats]) -> None:
    """Slag left along the edges of the root pass."""
    rng = site.plate.rng
    for side in (0, 1) if rng.random() < 0.5 else (int(rng.integers(2)),):
        along, size = site.extent(6), between(rng, 0.3, 1.1)
        centre, path = site.follow(edges[side] + (2 * side - 1) * rng.uniform(0, 0.6) * size, along)
        lumpy = np.exp(0.5 * jagged(rng, along, 2 * size, 0.4)) * site.coming_and_going(along, 0.7)
        if rng.random() < 0.65:
            # Separate lumps in a row.
            lumpy *= np.clip(2.5 * wave(rng, along, between(rng, 0.8, 2.5)) + rng.uniform(-1, 1), 0, 1)
        width, depth = size * np.clip(lumpy, 0.3, 1.8) ** 0.7, site.size(3, 20) * lumpy**0.8 * taper(along, 0.5)
        groove(
            site.plate, centre, 0, along, path + 0.12 * size * jagged(rng, along, 2, 0.4), width, depth, squareness=3
        )


def _slag_pockets(site: Site) -> None:
    """Angular crumbs, caught between the ripples of the run below."""
    plate, rng = site.plate, site.plate.rng
    across, depth = rng.uniform(-0.6, 0.6), max(site.size(2.5, 22), least_depth(plate, 1))
    for _ in range(rng.integers(1, 5)):
        length = between(rng, 1.2, 5)
        centre, size = (
            site.point(across + rng.normal(0, 0.12), rng.normal(0, 3)),
            (length, length * rng.uniform(0.3, 0.7)),
        )
        if crumb := blotch(plate, centre, size, rng.normal(0, 0.7), ragged=rng.uniform(0.25, 0.6), edge=0.25):
            patch, inside = crumb
            plate.hollow(patch, depth * inside * np.exp(0.3 * plate.texture(0.8, 0.6, inside.shape)), inside > 0.4)


def _slag(site: Site) -> None:
    plate, rng = site.plate, site.plate.rng
    if site.seam.root_edges and not site.plain and rng.random() < 0.7:
        _wagon_tracks(site, site.seam.root_edges)
        return
    if not site.plain and rng.random() < 0.25:
        _slag_pockets(site)
        return
    along = samples(site.size(1.5, min(site.room, 25)))
    centre, path = site.follow(site.seam.centre + rng.uniform(-0.7, 0.7) * site.seam.width / 2, along)
    size = min(site.size(0.4, 3), float(along[-1]) * 1.2)
    lumpy = np.exp(0.45 * jagged(rng, along, 1.6 * size, 0.3))
    path += 0.2 * size * jagged(rng, along, 2 * size, 0.3)
    depth = (
        max(site.size(3, 26), least_depth(plate, size))
        * lumpy**0.7
        * site.coming_and_going(along, 0.4)
        * taper(along, 0.25)
    )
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


def _pores(site: Site) -> None:
    plate, rng = site.plate, site.plate.rng
    grains_per_mm, form = site.size(3, 36), rng.random() * (0.7 if site.plain else 1)
    across = rng.normal(0, 0.1) if rng.random() < 0.4 else rng.uniform(-0.8, 0.8)

    def pore(centre: tuple[float, float], diameter: float) -> None:
        depth = max(grains_per_mm * diameter**0.75 * rng.uniform(0.6, 1.2), 1.4 + 0.5 / diameter)
        bubble(
            plate,
            centre,
            diameter,
            depth,
            rng.normal(0, 0.3) if rng.random() < 0.55 else rng.uniform(0, np.pi),
        )

    if form < 0.45:
        largest = 8 if rng.random() < 0.15 and not site.plain else 3.5
        pore(site.point(across), min(site.size(0.3, largest), 0.55 * site.seam.width))
    elif form < 0.7:
        spread, typical = between(rng, 0.6, 3), site.size(0.35, 1.2)
        for _ in range(rng.integers(4, 16)):
            where = np.clip(across / 2 + rng.normal(0, 1.4 * spread / site.seam.width), -0.85, 0.85)
            pore(site.point(where, rng.normal(0, spread)), typical * between(rng, 0.65, 1.5))
    elif form < 0.77:
        # A hollow that the gas drew out as it rose.
        size = between(rng, 2, 9), between(rng, 0.4, 1.2)
        lens(
            plate,
            site.point(across),
            rng.normal(0, 0.4),
            size,
            max(grains_per_mm, 4),
            bow=rng.normal(0, 0.12) * size[0],
        )
    elif form < 0.83:
        typical = between(rng, 0.4, 1.5)
        for dx in np.cumsum(rng.uniform(0.9, 3.5, rng.integers(3, 9))) * typical:
            pore(site.point(across + rng.normal(0, 0.015), dx - 6 * typical), typical * between(rng, 0.6, 1.3))
    else:
        slant = rng.choice([0, np.pi / 2, np.pi / 2, rng.uniform(0, np.pi)])
        for _ in range(rng.integers(1, 11)):
            _wormhole(site, site.point(rng.uniform(-0.6, 0.6), rng.normal(0, 4)), slant, grains_per_mm)
        for _ in range(rng.integers(0, 14)):
            pore(site.point(rng.uniform(-0.7, 0.7), rng.normal(0, 4)), between(rng, 0.25, 0.7))


def _wormhole(site: Site, centre: tuple[float, float], slant: float, grains_per_mm: float) -> None:
    rng = site.plate.rng
    size = between(rng, 0.22, 1.0)
    along = samples(min(size * rng.uniform(2, 9), 7))
    swelling = taper(along, size / 2) * (1 + rng.uniform(-0.6, 0.6) * along / along[-1])
    if rng.random() < 0.6:
        # A head with a thin, lumpy tail.
        head = np.exp(-(((along - rng.uniform(0.4, 0.8) * sign(rng) * along[-1]) / size) ** 2))
        swelling *= (rng.uniform(0.4, 0.8) + 0.5 * head) * np.exp(0.2 * wave(rng, along, size))
    path, depth = rng.uniform(0, 0.3) * size * wave(rng, along, 2 * size), max(grains_per_mm * size, 3) * swelling
    groove(site.plate, centre, slant + rng.normal(0, 0.2), along, path, size * swelling, depth, squareness=3)


def _tungsten(site: Site) -> None:
    """Chips of the electrode: far denser than steel, with sharp edges."""
    plate, rng = site.plate, site.plate.rng
    across, depth = rng.uniform(-0.7, 0.7), site.bead_heights(0.6, 3.5)
    for index in range(1 if site.plain or rng.random() < 0.6 else rng.integers(2, 6)):
        length = site.size(0.9, 4.5) / (1 + 0.3 * index)
        centre = site.point(across + rng.normal(0, 0.15) * bool(index), rng.normal(0, 3) * bool(index))
        size = length, length * rng.uniform(0.4, 1)
        if chip := blotch(
            plate, centre, size, rng.uniform(0, np.pi), ragged=rng.uniform(0, 0.25), edge=between(rng, 0.1, 0.5)
        ):
            plate.hollow(chip[0], -depth * chip[1], chip[1] > 0.4)


_MAKERS: dict[Kind, Callable[[Site], None]] = {
    Kind.CRACK: _crack,
    Kind.LACK_OF_FUSION: _lack_of_fusion,
    Kind.LACK_OF_PENETRATION: _lack_of_penetration,
    Kind.SLAG: _slag,
    Kind.UNDERCUT: shape_flaws.undercut,
    Kind.BURN_THROUGH: shape_flaws.burn_through,
    Kind.ROOT_CONCAVITY: shape_flaws.root_concavity,
    Kind.UNDERFILL: shape_flaws.underfill,
    Kind.OTHER: shape_flaws.nameless,
    Kind.TUNGSTEN: _tungsten,
    Kind.PORE: _pores,
}
