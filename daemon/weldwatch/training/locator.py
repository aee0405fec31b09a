"""Trains the locator on simulated frames, each seen once."""

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.relief import overview
from weldwatch.models.backend import ops
from weldwatch.models.topology import Network, Tensor
from weldwatch.training.augment import flip
from weldwatch.training.frames import whole_frame
from weldwatch.training.loop import fit_unet
from weldwatch.training.record import CurvePoint
from weldwatch.training.stages import Stage

_SHAPE = (160, 320)
# In the order of LOCATOR_MAPS. Missing part of a seam costs the most.
_MISS_COSTS = np.array([1, 1.5, 1.5, 1.5], np.float32)


def train_locator(network: Network, stage: Stage) -> list[CurvePoint]:
    return fit_unet(network, _loss, _example, stage)


def _example(rng: Generator) -> tuple[Floats, Floats]:
    picture, maps = flip(rng, *whole_frame(rng, _SHAPE))
    # A look is padded with zeros to a fixed size, and the frame's edge must not pass for a bead's.
    top, bottom, left, right = (rng.integers(1, 32, 4) * (rng.random(4) < 0.5)).tolist()
    kept, padding = np.s_[top : _SHAPE[0] - bottom, left : _SHAPE[1] - right], ((top, bottom), (left, right), (0, 0))
    film = maps[kept][..., 0] > 0.99
    # A first look takes its levels from the whole frame, and a second from the film that the first found.
    channels = overview(picture[kept], film if film.sum() > 500 and rng.random() < 0.5 else None)
    halved = cv2.resize(np.pad(maps[kept], padding), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.pad(channels, padding), halved


def _loss(target: Tensor, logits: Tensor) -> Tensor:
    weight = 1 + target * (_MISS_COSTS - 1)
    return 4 * ops.mean(ops.binary_crossentropy(target, logits, from_logits=True) * weight)
