"""Trains the locator on simulated frames, each seen once."""

import cv2
import numpy as np
from keras import ops
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.relief import overview
from weldwatch.models.blocks import Network, Tensor
from weldwatch.training.augment import flip
from weldwatch.training.loop import Batch, Stage, fit
from weldwatch.training.scenes import whole_frame

_SHAPE = (160, 256)
_BATCH_SIZE = 8
# In the order of LOCATOR_MAPS. Missing part of a seam costs the most.
_MISS_COSTS = np.array([1, 2, 2, 1.5], np.float32)


def train_locator(network: Network, stage: Stage) -> None:
    fit(network, _loss, _batch, stage)


def _batch(rng: Generator) -> Batch:
    inputs, targets = zip(*(_example(rng) for _ in range(_BATCH_SIZE)), strict=True)
    return np.stack(inputs), np.stack(targets)


def _example(rng: Generator) -> tuple[Floats, Floats]:
    picture, maps = flip(rng, *whole_frame(rng, _SHAPE))
    film = maps[..., 0] > 0.99
    # A first look takes its levels from the whole frame, and a second from the film that the first found.
    within = film if film.sum() > 500 and rng.random() < 0.5 else None
    return overview(picture, within), cv2.resize(maps, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _loss(target: Tensor, logits: Tensor) -> Tensor:
    weight = 1 + target * (_MISS_COSTS - 1)
    return 4 * ops.mean(ops.binary_crossentropy(target, logits, from_logits=True) * weight)
