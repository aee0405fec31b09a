"""Imports TensorFlow without the notices that it writes straight to standard error, whatever its log level."""

import os

_stderr = os.dup(2)
with open(os.devnull, "wb") as _nowhere:  # noqa: PTH123
    os.dup2(_nowhere.fileno(), 2)
try:
    import keras
    import tensorflow as tf
finally:
    os.dup2(_stderr, 2)
    os.close(_stderr)

__all__ = ["keras", "tf"]
