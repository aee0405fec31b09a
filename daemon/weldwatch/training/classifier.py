"""Fine-tunes ResNet50 on tiles."""

from collections.abc import Sequence

import numpy as np

from weldwatch.imaging.tiles import TILE_PX
from weldwatch.models.backend import keras
from weldwatch.models.keras_networks import build_classifier
from weldwatch.models.topology import Network
from weldwatch.models.weights import Weights, assign, weights_of
from weldwatch.training.loop import Lesson, fit, mirrored_at_random
from weldwatch.training.record import CurvePoint
from weldwatch.training.stages import Stage
from weldwatch.training.tile_batches import TileBatches, as_they_are
from weldwatch.training.tile_set import TileSet

BATCH_SIZE = 64
STEPS, LEARNING_RATE = 2000, 1e-4
MOST_WATCHED = 192
_HEAD = ("hidden/", "labels/")
_LAST_LAYERS = ("layer4", "hidden", "labels")


def classifier_with(weights: Weights, px: int = TILE_PX) -> Network:
    """Builds ResNet50 with these weights. Where `weights` has no head, as ImageNet's has none, it starts at random."""
    network = build_classifier(px)
    head = {name: array for name, array in weights_of(network).items() if name.startswith(_HEAD)}
    assign(network, head | weights)
    return network


def start_classifier(weights: Weights) -> Network:
    return hold_statistics(classifier_with(weights))


def hold_statistics(network: Network) -> Network:
    """Batch normalisation keeps its statistics, since those of a few films would not hold for the next."""
    for layer in network.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.trainable = False
            layer.gamma.trainable = layer.beta.trainable = True
    return network


def hold_early_layers(network: Network) -> Network:
    """Only ResNet50's last stage and its head learn. A few films cannot teach the rest, and it halves the work."""
    for layer in network.layers:
        if not layer.name.startswith(_LAST_LAYERS):
            layer.trainable = False
    return network


def train_classifier(
    network: Network, sources: Sequence[tuple[TileSet, float]], stage: Stage, validation: TileSet | None = None
) -> list[CurvePoint]:
    """Trains ResNet50 for one stage. `sources` pairs each set of tiles with its share of every batch."""
    watched = validation and validation.where(np.random.default_rng(0).permutation(len(validation))[:MOST_WATCHED])
    lesson = Lesson(
        batches=TileBatches(sources, BATCH_SIZE, stage.seed),
        loss=keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.04),
        varied=mirrored_at_random,
        showings=2,
        classifies=True,
        validation=as_they_are(watched) if watched else None,
    )
    return fit(network, lesson, stage)
