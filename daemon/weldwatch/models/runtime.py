"""Runs a model's networks: on TensorFlow where there is a GPU, else on OpenVINO. Any thread may call them."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from weldwatch.config.inspection import Runtime
from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats, softmax
from weldwatch.imaging.tiles import GRAIN_FORM, TILE_PX, TileForm
from weldwatch.machine import usable_cores
from weldwatch.models.batching import Batcher, BatchPlan
from weldwatch.models.labels import TILE_LABELS, UNET_STEP
from weldwatch.models.manifest import NETWORKS, Kinds, Model, shipped_kinds, weights_file
from weldwatch.models.topology import LOCATOR, Ranges, Run, Wiring, classifier_wiring, outliner_wiring, surveyor_wiring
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
        kinds: Kinds | None = None,
        runtime: Runtime = Runtime.AUTO,
        require_gpu: bool = False,
    ) -> None:
        """`kinds` default to the shipped model's."""
        self._files = {network: weights_file(folder, network) for network in NETWORKS}
        self._form, self._ranges, self.kinds = form, ranges or {}, kinds or shipped_kinds()
        self._outliner = outliner_wiring(len(self.kinds["outliner"]))
        self._surveyor = surveyor_wiring(len(self.kinds["surveyor"]))
        self._on_tensorflow, self.device = _choose(runtime, require_gpu=require_gpu)
        self._runs: dict[str, Run] = {}
        self._loading = threading.Lock()
        if not self._on_tensorflow:
            plan = BatchPlan(size=8, threads=usable_cores())
        elif self.device.startswith("GPU"):
            plan = BatchPlan(size=256, step=32, linger_s=0.02)
        else:
            plan = BatchPlan(size=32, step=8)
        self.threads = plan.threads
        """How many calls at once keep the device busy."""
        self._batcher = Batcher(lambda tiles: self._run(classifier_wiring(form.px), tiles), plan)

    @classmethod
    def of(cls, model: Model, *, runtime: Runtime = Runtime.AUTO, require_gpu: bool = False) -> "Networks":
        manifest = model.manifest
        networks = cls(
            model.folder,
            manifest.tile_form,
            manifest.ranges,
            kinds=model.kinds,
            runtime=runtime,
            require_gpu=require_gpu,
        )
        networks._files = {network: model.weights(network) for network in NETWORKS}
        return networks

    def warm_up(self) -> None:
        for wiring in LOCATOR, self._surveyor, self._outliner:
            self._run(wiring, np.zeros((1, UNET_STEP, UNET_STEP, wiring.input_shape[2]), np.float32))
        self.classify([np.zeros((TILE_PX, TILE_PX), np.float32)])

    def locate(self, overview: Floats) -> Floats:
        """Logits for each of LOCATOR_MAPS, at half the size."""
        logits: Floats = self._run(LOCATOR, overview[None])[0]
        return logits

    def outline(self, relief: Floats) -> Floats:
        """Logits for each 2x2 block, as `labels` lays them out."""
        logits: Floats = self._run(self._outliner, relief[None])[0]
        return logits

    def survey(self, channels: Floats) -> Floats:
        """The surveyor's logits for each 2x2 block, as `labels` lays them out."""
        logits: Floats = self._run(self._surveyor, channels[None])[0]
        return logits

    def classify(self, tiles: Sequence[Floats]) -> Floats:
        """A row of probabilities for each tile, in the order of TILE_LABELS."""
        return softmax(self._batcher([self._form(tile) for tile in tiles]).reshape(-1, len(TILE_LABELS)))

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
        weights = read_folded(self._files[wiring.name])
        if self._on_tensorflow:
            from weldwatch.models import on_tensorflow

            return on_tensorflow.load(wiring, weights)
        from weldwatch.models import on_openvino

        return on_openvino.load(wiring, weights, self._ranges.get(wiring.name, {}), self.threads)


def _choose(runtime: Runtime, *, require_gpu: bool) -> tuple[bool, str]:
    """Whether to use TensorFlow, and the device's name."""
    if runtime is Runtime.OPENVINO and require_gpu:
        raise ModelError('require_gpu is set, but runtime = "openvino" uses only the CPU: remove one of the two')
    may_have_gpu = require_gpu or any(driver.exists() for driver in _GPU_DRIVERS)
    if runtime is Runtime.TENSORFLOW or (runtime is Runtime.AUTO and may_have_gpu):
        from weldwatch.models.on_tensorflow import choose_device

        device = choose_device(require_gpu=require_gpu)
        if device != "CPU":
            return True, device
        if runtime is Runtime.TENSORFLOW:
            return True, "CPU (TensorFlow)"
    return False, "CPU (OpenVINO)"
