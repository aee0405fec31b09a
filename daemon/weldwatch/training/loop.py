"""The training loop that every network shares. It resumes from its last checkpoint."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import numpy as np
from numpy.random import Generator
from safetensors.numpy import load_file, save_file

from weldwatch.imaging.arrays import Floats
from weldwatch.models.blocks import Network, Tensor
from weldwatch.training.stages import Stage

Batch = tuple[Floats, Floats]

_CHECKPOINT_SECONDS = 60


def fit(
    network: Network,
    loss: Callable[[Tensor, Tensor], Tensor],
    batch: Callable[[Generator], Batch],
    stage: Stage,
) -> None:
    """Each step seeds its own batch, so a resumed run sees the same data as an unbroken one."""
    if not stage.steps:
        return
    warm_up = max(1, stage.steps // 20)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0,
        max(1, stage.steps - warm_up),
        alpha=0.01,
        warmup_target=stage.learning_rate,
        warmup_steps=warm_up,
    )
    network.compile(keras.optimizers.Adam(rate), loss)
    network.optimizer.build(network.trainable_variables)
    state = [*network.weights, *network.optimizer.variables]
    done = _restore(state, stage.checkpoint)
    saved_at, recent_loss = time.monotonic(), None
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(batch, np.random.default_rng([stage.seed, done]))
        for step in range(done + 1, stage.steps + 1):
            inputs, targets = coming.result()
            coming = maker.submit(batch, np.random.default_rng([stage.seed, step]))
            network.reset_metrics()
            value = float(network.train_on_batch(inputs, targets))
            recent_loss = value if recent_loss is None else 0.97 * recent_loss + 0.03 * value
            stage.report(stage.name, step, stage.steps, recent_loss)
            if step == stage.steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                _save(state, step, stage.checkpoint)
                saved_at = time.monotonic()


def _save(state: list[Tensor], step: int, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    arrays = {str(index): np.asarray(variable.numpy()) for index, variable in enumerate(state)}
    save_file(arrays | {"step": np.array([step])}, partial)
    partial.replace(path)


def _restore(state: list[Tensor], path: Path) -> int:
    if not path.exists():
        return 0
    arrays = load_file(path)
    for index, variable in enumerate(state):
        variable.assign(arrays[str(index)].reshape(variable.shape))
    return int(arrays["step"][0])
