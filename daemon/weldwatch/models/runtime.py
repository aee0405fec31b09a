"""Runs a model's networks on TensorFlow: on a GPU in mixed precision where there is one, else on the CPU."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats, softmax
from weldwatch.imaging.relief import OVERVIEW_CHANNELS, RELIEF_CHANNELS
from weldwatch.imaging.tiles import GRAIN_FORM, TILE_PX, TileForm
from weldwatch.models.backend import keras, tf
from weldwatch.models.blocks import Network
from weldwatch.models.labels import TILE_LABELS, UNET_STEP
from weldwatch.models.manifest import Model, weights_file
from weldwatch.models.resnet import build_classifier
from weldwatch.models.unet import build_locator, build_outliner
from weldwatch.models.weights import assign, fold_norms

Run = Callable[[Floats], Floats]

_CPU_BATCH, _GPU_BATCH = 32, 256
# Batches are padded to a multiple of this. Every new shape is compiled and cached, and the cache only grows.
_BATCH_STEP = 8


def choose_device(*, require_gpu: bool) -> str:
    """Sets the precision of networks built afterwards, and returns the device's name."""
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        if require_gpu:
            raise ModelError("require_gpu is set, but TensorFlow finds no GPU: install the `gpu` extra and the driver")
        return "CPU"
    for gpu in gpus:
        # Several workers can then share a card.
        tf.config.experimental.set_memory_growth(gpu, True)
    keras.mixed_precision.set_global_policy("mixed_float16")
    return f"GPU ({tf.config.experimental.get_device_details(gpus[0]).get('device_name', gpus[0].name)})"


class Batcher:
    """Runs any number of inputs in batches, and halves the batch for good when memory runs out."""

    def __init__(self, run: Run, size: int) -> None:
        self._run = run
        self.size = size

    def __call__(self, inputs: Sequence[Floats]) -> Floats:
        outputs: list[Floats] = []
        while len(outputs) < len(inputs):
            batch = list(inputs[len(outputs) : len(outputs) + self.size])
            padding = [batch[-1]] * (-len(batch) % min(_BATCH_STEP, self.size))
            try:
                outputs.extend(self._run(np.stack(batch + padding))[: len(batch)])
            except tf.errors.ResourceExhaustedError:
                if self.size == 1:
                    raise ModelError("the device has too little free memory for even one tile") from None
                self.size //= 2
        return np.array(outputs)


class Networks:
    """Each network is loaded when it is first used."""

    def __init__(self, folder: Path, form: TileForm = GRAIN_FORM, *, require_gpu: bool = False) -> None:
        self.device = choose_device(require_gpu=require_gpu)
        self._folder, self._form = folder, form

    @classmethod
    def of(cls, model: Model, *, require_gpu: bool = False) -> "Networks":
        return cls(model.folder, model.manifest.tile_form, require_gpu=require_gpu)

    def warm_up(self) -> None:
        self.locate(np.zeros((UNET_STEP, UNET_STEP, OVERVIEW_CHANNELS), np.float32))
        self.outline(np.zeros((UNET_STEP, UNET_STEP, RELIEF_CHANNELS), np.float32))
        self.classify([np.zeros((TILE_PX, TILE_PX), np.float32)])

    def locate(self, overview: Floats) -> Floats:
        """Logits for each of LOCATOR_MAPS, at half the size."""
        logits: Floats = self._locator(overview[None])[0]
        return logits

    def outline(self, relief: Floats) -> Floats:
        """Logits for each 2x2 block, as `labels` lays them out."""
        logits: Floats = self._outliner(relief[None])[0]
        return logits

    def classify(self, tiles: Sequence[Floats]) -> Floats:
        """A row of probabilities for each tile, in the order of TILE_LABELS."""
        return softmax(self._classifier([self._form(tile) for tile in tiles]).reshape(-1, len(TILE_LABELS)))

    @cached_property
    def _locator(self) -> Run:
        return self._load("locator", build_locator(folded=True))

    @cached_property
    def _outliner(self) -> Run:
        return self._load("outliner", build_outliner(folded=True))

    @cached_property
    def _classifier(self) -> Batcher:
        run = self._load("classifier", build_classifier(self._form.px, folded=True))
        return Batcher(run, _CPU_BATCH if self.device == "CPU" else _GPU_BATCH)

    def _load(self, name: str, network: Network) -> Run:
        assign(network, fold_norms(load_file(weights_file(self._folder, name))))
        kernels = [variable.numpy() for variable in network.trainable_variables]

        def with_constants(batch: Any) -> Any:
            return network.stateless_call([tf.constant(kernel) for kernel in kernels], [], batch)[0]

        # For a batch of one, oneDNN on AVX2 is 200 times slower unless the kernels are constants.
        call = network.call if name == "classifier" else with_constants
        graph = tf.function(call, input_signature=[tf.TensorSpec(network.input_shape)], autograph=False)

        def run(batch: Floats) -> Floats:
            logits: Floats = graph(batch).numpy()
            # A NaN is below every threshold, so it would pass for a sound weld.
            if not np.isfinite(logits).all():
                raise ModelError(f"the {name} gave values that are not numbers: its weights or the device are faulty")
            return logits

        return run
