"""Weights as named arrays, stored as safetensors: a format that cannot carry code."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats
from weldwatch.models.topology import NORM_EPSILON, NORM_SUFFIX, Network

Weights = dict[str, Floats]


def weights_of(network: Network) -> Weights:
    return {f"{layer.name}/{each.name}": np.asarray(each.numpy()) for layer in network.layers for each in layer.weights}


def assign(network: Network, weights: Weights) -> None:
    for layer in network.layers:
        for variable in layer.weights:
            variable.assign(fitting(weights, f"{layer.name}/{variable.name}", tuple(variable.shape)))


def fitting(weights: Weights, name: str, shape: tuple[int, ...]) -> Floats:
    if name not in weights or weights[name].shape != shape:
        raise ModelError(f"the weights do not fit this version's network: {name} differs")
    return weights[name].astype(np.float32, copy=False)


def read_folded(path: Path) -> Weights:
    try:
        folded = fold_norms(load_file(path))
    except (SafetensorError, KeyError, ValueError):
        raise ModelError(f"{path} is not a file of weights that `weldwatch train` made") from None
    # Rounding to 8 bits would turn a NaN into a number, and hide it.
    if not all(np.isfinite(array).all() for array in folded.values()):
        raise ModelError(f"{path} holds values that are not numbers")
    return folded


def fold_norms(weights: Weights) -> Weights:
    """The same function for a network built with `folded=True`."""
    folded = {name: array for name, array in weights.items() if f"{NORM_SUFFIX}/" not in name}
    for conv in (name.removesuffix(f"{NORM_SUFFIX}/gamma") for name in weights if name.endswith("/gamma")):
        norm = conv + NORM_SUFFIX
        gain = weights[f"{norm}/gamma"] / np.sqrt(weights[f"{norm}/moving_variance"] + NORM_EPSILON)
        folded[f"{conv}/kernel"] = weights[f"{conv}/kernel"].astype(np.float32) * gain
        folded[f"{conv}/bias"] = weights[f"{norm}/beta"] - weights[f"{norm}/moving_mean"] * gain
    return folded


def save_weights(weights: Weights, path: Path) -> None:
    """Writes weights to a file.

    Kernels are halved in size. Variances are not, since they can leave the range of 16 bits.
    """
    stored = {
        name: np.ascontiguousarray(array, np.float16 if array.ndim > 1 else np.float32)
        for name, array in weights.items()
    }
    path.write_bytes(save(stored))
