"""Trains the surveyor on simulated stretches of seam that are six beads long, each seen once."""

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, disc, stretch
from weldwatch.imaging.departure import BEAD_PX, Departure, survey_channels
from weldwatch.models.labels import BLOCK_PIXELS
from weldwatch.models.topology import Network, Tensor
from weldwatch.simulator.randomness import between, wave
from weldwatch.training.augment import flip
from weldwatch.training.loop import fit_unet
from weldwatch.training.map_targets import blocks_of, evening_weights, naming_loss, one_hot, outline_loss
from weldwatch.training.record import CurvePoint
from weldwatch.training.scenes import SIMULATED_KINDS, Scene, bead_width, seam_scene, some_kinds
from weldwatch.training.stages import Stage

_SHAPE = (2 * BEAD_PX, 6 * BEAD_PX)
_SHARES = {
    Kind.CRACK: 14,
    Kind.LACK_OF_FUSION: 8,
    Kind.LACK_OF_PENETRATION: 8,
    Kind.SLAG: 11,
    Kind.UNDERCUT: 24,
    Kind.PORE: 18,
    Kind.TUNGSTEN: 12,
    Kind.BURN_THROUGH: 3,
    Kind.ROOT_CONCAVITY: 4,
    Kind.UNDERFILL: 3,
    Kind.OTHER: 2,
}


def train_surveyor(network: Network, stage: Stage) -> list[CurvePoint]:
    return fit_unet(network, _loss, _example, stage)


def _example(rng: Generator) -> tuple[Floats, Floats]:
    # The locator's bead is only roughly as wide as the real one, and only roughly in its place.
    width = bead_width(rng)
    located = width * (between(rng, 0.7, 1.8) if rng.random() < 0.4 else between(rng, 0.92, 1.25))
    flaws = some_kinds(rng, _SHARES, int(rng.choice([0, 1, 2, 3, 4, 5, 6])))
    scene = seam_scene(rng, _SHAPE, located / BEAD_PX, flaws, width=width, aside=0.1)
    error = between(rng, 0.5, 5) * rng.normal() + between(rng, 0.2, 1.5) * wave(rng, scene.plate.x, 4 * width)
    centre = scene.seam.centre / scene.plate.mm_per_px + error
    bead = np.abs(np.arange(_SHAPE[0])[:, None] - centre) < BEAD_PX / 2
    black, white = np.percentile(scene.picture[::2, ::2], [0.5, 99.5]).tolist()
    # Elsewhere on the film there is often white lead.
    picture = stretch(scene.picture, black * rng.uniform(0.6, 1), 255 if rng.random() < 0.5 else max(white, black + 9))
    channels = survey_channels(picture, bead, Departure.of(picture, bead, [centre]))
    channels, numbers, wide = flip(rng, channels, scene.kind_numbers, _wide_flaws(scene))
    blocks = blocks_of(numbers)
    kind = blocks.max(axis=2)
    target = [blocks_of(wide), kind > 0, one_hot(kind, len(SIMULATED_KINDS)), evening_weights(kind > 0, 0.35)]
    return channels, np.dstack(target).astype(np.float32)


def _wide_flaws(scene: Scene) -> Floats:
    """What is a twelfth of a bead across, and all undercut and tungsten, which go by the height of the bead."""
    flawed = (scene.plate.flaws > 0).astype(np.uint8)
    bodies = cv2.dilate(cv2.erode(flawed, np.ones((4, 4), np.uint8)), disc(4))
    always = np.array([False, *(kind in (Kind.UNDERCUT, Kind.TUNGSTEN) for kind in scene.plate.kinds)])
    wide: Floats = flawed & (bodies | always[scene.plate.flaws])
    return wide


def _loss(target: Tensor, logits: Tensor) -> Tensor:
    wide, flaw, kinds = np.s_[..., :BLOCK_PIXELS], np.s_[..., BLOCK_PIXELS : BLOCK_PIXELS + 1], BLOCK_PIXELS + 1
    weight = target[..., -1:]
    outlines = 0.6 * outline_loss(target[wide], logits[wide], weight) + 0.4 * outline_loss(
        target[flaw], logits[flaw], weight
    )
    return outlines + 1.2 * naming_loss(target[..., kinds:-1], logits[..., kinds:], weight)
