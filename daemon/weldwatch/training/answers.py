"""Runs a classifier over many tiles."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from weldwatch.imaging.arrays import Floats
from weldwatch.models.runtime import Networks
from weldwatch.training.stages import Report
from weldwatch.training.tile_set import TileSet

Answers = NDArray[np.int64]
"""Places in TILE_LABELS."""

_TILES_AT_ONCE = 256


def answers_of(
    networks: Networks, tiles: TileSet, name: str, report: Report, alter: Callable[[Floats], Floats] | None = None
) -> Answers:
    starts, answers = range(0, len(tiles), _TILES_AT_ONCE), []
    for start in starts:
        batch = tiles.tiles[start : start + _TILES_AT_ONCE].astype(np.float32)
        answers.append(networks.classify([alter(tile) if alter else tile for tile in batch]).argmax(axis=1))
        report(name, len(answers), len(starts), None)
    return np.concatenate(answers)


def accuracy(networks: Networks, tiles: TileSet, name: str, report: Report) -> float:
    return round(float(np.mean(answers_of(networks, tiles, name, report) == tiles.labels)), 4)
