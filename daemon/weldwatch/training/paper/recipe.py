"""Runs the published recipe fold by fold, and makes a model of the best classifier."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from weldwatch.archive.files import write_whole
from weldwatch.errors import InputError
from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.tiles import TileForm
from weldwatch.models.backend import keras
from weldwatch.models.manifest import Model, Training, read_model, weights_file
from weldwatch.models.runtime import Networks
from weldwatch.models.topology import Network
from weldwatch.models.weights import Weights, assign, save_weights, weights_of
from weldwatch.training.answers import accuracy
from weldwatch.training.classifier import classifier_with
from weldwatch.training.kept import kept_bytes
from weldwatch.training.model_folder import UNETS, finish_model, start_draft, to_build_on
from weldwatch.training.paper.fine_tuning import fine_tune
from weldwatch.training.paper.frozen import Backbone, new_head, train_head
from weldwatch.training.paper.images import Images
from weldwatch.training.paper.plan import FINE_TUNING_RATE, HEAD_RATE, Plan
from weldwatch.training.paper.results import FINE_TUNED, FROZEN, RESULTS_FILE, Results, Score
from weldwatch.training.record import TrainingRecord
from weldwatch.training.run import Run
from weldwatch.training.splits import Fold, random_folds
from weldwatch.training.tile_set import kept_out_films, read_tiles


def train_as_published(folder: Path, plan: Plan, run: Run) -> tuple[Model, Results]:
    run.begin()
    base = to_build_on(read_model(run.start_from))
    tiles = read_tiles(folder).without(kept_out_films(folder))
    folds = random_folds(tiles, run.seed, plan.tiles_a_class, plan.test_tiles_a_class)
    images = Images.of(folds, plan.copies, run.seed)
    form = TileForm(px=plan.tile_px, std=round(float(images.tiles.tiles.std()), 3))
    if not form.std:
        raise InputError(f"the tiles in {folder} are blank")
    with run.precision():
        network = classifier_with(run.imagenet_weights(), form.px)
    work = run.work_folder(tiles, "paper", plan.tile_px, plan.tiles_a_class)
    trainer = _Trainer(run, plan, work, images, form, network, weights_of(network))

    backbone = Backbone(run, trainer.start, form)
    features = backbone.features(images, run.stage("features", 0, 0, work))
    test_features = backbone.features(
        list(folds[0].test.tiles.astype(np.float32)), run.stage("test features", 0, 0, work)
    )
    scores = [trainer.frozen(fold, features, test_features) for fold in folds]
    scores += [trainer.fine_tuned(fold) for fold in folds[: plan.fine_tune_folds]]

    best = _best(scores)
    fold = next(fold for fold in folds if fold.name == best.fold)
    results = Results(
        head_weights=new_head(network).count_params(),
        tile_std=form.std,
        test_tiles=len(fold.test),
        test_tiles_of_training_films=len(fold.test.only(fold.training.film_names())),
        departures=plan.departures(),
        kept_fold=best.fold,
        kept_stage=best.stage,
        scores=scores,
    )
    write_whole(run.out / RESULTS_FILE, results.model_dump_json(indent=1, exclude_none=True).encode())
    return trainer.finish(base, fold, best, scores), results


def _best(scores: list[Score]) -> Score:
    """The best fold of the last stage, frozen if fine-tuning made it worse. Test tiles have no say."""
    fold = max(scores, key=lambda score: (score.stage == FINE_TUNED, score.validation_accuracy)).fold
    return max((score for score in reversed(scores) if score.fold == fold), key=lambda score: score.validation_accuracy)


@dataclass(frozen=True)
class _Trainer:
    run: Run
    plan: Plan
    work: Path
    images: Images
    form: TileForm
    network: Network
    start: Weights

    def frozen(self, fold: Fold, features: Floats, test_features: Floats) -> Score:
        folder = self._folder(fold, FROZEN)

        def train() -> Score:
            stage = self.run.stage(f"{FROZEN} {fold.name}", self.plan.epochs, HEAD_RATE, folder)
            keras.utils.set_random_seed(stage.seed)
            head = new_head(self.network)
            sides = self.images.training(fold), self.images.validation(fold)
            training, validation = ((features[numbers], self.images.labels(numbers)) for numbers in sides)
            curve = train_head(head, training, validation, stage)
            write_whole(weights_file(folder, "head"), save(weights_of(head)))
            on_validation, on_test = (
                round(float(np.mean(np.argmax(head(rows), axis=1) == labels)), 4)
                for rows, labels in (validation, (test_features, fold.test.labels))
            )
            return Score(
                fold=fold.name, stage=FROZEN, validation_accuracy=on_validation, test_accuracy=on_test, curve=curve
            )

        return self._kept(folder, train)

    def fine_tuned(self, fold: Fold) -> Score:
        folder = self._folder(fold, FINE_TUNED)
        stage = self.run.stage(f"{FINE_TUNED} {fold.name}", self.plan.fine_tuning_length, FINE_TUNING_RATE, folder)

        def train() -> Score:
            assign(self.network, self._frozen_weights(fold))
            *curve, last = fine_tune(self.network, self.images, fold, self.form, stage)
            save_weights(weights_of(self.network), weights_file(folder, "classifier"))
            networks, validation = Networks(folder, self.form), self.images.tiles.where(self.images.validation(fold))
            on_validation = accuracy(networks, validation, f"{stage.name}, validation tiles", stage.report)
            return Score(
                fold=fold.name,
                stage=FINE_TUNED,
                validation_accuracy=on_validation,
                test_accuracy=accuracy(networks, fold.test, f"{stage.name}, test tiles", stage.report),
                curve=[*curve, last.model_copy(update={"validation_accuracy": on_validation})],
            )

        score = self._kept(folder, train)
        stage.checkpoint.unlink(missing_ok=True)
        return score

    def finish(self, base: Model, fold: Fold, best: Score, scores: list[Score]) -> Model:
        draft = start_draft(self.work, base)
        steps = {name: base.manifest.training.steps.get(name, 0) for name in UNETS}
        steps[FROZEN] = self.plan.epochs * self.plan.steps_an_epoch
        if best.stage == FINE_TUNED:
            steps[FINE_TUNED] = self.plan.fine_tuning_length
            shutil.copy(weights_file(self._folder(fold, FINE_TUNED), "classifier"), draft)
        else:
            save_weights(self._frozen_weights(fold), weights_file(draft, "classifier"))
        # The validation tiles chose the fold, so their films are no test either.
        films = tuple(self.images.tiles.film_names())
        curves = [point for score in scores if score.fold == fold.name for point in score.curve]
        return finish_model(
            self.run.out,
            draft,
            base,
            form=self.form,
            ranges={name: own for name, own in base.manifest.ranges.items() if name in UNETS},
            calibration=base.manifest.calibration,
            training=Training(start=self.run.imagenet_name, films=films, steps=steps, seed=self.run.seed),
            record=TrainingRecord(curves, fold.training.fingerprints()),
        )

    def _frozen_weights(self, fold: Fold) -> Weights:
        return self.start | load_file(weights_file(self._folder(fold, FROZEN), "head"))

    def _folder(self, fold: Fold, stage: str) -> Path:
        """A run that is resumed with other lengths keeps what they do not touch."""
        frozen = self.work / f"fold-{fold.name}-{self.plan.copies}-copies-{self.plan.epochs}-epochs"
        return frozen if stage == FROZEN else frozen / f"{self.plan.fine_tuning_length}-steps"

    def _kept(self, folder: Path, train: Callable[[], Score]) -> Score:
        score = Score.model_validate_json(kept_bytes(folder / "score.json", lambda: train().model_dump_json().encode()))
        figures = f"validation {score.validation_accuracy:.2%}, test {score.test_accuracy:.2%}"
        self.run.say(f"Fold {score.fold}, {score.stage}: {figures}")
        return score
