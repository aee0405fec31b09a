"""Lacks, inclusions and pores, each placed where in a seam it occurs, and the maker of every kind."""

from collections.abc import Callable

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats
from weldwatch.simulator import shape_flaws
from weldwatch.simulator.cavities import blotch, bubble, groove, least_depth, lens, samples, taper
from weldwatch.simulator.cracks import crack
from weldwatch.simulator.randomness import between, jagged, sign, wave
from weldwatch.simulator.site import Site


def add_flaw(site: Site, kind: Kind) -> None:
    site.plate.begin_flaw(kind)
    _MAKERS[kind](site)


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
    Kind.CRACK: crack,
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
