"""Measures the classifier's recipe: each fold trains a classifier of its own from ImageNet weights."""

import hashlib
import zlib
from dataclasses import dataclass
from pathlib import Path

from weldwatch.archive.files import put_in_place
from weldwatch.imaging.tiles import GRAIN_FORM
from weldwatch.models.backend import keras
from weldwatch.models.manifest import weights_file
from weldwatch.models.on_keras import precision
from weldwatch.models.runtime import Networks
from weldwatch.models.weights import save_weights, weights_of
from weldwatch.training.classifier import LEARNING_RATE, start_classifier, train_classifier
from weldwatch.training.imagenet import download_imagenet, read_imagenet
from weldwatch.training.ranges import classifier_ranges
from weldwatch.training.record import TrainingRecord
from weldwatch.training.splits import Fold
from weldwatch.training.stages import Report, Stage


@dataclass(frozen=True, kw_only=True)
class FoldTraining:
    work: Path
    """Keeps each fold's classifier, so that a run resumes and a finished fold is never trained again."""
    steps: int
    seed: int = 0
    imagenet: Path | None
    report: Report

    def classifier(self, fold: Fold) -> tuple[Networks, TrainingRecord]:
        tiles = fold.training
        recipe = f"{self.steps} {self.seed} {self.imagenet}".encode() + tiles.tiles.tobytes() + tiles.labels.tobytes()
        folder = self.work / f"fold-{hashlib.sha256(recipe).hexdigest()[:12]}"
        if not weights_file(folder, "classifier").exists():
            self._train(fold, folder)
        ranges = {"classifier": classifier_ranges(folder, GRAIN_FORM, tiles)}
        return Networks(folder, GRAIN_FORM, ranges), TrainingRecord.read(folder)

    def _train(self, fold: Fold, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        keras.utils.set_random_seed(self.seed)
        with precision():
            network = start_classifier(read_imagenet(self.imagenet or download_imagenet()))
        name = f"fold {fold.name}"
        seed = zlib.crc32(f"{name} {self.seed}".encode())
        stage = Stage(
            name=name, steps=self.steps, learning_rate=LEARNING_RATE, seed=seed, folder=folder, report=self.report
        )
        curves = train_classifier(network, [(fold.training, 1.0)], stage, fold.validation or fold.test)
        TrainingRecord(curves, fold.training.fingerprints()).write(folder)
        save_weights(weights_of(network), folder / "partial")
        put_in_place(folder / "partial", weights_file(folder, "classifier"))
        stage.checkpoint.unlink(missing_ok=True)
        keras.utils.clear_session()
