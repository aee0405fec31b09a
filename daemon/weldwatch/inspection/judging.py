"""Keeps or drops each proposal, and names it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import logit, sigmoid
from weldwatch.inspection.evidence import TILE_CLUES, Clues, Evidence, gather_evidence
from weldwatch.inspection.letters import is_a_letter
from weldwatch.inspection.proposals import LINES, LONG_PORE_MM, Family, Proposal
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.second_opinion import second_opinion, shape_class
from weldwatch.models.manifest import Calibration, Manifest, Thresholds
from weldwatch.models.perceptron import Perceptron
from weldwatch.models.runtime import Networks

_LONGEST_WORMHOLE_MM = 6.0
# Below this an outline has no shape to name it by. As a pore it still counts, from the relevant size.
SHORTEST_LINE_MM = 1.4
# Shape alone is wrong too often to be worth an inspector's time, so the outliner must give its name this share too.
_SECONDED = 1 / 3
_NAMED = 0.45
_MILD = (Kind.SLAG, Kind.UNDERCUT, Kind.PORE)
_SETTLED_WITHIN = 0.02


@dataclass(frozen=True)
class Flaw:
    kind: Kind
    confidence: float
    """That it is a flaw of some kind."""
    proposal: Proposal
    first_kind: Kind | None = None
    second_kind: Kind | None = None
    """Both None unless the opinions differ."""


def flaws_among(seam: Seam, proposals: list[Proposal], networks: Networks, manifest: Manifest) -> list[Flaw]:
    """The proposals that are kept. ResNet50 is asked only where its answer could matter."""
    calibration, thresholds = manifest.calibration, manifest.thresholds

    def has_a_chance(proposal: Proposal, clues: Clues) -> bool:
        best = _confidence_range(proposal, clues, calibration)[1]
        return best >= least_confidence(proposal, thresholds) and not is_a_letter(seam, proposal, clues["off_middle"])

    evidence = gather_evidence(seam, proposals, networks, has_a_chance, partial(is_settled, calibration, thresholds))
    return [flaw for each in evidence if (flaw := judge(each, calibration, thresholds, manifest.shape_network))]


def is_settled(calibration: Calibration, thresholds: Thresholds, proposal: Proposal, clues: Clues) -> bool:
    """Whether it is kept, with the same names and nearly one confidence, whatever ResNet50 may answer."""
    lowest, highest = _confidence_range(proposal, clues, calibration)
    if highest - lowest > _SETTLED_WITHIN or lowest < least_confidence(proposal, thresholds):
        return False
    extremes = (clues | dict(zip(TILE_CLUES, answer, strict=True)) for answer in product(*TILE_CLUES.values()))
    return len({_names(proposal, each, calibration, thresholds) for each in extremes}) == 1


def _confidence_range(proposal: Proposal, clues: Clues, calibration: Calibration) -> tuple[float, float]:
    """The least and the greatest confidence that ResNet50's answers could lead to."""
    weights = _flaw_weights(proposal, calibration)
    ends = {name: span[::-1] if weights.get(name, 0) < 0 else span for name, span in TILE_CLUES.items()}
    lowest, highest = (chance(weights, clues | {name: span[end] for name, span in ends.items()}) for end in (0, 1))
    return lowest, highest


def judge(
    evidence: Evidence, calibration: Calibration, thresholds: Thresholds, shape_network: Perceptron | None
) -> Flaw | None:
    """Names a proposal, or drops it. The shape network only ever adds a second name."""
    proposal = evidence.proposal
    confidence = confidence_in(proposal, evidence.clues, calibration)
    if confidence < least_confidence(proposal, thresholds):
        return None
    kind, second = _names(proposal, evidence.clues, calibration, thresholds)
    second = second or _name_by_shape(kind, evidence, thresholds, shape_network)
    return Flaw(kind, confidence, proposal, kind if second else None, second)


def _name_by_shape(
    kind: Kind, evidence: Evidence, thresholds: Thresholds, shape_network: Perceptron | None
) -> Kind | None:
    """Another name, if the shape network is sure of one that the outliner seconds."""
    proposal, own = evidence.proposal, shape_class(kind)
    rivals: dict[Kind, float] = defaultdict(float)
    for each, share in proposal.shares.items():
        if (rival := shape_class(each)) and rival is not own:
            rivals[rival] += share
    seconded = {rival for rival, share in rivals.items() if share >= _SECONDED}
    if own and seconded and shape_network and proposal.length_mm >= SHORTEST_LINE_MM:
        opinion = second_opinion(shape_network, evidence.shape, evidence.clues["off_middle"])
        if opinion.kind in seconded and opinion.chance >= thresholds.dispute:
            return opinion.kind
    return None


def confidence_in(proposal: Proposal, clues: Clues, calibration: Calibration) -> float:
    return chance(_flaw_weights(proposal, calibration), clues)


def _flaw_weights(proposal: Proposal, calibration: Calibration) -> dict[str, float]:
    return calibration.line_is_flaw if proposal.is_line else calibration.pore_is_flaw


def least_confidence(proposal: Proposal, thresholds: Thresholds) -> float:
    """The confidence from which it is kept.

    Each kind's threshold counts by its share, so that a flaw is not lost when its likeliest name changes.
    """
    is_speck = proposal.length_mm < SHORTEST_LINE_MM and proposal.family in (*LINES, Family.PORE)
    shares = {Kind.PORE: 1.0} if is_speck else proposal.shares
    return float(sigmoid(np.average(logit(np.array([*map(thresholds.of, shares)])), weights=list(shares.values()))))


def chance(weights: dict[str, float], clues: Clues) -> float:
    return float(sigmoid(np.array(sum(weight * clues[name] for name, weight in weights.items()))))


def _names(
    proposal: Proposal, clues: Clues, calibration: Calibration, thresholds: Thresholds
) -> tuple[Kind, Kind | None]:
    """Its name, and `other` as a second one where a milder name could hide a crack. It is then never within limits."""
    kind = _name(proposal, clues, calibration, thresholds)
    is_mild_line = kind in _MILD and proposal.length_mm > LONG_PORE_MM
    could_hide_a_crack = is_mild_line and chance(calibration.line_is_crack, clues) >= thresholds.crack_name
    return kind, Kind.OTHER if could_hide_a_crack else None


def _name(proposal: Proposal, clues: Clues, calibration: Calibration, thresholds: Thresholds) -> Kind:
    likeliest: Kind = max(proposal.family.value, key=proposal.share)
    if proposal.family is Family.HOLE:
        return likeliest if proposal.share(likeliest) >= _NAMED else Kind.OTHER
    if not proposal.is_line:
        return likeliest
    is_round = chance(calibration.line_is_pore, clues) >= thresholds.pore_name
    if proposal.length_mm < (_LONGEST_WORMHOLE_MM if is_round else SHORTEST_LINE_MM):
        return Kind.PORE
    is_planar, confidence = proposal.family is Family.PLANAR, confidence_in(proposal, clues, calibration)
    if proposal.may_be_a_crack and confidence * chance(calibration.line_is_crack, clues) >= thresholds.crack_name:
        # A person must see a doubtful crack, but need not be woken for it.
        return Kind.CRACK if confidence >= thresholds.crack else Kind.OTHER
    return max(Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION, key=proposal.share) if is_planar else likeliest
