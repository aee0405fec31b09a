"""Makes a whole model, stage by stage."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from weldwatch.domain import Kind
from weldwatch.errors import InputError
from weldwatch.imaging.tiles import GRAIN_FORM
from weldwatch.models.backend import keras
from weldwatch.models.keras_networks import build
from weldwatch.models.manifest import Model, Training, read_model, weights_file
from weldwatch.models.runtime import Networks
from weldwatch.models.topology import LOCATOR, Network, Ranges, outliner_wiring
from weldwatch.models.weights import Weights, assign, save_weights, weights_of
from weldwatch.training.answers import accuracy
from weldwatch.training.calibration import fit_calibration
from weldwatch.training.classifier import (
    LEARNING_RATE,
    MOST_WATCHED,
    STEPS,
    hold_statistics,
    start_classifier,
    train_classifier,
)
from weldwatch.training.examples import Examples, described
from weldwatch.training.lab_crops import CROPS_A_BATCH
from weldwatch.training.lab_examples import lab_examples
from weldwatch.training.locator import train_locator
from weldwatch.training.mining import simulated_tiles
from weldwatch.training.mixing import joined, plant_mixture
from weldwatch.training.model_folder import UNETS, finish_model, start_draft, to_build_on
from weldwatch.training.outliner import train_outliner
from weldwatch.training.ranges import classifier_ranges, outliner_ranges
from weldwatch.training.recipe_names import RecipeName
from weldwatch.training.record import CurvePoint, TrainingRecord
from weldwatch.training.reviews import Reviews
from weldwatch.training.run import Run
from weldwatch.training.scenes import SIMULATED_KINDS
from weldwatch.training.shape_network import fit_shape_network
from weldwatch.training.stages import Stage
from weldwatch.training.tile_set import TileSet

# Each stage's steps and learning rate. The steps of mining, calibration and shapes are simulated scenes.
STAGES = {
    "locator": (20_000, 3e-3),
    "outliner": (120_000, 2e-3),
    "classifier": (STEPS, LEARNING_RATE),
    "mining": (500, 0.0),
    "mixed": (2500, LEARNING_RATE),
    "calibration": (400, 0.0),
    "shapes": (400, 0.0),
}
_SIMULATED_SHARE = 0.375
# Fewer tiles than this do more good to a trained classifier than to a new one.
_TILES_FOR_A_NEW_MODEL = 10_000
_ADAPTING_STEPS, _TILES_AN_ADAPTING_STEP = (100, 600), 3
_FILMS_FOR_A_WHOLE_LESSON = 10


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: RecipeName | None = None
    """None lets the examples decide."""
    tiles: Path | None = None
    reviews: Reviews | None = None
    model_in_use: Path | None = None
    validation_films: tuple[str, ...] = ()
    steps: dict[str, int] = field(default_factory=dict)


def train(recipe: Recipe, run: Run) -> Model:
    run.begin()
    examples = Examples.read(recipe.tiles, recipe.validation_films)
    name = recipe.name or _fitting_recipe(recipe, examples)
    base = read_model(run.start_from or (recipe.model_in_use if name is RecipeName.ADAPT else None))
    goes_on = name is RecipeName.ADAPT or (name is RecipeName.FULL and run.start_from is not None)
    _check(name, recipe, run, base, examples, goes_on=goes_on)
    run.say(f"Recipe: {name}. The classifier starts from {base.manifest.name if goes_on else run.imagenet_name}.")
    backbone = load_file(weights_file(base.folder, "classifier")) if goes_on else run.imagenet_weights()
    reviewed = recipe.reviews and (recipe.reviews.archive, recipe.reviews.hold_out_percent)
    work = run.work_folder(examples.training, name, base.stamp.sha256, goes_on, reviewed, sorted(recipe.steps.items()))
    if recipe.reviews:
        examples = _with_reviews(examples, recipe.reviews, base, work, run)
    _introduce(name, examples, run)

    # A film that is pruned before a run resumes changes the tiles, and with them what can be resumed.
    folder = work / f"{len(examples.training)}-tiles"
    stages = {
        stage: run.stage(stage, recipe.steps.get(stage, steps), rate, folder)
        for stage, (steps, rate) in _usual_stages(name, examples).items()
    }
    unets = to_build_on(base)
    job = _Job(name, run, base, unets, goes_on, examples, stages, start_draft(work, unets))
    keras.utils.set_random_seed(run.seed)
    return job.finish(job.train_unets() + job.train_classifier(backbone))


def _fitting_recipe(recipe: Recipe, examples: Examples) -> RecipeName:
    plenty = len(examples.training) >= _TILES_FOR_A_NEW_MODEL and not examples.absent_classes
    return RecipeName.FULL if plenty and not recipe.reviews else RecipeName.ADAPT


def _usual_stages(name: RecipeName, examples: Examples) -> dict[str, tuple[int, float]]:
    if name is RecipeName.FULL:
        return STAGES
    stages = STAGES | {stage: (0, STAGES[stage][1]) for stage in (*UNETS, "classifier", "shapes")}
    if name is RecipeName.SIMULATED:
        return stages | {"mining": (1000, 0.0), "mixed": (900, LEARNING_RATE)}
    steps = int(np.clip(len(examples.training) // _TILES_AN_ADAPTING_STEP, *_ADAPTING_STEPS))
    stages |= {"mining": (300, 0.0), "mixed": (steps, LEARNING_RATE / 3)}
    if lab := examples.lab.films:
        # A few films get a short lesson, or they would be learnt by heart.
        share = min(len(lab) / _FILMS_FOR_A_WHOLE_LESSON, 1)
        locator = round(30 * share) if examples.lab.frames else 0
        # A calibration that is fitted on simulated seams would undo what the lab's own verdicts taught.
        stages |= {"locator": (locator, 5e-5), "outliner": (round(300 * share), 2e-4), "calibration": (0, 0.0)}
        if len(examples.training) == len(examples.lab.training):
            stages |= {"mining": (80, 0.0), "mixed": (60, 5e-5)}
    return stages


def _check(name: RecipeName, recipe: Recipe, run: Run, base: Model, examples: Examples, *, goes_on: bool) -> None:
    if unknown := sorted(set(recipe.steps) - set(STAGES)):
        raise InputError(f"there is no stage {unknown[0]!r}: the stages are {', '.join(STAGES)}")
    if goes_on and base.manifest.tile_form != GRAIN_FORM:
        raise InputError(
            f"{base.manifest.name} was made by the paper's recipe, whose classifier takes other tiles, so the "
            f"{name} recipe cannot go on from it: give --start-from another model, such as `shipped`"
        )
    if goes_on and run.imagenet:
        raise InputError(f"the {name} recipe goes on from {base.manifest.name}, so --imagenet would have no effect")
    needed = () if name is RecipeName.FULL else ("mining", "mixed")
    if skipped := [stage for stage in needed + ("calibration",) * (not goes_on) if recipe.steps.get(stage) == 0]:
        raise InputError(f"the {name} recipe cannot do without the stage {skipped[0]}")
    if name is RecipeName.SIMULATED and (known := examples.training.only(read_model(None).manifest.training.films)):
        raise InputError(f"{known.films[0]} in {recipe.tiles} is a film of RIAWELC, which this recipe is to do without")


def _with_reviews(examples: Examples, reviews: Reviews, base: Model, work: Path, run: Run) -> Examples:
    reviewed = lab_examples(reviews.pages, Networks.of(base), work, run.seed, run.report)
    for why, count in reviewed.skipped.most_common():
        run.say(f"Reviewed indications skipped: {count:,} ({why})")
    if not reviewed.seams:
        # The next try must see the reviews that have been added by then.
        (work / "reviews.json").unlink()
        raise InputError("the reviews leave nothing to train on: review more films, or lower --hold-out")
    kept_out = len({page.sha256 for page in reviews.pages if page.held_out})
    run.say(f"Reviewed films: {len(reviewed.films):,} to learn from, and {kept_out:,} kept out to compare models on.")
    return examples.with_reviews(reviewed)


def _introduce(name: RecipeName, examples: Examples, run: Run) -> None:
    if name is RecipeName.FULL and examples.absent_classes:
        raise InputError(f"the full recipe needs training tiles of the class {examples.absent_classes[0]}: try adapt")
    if not examples.training:
        if name is RecipeName.ADAPT and not examples.lab.seams:
            raise InputError("no tile is left to train on, once the kept-out and validation films are set aside")
        return
    run.say(f"Training tiles: {described(examples.training)}")
    if examples.absent_classes and not examples.lab.seams:
        run.say(f"Only simulated tiles stand for {', '.join(examples.absent_classes)}: check these before switching.")


@dataclass(frozen=True)
class _Job:
    name: RecipeName
    run: Run
    base: Model
    unets: Model
    """The model that gives all but the classifier."""
    goes_on: bool
    """From the classifier of `base`."""
    examples: Examples
    stages: dict[str, Stage]
    draft: Path

    def train_unets(self) -> list[CurvePoint]:
        curves = []
        for wiring, fit, precision in (
            (LOCATOR, self._train_locator, nullcontext),
            (outliner_wiring(len(SIMULATED_KINDS)), self._train_outliner, self.run.precision),
        ):
            name = wiring.name
            if self.stages[name].steps:
                # The locator is small, and in 16 bits its training broke down on a GPU.
                with precision():
                    network = build(wiring)
                if self._inherits(name):
                    assign(network, self._inherited(name, weights_of(network)))
                curves += fit(network, self.stages[name])
                save_weights(weights_of(network), weights_file(self.draft, name))
        return curves

    def _train_locator(self, network: Network, stage: Stage) -> list[CurvePoint]:
        if self.name is RecipeName.ADAPT and (frames := self.examples.lab.frames):
            return train_locator(hold_statistics(network), stage, frames)
        return train_locator(network, stage)

    def _train_outliner(self, network: Network, stage: Stage) -> list[CurvePoint]:
        if self.name is RecipeName.ADAPT and (seams := self.examples.lab.seams):
            return train_outliner(hold_statistics(network), stage, seams.with_simulated(stage), CROPS_A_BATCH)
        return train_outliner(network, stage)

    def train_classifier(self, backbone: Weights) -> list[CurvePoint]:
        own, watched = self.examples.training, self.examples.validation or self.examples.lab.held_out
        with self.run.precision():
            network = start_classifier(backbone)
        simulated = self._simulated
        if simulated and not watched:
            self.run.say("No film is held out, so the curves are validated on simulated tiles.")
            last = np.arange(len(simulated)) >= len(simulated) - min(len(simulated) // 10, MOST_WATCHED)
            simulated, watched = simulated.where(~last), simulated.where(last)
        curves = train_classifier(network, [(own, 1.0)], self.stages["classifier"], watched) if own else []
        if simulated:
            sources = [(own, 1 - _SIMULATED_SHARE), (simulated, _SIMULATED_SHARE)]
            if self.name is not RecipeName.FULL:
                sources = plant_mixture(own, simulated, self.stages["mixed"].seed)
            curves += train_classifier(network, sources, self.stages["mixed"], watched)
        save_weights(weights_of(network), weights_file(self.draft, "classifier"))
        return curves

    def finish(self, curves: list[CurvePoint]) -> Model:
        earlier, own = self.base.manifest, self.examples.training
        seen_tiles = [tiles for tiles in (own, self._simulated) if tiles]
        thresholds, calibration = self.unets.manifest.thresholds, self.unets.manifest.calibration
        ranges = self._unet_ranges | {"classifier": classifier_ranges(self.draft, GRAIN_FORM, *seen_tiles)}
        networks = Networks(self.draft, GRAIN_FORM, ranges, kinds=self._kinds)
        if self.stages["calibration"].steps:
            calibration = fit_calibration(networks, thresholds, self.stages["calibration"])
        shape_network = fit_shape_network(networks, thresholds, self.stages["shapes"])
        self._measure(networks, self.examples.lab.held_out, "kept-out")
        films = {*own.film_names(), *self.examples.lab.films}
        training = Training(
            start=earlier.training.start if self.goes_on else self.run.imagenet_name,
            films=tuple(sorted({*films, *(earlier.training.films if self.goes_on else ())})),
            validation_films=tuple(self.examples.validation.film_names()),
            validation_accuracy=self._measure(networks, self.examples.validation, "validation"),
            steps={name: stage.steps + self._steps_before(name) for name, stage in self.stages.items()},
            seed=self.run.seed,
        )
        seen = [own.fingerprints(), *[TrainingRecord.read(self.base.folder).fingerprints] * self.goes_on]
        record = TrainingRecord(curves, np.concatenate(seen))
        return finish_model(
            self.run.out,
            self.draft,
            self.unets,
            form=GRAIN_FORM,
            kinds=self._kinds,
            ranges=ranges,
            calibration=calibration,
            shape_network=shape_network,
            training=training,
            record=record,
        )

    def _inherits(self, stage: str) -> bool:
        if stage not in (*UNETS, "shapes"):
            return self.goes_on
        return self.goes_on or self.name is not RecipeName.FULL or not self.stages[stage].steps

    def _steps_before(self, stage: str) -> int:
        source = self.unets if stage in (*UNETS, "shapes") else self.base
        return source.manifest.training.steps.get(stage, 0) * self._inherits(stage)

    def _inherited(self, network: str, fresh: Weights) -> Weights:
        """The outliner's last layer starts afresh where the earlier one told other kinds apart."""
        weights = load_file(self.unets.weights(network))
        if network == "outliner" and self.unets.manifest.kinds != self._kinds:
            weights |= {name: array for name, array in fresh.items() if name.startswith("maps/")}
        return weights

    @property
    def _kinds(self) -> tuple[Kind, ...]:
        return SIMULATED_KINDS if self.stages["outliner"].steps else self.unets.manifest.kinds

    @cached_property
    def _unet_ranges(self) -> dict[str, Ranges]:
        return (
            {"outliner": outliner_ranges(self.draft)} if self.stages["outliner"].steps else self.unets.manifest.ranges
        )

    @cached_property
    def _simulated(self) -> TileSet | None:
        if not self.stages["mining"].steps:
            return None
        networks = Networks(self.draft, GRAIN_FORM, self._unet_ranges, kinds=self._kinds)
        simulated = simulated_tiles(networks, self.stages["mining"])
        self.run.say(f"Simulated tiles: {len(simulated):,}")
        return joined(self.examples.lab.virtual, simulated)

    def _measure(self, networks: Networks, tiles: TileSet, what: str) -> float | None:
        if not tiles:
            return None
        found = accuracy(networks, tiles, f"{what} tiles", self.run.report)
        sentence = f"Accuracy on the {len(tiles):,} {what} tiles: {found:.1%}."
        if self.goes_on:
            before = accuracy(Networks.of(self.base), tiles, f"{what} tiles, before", self.run.report)
            sentence += f" Before: {before:.1%}."
            if tiles.only(self.base.manifest.training.films):
                sentence += f" {self.base.manifest.name} was trained on some of their films, which flatters both."
        self.run.say(sentence)
        return found
