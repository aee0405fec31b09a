"""Flaws in the weld's shape: metal that is missing from its edges, its root or its cap."""

import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.simulator.cavities import blotch, groove, lens, samples, taper
from weldwatch.simulator.plate import BEAD_HEIGHT, Patch
from weldwatch.simulator.randomness import between, jagged, ramp, sign, wave
from weldwatch.simulator.site import Site


def undercut(site: Site) -> None:
    """A groove melted along the edge of the root bead or of a cap: soft and wide, or sharp and thin, or one bite."""
    plate, rng, seam = site.plate, site.plate.rng, site.seam
    at_root = seam.root_edges is not None and rng.random() < 0.75
    edges = seam.root_edges if at_root else seam.back_toes if rng.random() < 0.4 else None
    both_sides = at_root and not site.plain and rng.random() < 0.2
    for side in (0, 1) if both_sides else (int(rng.integers(2)),):
        form = rng.random()
        if not site.plain and rng.random() < 0.2:
            _notches(site, (edges or seam.toes)[side], 2 * side - 1)
            continue
        if at_root and not site.plain and rng.random() < 0.25:
            _bites(site, (edges or seam.toes)[side], 2 * side - 1)
            continue
        if form < (0.65 if at_root else 0.4):
            along, size, depth = site.extent(6), between(rng, 0.5, 2.6), site.bead_heights(0.09, 0.55) + 2
            strength = site.coming_and_going(along, 0.4) * taper(along, rng.uniform(1.5, 6))
        elif form < 0.85:
            along, size, depth = site.extent(3), between(rng, 0.25, 0.8), site.bead_heights(0.08, 0.5) + 3
            lenses = np.clip(wave(rng, along, between(rng, 1.5, 5)) + 0.6, rng.uniform(0, 0.6), 1.6)
            strength = lenses * taper(along, 1.5)
        else:
            along, size, depth = samples(site.size(3, 25)), between(rng, 0.8, 3.5), site.bead_heights(0.3, 1.3)
            strength = 1 - (along / along[-1]) ** 2
        strength *= np.exp(rng.uniform(0, 0.25) * wave(rng, along, rng.uniform(0.8, 3)))
        outward = 2 * side - 1
        centre, path = site.follow((edges or seam.toes)[side] + outward * rng.uniform(-0.4, 0.4) * size, along)
        path += rng.uniform(0, 0.3) * min(size, 1) * wave(rng, along, between(rng, 1.5, 6))
        width, skew = size * np.clip(strength, 0.3, 2) ** 0.5, between(rng, 0.6, 1.6)
        groove(plate, centre, 0, along, path, width, depth * strength, skew=skew)


def _notches(site: Site, edge: Floats, outward: int) -> None:
    """Short, sharp crescents that hug the scallops of an edge."""
    plate, rng = site.plate, site.plate.rng
    for x in site.x + rng.normal(0, 8, rng.integers(1, 5)):
        size, depth = (between(rng, 2.5, 8), between(rng, 0.25, 0.9)), site.bead_heights(0.08, 0.45) + 3
        centre = x, float(np.interp(x, plate.x, edge))
        lens(plate, centre, rng.normal(0, 0.2), size, depth, bow=outward * rng.normal(0.06, 0.06) * size[0])


def _bites(site: Site, edge: Floats, outward: int) -> None:
    """Soft pits in a row beside the root bead, one for each stroke of the electrode."""
    plate, rng = site.plate, site.plate.rng
    pitch, depth = rng.uniform(5, 12), site.bead_heights(0.14, 0.6) + 2
    for x in site.x + np.cumsum(pitch * rng.uniform(0.6, 1.4, rng.integers(1, 5))) - 2 * pitch:
        size = rng.uniform(0.45, 0.9) * pitch, between(rng, 1.1, 3)
        centre = x, float(np.interp(x, plate.x, edge)) + outward * rng.uniform(-0.2, 0.4) * size[1]
        lens(plate, centre, rng.normal(0, 0.2), size, depth * between(rng, 0.75, 1.3), bow=rng.normal(0, 0.4))


def burn_through(site: Site) -> None:
    """A hole where the root's pool dropped out. The metal may hang beside it."""
    plate, rng, bead = site.plate, site.plate.rng, site.seam.width
    width = bead * site.size(0.2, 0.65)
    centre, size = site.point(rng.normal(0, 0.12)), (min(width * rng.uniform(1, 2.4), site.room), width)
    edge = width * between(rng, 0.06, 0.45)
    if hole := blotch(plate, centre, size, rng.normal(0, 0.2), ragged=rng.uniform(0.02, 0.22), edge=edge):
        _take_away(site, *hole, site.standing_out(4))
        if not site.plain and rng.random() < 0.4:
            patch, inside = hole
            drops = np.clip(plate.texture(width / 2, width / 2, inside.shape) + 0.3, 0, 2)
            plate.thickness[patch.where] += drops * np.sqrt(inside) * (1 - inside) ** 3 * BEAD_HEIGHT * rng.random() * 2


