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
# Shape alone confuses slag with pores too often, so a new name also needs this share of the two U-Nets' opinion.
_SECONDED = 1 / 3
_NAMED = 0.45
_LETTER_MM = 3.5
_ACROSS, _WANDERING_MM, _RULED_MM = 0.8, 0.2, 0.045
# A shorter line must be plainer, since it shows too little of its course to be told from a ripple.
_SHORTEST_FAINT_LACK_MM = 8.0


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
    is_speck = proposal.family in (Family.PORE, Family.TUNGSTEN)
    confidence = chance(calibration.pore_is_flaw if is_speck else calibration.line_is_flaw, evidence.clues)
    kind = _name(evidence, calibration, thresholds)
    if kind is Kind.TUNGSTEN and evidence.clues["off_middle"] > (
        0.5 if proposal.length_mm > _LETTER_MM else _AT_THE_TOE
    ):
        # Tungsten falls into the pool. What is as dense at the toe, or large and near it, is a lead letter.
        return None
    least = {
        Kind.CRACK: thresholds.crack,
        Kind.LACK_OF_FUSION: thresholds.lack,
        Kind.LACK_OF_PENETRATION: thresholds.lack,
        Kind.TUNGSTEN: thresholds.tungsten,
        Kind.PORE: thresholds.pore,
    }.get(kind, thresholds.other)
    if kind.is_planar and kind is not Kind.CRACK and proposal.length_mm < _SHORTEST_FAINT_LACK_MM:
        least = max(least, thresholds.other)
    if proposal.wide >= thresholds.wide:
        # The surveyor saw all of it, so neither a tile nor the outliner's close-up can overrule it.
        confidence, least = max(confidence, proposal.wide), 0.0
    least_if_agreed = min(least, thresholds.other_agreed) if kind in _BY_SHAPE else least
    if confidence < least_if_agreed:
        return None
    flaw = Flaw(kind, confidence, proposal)
    if shape_network and shape_class(kind) and proposal.length_mm >= SHORTEST_LINE_MM:
        opinion = second_opinion(shape_network, evidence.shape, evidence.clues["off_middle"])
        if opinion.kind is shape_class(kind):
            return flaw
        if opinion.chance >= thresholds.dispute:
            is_seconded = opinion.kind in _BY_SHAPE and proposal.both.share(opinion.kind) >= _SECONDED
            flaw = replace(flaw, kind=opinion.kind if is_seconded else kind, first_kind=kind, second_kind=opinion.kind)
    return flaw if confidence >= least else None


def chance(weights: dict[str, float], clues: Clues) -> float:
    return float(sigmoid(np.array(sum(weight * clues[name] for name, weight in weights.items()))))


def _name(evidence: Evidence, calibration: Calibration, thresholds: Thresholds) -> Kind:
    proposal, both = evidence.proposal, evidence.proposal.both
    if proposal.family is Family.TUNGSTEN:
        return Kind.TUNGSTEN
    if proposal.family is Family.AREA:
        likeliest: Kind = max(Family.AREA.value, key=both.share)
        return likeliest if both.share(likeliest) >= _NAMED else Kind.OTHER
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
    # A lack follows the machined edge. So a line that wanders or crosses the seam is a crack, or is not planar.
    follows_an_edge = evidence.clues["slant"] < _ACROSS and evidence.clues["waviness"] < np.log(_WANDERING_MM)
    is_ruled = proposal.length_mm >= _SHORTEST_FAINT_LACK_MM and evidence.clues["waviness"] < np.log(_RULED_MM)
    doubt = 0.6 if not follows_an_edge else 1.6 if is_ruled else 1
    if chance(calibration.line_is_crack, evidence.clues) >= thresholds.crack_name * doubt:
        return Kind.CRACK
    if not follows_an_edge:
        return Kind.UNDERCUT if both.share(Kind.UNDERCUT) > both.share(Kind.SLAG) else Kind.SLAG
    if evidence.clues["off_middle"] > _AT_THE_TOE:
        return Kind.UNDERCUT
    # The root is in the middle and the bevels are to the sides, so the place shifts the odds.
    toward_bevel = float(np.exp(8 * (evidence.clues["off_middle"] - 0.22)))
    on_bevel = both.share(Kind.LACK_OF_FUSION) * toward_bevel > both.share(Kind.LACK_OF_PENETRATION)
    return Kind.LACK_OF_FUSION if on_bevel else Kind.LACK_OF_PENETRATION
