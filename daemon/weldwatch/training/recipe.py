"""Makes a whole model, stage by stage."""

import hashlib
import shutil
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from weldwatch.errors import InputError
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.imaging.tiles import TILE_MM_PER_PX, TILE_NORMALISATION, TILE_PX
from weldwatch.models.backend import keras
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import (
    MANIFEST_FILE,
    Manifest,
    Model,
    Thresholds,
    Training,
    checksums,
    read_model,
    weights_file,
)
from weldwatch.models.runtime import Networks, choose_device
from weldwatch.models.unet import build_locator, build_outliner
from weldwatch.models.weights import assign, save_weights, weights_of
from weldwatch.training.calibration import fit_calibration
from weldwatch.training.classifier import LEARNING_RATE, STEPS, start_classifier, train_classifier
from weldwatch.training.imagenet import IMAGENET_MODEL, download_imagenet, read_imagenet
from weldwatch.training.locator import train_locator
from weldwatch.training.outliner import train_outliner
from weldwatch.training.rehearsal import simulated_tiles
from weldwatch.training.stages import Report, Stage
from weldwatch.training.tile_set import TileSet, kept_out_films, read_tiles

# Each stage's steps and learning rate. The steps of mining and calibration are simulated scenes.
STAGES = {
    "locator": (3600, 4e-3),
    "outliner": (6000, 3e-3),
    "classifier": (STEPS, LEARNING_RATE),
    "mining": (700, 0.0),
    "mixed": (900, 3e-4),
    "calibration": (500, 0.0),
}
_SIMULATED_SHARE = 0.375


@dataclass(frozen=True, kw_only=True)
class Recipe:
    tiles: Path
    out: Path
    start_from: Path | None = None
    imagenet: Path | None = None
    validation_films: tuple[str, ...] = ()
    steps: dict[str, int] = field(default_factory=dict)
    seed: int = 0
    bfloat16: bool = False


def train(recipe: Recipe, report: Report) -> Model:
    """The manifest is written last, so a folder that an interrupted run leaves is never taken for a model."""
    if (recipe.out / MANIFEST_FILE).exists():
        raise InputError(f"{recipe.out} already holds a model: give --out a new folder")
    if unknown := sorted(set(recipe.steps) - set(STAGES)):
        raise InputError(f"there is no stage {unknown[0]!r}: the stages are {', '.join(STAGES)}")
    start = read_model(recipe.start_from) if recipe.start_from else None
    tiles, validation = _split(recipe)
    stages = _stages(recipe, tiles, report)
    if start:
        backbone = load_file(weights_file(start.folder, "classifier"))
    else:
        backbone = read_imagenet(recipe.imagenet or download_imagenet())
    recipe.out.mkdir(parents=True, exist_ok=True)
    choose_device(require_gpu=False)
    keras.utils.set_random_seed(recipe.seed)

    for name, build, fit in ("locator", build_locator, train_locator), ("outliner", build_outliner, train_outliner):
        network = build()
        if start:
            assign(network, load_file(weights_file(start.folder, name)))
        fit(network, stages[name])
        save_weights(weights_of(network), weights_file(recipe.out, name))

    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if recipe.bfloat16 else policy)
    classifier = start_classifier(backbone)
    keras.config.set_dtype_policy(policy)
    train_classifier(classifier, [(tiles, 1.0)], stages["classifier"])
    if stages["mining"].steps:
        simulated = simulated_tiles(Networks(recipe.out), stages["mining"])
        train_classifier(classifier, [(tiles, 1 - _SIMULATED_SHARE), (simulated, _SIMULATED_SHARE)], stages["mixed"])
    save_weights(weights_of(classifier), weights_file(recipe.out, "classifier"))

    manifest = _manifest(recipe, start, stages, tiles, validation)
    (recipe.out / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    shutil.rmtree(stages["locator"].folder, ignore_errors=True)
    return read_model(recipe.out)


def _split(recipe: Recipe) -> tuple[TileSet, TileSet]:
    usable = read_tiles(recipe.tiles).without(kept_out_films(recipe.tiles))
    if missing := sorted(set(recipe.validation_films) - set(usable.film_names())):
        raise InputError(f"there are no training tiles of the film {missing[0]!r} to validate on")
    tiles = usable.without(recipe.validation_films)
    if absent := [label for index, label in enumerate(TILE_LABELS) if index not in tiles.labels]:
        raise InputError(f"{recipe.tiles} leaves no training tiles of the class {absent[0]}")
    return tiles, usable.only(recipe.validation_films)


def _stages(recipe: Recipe, tiles: TileSet, report: Report) -> dict[str, Stage]:
    # Checkpoints of another recipe or other tiles must not be resumed.
    run = hashlib.sha256(repr(recipe).encode() + tiles.tiles.tobytes() + tiles.labels.tobytes()).hexdigest()[:12]
    return {
        name: Stage(
            name=name,
            steps=recipe.steps.get(name, steps),
            learning_rate=rate,
            seed=zlib.crc32(f"{name} {recipe.seed}".encode()),
            folder=recipe.out / f"checkpoints-{run}",
            report=report,
        )
        for name, (steps, rate) in STAGES.items()
    }


def _manifest(
    recipe: Recipe, start: Model | None, stages: dict[str, Stage], tiles: TileSet, validation: TileSet
) -> Manifest:
    networks = Networks(recipe.out)
    thresholds = start.manifest.thresholds if start else Thresholds()
    if start and not stages["calibration"].steps:
        calibration = start.manifest.calibration
    else:
        calibration = fit_calibration(networks, thresholds, stages["calibration"])
    answers = networks.classify(list(validation.tiles.astype(np.float32))).argmax(axis=1)
    earlier = start.manifest.training if start else Training(start=IMAGENET_MODEL, films=(), steps={}, seed=0)
    training = Training(
        start=earlier.start if start or not recipe.imagenet else recipe.imagenet.name,
        films=tuple(sorted({*earlier.films, *tiles.film_names()})),
        validation_films=recipe.validation_films,
        validation_accuracy=round(float(np.mean(answers == validation.labels)), 4) if len(validation) else None,
        steps={name: earlier.steps.get(name, 0) + stage.steps for name, stage in stages.items()},
        seed=recipe.seed,
    )
    return Manifest(
        name=recipe.out.resolve().name,
        classes=TILE_LABELS,
        tile_px=TILE_PX,
        tile_mm_per_px=TILE_MM_PER_PX,
        outline_mm_per_px=OUTLINE_MM_PER_PX,
        normalisation=TILE_NORMALISATION,
        thresholds=thresholds,
        calibration=calibration,
        training=training,
        sha256=checksums(recipe.out),
    )
