"""Trains the second opinion, on the outlines that the outliner draws on simulated flaws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import TypeAdapter

from weldwatch.domain import Kind, Shape
from weldwatch.inspection.evidence import off_middle
from weldwatch.inspection.judging import SHORTEST_LINE_MM
from weldwatch.inspection.second_opinion import opinion_inputs, shape_class
from weldwatch.inspection.shape import shape_at
from weldwatch.models.manifest import Thresholds
from weldwatch.models.perceptron import Perceptron
from weldwatch.models.runtime import Networks
from weldwatch.training.backpropagation import fit_perceptron
from weldwatch.training.kept import kept_rows
from weldwatch.training.stages import Stage
from weldwatch.training.trial_scenes import trial_scenes

_RIDGE = 4.0
_LEAST_A_CLASS = 10


@dataclass(frozen=True, kw_only=True)
class Outline:
    scene: int
    kind: Kind
    """The simulator's truth."""
    shape: Shape
    place: float


def fit_shape_network(networks: Networks, thresholds: Thresholds, stage: Stage) -> Perceptron | None:
    """Trains the shape network.

    The stage's steps are scenes. None if they are too few to show every class; about 150 are the least.
    """
    outlines = kept_rows(stage, TypeAdapter(list[Outline]), partial(simulated_outlines, networks, thresholds, stage))
    return fit_to_outlines(outlines, stage.seed)


def simulated_outlines(networks: Networks, thresholds: Thresholds, stage: Stage, steps: range) -> Iterator[Outline]:
    """The outlines in simulated scenes that lie on a flaw, and are long enough to have a shape."""
    for number, scene in enumerate(trial_scenes(networks, thresholds, stage, steps), steps.start):
        for proposal in scene.proposals:
            if proposal.length_mm >= SHORTEST_LINE_MM and (kind := scene.truth(proposal)):
                shape = shape_at(proposal.points, scene.seam.picture)
                yield Outline(
                    scene=number, kind=kind, shape=shape, place=off_middle(*scene.seam.across(proposal.points))
                )


def fit_to_outlines(outlines: Sequence[Outline], seed: int) -> Perceptron | None:
    known = [(each, label) for each in outlines if (label := shape_class(each.kind))]
    labels = [label for _, label in known]
    if any(labels.count(label) < _LEAST_A_CLASS for label in map(shape_class, Kind) if label):
        return None
    inputs = opinion_inputs([each.shape for each, _ in known], [each.place for each, _ in known])
    return fit_perceptron(inputs, labels, ridge=_RIDGE, balanced=True, seed=seed)
