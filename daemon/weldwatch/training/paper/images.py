"""The tiles of the five folds, and their augmented copies."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.tiles import TileForm
from weldwatch.training.augment import turn_and_zoom
from weldwatch.training.feeding import Batch
from weldwatch.training.mixing import joined
from weldwatch.training.paper.plan import BATCH_SIZE
from weldwatch.training.splits import Fold
from weldwatch.training.tile_set import TileSet

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Images:
    """The tiles with their augmented copies.

    Numbered: first the tiles as they are, then the first copy of each, and so on.
    """

    tiles: TileSet
    fold_of: NDArray[np.str_]
    """The fold in which each tile validates."""
    copies: int
    seed: int

    @classmethod
    def of(cls, folds: list[Fold], copies: int, seed: int) -> "Images":
        parts = {fold.name: fold.validation for fold in folds if fold.validation}
        return cls(joined(*parts.values()), np.repeat(list(parts), list(map(len, parts.values()))), copies, seed)

    def __len__(self) -> int:
        return len(self.tiles) * (1 + self.copies)

    def __getitem__(self, number: int) -> Floats:
        copy, position = divmod(number, len(self.tiles))
        tile: Floats = self.tiles.tiles[position].astype(np.float32)
        return _augmented(np.random.default_rng([self.seed, number]), tile) if copy else tile

    def labels(self, numbers: Numbers) -> Numbers:
        return self.tiles.labels[numbers % len(self.tiles)]

    def batch(self, numbers: Numbers, form: TileForm) -> Batch:
        return np.stack([form(self[number]) for number in numbers.tolist()], dtype=np.float16), self.labels(numbers)

    def batch_in_turn(self, numbers: Numbers, form: TileForm, step: int) -> Batch:
        """A step's batch, when each epoch goes through `numbers` in a new order."""
        epoch, place = divmod(step, max(len(numbers) // BATCH_SIZE, 1))
        order = np.random.default_rng([self.seed, 0, epoch]).permutation(numbers)
        return self.batch(order[place * BATCH_SIZE : (place + 1) * BATCH_SIZE], form)

    def training(self, fold: Fold) -> Numbers:
        """The numbers of a fold's training images. No copy of a validation tile is among them."""
        return np.flatnonzero(np.tile(self.fold_of != fold.name, 1 + self.copies))

    def validation(self, fold: Fold) -> Numbers:
        return np.flatnonzero(self.fold_of == fold.name)


def _augmented(rng: Generator, tile: Floats) -> Floats:
    """Rotation, resizing, zooming, cropping and a horizontal flip. The paper names them, and gives no ranges."""
    resizing, zoom = rng.uniform(0.9, 1.1, 2), rng.uniform(0.85, 1.1)
    turned = turn_and_zoom(tile, rng.uniform(-15, 15), (zoom * resizing[0], zoom * resizing[1]))
    side = round(len(tile) * rng.uniform(0.85, 1))
    top, left = rng.integers(len(tile) - side + 1, size=2)
    cropped = cv2.resize(turned[top : top + side, left : left + side], tile.shape, interpolation=cv2.INTER_CUBIC)
    return cv2.flip(cropped, 1) if rng.random() < 0.5 else cropped
