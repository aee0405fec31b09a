"""Keeps or drops each proposal, and names it."""

from dataclasses import dataclass

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import sigmoid
from weldwatch.inspection.evidence import Clues, Evidence
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.models.manifest import Calibration, Thresholds

_LONGEST_WORMHOLE_MM = 6.0
# Below this an outline has no shape to name it by. As a pore it still counts, from the relevant size.
_SHORTEST_LINE_MM = 1.4
# The bevels end inside the cap, so a smooth line further out than this is not lack of fusion.
_AT_THE_TOE = 0.8


@dataclass(frozen=True)
class Flaw:
    kind: Kind
    confidence: float
    """That it is a flaw of some kind."""
    proposal: Proposal


def judge(evidence: Evidence, calibration: Calibration, thresholds: Thresholds) -> Flaw | None:
    is_pore = evidence.proposal.family is Family.PORE
    confidence = chance(calibration.pore_is_flaw if is_pore else calibration.line_is_flaw, evidence.clues)
    kind = _name(evidence, calibration, thresholds)
    least = {
        Kind.CRACK: thresholds.crack,
        Kind.LACK_OF_FUSION: thresholds.lack,
        Kind.LACK_OF_PENETRATION: thresholds.lack,
        Kind.PORE: thresholds.pore,
    }.get(kind, thresholds.other)
    return Flaw(kind, confidence, evidence.proposal) if confidence >= least else None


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
    if proposal.length_mm < _SHORTEST_LINE_MM:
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
