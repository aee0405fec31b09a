"""Fits a `Perceptron`, in NumPy."""

from collections.abc import Sequence

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, softmax
from weldwatch.models.perceptron import Perceptron, with_bias

HIDDEN_UNITS = 10
_STEPS, _RATE = 400, 0.05


def fit_perceptron(
    inputs: Floats, labels: Sequence[Kind], *, ridge: float, balanced: bool = False, seed: int = 0
) -> Perceptron:
    """Adam on all rows at once. `ridge` is weighed against the summed loss; `balanced` makes all kinds count alike."""
    kinds = tuple(kind for kind in Kind if kind in labels)
    wanted = np.array([[label is kind for kind in kinds] for label in labels], float)
    shares = wanted @ (1 / wanted.sum(axis=0) / len(kinds)) if balanced else np.full(len(labels), 1 / len(labels))
    mean, spread = inputs.mean(axis=0).round(4), np.maximum(inputs.std(axis=0).round(4), 1e-4)
    rows = with_bias((inputs - mean) / spread)

    rng = np.random.default_rng(seed)
    hidden = rng.normal(0, rows.shape[1] ** -0.5, (HIDDEN_UNITS, rows.shape[1]))
    output = rng.normal(0, HIDDEN_UNITS**-0.5, (len(kinds), HIDDEN_UNITS + 1))
    moments = [np.zeros((2, *layer.shape)) for layer in (hidden, output)]
    for step in range(1, _STEPS + 1):
        units = with_bias(np.tanh(rows @ hidden.T))
        error = (softmax(units @ output.T) - wanted) * shares[:, None]
        slopes = ((error @ output) * (1 - units**2))[:, :-1].T @ rows, error.T @ units
        rate = _RATE * min(1, 2 * (1 - step / _STEPS)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for layer, slope, (first, second) in zip((hidden, output), slopes, moments, strict=True):
            slope[:, :-1] += ridge / len(rows) * layer[:, :-1]
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            layer -= rate * first / (np.sqrt(second) + 1e-8)
    return Perceptron(
        kinds=kinds,
        mean=mean.tolist(),
        spread=spread.tolist(),
        hidden=hidden.round(4).tolist(),
        output=output.round(4).tolist(),
    )