def root_concavity(site: Site) -> None:
    """The root has shrunk back: a soft trough along the middle."""
    plate, rng, seam = site.plate, site.plate.rng, site.seam
    line = np.mean(seam.root_edges, axis=0) if seam.root_edges else seam.centre
    along, width = site.extent(7), min(between(rng, 2.8, 9), 0.5 * seam.width)
    strength = np.clip(site.coming_and_going(along, 0), 0.5, 1.4) * taper(along, rng.uniform(2, 8)) ** rng.uniform(1, 2)
    centre, path = site.follow(line, along)
    columns = np.abs(plate.x - site.x) <= along[-1]
    standing = np.interp(line[columns], plate.y[:, 0], np.arange(plate.shape[0])).astype(int), np.flatnonzero(columns)
    # It must cancel the root bead before it can show as a trough.
    root = 0.5 * float(plate.weld_metal[standing].mean()) / plate.grain if columns.any() else 0
    depth = (site.bead_heights(0.35, 0.9) + root + 2) * strength
    widths = width * np.clip(strength, 0.4, 1.2) ** 0.5
    groove(plate, centre, 0, along, path, widths, depth, squareness=rng.uniform(1.8, 3.5))


def underfill(site: Site) -> None:
    """The groove is not filled: in the middle, along one side, or over the whole width where the weld stops."""
    plate, rng, seam = site.plate, site.plate.rng, site.seam
    if not site.plain and rng.random() < 0.5:
        _hollow(site)
        return
    share = site.size(0.16, 1.05)
    half, reach = share * seam.width / 2, site.size(min(0.8 * seam.width, site.room), site.room) / 2
    reach *= 4 if not site.plain and rng.random() < 0.2 else 1
    patch = plate.patch(site.point(0), (reach + 3, seam.width + 0.3 * reach))
    if patch is None:
        return
    x = plate.x[patch.where[1]]
    aside = sign(rng) * rng.uniform(0.3, 1) * max(seam.width / 2 - half, 0) * (rng.random() < 0.35)
    line = seam.centre[patch.where[1]] + aside + rng.uniform(0, 0.12) * half * wave(rng, x, 8)
    tips = np.clip((reach - np.abs(x - site.x)) / min(half * between(rng, 0.7, 8), reach), 0, 1)
    halves = half * (tips * (2 - tips)) ** rng.uniform(0.4, 1) * (1 + rng.uniform(0, 0.15) * jagged(rng, x, 10, 2))
    edge = max(half * between(rng, 0.12, 0.9), plate.mm_per_px)
    inside = ramp(halves - np.abs(plate.y[patch.where[0]] - line), edge) * np.minimum(2 * halves / edge, 1)
    _take_away(site, patch, inside, site.standing_out(3.5))


def _hollow(site: Site) -> None:
    """A soft dip in the cap."""
    plate, rng = site.plate, site.plate.rng
    width = site.seam.width * site.size(0.25, 0.8)
    size, edge = (min(width * between(rng, 1, 4), site.room), width), width * rng.uniform(0.25, 0.9)
    if dip := blotch(plate, site.point(rng.normal(0, 0.25)), size, rng.normal(0, 0.15), ragged=0.1, edge=edge):
        patch, inside = dip
        plate.hollow(patch, site.standing_out(0.9) * inside, inside > 0.45)


def nameless(site: Site) -> None:
    """Something dark or light that no kind describes: a gouge, a saw cut, a stub of wire, a lump of foreign metal.

    Its rim is sharp, so it is plain even where it is shallow.
    """
    plate, rng, bead = site.plate, site.plate.rng, site.seam.width
    is_dark, form, across = rng.random() < 0.45, rng.random(), rng.uniform(-0.5, 0.5)
    depth = site.bead_heights(0.06, 2) + 5 if is_dark else -site.bead_heights(0.12, 2.5) - 6
    size = bead * site.size(0.25, 1.2)
    parts = [((size * rng.uniform(0.5, 1.3), size * rng.uniform(0.2, 0.7)), rng.uniform(0, np.pi)) for _ in range(3)]
    if is_dark and form < 0.45:
        parts, across = [((bead * rng.uniform(0.9, 3), between(rng, 1.3, 0.6 * bead)), rng.normal(np.pi / 2, 0.2))], 0
    elif not is_dark and form < 0.5:
        parts = [((between(rng, 4, 20), between(rng, 0.8, 3)), rng.normal(0, 0.4))]
    elif not is_dark and form < 0.75:
        parts = [((between(rng, 4, 8), between(rng, 3.5, 7)), rng.uniform(0, np.pi))]
    for sides, angle in parts[: rng.integers(1, 4)]:
        centre = site.point(across + rng.normal(0, 0.1), rng.normal(0, 0.2 * size))
        if part := blotch(plate, centre, sides, angle, ragged=between(rng, 0.02, 0.4), edge=between(rng, 0.2, 0.8)):
            patch, inside = part
            plate.hollow(patch, depth * inside * (plate.flaws[patch.where] != len(plate.kinds)), inside > 0.5)


def _take_away(site: Site, patch: Patch, inside: Floats, depth_in_grains: float) -> None:
    """The cap's ripples go with the metal, unless it is missing from the far side."""
    plate = site.plate
    ripples = plate.weld_metal[patch.where] / plate.grain * plate.rng.uniform(0, 1) * (plate.rng.random() < 0.6)
    floor = 1 + plate.rng.uniform(0, 0.15) * plate.texture(4, 3, inside.shape)
    plate.hollow(patch, inside * np.maximum(depth_in_grains * floor + ripples, 0), inside > 0.45)
