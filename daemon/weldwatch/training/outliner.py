"""Trains the outliner on simulated close-ups, each seen once."""

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, blur
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX, local_grain, relief
from weldwatch.models.backend import ops
from weldwatch.models.labels import BLOCK_PIXELS, OUTLINE_KINDS
from weldwatch.models.topology import Network, Tensor
from weldwatch.simulator.randomness import between
from weldwatch.training.augment import flip, redigitise
from weldwatch.training.loop import Batch, fit
from weldwatch.training.record import CurvePoint
from weldwatch.training.scenes import close_up
from weldwatch.training.stages import Stage

_SHAPE = (160, 224)
_BATCH_SIZE = 8


def train_outliner(network: Network, stage: Stage) -> list[CurvePoint]:
    return fit(network, _loss, _batch, stage, validation=_batch(np.random.default_rng(0)))


def _batch(rng: Generator) -> Batch:
    inputs, targets = zip(*(_example(rng) for _ in range(_BATCH_SIZE)), strict=True)
    return np.stack(inputs), np.stack(targets)


def _example(rng: Generator) -> tuple[Floats, Floats]:
    # Without a scale, the working scale is a guess that can be out by half.
    scale = OUTLINE_MM_PER_PX * (between(rng, 0.55, 1.8) if rng.random() < 0.35 else 1)
    upright = rng.random() < 0.06
    shape = _SHAPE[::-1] if upright else _SHAPE
    picture, plate = close_up(rng, (shape[0], shape[1]), scale, int(rng.choice([0, 1, 2, 2, 3, 4])))
    kinds = np.array([0, *(OUTLINE_KINDS.index(kind) + 1 for kind in plate.kinds)], np.uint8)[plate.flaws]
    picture, kinds = flip(rng, *((picture.T, kinds.T) if upright else (picture, kinds)))
    if rng.random() < 0.4:
        picture = redigitise(rng, picture)
    return relief(picture, local_grain(picture)), _target(kinds)


def _target(kinds: Floats) -> Floats:
    """For each 2x2 block: its four pixels, its kind, and a weight that keeps large flaws from drowning thin ones."""
    blocks = np.dstack([kinds[row::2, column::2] for row in (0, 1) for column in (0, 1)])
    kind = blocks.max(axis=2)
    crowding = blur((kind > 0).astype(np.float32), 2.5)
    weight = np.clip(0.8 / np.maximum(crowding, 0.01), 0.8, 3)
    one_hot = np.eye(len(OUTLINE_KINDS) + 1, dtype=np.float32)[kind][..., 1:]
    # The rim weighs as much as the flaw, or outlines would swell.
    rim = cv2.dilate(kind, np.ones((3, 3), np.uint8)) > 0
    return np.dstack([blocks > 0, one_hot, np.where(rim, weight, 1)]).astype(np.float32)


def _loss(target: Tensor, logits: Tensor) -> Tensor:
    flaw, kind, weight = target[..., :BLOCK_PIXELS], target[..., BLOCK_PIXELS:-1], target[..., -1:]
    flaw_logits = logits[..., :BLOCK_PIXELS]
    outline = ops.mean(ops.binary_crossentropy(flaw, flaw_logits, from_logits=True) * weight)
    found = ops.sigmoid(flaw_logits)
    overlap = 2 * ops.sum(found * flaw * weight) / (ops.sum((found + flaw) * weight) + 100)
    naming = -ops.sum(kind * weight * ops.log_softmax(logits[..., BLOCK_PIXELS:])) / (ops.sum(kind * weight) + 50)
    return 12 * outline + 0.5 * (1 - overlap) + 0.45 * naming
