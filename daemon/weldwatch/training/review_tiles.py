"""Cuts the classifier's tiles from a lab's seam, as an inspection would."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Mask, Pixels, to_bytes
from weldwatch.inspection.evidence import tile_spots
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.inspection.seam import Seam
from weldwatch.models.labels import TILE_LABELS
from weldwatch.training.planting import Planted
from weldwatch.training.review_truth import Traced
from weldwatch.training.trial_scenes import TILE_LABEL_OF

Tile = tuple[Pixels, int]
"""With its label."""

_SOUND_TILES = 24


def verdict_tiles(seam: Seam, traced: Sequence[Traced]) -> Iterator[Tile]:
    """Tiles on each verdict that the classifier has a class for, but for those that would show a graver flaw too."""
    for each in traced:
        kind = each.indication.kind
        graver = [other.points for other in traced if _outweighs(other.indication.kind, kind)]
        for spot in tile_spots(Proposal(Family.PLANAR, each.points, each.depths)) if kind in TILE_LABEL_OF else ():
            if not any(_in_tile(seam, spot, points) for points in graver):
                yield _tile(seam, spot, kind)


def virtual_tiles(rng: Generator, seam: Seam, planted: Sequence[Planted]) -> Iterator[Tile]:
    for flaw in (flaw for flaw in planted if flaw.kind in TILE_LABEL_OF):
        for point in rng.choice(np.concatenate(flaw.outlines), 2):
            yield _tile(seam, seam.view.from_source(point), flaw.kind)


def sound_tiles(rng: Generator, seam: Seam, sound: Mask, traced: Sequence[Traced]) -> Iterator[Tile]:
    """Without them, the look of the lab's films would come to mean a flaw."""
    points = np.argwhere(sound & seam.bead)[:, ::-1]
    for spot in rng.choice(points, _SOUND_TILES) if len(points) else ():
        if not any(_in_tile(seam, spot, each.points) for each in traced):
            yield _tile(seam, spot, None)


def _tile(seam: Seam, spot: Floats, kind: Kind | None) -> Tile:
    return to_bytes(seam.tile(spot)), TILE_LABELS.index(TILE_LABEL_OF[kind])


def _outweighs(kind: Kind | None, other: Kind | None) -> bool:
    """Above all, a call that was dismissed beside a real flaw must not teach that the flaw is sound."""
    if kind is None or TILE_LABEL_OF.get(kind) == TILE_LABEL_OF.get(other):
        return False
    return other is None or kind.rank < other.rank


def _in_tile(seam: Seam, spot: Floats, points: Floats) -> bool:
    return bool((np.abs(points - spot).max(axis=1) <= seam.tile_span() / 2).any())
