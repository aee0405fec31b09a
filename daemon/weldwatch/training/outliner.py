"""Trains the outliner."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.cells import CELL_PARTS, CELL_PX
from weldwatch.models.backend import ops
from weldwatch.models.topology import Network, Tensor
from weldwatch.models.weights import assign, weights_of
from weldwatch.training.feeding import seeded_batch
from weldwatch.training.lab_crops import CROPS_A_BATCH, SeamCrops
from weldwatch.training.loop import Lesson, axes_to_mirror, fit
from weldwatch.training.record import CurvePoint
from weldwatch.training.scenes import SIMULATED_KINDS
from weldwatch.training.seams import WEIGHT_UNIT, simulated_example
from weldwatch.training.stages import Stage

BATCH_SIZE = 16
_PIXELS = CELL_PX**2


def train_outliner(network: Network, stage: Stage, crops: SeamCrops | None = None) -> list[CurvePoint]:
    """Trains on simulated seams, or on crops of a lab's.

    After a lab's lesson, the weights go halfway back. That keeps most of what was learnt, with far fewer false calls.
    """
    example, size = (crops.with_simulated(stage), CROPS_A_BATCH) if crops else (simulated_example, BATCH_SIZE)
    batches, before = partial(seeded_batch, example, size, stage.seed), weights_of(network)
    curve = fit(network, Lesson(batches=batches, loss=_loss, varied=_varied, showings=16, weight_decay=0.05), stage)
    if crops:
        assign(network, {name: (before[name] + after) / 2 for name, after in weights_of(network).items()})
    return curve


def _varied(inputs: Tensor, targets: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    for axis in axes_to_mirror(rng):
        inputs, targets = mirrored(inputs, targets, axis)
    # On a real film the grain, and all that is measured against it, is never quite what the simulator makes.
    gains = np.exp(
        rng.normal(0, 0.08, (len(inputs), 1, 1, 1)) + rng.normal(0, 0.06, (len(inputs), 1, 1, len(CELL_PARTS)))
    )
    return inputs * gains.repeat(np.square(CELL_PARTS), axis=-1).astype(np.float16), targets


def mirrored(inputs: Tensor, targets: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Mirrors the cells, and the pixels within each."""
    return (
        ops.take(ops.flip(inputs, axis), _mirrored_order(CELL_PARTS, axis), axis=-1),
        ops.take(ops.flip(targets, axis), _mirrored_order((CELL_PX, 1, 1), axis), axis=-1),
    )


def _mirrored_order(sides: Sequence[int], axis: int) -> Floats:
    parts = np.split(np.arange(sum(side**2 for side in sides)), np.cumsum(np.square(sides))[:-1])
    return np.concatenate(
        [np.flip(part.reshape(side, side), axis - 1).ravel() for part, side in zip(parts, sides, strict=True)]
    )


def _loss(target: Tensor, logits: Tensor) -> Tensor:
    flaw, weight = target[..., :_PIXELS], target[..., -1:] / WEIGHT_UNIT
    found = ops.sigmoid(logits[..., :_PIXELS])
    overlap = 2 * ops.sum(found * flaw * weight) / (ops.sum((found + flaw) * weight) + 100)
    outlining = ops.mean(ops.binary_crossentropy(flaw, logits[..., :_PIXELS], from_logits=True) * weight)
    kind = ops.one_hot(ops.cast(target[..., _PIXELS], "int32"), 1 + len(SIMULATED_KINDS))[..., 1:] * weight
    naming = -ops.sum(kind * ops.log_softmax(logits[..., _PIXELS:])) / (ops.sum(kind) + 20)
    return 20 * outlining + 0.3 * (1 - overlap) + 0.35 * naming
