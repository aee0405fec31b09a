"""Runs a network on TensorFlow: on a GPU in mixed precision where there is one, else on the CPU."""

import re

from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats
from weldwatch.models.backend import keras, tf
from weldwatch.models.keras_networks import build
from weldwatch.models.topology import Run, Tensor, Wiring
from weldwatch.models.weights import Weights, assign

# When cuDNN cannot get its scratch memory, TensorFlow reports that it found no algorithm, as a NotFoundError.
_OUT_OF_MEMORY = re.compile("No algorithm worked|ALLOC_FAILED|ALLOCATION_FAILED|out of memory", re.IGNORECASE)


class DeviceMemoryError(MemoryError, ModelError):
    """The device is short of memory. A smaller batch may fit, and no film is to blame."""


def choose_device(*, require_gpu: bool) -> str:
    """Sets the precision of networks that this thread builds afterwards, and returns the device's name."""
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        if require_gpu:
            raise ModelError("require_gpu is set, but TensorFlow finds no GPU: install the `gpu` extra and the driver")
        return "CPU"
    for gpu in gpus:
        # Several workers can then share a card.
        tf.config.experimental.set_memory_growth(gpu, True)
    keras.config.set_dtype_policy(_precision())
    return f"GPU ({tf.config.experimental.get_device_details(gpus[0]).get('device_name', gpus[0].name)})"


def load(wiring: Wiring, weights: Weights) -> Run:
    """`weights` are folded. It raises MemoryError when a batch does not fit the device."""
    # The policy belongs to a thread, and a network is loaded by whichever thread first needs it.
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(_precision())
    try:
        network = build(wiring, folded=True)
    finally:
        keras.config.set_dtype_policy(before)
    assign(network, weights)

    def with_constants(batch: Tensor) -> Tensor:
        return network.stateless_call([tf.constant(kernel) for kernel in kernels], [], batch)[0]

    # For one picture at a time, oneDNN on AVX2 is 200 times slower unless the kernels are constants.
    kernels = network.get_weights() if None in wiring.input_shape else []
    signature = [tf.TensorSpec(network.input_shape)]
    graph = tf.function(with_constants if kernels else network.call, input_signature=signature, autograph=False)

    def run(batch: Floats) -> Floats:
        try:
            logits: Floats = graph(batch).numpy()
        except tf.errors.OpError as error:
            if isinstance(error, tf.errors.ResourceExhaustedError) or _OUT_OF_MEMORY.search(error.message):
                raise DeviceMemoryError("the device has too little free memory") from error
            raise ModelError(f"the device failed to run the {wiring.name} ({type(error).__name__})") from error
        return logits

    return run


def _precision() -> str:
    return "mixed_float16" if tf.config.list_physical_devices("GPU") else "float32"
