"""Fits the logistic models that turn a proposal's clues into a confidence and a name."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter
from sklearn.linear_model import LogisticRegression

from weldwatch.domain import Kind
from weldwatch.inspection.evidence import Clues, gather_evidence
from weldwatch.models.manifest import Calibration, Thresholds
from weldwatch.models.runtime import Networks
from weldwatch.training.kept import kept_rows
from weldwatch.training.stages import Stage
from weldwatch.training.trial_scenes import trial_scenes

_LINE_CLUES = ("outline", "length", "crack_seen", "off_bead")
_SPOT_CLUES = ("outline", "length", "tiles", "off_bead")
_ROUND_CLUES = ("outline_pore", "tiles_pore", "length")
_NAME_CLUES = ("outline_crack_of_all", "tiles_crack", "crack_seen")
# On real films the networks err more than on the simulator that taught them, so their log odds get noise this strong.
# ResNet50 has also learnt from real cracks.
_DOUBTS = {"outline": 1.0, "tiles": 2.0, "outline_pore": 1.0, "outline_crack_of_all": 2.5}
_DRAWS = 5

Example = tuple[Clues, bool]


class Seen(NamedTuple):
    """One proposal on a simulated seam."""

    clues: Clues
    is_line: bool
    may_be_a_crack: bool
    truth: Kind | None


def fit_calibration(networks: Networks, thresholds: Thresholds, stage: Stage) -> Calibration:
    def look(steps: range) -> Iterator[Seen]:
        for scene in trial_scenes(networks, thresholds, stage, steps):
            for evidence in gather_evidence(scene.seam, scene.proposals, networks):
                proposal = evidence.proposal
                yield Seen(evidence.clues, proposal.is_line, proposal.may_be_a_crack, scene.truth(proposal))

    return calibration_from(kept_rows(stage, TypeAdapter(list[Seen]), look))


def calibration_from(seen: Sequence[Seen]) -> Calibration:
    rng = np.random.default_rng(0)
    lines: list[Example] = []
    spots: list[Example] = []
    rounds: list[Example] = []
    names: list[Example] = []
    for clues, is_line, may_be_a_crack, kind in [*seen] * _DRAWS:
        clues = clues | {name: clues[name] + rng.normal(0, doubt) for name, doubt in _DOUBTS.items()}
        (lines if is_line else spots).append((clues, kind is not None))
        if is_line and kind:
            rounds.append((clues, kind is Kind.PORE))
        if is_line and may_be_a_crack and kind:
            names.append((clues, kind is Kind.CRACK))
    return Calibration(
        line_is_flaw=fit_logistic(lines, _LINE_CLUES),
        pore_is_flaw=fit_logistic(spots, _SPOT_CLUES),
        line_is_pore=fit_logistic(rounds, _ROUND_CLUES),
        line_is_crack=fit_logistic(names, _NAME_CLUES),
    )


def fit_logistic(examples: Sequence[Example], names: Sequence[str]) -> dict[str, float]:
    """Fits a logistic model on the named clues. A ridge keeps the weights finite when the examples separate cleanly."""
    # One neutral example of each answer lets even a handful of scenes be fitted.
    rows = [[clues[name] for name in names] for clues, _ in examples] + [[0.0] * len(names)] * 2
    fitted = LogisticRegression(C=0.5, max_iter=500).fit(rows, [*(answer for _, answer in examples), False, True])
    weights = zip(("constant", *names), (*fitted.intercept_, *fitted.coef_[0]), strict=True)
    return {name: round(float(weight), 4) for name, weight in weights}
