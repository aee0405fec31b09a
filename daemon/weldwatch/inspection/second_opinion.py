"""The shape network's word on an outline: its eight features, and its place across the seam."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weldwatch.domain import Kind, Shape
from weldwatch.imaging.arrays import Floats
from weldwatch.inspection.shape import feature_rows, network_inputs
from weldwatch.models.perceptron import Perceptron


class Opinion(NamedTuple):
    kind: Kind
    chance: float


def shape_class(kind: Kind) -> Kind | None:
    """The shape network's class for a kind, if it has one. Both kinds of lack are one class to it."""
    if kind in (Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION):
        return Kind.LACK_OF_PENETRATION
    return kind if kind in (Kind.SLAG, Kind.UNDERCUT, Kind.PORE) else None


def opinion_inputs(shapes: Sequence[Shape], places: Sequence[float]) -> Floats:
    """The shape network's inputs. A place runs from 0 in the middle of the bead to 1 at its toe and beyond."""
    return np.column_stack([network_inputs(feature_rows(shapes)), places])


def second_opinion(network: Perceptron, shape: Shape, place: float) -> Opinion:
    chances = network.chances(opinion_inputs([shape], [place]))[0]
    return Opinion(network.kinds[chances.argmax()], float(chances.max()))
