"""Fine-tunes ResNet50 on tiles."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, Pixels
from weldwatch.imaging.tiles import TILE_PX, normalise_tile
from weldwatch.models.backend import keras
from weldwatch.models.keras_networks import build_classifier
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.topology import Network
from weldwatch.models.weights import Weights, assign, weights_of
from weldwatch.training.augment import flip, redigitise, turn_and_zoom
from weldwatch.training.loop import Batch, fit
from weldwatch.training.record import CurvePoint
from weldwatch.training.stages import Stage
from weldwatch.training.tile_set import TileSet

BATCH_SIZE = 48
STEPS, LEARNING_RATE = 600, 4e-4
MOST_WATCHED = 192
_HEAD = ("hidden/", "labels/")
_ONE_HOT = np.eye(len(TILE_LABELS), dtype=np.float32)
# Lack of penetration always runs along the seam, and its direction is part of what tells it from a crack.
_ALONG_SEAM = TILE_LABELS.index("lack_of_penetration")


def classifier_with(weights: Weights, px: int = TILE_PX) -> Network:
    """Builds ResNet50 with these weights. Where `weights` has no head, as ImageNet's has none, it starts at random."""
    network = build_classifier(px)
    head = {name: array for name, array in weights_of(network).items() if name.startswith(_HEAD)}
    assign(network, head | weights)
    return network


def start_classifier(weights: Weights) -> Network:
    network = classifier_with(weights)
    # The last stage has 60% of the weights and sees 3x3 pixels. Only its normalisation is fitted.
    for layer in network.layers:
        if layer.name.startswith("layer4") and isinstance(layer, keras.layers.Conv2D):
            layer.trainable = False
    return network


def train_classifier(
    network: Network, sources: Sequence[tuple[TileSet, float]], stage: Stage, validation: TileSet | None = None
) -> list[CurvePoint]:
    """Trains ResNet50 for one stage. `sources` pairs each set of tiles with its share of every batch."""
    chances = [_sampling_chances(tiles) for tiles, _ in sources]

    def batch(rng: Generator) -> Batch:
        inputs, labels = [], []
        for (tiles, share), chance in zip(sources, chances, strict=True):
            for index in rng.choice(len(tiles), round(share * BATCH_SIZE), p=chance):
                inputs.append(normalise_tile(_vary(rng, tiles.tiles[index], tiles.labels[index])))
                labels.append(tiles.labels[index])
        return np.stack(inputs), _ONE_HOT[labels]

    loss = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.04)
    return fit(network, loss, batch, stage, classifies=True, validation=_watched(validation) if validation else None)


def _watched(tiles: TileSet) -> Batch:
    some = tiles.where(np.random.default_rng(0).permutation(len(tiles))[:MOST_WATCHED])
    return np.stack([normalise_tile(tile) for tile in some.tiles.astype(np.float32)]), _ONE_HOT[some.labels]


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
