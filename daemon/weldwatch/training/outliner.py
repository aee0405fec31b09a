"""Trains the outliner on simulated close-ups, each seen once."""

import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, blur
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX, local_grain, relief
from weldwatch.models.labels import BLOCK_PIXELS
from weldwatch.models.topology import Network, Tensor
from weldwatch.simulator.randomness import between
from weldwatch.training.augment import flip
from weldwatch.training.loop import fit_unet
from weldwatch.training.map_targets import blocks_of, evening_weights, naming_loss, one_hot, outline_loss
from weldwatch.training.record import CurvePoint
from weldwatch.training.scenes import CLOSE_UP_SHARES, SIMULATED_KINDS, bead_width, seam_scene, some_kinds
from weldwatch.training.stages import Stage

_SHAPE = (160, 224)


def train_outliner(network: Network, stage: Stage) -> list[CurvePoint]:
    return fit_unet(network, _loss, _example, stage)


def _example(rng: Generator) -> tuple[Floats, Floats]:
    # Without a scale, the working scale is a guess that can be out by half.
    scale = OUTLINE_MM_PER_PX * (between(rng, 0.55, 1.8) if rng.random() < 0.45 else 1)
    upright = rng.random() < 0.05
    shape = (_SHAPE[1], _SHAPE[0]) if upright else _SHAPE
    flaws = some_kinds(rng, CLOSE_UP_SHARES, int(rng.choice([0, 1, 2, 2, 3, 4])))
    scene = seam_scene(rng, shape, scale, flaws, width=bead_width(rng), aside=0.3)
    picture, numbers = scene.picture, scene.kind_numbers
    picture, numbers = flip(rng, *((picture.T, numbers.T) if upright else (picture, numbers)))
    blocks = blocks_of(numbers)
    kind = blocks.max(axis=2)
    # Inside a flaw that fills the close-up, there is nothing to go by.
    weight = evening_weights(kind > 0) * np.clip(3 - 4 * blur((kind > 0).astype(np.float32), 8), 0.1, 1)
    target = np.dstack([blocks > 0, one_hot(kind, len(SIMULATED_KINDS)), weight]).astype(np.float32)
    return relief(picture, local_grain(picture)), target


def _loss(target: Tensor, logits: Tensor) -> Tensor:
    flaw, kind, weight = target[..., :BLOCK_PIXELS], target[..., BLOCK_PIXELS:-1], target[..., -1:]
    return outline_loss(flaw, logits[..., :BLOCK_PIXELS], weight) + naming_loss(
        kind, logits[..., BLOCK_PIXELS:], weight
    )
