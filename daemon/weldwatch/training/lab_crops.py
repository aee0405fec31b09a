"""The U-Nets' examples for adapting: small crops of a lab's seams, among simulated ones so that nothing is forgotten.

Whole seams are kept in files, and read in part. So memory stays small, and the examples can go to other processes.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.archive.files import write_whole
from weldwatch.imaging.arrays import Floats, Pixels
from weldwatch.imaging.cells import cell_channels
from weldwatch.imaging.relief import overview
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.strip import Strip
from weldwatch.models.labels import LOCATOR_MAPS
from weldwatch.training.feeding import Batch
from weldwatch.training.frames import locator_example
from weldwatch.training.seams import simulated_example
from weldwatch.training.stages import Stage

CROPS_A_BATCH = 4
_CROP_CELLS = (64, 128)
_CROPS_A_SIMULATED_SEAM = 8
_SPOTS_FOR_A_FULL_SHARE = 60
_LAB_FRAMES = 0.25


class Topic(IntEnum):
    """What a crop is cut around."""

    CONFIRMED = 0
    DISMISSED = 1
    VIRTUAL = 2
    SOUND = 3
    SIMULATED = 4


# Crops that nearly all hold a flaw teach a network that flaws are everywhere.
_SHARES = {Topic.CONFIRMED: 3, Topic.DISMISSED: 2, Topic.VIRTUAL: 5, Topic.SOUND: 4, Topic.SIMULATED: 3}
Spot = tuple[Path, int, int]
"""A kept seam, and the row and column of a cell."""


@dataclass(frozen=True)
class SeamCrops:
    """Draws the outliner's examples."""

    spots: Mapping[Topic, Sequence[Spot]]

    def __call__(self, rng: Generator) -> Batch:
        topics = list(self.spots)
        # A few verdicts get a small share, or they would be learnt by heart.
        shares = np.array([_SHARES[each] * min(len(self.spots[each]) / _SPOTS_FOR_A_FULL_SHARE, 1) for each in topics])
        spots = self.spots[topics[rng.choice(len(topics), p=shares / shares.sum())]]
        path, *middle = spots[int(rng.integers(len(spots)))]
        inputs, truth = _read(path)
        corner = np.array(middle) - rng.uniform(0.25, 0.75, 2) * _CROP_CELLS
        top, left = np.minimum(corner, np.array(truth.shape[:2]) - _CROP_CELLS).clip(0).astype(int).tolist()
        return _cut(inputs, top, left, _CROP_CELLS, "symmetric"), _cut(truth, top, left, _CROP_CELLS, "constant")

    def with_simulated(self, stage: Stage) -> "SeamCrops":
        """Adds enough simulated seams for a stage. Making one costs as much as learning from it, so each is reused."""
        crops = stage.steps * CROPS_A_BATCH * _SHARES[Topic.SIMULATED] / sum(_SHARES.values())
        count, spots = int(crops / _CROPS_A_SIMULATED_SEAM) + 1, []
        for number in range(count):
            path = stage.folder / "simulated" / str(number)
            if not path.with_suffix(".truth").exists():
                _keep(path, *simulated_example(np.random.default_rng([stage.seed, number, 0])))
            rows, columns, _ = _read(path)[1].shape
            spots += [(path, rows // 2, int(x)) for x in np.linspace(0, columns, _CROPS_A_SIMULATED_SEAM + 2)[1:-1]]
            stage.report("simulated seams", number + 1, count, None)
        return SeamCrops({**self.spots, Topic.SIMULATED: spots})


@dataclass(frozen=True)
class FrameCrops:
    """Draws the locator's examples."""

    frames: Sequence[Path]

    def __call__(self, rng: Generator) -> Batch:
        simulated = locator_example(rng)
        if rng.random() > _LAB_FRAMES:
            return simulated
        (rows, columns, _), (inputs, truth) = (
            simulated[1].shape,
            _read(self.frames[int(rng.integers(len(self.frames)))]),
        )
        top, left = max(len(truth) - rows, 0) // 2, int(rng.integers(max(truth.shape[1] - columns, 0) + 1))
        return (
            _cut(inputs, 2 * top, 2 * left, (2 * rows, 2 * columns), "constant"),
            _cut(truth, top, left, (rows, columns), "constant"),
        )


def keep_seam(path: Path, seam: Seam, truth: Floats) -> None:
    """Keeps what the outliner sees of a seam."""
    _keep(path, cell_channels(seam.picture, seam.grain, seam.departure).astype(np.float16), truth)


def keep_frame(path: Path, pixels: Pixels, strip: Strip) -> None:
    """Keeps the locator's close look at a film with flaws planted, and the maps that were found without them.

    They include the stretches over which the bead was only carried on, which is what the locator has to learn.
    """
    bead = "light_bead" if strip.black < strip.white else "dark_bead"
    known = {"film": strip.film, bead: strip.bead, "marker": strip.markers}
    maps = np.dstack([known.get(name, ~np.ones_like(strip.film)) for name in LOCATOR_MAPS]).astype(np.float32)
    halved = cv2.resize(maps, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    _keep(path, overview(strip.view.sample(pixels), strip.film).astype(np.float16), halved.astype(np.float16))


def _keep(path: Path, inputs: Floats, truth: Floats) -> None:
    for suffix, array in (".inputs", inputs), (".truth", truth):
        np.save(content := io.BytesIO(), array)
        write_whole(path.with_suffix(suffix), content.getvalue())


def _read(path: Path) -> Batch:
    return np.load(path.with_suffix(".inputs"), mmap_mode="r"), np.load(path.with_suffix(".truth"), mmap_mode="r")


def _cut(
    values: Floats, top: int, left: int, shape: tuple[int, int], beyond: Literal["symmetric", "constant"]
) -> Floats:
    crop = values[top : top + shape[0], left : left + shape[1]]
    return np.pad(crop, ((0, shape[0] - len(crop)), (0, shape[1] - crop.shape[1]), (0, 0)), beyond)
