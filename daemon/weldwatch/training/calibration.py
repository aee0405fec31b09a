"""Fits the logistic models that turn a proposal's clues into a confidence and a name."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import TypeAdapter

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import sigmoid
from weldwatch.inspection.evidence import Clues, gather_evidence
from weldwatch.inspection.proposals import Family
from weldwatch.models.manifest import Calibration, Thresholds
from weldwatch.models.runtime import Networks
from weldwatch.training.kept import kept_rows
from weldwatch.training.rehearsal import rehearse
from weldwatch.training.stages import Stage

_LINE_CLUES = ("constant", "outline", "area", "tiles", "off_bead")
_PORE_CLUES = ("constant", "outline", "contrast", "tiles", "off_bead")
_ROUND_CLUES = ("constant", "outline_pore", "tiles_pore", "length")
_NAME_CLUES = ("constant", "outline_crack", "tiles_crack", "slant", "waviness")

Example = tuple[Clues, bool]
_Seen = tuple[Clues, str, Kind | None]
"""A proposal's clues, its family's name, and the flaw on which it lies."""


def fit_calibration(networks: Networks, thresholds: Thresholds, stage: Stage) -> Calibration:
    def look(steps: range) -> Iterator[_Seen]:
        for scene in rehearse(networks, thresholds, stage, steps):
            for evidence in gather_evidence(scene.seam, scene.proposals, networks):
                yield evidence.clues, evidence.proposal.family.name, scene.truth(evidence.proposal)

    lines: list[Example] = []
    pores: list[Example] = []
    rounds: list[Example] = []
    names: list[Example] = []
    for clues, family_name, kind in kept_rows(stage, TypeAdapter(list[_Seen]), look):
        family = Family[family_name]
        (pores if family is Family.PORE else lines).append((clues, kind is not None))
        if family is not Family.PORE and kind:
            rounds.append((clues, kind is Kind.PORE))
        if family is Family.PLANAR and kind and kind.is_planar:
            names.append((clues, kind is Kind.CRACK))
    return Calibration(
        line_is_flaw=fit_logistic(lines, _LINE_CLUES),
        pore_is_flaw=fit_logistic(pores, _PORE_CLUES),
        line_is_pore=fit_logistic(rounds, _ROUND_CLUES),
        line_is_crack=fit_logistic(names, _NAME_CLUES),
    )


def fit_logistic(examples: Sequence[Example], names: Sequence[str]) -> dict[str, float]:
    """Newton's method, with a ridge that keeps the weights finite when the examples separate cleanly."""
    x = np.array([[clues[name] for name in names] for clues, _ in examples]).reshape(-1, len(names))
    y = np.array([answer for _, answer in examples], float)
    ridge = np.diag([0.01 if name == "constant" else 2.0 for name in names])
    weights = np.zeros(len(names))
    for _ in range(30):
        chance = sigmoid(x @ weights)
        curvature = x.T @ (x * (chance * (1 - chance))[:, None]) + ridge
        weights += np.linalg.solve(curvature, x.T @ (y - chance) - ridge @ weights)
    return {name: round(weight, 4) for name, weight in zip(names, weights.tolist(), strict=True)}
