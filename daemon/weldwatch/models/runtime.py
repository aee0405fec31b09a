"""Runs a model's networks: on Keras where there is a GPU, else on OpenVINO. Any thread may call them."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from weldwatch.config.inspection import Runtime
from weldwatch.domain import Kind
from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats, softmax
from weldwatch.imaging.tiles import GRAIN_FORM, TILE_PX, TileForm
from weldwatch.machine import usable_cores
from weldwatch.models.batching import Batcher, BatchPlan
from weldwatch.models.labels import TILE_LABELS, UNET_STEP
from weldwatch.models.manifest import Model, weights_file
from weldwatch.models.topology import (
    FORMAT_1_LOCATOR,
    LOCATOR,
    Ranges,
    Run,
    Wiring,
    classifier_wiring,
    format_1_outliner_wiring,
    outliner_wiring,
)
from weldwatch.models.weights import read_folded

# Asking TensorFlow takes seconds and 500 MB, so it is asked only where a GPU's driver is loaded.
_GPU_DRIVERS = (Path("/dev/nvidiactl"), Path("/dev/dxg"), Path("/dev/kfd"))


class Networks:
    """Runs a model's networks, and loads each when it is first used."""

    def __init__(
        self,
        folder: Path,
        form: TileForm = GRAIN_FORM,
        ranges: Mapping[str, Ranges] | None = None,
        *,
        kinds: tuple[Kind, ...] = (),
        is_format_1: bool = False,
        runtime: Runtime = Runtime.AUTO,
        require_gpu: bool = False,
    ) -> None:
        """Only the outliner needs `kinds`."""
        self._folder, self._form, self._ranges = folder, form, ranges or {}
        self.kinds, self.is_format_1 = kinds, is_format_1
        self._locator = FORMAT_1_LOCATOR if is_format_1 else LOCATOR
        self._outliner = (format_1_outliner_wiring if is_format_1 else outliner_wiring)(len(kinds))
        self.on_keras, self.device = _choose(runtime, require_gpu=require_gpu)
        self._runs: dict[str, Run] = {}
        self._loading = threading.Lock()
        if not self.on_keras:
            plan = BatchPlan(size=8, threads=usable_cores())
        elif self.device.startswith("GPU"):
            plan = BatchPlan(size=256, step=32, linger_s=0.02)
        else:
            plan = BatchPlan(size=32, step=8)
        self.threads = plan.threads
        """How many calls at once keep the device busy."""
        self._batcher = Batcher(self.classify_batch, plan)

    @classmethod
    def of(cls, model: Model, *, runtime: Runtime = Runtime.AUTO, require_gpu: bool = False) -> "Networks":
        manifest = model.manifest
        return cls(
            model.folder,
            manifest.tile_form,
            manifest.ranges,
            kinds=manifest.kinds,
            is_format_1=manifest.format == 1,
            runtime=runtime,
            require_gpu=require_gpu,
        )

    def warm_up(self) -> None:
        for wiring in self._locator, self._outliner:
            self._run(wiring, np.zeros((1, UNET_STEP, UNET_STEP, wiring.input_shape[2]), np.float32))
        self.classify([np.zeros((TILE_PX, TILE_PX), np.float32)])

    def locate(self, overview: Floats) -> Floats:
        """Logits for each of LOCATOR_MAPS, at half the size."""
        logits: Floats = self._run(self._locator, overview[None])[0]
        return logits

    def outline(self, channels: Floats) -> Floats:
        """Logits for each cell, as `labels` lays them out."""
        logits: Floats = self._run(self._outliner, channels[None])[0]
        return logits

    def classify(self, tiles: Sequence[Floats]) -> Floats:
        """A row of probabilities for each tile, in the order of TILE_LABELS."""
        return softmax(self._batcher([self._form(tile) for tile in tiles]).reshape(-1, len(TILE_LABELS)))

    def classify_batch(self, batch: Floats) -> Floats:
        """The logits for tiles that are already in the classifier's form."""
        return self._run(classifier_wiring(self._form.px), batch)

    def _run(self, wiring: Wiring, batch: Floats) -> Floats:
        with self._loading:
            if wiring.name not in self._runs:
                self._runs[wiring.name] = self._load(wiring)
        logits = self._runs[wiring.name](batch)
        # A NaN is below every threshold, so it would pass for a sound weld.
        if not np.isfinite(logits).all():
            raise ModelError(
                f"the {wiring.name} gave values that are not numbers: its weights or the device are faulty"
            )
        return logits

    def _load(self, wiring: Wiring) -> Run:
        weights = read_folded(weights_file(self._folder, wiring.name))
        if self.on_keras:
            from weldwatch.models import on_keras

            return on_keras.load(wiring, weights)
        from weldwatch.models import on_openvino

        return on_openvino.load(wiring, weights, self._ranges.get(wiring.name, {}), self.threads)


def _choose(runtime: Runtime, *, require_gpu: bool) -> tuple[bool, str]:
    """Whether to use Keras, and the device's name."""
    if runtime is Runtime.OPENVINO and require_gpu:
        raise ModelError('require_gpu is set, but runtime = "openvino" uses only the CPU: remove one of the two')
    may_have_gpu = require_gpu or any(driver.exists() for driver in _GPU_DRIVERS)
    if runtime is Runtime.TENSORFLOW or (runtime is Runtime.AUTO and may_have_gpu):
        from weldwatch.models.on_keras import device_name

        device = device_name(require_gpu=require_gpu)
        if runtime is Runtime.TENSORFLOW or device.startswith("GPU"):
            return True, device
    return False, "CPU (OpenVINO)"
