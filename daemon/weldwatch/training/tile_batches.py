"""The classifier's batches: tiles drawn evenly from their films, each altered as another lab's picture might be."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, Pixels
from weldwatch.imaging.tiles import normalise_tile
from weldwatch.models.labels import TILE_LABELS
from weldwatch.training.augment import flip, redigitise, turn_and_zoom
from weldwatch.training.feeding import Batch
from weldwatch.training.tile_set import TileSet

_ONE_HOT = np.eye(len(TILE_LABELS), dtype=np.float32)
# Lack of penetration always runs along the seam, and its direction is part of what tells it from a crack.
_ALONG_SEAM = TILE_LABELS.index("lack_of_penetration")


class TileBatches:
    """`sources` pairs each set of tiles with its share of every batch."""

    def __init__(self, sources: Sequence[tuple[TileSet, float]], size: int, seed: int) -> None:
        self._sources = [(tiles, round(share * size), _sampling_chances(tiles)) for tiles, share in sources]
        self._seed = seed

    def __call__(self, number: int) -> Batch:
        rng, inputs, labels = np.random.default_rng([self._seed, number]), [], []
        for tiles, count, chances in self._sources:
            for index in rng.choice(len(tiles), count, p=chances):
                inputs.append(normalise_tile(_vary(rng, tiles.tiles[index], tiles.labels[index])))
                labels.append(tiles.labels[index])
        return np.stack(inputs), _ONE_HOT[labels]


def as_they_are(tiles: TileSet) -> Batch:
    return np.stack([normalise_tile(tile) for tile in tiles.tiles.astype(np.float32)]), _ONE_HOT[tiles.labels]


def _sampling_chances(tiles: TileSet) -> Floats:
    """Neighbouring tiles overlap, so a film's many tiles of one class count as their square root."""
    _, film = np.unique(tiles.films, return_inverse=True)
    group = film * len(TILE_LABELS) + tiles.labels
    chances: Floats = np.bincount(group)[group] ** -0.5
    return chances / float(chances.sum())


def _vary(rng: Generator, tile: Pixels, label: int) -> Floats:
    (tile,) = flip(rng, tile)
    if label != _ALONG_SEAM and rng.random() < 0.5:
        tile = tile.T
    if rng.random() < 0.7:
        zoom = np.exp(rng.uniform(-0.3, 0.15) + rng.uniform(-0.1, 0.1, 2))
        tile = turn_and_zoom(tile, rng.normal(0, 2 if label == _ALONG_SEAM else 6), (zoom[0], zoom[1]))
    return redigitise(rng, tile.astype(np.float32))
