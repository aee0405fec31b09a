"""What a run of the published recipe measured."""

from statistics import mean

from pydantic import BaseModel

from weldwatch.training.record import CurvePoint

RESULTS_FILE = "paper.json"
FROZEN, FINE_TUNED = "frozen", "fine-tuned"


class Score(BaseModel, frozen=True):
    """One fold's classifier after one stage."""

    fold: str
    stage: str
    validation_accuracy: float
    test_accuracy: float
    curve: list[CurvePoint]


class Results(BaseModel, frozen=True):
    head_weights: int
    tile_std: float
    test_tiles: int
    test_tiles_of_training_films: int
    departures: list[str]
    kept_fold: str
    kept_stage: str
    scores: list[Score]

    def as_text(self) -> str:
        rows = [f"{'Stage':<12}{'Fold':<6}{'Validation':>10}{'Test':>9}"]
        for stage in FROZEN, FINE_TUNED:
            own = [
                (each.fold, each.validation_accuracy, each.test_accuracy) for each in self.scores if each.stage == stage
            ]
            if len(own) > 1:
                own.append(("mean", mean(each[1] for each in own), mean(each[2] for each in own)))
            rows += [f"{stage:<12}{fold:<6}{validation:>10.2%}{test:>9.2%}" for fold, validation, test in own]
        notes = [
            f"The head has {self.head_weights:,} weights. Tiles are divided by {self.tile_std:g}.",
            f"The model is fold {self.kept_fold}, {self.kept_stage}, chosen on the validation tiles.",
            f"Tiles are drawn at random, so they share films: {self.test_tiles_of_training_films} of the "
            f"{self.test_tiles} test tiles come from a film that gave training tiles. "
            "These figures overstate the accuracy on new films.",
            "Shortened or changed from the paper:" if self.departures else "Nothing was shortened.",
            *(f"  {each}" for each in self.departures),
        ]
        return "\n".join([*rows, "", *notes])
