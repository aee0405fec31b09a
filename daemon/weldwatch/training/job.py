"""Trains each network of a model in turn, and finishes the model."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from weldwatch.domain import Kind
from weldwatch.imaging.tiles import GRAIN_FORM
from weldwatch.models.keras_networks import build
from weldwatch.models.manifest import Calibration, Model, Thresholds, Training, weights_file
from weldwatch.models.runtime import Networks
from weldwatch.models.topology import LOCATOR, Network, Ranges, outliner_wiring
from weldwatch.models.weights import Weights, assign, save_weights, weights_of
from weldwatch.training.answers import accuracy
from weldwatch.training.calibration import fit_calibration
from weldwatch.training.classifier import (
    MOST_WATCHED,
    hold_early_layers,
    hold_statistics,
    start_classifier,
    train_classifier,
)
from weldwatch.training.examples import Examples
from weldwatch.training.locator import train_locator
from weldwatch.training.mining import simulated_tiles
from weldwatch.training.mixing import joined, plant_mixture
from weldwatch.training.model_folder import UNETS, finish_model
from weldwatch.training.outliner import train_outliner
from weldwatch.training.ranges import classifier_ranges, unet_ranges
from weldwatch.training.recipe_names import RecipeName
from weldwatch.training.record import CurvePoint, TrainingRecord
from weldwatch.training.run import Run
from weldwatch.training.scenes import SIMULATED_KINDS
from weldwatch.training.shape_network import fit_shape_network
from weldwatch.training.stages import Stage
from weldwatch.training.thresholds import Candidate, fit_thresholds
from weldwatch.training.tile_set import TileSet

_SIMULATED_SHARE = 0.375


@dataclass(frozen=True)
class Job:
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
            return train_outliner(hold_statistics(network), stage, seams)
        return train_outliner(network, stage)

    def train_classifier(self, backbone: Weights) -> list[CurvePoint]:
        own, watched = self.examples.training, self.examples.validation or self.examples.lab.held_out
        with self.run.precision():
            network = start_classifier(backbone)
        if self.name is RecipeName.ADAPT and self.examples.are_all_reviews:
            hold_early_layers(network)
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
            thresholds=self._thresholds(networks, calibration),
            calibration=calibration,
            shape_network=shape_network,
            training=training,
            record=record,
        )

    def _thresholds(self, networks: Networks, calibration: Calibration) -> Thresholds:
        manifest, stage = self.unets.manifest, self.stages["thresholds"]
        if not stage.steps:
            return manifest.thresholds
        old = Candidate(Networks.of(self.unets), manifest)
        new = Candidate(networks, manifest.model_copy(update={"calibration": calibration}))
        fitted = fit_thresholds(old, new, self.examples.lab.accepted, stage)
        before = manifest.thresholds.model_dump()
        moves = [f"{name} {before[name]} to {now}" for name, now in fitted.model_dump().items() if now != before[name]]
        self.run.say(f"Thresholds: {', '.join(moves) or 'unchanged'}.")
        return fitted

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
        measured = {name: unet_ranges(self.draft, name) for name in UNETS if self.stages[name].steps}
        return self.unets.manifest.ranges | measured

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
