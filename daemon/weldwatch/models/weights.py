"""Weights as named arrays, stored as safetensors: a format that cannot carry code."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save

from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats
from weldwatch.models.blocks import NORM_EPSILON, NORM_SUFFIX, Network

Weights = dict[str, Floats]


def weights_of(network: Network) -> Weights:
    return {f"{layer.name}/{each.name}": each.numpy() for layer in network.layers for each in layer.weights}


def assign(network: Network, weights: Weights) -> None:
    for layer in network.layers:
        for variable in layer.weights:
            name = f"{layer.name}/{variable.name}"
            if name not in weights or weights[name].shape != tuple(variable.shape):
                raise ModelError(f"the weights do not fit this version's network: {name} differs")
            variable.assign(weights[name].astype(np.float32, copy=False))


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
    """Kernels are halved in size. Variances are not, since they can leave the range of 16 bits."""
    stored = {
        name: np.ascontiguousarray(array, np.float16 if array.ndim > 1 else np.float32)
        for name, array in weights.items()
    }
    path.write_bytes(save(stored))
