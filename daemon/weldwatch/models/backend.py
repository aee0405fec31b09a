"""The one place that imports TensorFlow and Keras: quietly, and whatever the user's own Keras settings say."""

import os

os.environ["KERAS_BACKEND"] = "tensorflow"
# TensorFlow writes notices straight to standard error as it loads, whatever its log level.
_stderr = os.dup(2)
with open(os.devnull, "wb") as _nowhere:  # noqa: PTH123
    os.dup2(_nowhere.fileno(), 2)
try:
    import keras
    import tensorflow as tf
    from keras import layers, ops
finally:
    os.dup2(_stderr, 2)
    os.close(_stderr)

keras.config.set_image_data_format("channels_last")
keras.config.set_floatx("float32")
# A new network for each fold or model is intended, and TensorFlow would warn of it.
tf.get_logger().setLevel("ERROR")

__all__ = ["keras", "layers", "ops", "tf"]
