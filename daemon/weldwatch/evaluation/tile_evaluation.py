"""Evaluates one classifier, or each fold's, on labelled tiles, and says where the test is not independent."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from weldwatch.errors import InputError
from weldwatch.evaluation.tile_scores import TileScores
from weldwatch.imaging.arrays import Floats, Pixels, blur, to_bytes
from weldwatch.models.manifest import Model
from weldwatch.models.runtime import Networks
from weldwatch.training.answers import answers_of
from weldwatch.training.record import CurvePoint, TrainingRecord
from weldwatch.training.splits import Fold
from weldwatch.training.stages import Report
from weldwatch.training.tile_set import TileSet

DEGRADATION = "half the contrast, twice the noise power, and light that varies by 10% across each tile"


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One classifier on its test tiles."""

    name: str
    confusion: TileScores
    degraded: TileScores | None
    validation_accuracy: float | None
    films: list[str]
    tiles_of_training_films: int
    copies_of_training_tiles: int
    curves: Sequence[CurvePoint]


@dataclass(frozen=True)
class TileEvaluation:
    trials: list[Trial]
    left_out: int = 0
    """Tiles of films that the model was made with."""

    @classmethod
    def of_model(
        cls, tiles: TileSet, model: Model, report: Report, *, by_film: bool = True, degraded: bool = False
    ) -> "TileEvaluation":
        training = model.manifest.training
        seen = {*training.films, *training.validation_films}
        test = tiles.without(seen) if by_film else tiles
        if not len(test):
            raise InputError(
                "the model was made with all of these tiles' films, so its accuracy on them would flatter it: "
                "give tiles of other films, or --all-tiles"
            )
        examiner = _Classifier(model.manifest.name, Networks.of(model), TrainingRecord.read(model.folder), report)
        return cls([examiner.trial(test, seen, None, degraded=degraded)], len(tiles) - len(test))

    @classmethod
    def of_recipe(
        cls,
        folds: Iterable[Fold],
        train: Callable[[Fold], tuple[Networks, TrainingRecord]],
        report: Report,
        *,
        degraded: bool = False,
    ) -> "TileEvaluation":
        return cls(
            [
                _Classifier(f"fold {fold.name}", *train(fold), report).trial(
                    fold.test, fold.training.film_names(), fold.validation, degraded=degraded
                )
                for fold in folds
            ]
        )

    @property
    def confusion(self) -> TileScores:
        return reduce(add, (trial.confusion for trial in self.trials))

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def mean_accuracy(self) -> float:
        """The mean of the folds, each counting the same, whatever its size."""
        return float(np.mean([trial.confusion.accuracy for trial in self.trials]))

    @property
    def degraded_accuracy(self) -> float | None:
        confusions = [trial.degraded for trial in self.trials if trial.degraded]
        return reduce(add, confusions).accuracy if confusions else None

    @property
    def films(self) -> list[str]:
        return sorted({film for trial in self.trials for film in trial.films})

    @property
    def warnings(self) -> list[str]:
        counts = {
            "come from a film that also gave training tiles": sum(t.tiles_of_training_films for t in self.trials),
            "are copies of training tiles": sum(t.copies_of_training_tiles for t in self.trials),
        }
        return [
            f"{count:,} of the {self.confusion.tiles:,} test tiles {what}, so these figures flatter the model."
            for what, count in counts.items()
            if count
        ]

    def as_json(self) -> dict[str, Any]:
        return self.confusion.as_json() | {
            "mean_accuracy": round(self.mean_accuracy, 4),
            "degraded_accuracy": self.degraded_accuracy and round(self.degraded_accuracy, 4),
            "films": self.films,
            "tiles_of_training_films_left_out": self.left_out,
            "warnings": self.warnings,
            "trials": [
                vars(trial)
                | {
                    "confusion": trial.confusion.as_json(),
                    "degraded": trial.degraded and trial.degraded.as_json(),
                    "curves": [point.model_dump() for point in trial.curves],
                }
                for trial in self.trials
            ],
        }


@dataclass(frozen=True)
class _Classifier:
    name: str
    networks: Networks
    record: TrainingRecord
    report: Report

    def trial(self, test: TileSet, seen: Collection[str], validation: TileSet | None, *, degraded: bool) -> Trial:
        return Trial(
            name=self.name,
            confusion=self._confusion(test, "test"),
            degraded=self._confusion(test, "degraded", degraded=True) if degraded else None,
            validation_accuracy=round(self._confusion(validation, "validation").accuracy, 4) if validation else None,
            films=test.film_names(),
            tiles_of_training_films=len(test.only(seen)),
            copies_of_training_tiles=int(np.isin(test.fingerprints(), self.record.fingerprints).sum()),
            curves=self.record.curves,
        )

    def _confusion(self, tiles: TileSet, purpose: str, *, degraded: bool = False) -> TileScores:
        alter = partial(degrade, np.random.default_rng(0)) if degraded else None
        answers = answers_of(self.networks, tiles, f"{self.name}, {purpose} tiles", self.report, alter)
        return TileScores(tiles.labels, answers)


def degrade(rng: np.random.Generator, tile: Pixels) -> Floats:
    """Simulates a poor archive's copy of a tile, to measure how much accuracy that costs."""
    levels = tile.astype(np.float32)
    noise = rng.normal(0, 1.4826 * np.median(np.abs(levels - blur(levels, 2))), levels.shape)
    flat = levels.mean() + (levels + noise - levels.mean()) / 2
    direction, ramp = rng.uniform(0, 2 * np.pi), np.linspace(-0.05, 0.05, len(tile))
    light = 1 + np.cos(direction) * ramp[None, :] + np.sin(direction) * ramp[:, None]
    return to_bytes(flat * light).astype(np.float32)
