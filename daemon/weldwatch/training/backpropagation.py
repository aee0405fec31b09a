"""Fits a `Perceptron` with scikit-learn."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.utils.class_weight import compute_sample_weight

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats
from weldwatch.models.perceptron import Perceptron

HIDDEN_UNITS = 10
_STEPS = 300


def fit_perceptron(
    inputs: Floats, labels: Sequence[Kind], *, ridge: float, balanced: bool = False, seed: int = 0
) -> Perceptron:
    """Fits it to all rows at once. `ridge` is weighed against the summed loss; `balanced` makes kinds count alike."""
    kinds = tuple(kind for kind in Kind if kind in labels)
    classes = [kinds.index(label) for label in labels]
    mean, spread = inputs.mean(axis=0).round(4), np.maximum(inputs.std(axis=0).round(4), 1e-4)
    network = MLPClassifier(
        (HIDDEN_UNITS,), activation="tanh", solver="lbfgs", alpha=ridge, max_iter=_STEPS, random_state=seed
    )
    # The steps are a budget, which it is meant to use up.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((inputs - mean) / spread, classes, compute_sample_weight("balanced" if balanced else None, classes))
    hidden, output = map(np.column_stack, zip((each.T for each in network.coefs_), network.intercepts_, strict=True))
    if len(kinds) == 2:
        # scikit-learn gives only the second kind's odds against the first.
        output = np.vstack([np.zeros_like(output), output])
    return Perceptron(
        kinds=kinds,
        mean=mean.tolist(),
        spread=spread.tolist(),
        hidden=hidden.round(4).tolist(),
        output=output.round(4).tolist(),
    )
