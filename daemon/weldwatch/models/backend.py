"""The one place that imports Keras: quietly, and on TensorFlow wherever that is installed."""

import logging
import os
from importlib.util import find_spec

BACKEND = os.environ["KERAS_BACKEND"] = next(filter(find_spec, ("tensorflow", "jax", "torch")), "tensorflow")
# JAX would take most of the card for itself, and several workers may share one.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# TensorFlow writes notices straight to standard error as it loads, whatever its log level.
_stderr = os.dup(2)
with open(os.devnull, "wb") as _nowhere:  # noqa: PTH123
    os.dup2(_nowhere.fileno(), 2)
try:
    import keras
    from keras import layers, ops

    HAS_GPU = any(device.startswith("gpu") for device in keras.distribution.list_devices())
finally:
    os.dup2(_stderr, 2)
    os.close(_stderr)

keras.config.set_image_data_format("channels_last")
keras.config.set_floatx("float32")
# A new network for each fold or model is intended, and TensorFlow would warn of it.
logging.getLogger("tensorflow").setLevel(logging.ERROR)

__all__ = ["BACKEND", "HAS_GPU", "keras", "layers", "ops"]
