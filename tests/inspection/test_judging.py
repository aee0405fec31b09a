import json

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.seriousness import Gravity, seriousness
from weldwatch.domain import Kind
from weldwatch.inspection.evidence import TILE_CLUES, Evidence, tile_clues, tile_spots
from weldwatch.inspection.judging import is_settled, judge, least_confidence
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import MANIFEST_FILE, SHIPPED_MODEL, Calibration, Manifest, Thresholds
from weldwatch.models.perceptron import Perceptron

SHIPPED = (SHIPPED_MODEL / MANIFEST_FILE).read_text()
NETWORK = Manifest.model_validate_json(SHIPPED).shape_network
CRACK, FUSION, PENETRATION = Family.PLANAR.value
SLAG, UNDERCUT, PORE = Kind.SLAG, Kind.UNDERCUT, Kind.PORE
# Each logistic model reads its answer straight from one clue.
CALIBRATION = Calibration(
    line_is_flaw={"flaw": 1}, pore_is_flaw={"flaw": 1}, line_is_pore={"pore": 1}, line_is_crack={"crack": 1}
)


def always(kind, chance=0.9):
    biases = np.log([chance if each is kind else (1 - chance) / 3 for each in NETWORK.kinds])
    output = [[0, bias] for bias in biases]
    return Perceptron(kinds=NETWORK.kinds, mean=[0] * 9, spread=[1] * 9, hidden=[[0] * 10], output=output)


def judged(kind, network, *, confidence=0.99, also=None, axes=(60, 4), place=0.3, cracked=False):
    """`also` is a kind to which the outliner gives 40%."""
    points = np.argwhere(cv2.ellipse(np.zeros((60, 400), np.uint8), (200, 30), axes, 0, 0, 360, 1, -1))[:, ::-1]
    shares = {kind: 0.6} | ({also: 0.4} if also else {})
    family = next(each for each in Family if kind in each.value)
    proposal = Proposal(family, points, np.ones(len(points)), shares)
    odds = np.log(confidence / (1 - confidence))
    clues = {
        "flaw": odds,
        "pore": -9,
        "crack": 9 if kind is CRACK or cracked else -9,
        "off_middle": place,
    }
    flaw = judge(Evidence(proposal, clues, np.full((60, 400), 130.0)), CALIBRATION, Thresholds(), network)
    return flaw and (flaw.kind, flaw.first_kind, flaw.second_kind)


@pytest.mark.parametrize("name", [PENETRATION, SLAG, UNDERCUT, PORE])
def test_a_crack_call_stands_whatever_its_shape(name):
    assert judged(CRACK, always(name, 0.999), also=name, confidence=0.75) == (CRACK, None, None)


@pytest.mark.parametrize("first", [FUSION, PENETRATION, PORE])
@pytest.mark.parametrize("second", [SLAG, UNDERCUT])
def test_a_dispute_needs_a_sure_shape_and_a_divided_outliner_and_changes_no_name(first, second):
    assert judged(first, always(second), also=second) == (first, first, second)
    assert judged(first, always(second)) == (first, None, None)
    assert judged(first, always(second, 0.6), also=second) == judged(first, None) == (first, None, None)


def test_both_lacks_are_one_shape():
    assert judged(FUSION, always(PENETRATION), also=PENETRATION) == (FUSION, None, None)
    assert judged(SLAG, always(PENETRATION), also=FUSION) == (SLAG, SLAG, PENETRATION)


@pytest.mark.parametrize("kind", [SLAG, UNDERCUT])
def test_shape_neither_keeps_nor_drops_a_flaw(kind):
    for network in always(kind), always(PORE), None:
        assert judged(kind, network, confidence=0.85) == (kind, None, None)
        assert judged(kind, network, confidence=0.5) is None


def test_the_least_confidence_moves_by_little_when_the_likeliest_name_changes():
    points = np.argwhere(np.ones((60, 5)))
    slag, lack, mostly_slag, mostly_lack = (
        least_confidence(Proposal(family, points, np.ones(300), {SLAG: share, FUSION: 1 - share}), Thresholds())
        for family, share in [(Family.SLAG, 1), (Family.PLANAR, 0), (Family.SLAG, 0.51), (Family.PLANAR, 0.49)]
    )
    assert (slag, lack) == pytest.approx((Thresholds().other_agreed, Thresholds().lack))
    assert 0 < mostly_slag - mostly_lack < 0.02


def test_a_doubtful_crack_goes_to_a_person_without_its_name():
    assert judged(CRACK, None, confidence=0.45) == (Kind.OTHER, None, None)
    assert judged(CRACK, None, confidence=0.25) is None


def test_a_released_model_keeps_slag_from_its_lower_threshold():
    assert Thresholds(other=0.9, other_agreed=0.6).of(SLAG) == 0.6


@pytest.mark.parametrize("kind", [FUSION, SLAG, UNDERCUT])
def test_a_line_of_another_name_is_a_crack_if_its_tiles_say_so_and_the_outliner_allows_it(kind):
    assert judged(kind, None, also=CRACK, cracked=True) == (CRACK, None, None)
    assert judged(kind, None, also=CRACK) == (kind, None, None)


@pytest.mark.parametrize("kind", [SLAG, UNDERCUT, PORE])
def test_if_the_outliner_does_not_allow_it_a_mild_name_is_disputed_but_wakes_nobody(kind):
    assert judged(kind, always(PENETRATION), also=FUSION, cracked=True) == (kind, kind, Kind.OTHER)
    assert seriousness(kind, Kind.OTHER, Advice.WITHIN).gravity is Gravity.NEEDS_PERSON
    assert judged(FUSION, None, cracked=True) == (FUSION, None, None)


