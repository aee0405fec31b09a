"""The training loop that every network shares. It resumes from its last checkpoint."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from safetensors.numpy import load_file, save_file

from weldwatch.archive.files import put_in_place
from weldwatch.errors import ModelError
from weldwatch.models import backend
from weldwatch.models.backend import keras, ops
from weldwatch.models.topology import Network, Tensor
from weldwatch.training.feeding import Batch, Batches, made_ahead
from weldwatch.training.record import CURVE, CurvePoint
from weldwatch.training.stages import Stage

_CHECKPOINT_SECONDS = 60
_CURVE_POINTS = 10
# A stage runs in so many laps, each at one learning rate.
_LAPS = 100
_RISING_SHARE, _LAST_RATE = 0.05, 0.01
_RECENT_BATCHES = 256


def rising_then_falling(done: float) -> float:
    """The share of its highest learning rate at which a stage runs, by the share of it that is done."""
    return min(done / _RISING_SHARE, _LAST_RATE + (1 - _LAST_RATE) * (1 + float(np.cos(np.pi * done))) / 2)


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """What a network is trained on, and how."""

    batches: Batches
    loss: Callable[[Tensor, Tensor], Tensor]
    varied: Callable[[Tensor, Tensor, Generator], tuple[Tensor, Tensor]] | None = None
    """Alters each batch on the device, so that an example is seldom seen twice alike."""
    showings: int = 1
    """How often a GPU is shown each batch, since it learns faster than batches can be made."""
    weight_decay: float = 0.0
    classifies: bool = False
    validation: Batch | None = None
    """It is only watched, and never decides when to stop."""


def fit(network: Network, lesson: Lesson, stage: Stage) -> list[CurvePoint]:
    """Trains for one stage. Each step's batch goes by its number, so a resumed run sees what an unbroken one does."""
    if not stage.steps:
        return []
    optimizer = keras.optimizers.Adam(stage.learning_rate, beta_2=0.99, weight_decay=lesson.weight_decay or None)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    network.compile(optimizer, lesson.loss, metrics=["accuracy"] if lesson.classifies else None)
    network.optimizer.build(network.trainable_variables)
    # On a GPU, Keras wraps it for loss scaling. Without the wrapper's state, a run can resume on either device.
    state = [*network.weights, *optimizer.variables]
    done, curve = _restore(state, stage.checkpoint)
    if done < stage.steps:
        stage.report(stage.name, done, stage.steps, None)
    saved_at, since_point = time.monotonic(), []
    with made_ahead(lesson.batches, on_every_core=backend.HAS_GPU) as batches:
        shown = _showing(batches, lesson, stage.seed)
        for lap in _laps(done, stage.steps):
            optimizer.learning_rate = stage.learning_rate * rising_then_falling(
                (lap.start + lap.stop) / 2 / stage.steps
            )
            since_point.append(_run_lap(network, shown, lap))
            if not np.isfinite(since_point[-1]["loss"]):
                raise ModelError(f"training the {stage.name} broke down by step {lap.stop}: its loss is not a number")
            stage.report(stage.name, lap.stop, stage.steps, since_point[-1]["loss"])
            if lap.stop * _CURVE_POINTS // stage.steps > lap.start * _CURVE_POINTS // stage.steps:
                curve.append(_point(network, stage.name, lap.stop, since_point, lesson.validation))
                since_point = []
            if lap.stop == stage.steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                _save(state, lap.stop, curve, stage.checkpoint)
                saved_at = time.monotonic()
    return curve


def axes_to_mirror(rng: Generator) -> list[int]:
    """Neither, one or both of a batch's rows and columns."""
    return [axis for axis in (1, 2) if rng.random() < 0.5]


def mirrored_at_random(pictures: Tensor, targets: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    """Mirrors a batch of pictures, and its targets too if they are maps and not labels."""
    for axis in axes_to_mirror(rng):
        pictures = ops.flip(pictures, axis)
        targets = ops.flip(targets, axis) if targets.ndim == pictures.ndim else targets
    return pictures, targets


def _laps(done: int, steps: int) -> Iterator[range]:
    length = -(-steps // _LAPS)
    return (range(start, min(start + length, steps)) for start in range(done, steps, length))


def _run_lap(network: Network, shown: Batches, lap: range) -> dict[str, float]:
    """Trains on some steps, and returns their mean loss and accuracy."""
    if backend.HAS_GPU:
        history = network.fit((shown(step) for step in lap), steps_per_epoch=len(lap), shuffle=False, verbose=0).history
        return {name: float(values[0]) for name, values in history.items()}
    # On a CPU a lap has few steps, and `fit` would take longer to start than they do.
    network.reset_metrics()
    for step in lap:
        means = network.train_on_batch(*shown(step), return_dict=True)
    return {name: float(value) for name, value in means.items()}


def _showing(batches: Batches, lesson: Lesson, seed: int) -> Batches:
    """Each step's batch. Between new ones, a GPU gets recent ones again, each time altered."""
    if not (varied := lesson.varied):
        return batches
    if not backend.HAS_GPU:
        return lambda step: varied(*batches(step), np.random.default_rng([seed, step]))
    on_device = lru_cache(2 * _RECENT_BATCHES)(lambda number: [ops.convert_to_tensor(a) for a in batches(number)])

    def shown(step: int) -> Batch:
        rng, (newest, since) = np.random.default_rng([seed, step]), divmod(step, lesson.showings)
        inputs, targets = on_device(newest - int(rng.integers(min(newest + 1, _RECENT_BATCHES))) * bool(since))
        return varied(inputs, targets, rng)

    return shown


def _point(
    network: Network, stage: str, step: int, laps: list[dict[str, float]], validation: Batch | None
) -> CurvePoint:
    figures = {name: np.mean([each[name] for each in laps]) for name in laps[0]}
    if validation:
        watched = network.evaluate(*validation, verbose=0, return_dict=True)
        figures |= {f"validation_{name}": value for name, value in watched.items()}
    return CurvePoint(stage=stage, step=step, **{name: round(float(value), 4) for name, value in figures.items()})


def _save(state: list[Tensor], step: int, curve: list[CurvePoint], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    arrays = {str(index): np.asarray(variable.numpy()) for index, variable in enumerate(state)}
    save_file(arrays | {"step": np.array([step]), "curve": np.frombuffer(CURVE.dump_json(curve), np.uint8)}, partial)
    put_in_place(partial, path)


def _restore(state: list[Tensor], path: Path) -> tuple[int, list[CurvePoint]]:
    if not path.exists():
        return 0, []
    arrays = load_file(path)
    for index, variable in enumerate(state):
        variable.assign(arrays[str(index)].reshape(variable.shape))
    return int(arrays["step"][0]), CURVE.validate_json(arrays["curve"].tobytes())
