"""The outliner's examples: stretches of seam as it sees them, and the truth about each cell."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.imaging.arrays import Floats, Mask, components, stretch
from weldwatch.imaging.cells import CELL_PX, cell_channels, folded, shrunk
from weldwatch.imaging.departure import Departure
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX, local_grain
from weldwatch.inspection.bands import mirror_outside
from weldwatch.simulator.randomness import between, sign, wave
from weldwatch.training.feeding import Batch
from weldwatch.training.scenes import Scene, bead_width, flaws_of_a_seam, seam_scene

SHAPE = (320, 1152)
WEIGHT_UNIT = 32
"""A cell's weight is stored as a byte, in which this stands for 1."""
_USUAL_FLAW_CELLS = 60


def simulated_example(rng: Generator) -> Batch:
    # Without a scale, the working scale is a guess that can be out by half.
    mm_per_px = OUTLINE_MM_PER_PX * (between(rng, 0.55, 1.8) if rng.random() < 0.45 else 1)
    scene = seam_scene(rng, SHAPE, mm_per_px, flaws_of_a_seam(rng), width=bead_width(rng), aside=0.2)
    black, white = np.percentile(scene.picture[::4, ::4], [0.5, 99.5]).tolist()
    # Elsewhere on the film there is often white lead.
    picture = stretch(scene.picture, black * rng.uniform(0.6, 1), 255 if rng.random() < 0.5 else max(white, black + 9))
    flaws = scene.plate.flaws
    if rng.random() < 0.12:
        _mirror_an_end(rng, picture, flaws)
    departure = Departure.of(shrunk(picture), *_as_located(rng, scene))
    channels = cell_channels(picture, local_grain(picture), departure)
    return channels.astype(np.float16), cell_truth(flaws, scene.kind_of_flaw)


def _mirror_an_end(rng: Generator, *pictures: Floats) -> None:
    """A seam that leaves the frame at a slant is cut out with its own mirror image beyond the edge."""
    rows, columns = np.ogrid[: SHAPE[0], : SHAPE[1]]
    inside = columns > rng.uniform(20, 200) + rng.uniform(-1.2, 1.2) * (rows - SHAPE[0] / 2)
    inside = inside[:, :: sign(rng)]
    for picture in pictures:
        mirror_outside(picture, inside)


def _as_located(rng: Generator, scene: Scene) -> tuple[Mask, Sequence[Floats], float]:
    """The bead, its courses and its width, in cells, and as roughly as the locator finds them."""
    cell_mm, along = CELL_PX * scene.plate.mm_per_px, scene.plate.x[CELL_PX // 2 :: CELL_PX]
    true_width = scene.seams[0].width
    width = true_width / cell_mm * (between(rng, 0.6, 1.8) if rng.random() < 0.4 else between(rng, 0.92, 1.25))
    centres = []
    for seam in scene.seams:
        error = between(rng, 0.01, 0.1) * rng.normal() + between(rng, 0.004, 0.03) * wave(rng, along, 4 * true_width)
        centres.append(seam.centre[CELL_PX // 2 :: CELL_PX] / cell_mm + width * error)
    rows = np.arange(SHAPE[0] // CELL_PX)[:, None]
    bead = np.any([np.abs(rows - centre) < width / 2 for centre in centres], axis=0)
    if rng.random() < 0.2:
        # A branch, or a bulge that it followed.
        bead |= scene.plate.bead[::CELL_PX, ::CELL_PX]
    return bead, centres, width


def cell_truth(flaws: Floats, kind_of_flaw: Floats) -> Floats:
    """For each cell: which of its pixels are flawed, its kind's place in SIMULATED_KINDS plus 1, and its weight.

    `flaws` numbers each pixel's flaw from 1, and `kind_of_flaw` gives each number's kind likewise.
    """
    pixels = folded(flaws, CELL_PX)
    flaw = pixels.max(axis=2)
    # Large flaws must not drown small ones.
    pieces = components(flaw > 0)[1]
    weight = np.clip(1.5 * (_USUAL_FLAW_CELLS / np.bincount(pieces.ravel()).clip(1)) ** 0.4, 0.25, 3)[pieces] * (
        flaw > 0
    )
    # The rim weighs as much as the flaw, or outlines would swell.
    rim = cv2.dilate(weight.astype(np.float32), np.ones((3, 3), np.uint8))
    weight = np.where(flaw > 0, weight, np.where(rim > 0, rim, 1))
    return np.dstack([pixels > 0, kind_of_flaw[flaw], (WEIGHT_UNIT * weight).round()]).astype(np.uint8)
