"""The first stage: a head on the features of the frozen backbone, which are worked out once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.tiles import TileForm
from weldwatch.models.backend import keras
from weldwatch.models.keras_networks import build_classifier
from weldwatch.models.topology import Network
from weldwatch.models.weights import Weights, assign, fold_norms
from weldwatch.training.kept import kept_arrays
from weldwatch.training.paper.images import Images
from weldwatch.training.paper.plan import BATCH_SIZE
from weldwatch.training.record import CurvePoint
from weldwatch.training.run import Run
from weldwatch.training.stages import Stage

_TILES_A_FILE = 80
_TILES_AT_ONCE = 8
# A step of the head is so short that calling it from Python would cost as much again.
_STEPS_A_CALL = 40


class Backbone:
    def __init__(self, run: Run, weights: Weights, form: TileForm) -> None:
        self._run, self._weights, self._form = run, weights, form

    def features(self, tiles: Images | Sequence[Floats], stage: Stage) -> Floats:
        """A row for each tile. They are kept in the stage's folder as they come."""
        parts = []
        for start in range(0, len(tiles), _TILES_A_FILE):
            parts.append(self._part(tiles, range(start, min(start + _TILES_A_FILE, len(tiles))), stage))
            stage.report(stage.name, len(parts), -(-len(tiles) // _TILES_A_FILE), None)
        return np.concatenate(parts)

    def _part(self, tiles: Images | Sequence[Floats], numbers: range, stage: Stage) -> Floats:
        def extract() -> dict[str, Floats]:
            inputs = np.stack([self._form(tiles[number]) for number in numbers])
            batches = np.array_split(inputs, -(-len(inputs) // _TILES_AT_ONCE))
            return {"features": np.concatenate(list(map(self._network.predict_on_batch, batches)), dtype=np.float32)}

        return kept_arrays(stage.folder / stage.name / f"{numbers.start}-{numbers.stop}", extract)["features"]

    @cached_property
    def _network(self) -> Network:
        with self._run.precision():
            network = build_classifier(self._form.px, folded=True)
        assign(network, fold_norms(self._weights))
        return keras.Model(network.input, network.get_layer("features").output)


def new_head(classifier: Network) -> Network:
    """The classifier's layers after its pooling, with fresh weights."""
    pooling = classifier.get_layer("features")
    layers = classifier.layers[classifier.layers.index(pooling) + 1 :]
    fresh = (type(layer).from_config(layer.get_config()) for layer in layers)
    return keras.Sequential([keras.Input(pooling.output.shape[1:]), *fresh])


def train_head(
    head: Network, training: tuple[Floats, Floats], validation: tuple[Floats, Floats], stage: Stage
) -> list[CurvePoint]:
    """Trains the head on frozen features. The stage's steps are epochs."""
    curve: list[CurvePoint] = []

    def note(epoch: int, logs: dict[str, float]) -> None:
        figures = {name.replace("val_", "validation_"): round(float(value), 4) for name, value in logs.items()}
        curve.append(CurvePoint(stage=stage.name, step=epoch + 1, **figures))
        stage.report(stage.name, epoch + 1, stage.steps, curve[-1].loss)

    head.compile(
        keras.optimizers.Adam(stage.learning_rate),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy"],
        steps_per_execution=_STEPS_A_CALL,
    )
    head.fit(
        *training,
        batch_size=BATCH_SIZE,
        epochs=stage.steps,
        validation_data=validation,
        validation_batch_size=len(validation[0]),
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=note)],
        verbose=0,
    )
    return curve
