"""Keeps or drops each proposal, and names it."""

from dataclasses import dataclass, replace

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import sigmoid
from weldwatch.inspection.evidence import Clues, Evidence
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.inspection.second_opinion import second_opinion, shape_class
from weldwatch.models.manifest import Calibration, Thresholds
from weldwatch.models.perceptron import Perceptron

# What ResNet50 cannot name.
_BY_SHAPE = (Kind.SLAG, Kind.UNDERCUT)
_LONGEST_WORMHOLE_MM = 6.0
# Below this an outline has no shape to name it by. As a pore it still counts, from the relevant size.
SHORTEST_LINE_MM = 1.4
# The bevels end inside the cap, so a smooth line further out than this is not lack of fusion.
_AT_THE_TOE = 0.8
# Shape alone confuses slag with pores too often, so a new name also needs this share of the outliner's word.
_SECONDED = 1 / 3


@dataclass(frozen=True)
class Flaw:
    kind: Kind
    confidence: float
    """That it is a flaw of some kind."""
    proposal: Proposal
    first_kind: Kind | None = None
    second_kind: Kind | None = None
    """Both None unless the opinions differ."""


def judge(
    evidence: Evidence, calibration: Calibration, thresholds: Thresholds, shape_network: Perceptron | None
) -> Flaw | None:
    """The shape network never drops a flaw, and is not asked about a crack."""
    is_pore = evidence.proposal.family is Family.PORE
    confidence = chance(calibration.pore_is_flaw if is_pore else calibration.line_is_flaw, evidence.clues)
    kind = _name(evidence, calibration, thresholds)
    least = {
        Kind.CRACK: thresholds.crack,
        Kind.LACK_OF_FUSION: thresholds.lack,
        Kind.LACK_OF_PENETRATION: thresholds.lack,
        Kind.PORE: thresholds.pore,
    }.get(kind, thresholds.other)
    least_if_agreed = min(least, thresholds.other_agreed) if kind in _BY_SHAPE else least
    if confidence < least_if_agreed:
        return None
    flaw = Flaw(kind, confidence, evidence.proposal)
    if shape_network and kind is not Kind.CRACK and evidence.proposal.length_mm >= SHORTEST_LINE_MM:
        opinion = second_opinion(shape_network, evidence.shape, evidence.clues["off_middle"])
        if opinion.kind is shape_class(kind):
            return flaw
        if opinion.chance >= thresholds.dispute:
            is_seconded = opinion.kind in _BY_SHAPE and evidence.proposal.kinds[opinion.kind] >= _SECONDED
            flaw = replace(flaw, kind=opinion.kind if is_seconded else kind, first_kind=kind, second_kind=opinion.kind)
    return flaw if confidence >= least else None


def chance(weights: dict[str, float], clues: Clues) -> float:
    return float(sigmoid(np.array(sum(weight * clues[name] for name, weight in weights.items()))))


def _name(evidence: Evidence, calibration: Calibration, thresholds: Thresholds) -> Kind:
    proposal = evidence.proposal
    if (
        proposal.length_mm < _LONGEST_WORMHOLE_MM
        and proposal.family is not Family.PORE
        and chance(calibration.line_is_pore, evidence.clues) >= thresholds.pore_name
    ):
        return Kind.PORE
    if proposal.length_mm < SHORTEST_LINE_MM:
        return Kind.PORE
    if proposal.family is not Family.PLANAR:
        kind: Kind = proposal.family.value[0]
        return kind
    if chance(calibration.line_is_crack, evidence.clues) >= thresholds.crack_name:
        return Kind.CRACK
    if evidence.clues["off_middle"] > _AT_THE_TOE:
        return Kind.UNDERCUT
    # The root is in the middle and the bevels are to the sides, so the place shifts the outliner's odds.
    toward_bevel = float(np.exp(8 * (evidence.clues["off_middle"] - 0.22)))
    on_bevel = proposal.kinds[Kind.LACK_OF_FUSION] * toward_bevel > proposal.kinds[Kind.LACK_OF_PENETRATION]
    return Kind.LACK_OF_FUSION if on_bevel else Kind.LACK_OF_PENETRATION
