"""Keeps or drops each proposal, and names it."""

from dataclasses import dataclass, replace

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import sigmoid
from weldwatch.inspection.evidence import Clues, Evidence
from weldwatch.inspection.proposals import LINES, Family, Proposal
from weldwatch.inspection.second_opinion import second_opinion, shape_class
from weldwatch.models.manifest import Calibration, Thresholds
from weldwatch.models.perceptron import Perceptron

# What ResNet50 cannot name.
_BY_SHAPE = (Kind.SLAG, Kind.UNDERCUT)
_LONGEST_WORMHOLE_MM = 6.0
# Below this an outline has no shape to name it by. As a pore it still counts, from the relevant size.
SHORTEST_LINE_MM = 1.4
# Shape alone is wrong too often to be worth an inspector's time, so the outliner must give its name this share too.
_SECONDED = 1 / 3
# Doubtful specks are common and harmless. A large pore is neither.
_LARGE_PORE_MM = 1.9
_NAMED = 0.45
_LETTER_MM, _LETTERS_LIE = 5.0, 0.5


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
    """Names a proposal, or drops it.

    The shape network never drops a flaw, and is asked only about the kinds that it knows.
    """
    proposal = evidence.proposal
    confidence = chance(
        calibration.line_is_flaw if proposal.family in LINES else calibration.pore_is_flaw, evidence.clues
    )
    kind = _name(evidence, calibration, thresholds)
    if kind is Kind.TUNGSTEN and proposal.length_mm > _LETTER_MM and evidence.clues["off_middle"] > _LETTERS_LIE:
        # Tungsten falls into the pool. What is as dense, large and near the toe is a lead letter.
        return None
    least = {
        Kind.CRACK: thresholds.crack,
        Kind.LACK_OF_FUSION: thresholds.lack,
        Kind.LACK_OF_PENETRATION: thresholds.lack,
        Kind.TUNGSTEN: thresholds.tungsten,
        Kind.PORE: thresholds.large_pore if proposal.length_mm >= _LARGE_PORE_MM else thresholds.pore,
    }.get(kind, thresholds.other)
    least_if_agreed = min(least, thresholds.other_agreed) if kind in _BY_SHAPE else least
    if confidence < least_if_agreed:
        return None
    flaw = Flaw(kind, confidence, proposal)
    if shape_network and shape_class(kind) and proposal.length_mm >= SHORTEST_LINE_MM:
        opinion = second_opinion(shape_network, evidence.shape, evidence.clues["off_middle"])
        if opinion.kind is shape_class(kind):
            return flaw
        seconded = sum(share for each, share in proposal.shares.items() if shape_class(each) is opinion.kind)
        if opinion.chance >= thresholds.dispute and seconded >= _SECONDED:
            flaw = replace(flaw, first_kind=kind, second_kind=opinion.kind)
    return flaw if confidence >= least else None


def chance(weights: dict[str, float], clues: Clues) -> float:
    return float(sigmoid(np.array(sum(weight * clues[name] for name, weight in weights.items()))))


def _name(evidence: Evidence, calibration: Calibration, thresholds: Thresholds) -> Kind:
    proposal = evidence.proposal
    likeliest: Kind = max(proposal.family.value, key=proposal.share)
    if proposal.family is Family.HOLE:
        return likeliest if proposal.share(likeliest) >= _NAMED else Kind.OTHER
    if proposal.family not in LINES:
        return likeliest
    is_round = chance(calibration.line_is_pore, evidence.clues) >= thresholds.pore_name
    if proposal.length_mm < (_LONGEST_WORMHOLE_MM if is_round else SHORTEST_LINE_MM):
        return Kind.PORE
    if proposal.family is not Family.PLANAR:
        return likeliest
    if chance(calibration.line_is_crack, evidence.clues) >= thresholds.crack_name:
        return Kind.CRACK
    return max(Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION, key=proposal.share)
