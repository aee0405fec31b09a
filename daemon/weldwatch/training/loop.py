"""The training loop that every network shares. It resumes from its last checkpoint."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.random import Generator
from safetensors.numpy import load_file, save_file

from weldwatch.archive.files import put_in_place
from weldwatch.imaging.arrays import Floats
from weldwatch.models.backend import keras
from weldwatch.models.topology import Network, Tensor
from weldwatch.training.record import CURVE, CurvePoint
from weldwatch.training.stages import Stage

Batch = tuple[Floats, Floats]

_CHECKPOINT_SECONDS = 60
_CURVE_POINTS = 10
_UNET_BATCH_SIZE = 8


def fit(
    network: Network,
    loss: Callable[[Tensor, Tensor], Tensor],
    batch: Callable[[Generator], Batch],
    stage: Stage,
    *,
    classifies: bool = False,
    validation: Batch | None = None,
) -> list[CurvePoint]:
    """Trains on random batches.

    Each step seeds its own batch, so a resumed run sees the same data as an unbroken one.
    `validation` is only watched: it never decides when to stop.
    """

    def seeded(step: int) -> Batch:
        return batch(np.random.default_rng([stage.seed, step]))

    rate = rising_then_falling(stage.learning_rate, stage.steps, stage.steps // 20)
    return fit_in_order(
        network, loss, seeded, stage, keras.optimizers.Adam(rate), classifies=classifies, validation=validation
    )


def fit_unet(
    network: Network, loss: Callable[[Tensor, Tensor], Tensor], example: Callable[[Generator], Batch], stage: Stage
) -> list[CurvePoint]:
    """Trains on fresh simulated examples, seeded as `fit` seeds its batches."""

    def batch(step: int) -> Batch:
        rng = np.random.default_rng([stage.seed, step])
        inputs, targets = zip(*(example(rng) for _ in range(_UNET_BATCH_SIZE)), strict=True)
        return np.stack(inputs), np.stack(targets)

    rate = rising_then_falling(stage.learning_rate, stage.steps, min(stage.steps // 20, 60))
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.03, beta_2=0.99)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    return fit_in_order(network, loss, batch, stage, optimizer, classifies=False, validation=batch(stage.steps + 1))


def fit_in_order(
    network: Network,
    loss: Callable[[Tensor, Tensor], Tensor],
    batch: Callable[[int], Batch],
    stage: Stage,
    optimizer: Tensor,
    *,
    classifies: bool,
    validation: Batch | None,
) -> list[CurvePoint]:
    """Trains for one stage, from its last checkpoint on. `batch` is given the number of steps done."""
    if not stage.steps:
        return []
    network.compile(optimizer, loss, metrics=["accuracy"] if classifies else None)
    network.optimizer.build(network.trainable_variables)
    # On a GPU, Keras wraps it for loss scaling. Without the wrapper's state, a run can resume on either device.
    state = [*network.weights, *optimizer.variables]
    done, curve = _restore(state, stage.checkpoint)
    if done < stage.steps:
        stage.report(stage.name, done, stage.steps, None)
    saved_at, recent_loss = time.monotonic(), None
    since_point: list[dict[str, float]] = []
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(batch, done)
        for step in range(done + 1, stage.steps + 1):
            inputs, targets = coming.result()
            coming = maker.submit(batch, step)
            network.reset_metrics()
            since_point.append(network.train_on_batch(inputs, targets, return_dict=True))
            value = float(since_point[-1]["loss"])
            recent_loss = value if recent_loss is None else 0.97 * recent_loss + 0.03 * value
            stage.report(stage.name, step, stage.steps, recent_loss)
            if step * _CURVE_POINTS // stage.steps > (step - 1) * _CURVE_POINTS // stage.steps:
                curve.append(_point(network, stage.name, step, since_point, validation))
                since_point = []
            if step == stage.steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                _save(state, step, curve, stage.checkpoint)
                saved_at = time.monotonic()
    return curve


def rising_then_falling(highest: float, steps: int, rising_steps: int, last_share: float = 0.01) -> Tensor:
    warm_up = max(1, rising_steps)
    return keras.optimizers.schedules.CosineDecay(
        0.0, max(1, steps - warm_up), alpha=last_share, warmup_target=highest, warmup_steps=warm_up
    )


def _point(
    network: Network, stage: str, step: int, batches: list[dict[str, float]], validation: Batch | None
) -> CurvePoint:
    figures = {name: np.mean([each[name] for each in batches]) for name in batches[0]}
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
