"""Trains the locator on simulated frames."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from weldwatch.models.backend import ops
from weldwatch.models.topology import Network, Tensor
from weldwatch.training.feeding import Batch, seeded_batch
from weldwatch.training.frames import locator_batch
from weldwatch.training.loop import Lesson, fit, mirrored_at_random
from weldwatch.training.record import CurvePoint
from weldwatch.training.stages import Stage

BATCH_SIZE = 32
# In the order of LOCATOR_MAPS. Missing part of a seam costs the most.
_MISS_COSTS = np.array([1, 1.5, 1.5, 1.5], np.float32)
_TAUGHT_ON_PHOTOGRAPHS = np.array([1, 0, 0, 0], np.float32)


def train_locator(
    network: Network, stage: Stage, lab_example: Callable[[Generator], Batch] | None = None
) -> list[CurvePoint]:
    batches = partial(partial(seeded_batch, lab_example) if lab_example else locator_batch, BATCH_SIZE, stage.seed)
    lesson = Lesson(batches=batches, loss=_loss, varied=mirrored_at_random, showings=10, weight_decay=0.03)
    return fit(network, lesson, stage)


def _loss(target: Tensor, logits: Tensor) -> Tensor:
    # On a photograph only the film's map is taught, so that doubt about a picture does not fray its bead.
    is_taught = ops.maximum(ops.max(target, axis=(1, 2, 3), keepdims=True) > 0, _TAUGHT_ON_PHOTOGRAPHS)
    weight = is_taught * (1 + target * (_MISS_COSTS - 1))
    return 4 * ops.mean(ops.binary_crossentropy(target, logits, from_logits=True) * weight)
