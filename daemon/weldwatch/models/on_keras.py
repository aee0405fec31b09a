"""Runs a network on Keras: on a GPU in mixed precision where there is one, else on the CPU."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats
from weldwatch.models import backend
from weldwatch.models.backend import keras
from weldwatch.models.keras_networks import build
from weldwatch.models.topology import Network, Run, Tensor, Wiring
from weldwatch.models.weights import Weights, assign

# Each backend has its own errors. When cuDNN cannot get its scratch memory, TensorFlow says that no algorithm worked.
_OUT_OF_MEMORY = re.compile("Resource.?Exhausted|No algorithm worked|ALLOC(ATION)?_FAILED|out of memory", re.IGNORECASE)
_BACKEND_NAMES = {"tensorflow": "TensorFlow", "jax": "JAX", "torch": "PyTorch"}


class DeviceMemoryError(MemoryError, ModelError):
    """The device is short of memory. A smaller batch may fit, and no film is to blame."""


def device_name(*, require_gpu: bool) -> str:
    name = _BACKEND_NAMES[backend.BACKEND]
    if require_gpu and not backend.HAS_GPU:
        raise ModelError(f"require_gpu is set, but {name} finds no GPU: install the `gpu` extra and the driver")
    return f"{'GPU' if backend.HAS_GPU else 'CPU'} ({name})"


@contextmanager
def precision(*, bfloat16: bool = False) -> Iterator[None]:
    """Sets the precision of the networks that are built inside it. Keras keeps one for each thread."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if bfloat16 else "mixed_float16" if backend.HAS_GPU else "float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def load(wiring: Wiring, weights: Weights) -> Run:
    """`weights` are folded. It raises MemoryError when a batch does not fit the device."""
    with precision():
        network = build(wiring, folded=True)
    assign(network, weights)
    on_onednn = backend.BACKEND == "tensorflow" and not backend.HAS_GPU and None in wiring.input_shape
    predict = _with_constant_kernels(network) if on_onednn else network.predict_on_batch
    one_at_a_time = threading.Lock()

    def run(batch: Floats) -> Floats:
        try:
            with one_at_a_time:
                return np.asarray(predict(batch))
        except Exception as error:
            if _OUT_OF_MEMORY.search(f"{type(error).__name__} {error}"):
                raise DeviceMemoryError("the device has too little free memory") from error
            raise ModelError(f"the device failed to run the {wiring.name} ({type(error).__name__})") from error

    return run


def _with_constant_kernels(network: Network) -> Tensor:
    """For one picture at a time, oneDNN on AVX2 is 200 times slower unless the kernels are constants."""
    import tensorflow as tf

    kernels = network.get_weights()
    return tf.function(
        lambda batch: network.stateless_call([tf.constant(kernel) for kernel in kernels], [], batch)[0],
        input_signature=[tf.TensorSpec(network.input_shape)],
        autograph=False,
    )
