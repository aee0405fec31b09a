"""The targets and losses that the outliner and the surveyor share. Both answer for blocks of 2x2 pixels."""

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, blur
from weldwatch.models.backend import ops
from weldwatch.models.topology import Tensor


def blocks_of(pixels: Floats) -> Floats:
    """The four pixels of each block, as channels."""
    return np.dstack([pixels[row::2, column::2] for row in (0, 1) for column in (0, 1)])


def one_hot(numbers: Floats, count: int) -> Floats:
    """A channel for each number from 1 to `count`."""
    channels: Floats = np.eye(count + 1, dtype=np.float32)[numbers, 1:]
    return channels


def evening_weights(flawed: Mask, least: float = 0.8) -> Floats:
    """Weights that keep large flaws from drowning thin ones."""
    weight = np.clip(least / np.maximum(blur(flawed.astype(np.float32), 2.5), 0.01), least, 3)
    # The rim weighs as much as the flaw, or outlines would swell.
    return np.where(cv2.dilate(flawed.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0, weight, 1)


def outline_loss(flaw: Tensor, logits: Tensor, weight: Tensor) -> Tensor:
    found = ops.sigmoid(logits)
    overlap = 2 * ops.sum(found * flaw * weight) / (ops.sum((found + flaw) * weight) + 100)
    return 12 * ops.mean(ops.binary_crossentropy(flaw, logits, from_logits=True) * weight) + 0.5 * (1 - overlap)


def naming_loss(kind: Tensor, logits: Tensor, weight: Tensor) -> Tensor:
    return -0.45 * ops.sum(kind * weight * ops.log_softmax(logits)) / (ops.sum(kind * weight) + 50)
