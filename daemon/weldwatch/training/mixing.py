"""Puts tiles of different origins together."""

import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, blur, to_bytes
from weldwatch.imaging.tiles import TILE_PX
from weldwatch.models.labels import TILE_LABELS
from weldwatch.training.tile_set import TileSet

NO_TILES = TileSet(np.zeros((0, TILE_PX, TILE_PX), np.uint8), np.zeros(0, np.int64), np.zeros(0, np.str_))

_SOUND = TILE_LABELS.index("no_defect")
_TILES_FOR_A_FULL_SHARE = 400
_SHARES = (1 / 12, 1 / 2)
_MOST_OVERLAID = 4000


def joined(*sets: TileSet) -> TileSet:
    tiles, labels, films = zip(*((each.tiles, each.labels, each.films) for each in (NO_TILES, *sets)), strict=True)
    return TileSet(np.concatenate(tiles), np.concatenate(labels), np.concatenate(films))


def plant_mixture(own: TileSet, simulated: TileSet, seed: int) -> list[tuple[TileSet, float]]:
    """Each source with its share of a batch. A few tiles get a small share, or they would be learnt by heart."""
    if not own:
        return _by_class(simulated, 1.0)
    share = float(np.clip(_SHARES[1] * len(own) / _TILES_FOR_A_FULL_SHARE, *_SHARES))
    sources = [(own, share)]
    if sound := own.where(own.labels == _SOUND):
        sources.append((overlaid(np.random.default_rng(seed), sound, simulated), share / 3))
    return sources + _by_class(simulated, 1 - sum(part for _, part in sources))


def _by_class(simulated: TileSet, share: float) -> list[tuple[TileSet, float]]:
    """Few simulated tiles show a crack, and a classifier fed them as they come would learn to doubt every one."""
    weights = {label: 2 if label == _SOUND else 1 for label in np.unique(simulated.labels).tolist()}
    total = sum(weights.values())
    return [(simulated.where(simulated.labels == label), share * weight / total) for label, weight in weights.items()]


def overlaid(rng: Generator, sound: TileSet, simulated: TileSet) -> TileSet:
    """Simulated tiles over sound ones. Where a plant gave few flaws, its films' look must not come to mean sound."""
    tops = simulated.where(rng.permutation(len(simulated))[:_MOST_OVERLAID])
    tiles = []
    for top in tops.tiles.astype(np.float32):
        below = sound.tiles[rng.integers(len(sound))].astype(np.float32)
        both = below / _grain(below) + rng.uniform(1, 2) * top / _grain(top)
        tiles.append(to_bytes((both - both.min()) * 255 / max(float(np.ptp(both)), 1)))
    return TileSet(np.stack(tiles), tops.labels, tops.films)


def _grain(tile: Floats) -> float:
    return max(float(np.median(np.abs(blur(tile, 0.9) - blur(tile, 3.0)))), 0.05)
