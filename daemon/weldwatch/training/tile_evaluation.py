"""Evaluates the classifier on labelled tiles of films that it was not trained on."""

from typing import Any

import numpy as np

from weldwatch.errors import InputError
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import Model
from weldwatch.models.runtime import Networks
from weldwatch.training.stages import Report
from weldwatch.training.tile_set import TileSet

_TILES_AT_ONCE = 256


class TileEvaluation:
    def __init__(self, tiles: TileSet, model: Model, networks: Networks, report: Report) -> None:
        training = model.manifest.training
        unseen = tiles.without({*training.films, *training.validation_films})
        if not len(unseen):
            raise InputError("the model was made with all of these tiles' films, so its accuracy on them means nothing")
        self.films = unseen.film_names()
        self.left_out = len(tiles) - len(unseen)
        self.confusion = np.zeros((len(TILE_LABELS),) * 2, int)
        """True labels down, answers across."""
        starts = range(0, len(unseen), _TILES_AT_ONCE)
        for done, start in enumerate(starts, start=1):
            batch = slice(start, start + _TILES_AT_ONCE)
            answers = networks.classify(list(unseen.tiles[batch].astype(np.float32))).argmax(axis=1)
            np.add.at(self.confusion, (unseen.labels[batch], answers), 1)
            report("tiles", done, len(starts), None)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    def as_json(self) -> dict[str, Any]:
        return {
            "accuracy": round(self.accuracy, 4),
            "labels": TILE_LABELS,
            "confusion": self.confusion.tolist(),
            "films": self.films,
            "tiles_of_training_films_left_out": self.left_out,
        }

    def as_text(self) -> str:
        lines = [
            f"Accuracy {self.accuracy:.1%} on {self.confusion.sum()} tiles of {len(self.films)} films.",
            f"Left out: {self.left_out} tiles of films that the model was made with.",
            "",
            f"{'true, and called':21}" + "".join(f"{label:>{len(label) + 3}}" for label in TILE_LABELS),
        ]
        for label, row in zip(TILE_LABELS, self.confusion.tolist(), strict=True):
            cells = (f"{count:{len(called) + 3}}" for called, count in zip(TILE_LABELS, row, strict=True))
            lines.append(f"{label:21}" + "".join(cells))
        return "\n".join(lines)
