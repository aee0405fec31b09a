"""Runs a network on TensorFlow: on a GPU in mixed precision where there is one, else on the CPU."""

from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats
from weldwatch.models.backend import keras, tf
from weldwatch.models.keras_networks import build
from weldwatch.models.topology import Run, Tensor, Wiring
from weldwatch.models.weights import Weights, assign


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


def load(wiring: Wiring, weights: Weights) -> Run:
    """`weights` are folded. It raises MemoryError when a batch does not fit the device."""
    network = build(wiring, folded=True)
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
        except tf.errors.ResourceExhaustedError:
            raise MemoryError from None
        return logits

    return run