def test_so_is_a_long_pore_across_the_seam_but_no_other():
    assert judged(PORE, None, also=CRACK, cracked=True, axes=(3, 25)) == (CRACK, None, None)
    assert judged(PORE, None, also=CRACK, axes=(3, 25)) == (PORE, None, None)
    assert judged(PORE, None, also=CRACK, cracked=True, axes=(3, 12)) == (PORE, None, None)
    assert judged(PORE, None, also=CRACK, cracked=True, axes=(25, 3)) == (PORE, PORE, Kind.OTHER)


def test_tiles_can_save_a_faint_crack_but_cannot_veto_a_faint_lack():
    manifest, points = Manifest.model_validate_json(SHIPPED), np.argwhere(np.ones((3, 100)))[:, ::-1]

    def kind(share, outline, answer):
        proposal = Proposal(Family.PLANAR, points, np.ones(300), {CRACK: share, FUSION: 1 - share})
        clues = {"constant": 1, "outline": outline, "length": np.log(8), "off_bead": 0, "outline_pore": -4}
        clues |= {"outline_crack_of_all": np.log(share / (1 - share)), **tile_clues(np.array([answer] * 2))}
        flaw = judge(Evidence(proposal, clues, None), manifest.calibration, manifest.thresholds, None)
        return flaw and flaw.kind

    crack, sound = ([0.97 if label == sure else 0.01 for label in TILE_LABELS] for sure in ("crack", "no_defect"))
    assert (kind(0.9, -0.7, sound), kind(0.9, 0, crack)) == (None, CRACK)
    assert kind(0.05, 0.2, sound) is FUSION


def test_resnet50_is_not_asked_about_a_wide_flaw_so_no_tile_can_veto_it():
    points = np.argwhere(np.ones((40, 60)))
    families = {family for family in Family if tile_spots(Proposal(family, points, np.ones(len(points))))}
    assert families == {Family.PLANAR, Family.SLAG, Family.UNDERCUT, Family.PORE}


def test_no_answer_of_resnet50_would_change_a_settled_line():
    rng, manifest, settled = np.random.default_rng(0), Manifest.model_validate_json(SHIPPED), set()
    rules = manifest.calibration, manifest.thresholds
    for kind in rng.choice([SLAG.value, UNDERCUT.value, FUSION.value], 150):
        points, crack = np.argwhere(np.ones((rng.integers(10, 300), 2))), rng.uniform(0, 0.2)
        family = next(each for each in Family if Kind(kind) in each.value)
        proposal = Proposal(family, points, np.ones(len(points)), {Kind(kind): 1 - crack, CRACK: crack})
        clues = {name: rng.uniform(-2, 5) for name in ("outline", "outline_pore", "outline_crack_of_all")}
        clues |= {"constant": 1, "length": np.log(proposal.length_mm), "off_bead": 0}
        if is_settled(*rules, proposal, clues):
            answers = [
                [0] * len(TILE_CLUES),
                *rng.uniform(*zip(*TILE_CLUES.values(), strict=True), (8, len(TILE_CLUES))),
            ]
            told = (clues | dict(zip(TILE_CLUES, answer, strict=True)) for answer in answers)
            unasked, *asked = (judge(Evidence(proposal, each, None), *rules, None) for each in told)
            assert {(each.kind, each.second_kind) for each in asked} == {(unasked.kind, unasked.second_kind)}
            assert all(abs(each.confidence - unasked.confidence) < 0.02 for each in asked)
            settled.add(unasked.kind)
    assert FUSION in settled


def test_a_wide_flaw_that_fits_no_kind_well_is_other():
    shares = {Kind.BURN_THROUGH: 0.35, Kind.UNDERFILL: 0.35, Kind.ROOT_CONCAVITY: 0.3}
    points = np.argwhere(np.ones((40, 60)))
    proposal = Proposal(Family.HOLE, points, np.ones(len(points)), shares)
    assert judge(Evidence(proposal, {"flaw": 9}, None), CALIBRATION, Thresholds(), NETWORK).kind is Kind.OTHER


def test_a_speck_has_no_shape_to_judge():
    assert judged(PORE, always(SLAG), also=SLAG, axes=(6, 4)) == (PORE, None, None)


@pytest.mark.parametrize(
    ("axes", "place", "name"), [((150, 2), 0, PENETRATION), ((50, 5), 1, UNDERCUT), ((7, 20), 0.3, PORE)]
)
def test_the_shipped_network_knows_plain_shapes(axes, place, name):
    assert judged(SLAG, NETWORK, also=name, axes=axes, place=place)[2] is name


def test_the_shipped_network_leaves_a_round_pore_alone():
    assert judged(PORE, NETWORK, axes=(14, 13), also=SLAG) == (PORE, None, None)


@pytest.mark.parametrize(
    "damage",
    [
        {"hidden": [[1, 2]]},
        {"output": []},
        {"spread": [0] * 9},
        {"mean": [0], "spread": [1], "hidden": [[0, 0]] * 10},
    ],
)
def test_a_damaged_network_is_refused(damage):
    manifest = json.loads(SHIPPED)
    manifest["shape_network"] |= damage
    with pytest.raises(ValidationError, match="shape_network"):
        Manifest.model_validate(manifest)
