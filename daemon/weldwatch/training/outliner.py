"""Trains the outliner."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from weldwatch.imaging.cells import CELL_PARTS, CELL_PX
from weldwatch.models.backend import keras, ops
from weldwatch.models.topology import Network, Tensor
from weldwatch.models.weights import assign, weights_of
from weldwatch.training.classifier import hold_statistics
from weldwatch.training.feeding import seeded_batch
from weldwatch.training.lab_crops import CROPS_A_BATCH, SeamCrops
from weldwatch.training.looks import LOOKS, aligned, each_look, mirrored
from weldwatch.training.loop import Lesson, axes_to_mirror, fit
from weldwatch.training.record import CurvePoint
from weldwatch.training.scenes import SIMULATED_KINDS
from weldwatch.training.seams import WEIGHT_UNIT, simulated_example
from weldwatch.training.stages import Stage

BATCH_SIZE = 16
_PIXELS = CELL_PX**2
_STEPS_A_STEADYING_STEP, _STEADYING_RATE, _SHARE_OF_TRUTH = 20, 0.1, 0.25
_DISAGREEMENT_WEIGHT = 60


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
    steps, rate = stage.steps // _STEPS_A_STEADYING_STEP, stage.learning_rate * _STEADYING_RATE
    return curve + steady(network, replace(stage, name="steadying", steps=steps, learning_rate=rate))


def steady(network: Network, stage: Stage) -> list[CurvePoint]:
    """Teaches it one answer for every look at a seam: the mean of its present ones."""
    # Keras would try to copy the loss too, from a network that has been trained.
    teacher = keras.models.clone_model(keras.Model(network.inputs[0], network.outputs[0]))
    teacher.set_weights(network.get_weights())

    def varied(inputs: Tensor, targets: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
        inputs, targets = _varied(inputs, ops.cast(targets, "float32"), rng)
        looks = each_look(inputs)
        answer = ops.sigmoid(ops.stop_gradient(ops.mean(aligned(teacher(looks)), axis=0))[..., :_PIXELS])
        flaw = _SHARE_OF_TRUTH * targets[..., :_PIXELS] + (1 - _SHARE_OF_TRUTH) * answer
        return looks, ops.concatenate([ops.concatenate([flaw, targets[..., _PIXELS:]], axis=-1)] * len(LOOKS))

    batches = partial(seeded_batch, simulated_example, BATCH_SIZE // len(LOOKS), stage.seed + 1)
    return fit(hold_statistics(network), Lesson(batches=batches, loss=steadying_loss, varied=varied, showings=4), stage)


def steadying_loss(target: Tensor, logits: Tensor) -> Tensor:
    """The usual loss, and a penalty where the looks at one seam disagree over a close call."""
    answers = aligned(logits)
    chance = ops.sigmoid(ops.stop_gradient(ops.mean(answers[..., :_PIXELS], axis=0)))
    disagreement = ops.mean(chance * (1 - chance) * ops.var(answers[..., :_PIXELS], axis=0))
    # A reward for overlap would push doubtful answers to 0 or 1.
    return _loss(target, ops.concatenate(ops.unstack(answers, len(LOOKS))), 0) + _DISAGREEMENT_WEIGHT * disagreement


def _varied(inputs: Tensor, targets: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    axes = axes_to_mirror(rng)
    inputs, targets = mirrored(inputs, CELL_PARTS, axes), mirrored(targets, [CELL_PX], axes)
    # On a real film the grain, and all that is measured against it, is never quite what the simulator makes.
    gains = np.exp(
        rng.normal(0, 0.08, (len(inputs), 1, 1, 1)) + rng.normal(0, 0.06, (len(inputs), 1, 1, len(CELL_PARTS)))
    )
    return inputs * gains.repeat(np.square(CELL_PARTS), axis=-1).astype(np.float16), targets


def _loss(target: Tensor, logits: Tensor, overlap_weight: float = 0.3) -> Tensor:
    flaw, weight = target[..., :_PIXELS], target[..., -1:] / WEIGHT_UNIT
    found = ops.sigmoid(logits[..., :_PIXELS])
    overlap = 2 * ops.sum(found * flaw * weight) / (ops.sum((found + flaw) * weight) + 100)
    outlining = ops.mean(ops.binary_crossentropy(flaw, logits[..., :_PIXELS], from_logits=True) * weight)
    kind = ops.one_hot(ops.cast(target[..., _PIXELS], "int32"), 1 + len(SIMULATED_KINDS))[..., 1:] * weight
    naming = -ops.sum(kind * ops.log_softmax(logits[..., _PIXELS:])) / (ops.sum(kind) + 20)
    return 20 * outlining + overlap_weight * (1 - overlap) + 0.35 * naming
