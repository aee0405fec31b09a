"""The rules, on plain values. A film is written as "segment/suffix:state", and is 243 mm long unless it says."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldwatch.assessment.joint_films import ConfirmedFlaw, JointFilm
from weldwatch.assessment.repair_rates import rate_joint
from weldwatch.assessment.standing import Standing
from weldwatch.assessment.verdict import CoverageStatement, JointVerdict, assess_joint
from weldwatch.domain import Disposition, Kind, Status
from weldwatch.welds.intervals import Span
from weldwatch.welds.weld import Weld

START = datetime(2026, 3, 25, tzinfo=UTC)
STATES = {
    "": Standing(Status.CLEAR, None, Disposition.ACCEPT, True),
    "unread": Standing(Status.CLEAR, None, None, False),
    "lapsed": Standing(Status.SUSPECT, None, Disposition.ACCEPT, False),
    "rejected": Standing(Status.SUSPECT, None, Disposition.REPAIR, True),
    "blurred": Standing(Status.NOT_EVALUABLE, "blurred", None, False),
    "reshoot": Standing(Status.CLEAR, None, Disposition.RESHOOT, True),
}
BIG, SMALL = (Weld(joint="J-1", diameter="pipe", length_mm=mm) for mm in (3192, 688))
PLATE, BARE = Weld(joint="J-1", length_mm=480), Weld(joint="J-1")
NO_LENGTH = "coverage is not known, since no log gives the weld's diameter or length"


def films(text, length_mm=243):
    made = []
    for number, word in enumerate(text.split(), 1):
        name, _, state = word.partition(":")
        segment, _, exposure = name.partition("/")
        at = START + timedelta(hours=number)
        made.append(
            JointFilm(
                id=number,
                name=f"IMG_{number}" if segment == "?" else name,
                digitized_at=at,
                decided_at=at + timedelta(minutes=1),
                standing=STATES[state],
                segment=None if segment == "?" else segment,
                exposure=exposure or None,
                length_mm=length_mm,
            )
        )
    return made


def on_belt(text, *spans):
    return [replace(film, belt=Span(*span)) for film, span in zip(films(text), spans, strict=True)]


def said(weld, shown, statement=None):
    result = assess_joint(weld, films(shown) if isinstance(shown, str) else shown, statement)
    return f"{result.verdict}: {result.owed_in_words}" if result.owed else result.verdict


@pytest.mark.parametrize(
    ("weld", "shown", "verdict"),
    [
        (BIG, "", "no_film: no film"),
        (replace(BIG, rt_percent=5), "", "no_film"),
        (BIG, "?", "incomplete: its films show 243 of 3,192 mm"),
        (BIG, "?:blurred", "incomplete: no usable film; 1 film to be read"),
        (SMALL, "? ? ?", "accepted"),
        (SMALL, "a a b", "incomplete: its films show 486 of 688 mm"),
        (SMALL, "a b ?/R1", "incomplete: its films show 486 of 688 mm"),
        (SMALL, "? ?:unread ?:lapsed", "awaiting_review: 2 films to be read"),
        (BARE, "?:unread", f"awaiting_review: {NO_LENGTH}; 1 film to be read"),
        (None, "?", f"incomplete: {NO_LENGTH}"),
        # Intervals.
        (SMALL, "0-1 1-2", "incomplete: no usable film of 2-0"),
        (BARE, "0-1 1-2", "incomplete: no usable film of 2-0"),
        (BARE, "0-1 1-2 2-0", "accepted"),
        (BIG, "0-1 1-2 2-0", "incomplete: its films show 729 of 3,192 mm"),
        (SMALL, "0-1 2-0", "incomplete: no usable film of 1-2"),
        (SMALL, "0-1 1-0 1-2 2-3", "incomplete: no usable film of 3-0"),
        (SMALL, "1-2 2-3 3-1", "accepted"),
        (SMALL, "A-B B-C", "incomplete: no usable film of C-A"),
        (SMALL, "0-23 23-46 46-69", "accepted"),
        (SMALL, "0-9 9-18 18-27", "accepted"),
        (SMALL, "0-14 14-27", "incomplete: no usable film of 27-0"),
        (SMALL, "23-46 46-0", "incomplete: no usable film of 0-23"),
        (SMALL, "0-1 1-2 2-0 spare", "accepted"),
        (SMALL, "0-1 1-2 2-0:blurred", "incomplete: no usable film of 2-0; 1 film to be read"),
        (PLATE, "0-1 1-2", "accepted"),
        (PLATE, "0-1", "incomplete: its films show 243 of 480 mm"),
        (PLATE, "0-24", "incomplete: no usable film of 24-48"),
        # Repairs.
        (BARE, "0-1:rejected 1-0", "repair: repair of 0-1"),
        (BARE, "0-1:rejected 1-0 0-1/RS", "repair: repair of 0-1"),
        (BARE, "0-1:rejected 1-0 1-0/R1", "repair: repair of 0-1"),
        (BARE, "0-1:rejected 1-0 0-1/R1:unread", "repair: repair of 0-1; 1 film to be read"),
        (BARE, "0-1:rejected 1-0 0-1/R1", "accepted"),
        (BARE, "0-1/R1 1-0 0-1:rejected", "accepted"),
        (BARE, "0-1:rejected 1-0 ?/R1", "accepted"),
        (BARE, "0-1:rejected 1-0:rejected ?/R1", "repair: repair of 0-1, 1-0"),
        (BARE, "0-30:rejected 30-0 10-25/R1", "accepted"),
        (BARE, "0-1:rejected 1-0 0-1/R1:rejected", "repair: repair of 0-1, 0-1 R1"),
        (BARE, "0-1:rejected 1-0 0-1/R1:rejected 0-1/R2", "accepted"),
        (BARE, "0-1:rejected 1-0 0-1/RW", "incomplete: no usable film of 1-0"),
        (SMALL, "0-1:rejected 1-0 a/RW b/RW c/RW", "accepted"),
        (replace(BARE, repairs={"R1": ()}), "0-1 1-0", "incomplete: R1 is logged but not shot"),
        # Reshoots.
        (BARE, "0-1:reshoot 1-0", "incomplete: no usable film of 0-1; reshoot of 0-1"),
        (BARE, "0-1 1-0 0-1:reshoot", "incomplete: reshoot of 0-1"),
        (BARE, "0-1:reshoot 1-0 0-1/RS", "accepted"),
        (BARE, "0-1:reshoot 1-0 0-1:unread", "incomplete: reshoot of 0-1; 1 film to be read"),
        (BARE, "0-1:reshoot 1-0 0-1", "accepted"),
        (BARE, "0-1:blurred 1-0 0-1", "accepted"),
        (PLATE, "?:reshoot ? ?", "accepted"),
        (PLATE, "? ? ?:blurred", "awaiting_review: 1 film to be read"),
    ],
)
def test_verdicts(weld, shown, verdict):
    assert said(weld, shown) == verdict


def test_with_no_scale_a_doubtful_unit_shows_a_gap_and_lengths_prove_nothing():
    assert said(SMALL, films("0-14 14-27", None)) == "incomplete: no usable film of 27-0"
    assert said(SMALL, films("0-35 35-69", None)) == "accepted"
    assert said(SMALL, films("a b c", None)) == "incomplete: coverage is not known, since a film has no scale"


def test_belt_positions_win_over_names_and_lengths():
    assert said(SMALL, on_belt("0-1 1-2 2-0", (-1, 23), (22, 46), (45.5, 0.7))) == "accepted"
    assert (
        said(SMALL, on_belt("0-1 1-2 2-0", (0, 24), (0, 24), (45, 0.2))) == "incomplete: no usable film of belt 24-45"
    )
    assert said(SMALL, [*on_belt("a b", (0, 24), (1, 25)), films("a b c")[2]]).startswith("incomplete")


def test_a_film_with_no_belt_fills_one_gap_at_most():
    unplaced = films("a b c")[2]
    assert said(SMALL, [*on_belt("a b", (0, 24), (23, 47)), unplaced]) == "accepted"
    assert (
        said(SMALL, [*on_belt("a b", (0, 24), (34, 58)), unplaced]) == "incomplete: no usable film of belt 24-34, 58-0"
    )
    named = [*on_belt("0-1 1-2", (0, 24), (0, 24)), films("0-1 1-2 2-0")[2]]
    assert said(SMALL, named).startswith("incomplete")


def test_no_more_than_an_inch_is_forgiven_at_the_end_of_a_large_pipe():
    def up_to(end):
        return [replace(film, length_mm=1600) for film in on_belt("a b", (0, 160), (158, end))]

    assert (said(BIG, up_to(318)), said(BIG, up_to(314))) == ("accepted", "incomplete: no usable film of belt 314-0")


def test_a_lone_film_across_zero_covers_its_own_stretch():
    assert said(BIG, on_belt("?", (317, 22))) == "incomplete: no usable film of belt 22-317"


def test_a_flaw_that_was_passed_over_holds_the_joint_unless_an_accepted_repair_shows_it():
    held = "awaiting_review: a flaw on {} is neither dismissed nor repaired"
    rejected, other, repair = on_belt("?:rejected ? ?/R1", (0, 36), (35, 1), (0, 20))
    assert said(BARE, [replace(rejected, unsettled=[Span(5, 9)]), other, repair]) == "accepted"
    assert said(BARE, [replace(rejected, unsettled=[Span(30, 32)]), other, repair]) == held.format("0-36")
    for shown, verdict in (
        ("0-30:rejected 30-0 0-30/R1", "accepted"),
        ("0-30:rejected 30-0 10-25/R1", held.format("0-30")),
        ("0-30:reshoot 30-0 0-30/RS", held.format("0-30")),
        ("0-30:reshoot 30-0 0-30/RS:rejected 0-30/R1", "accepted"),
    ):
        first, *rest = films(shown)
        assert said(BARE, [replace(first, unsettled=[None]), *rest]) == verdict


def test_a_film_that_may_show_another_weld_asks_for_no_reshoot():
    first, second = films("0-1 1-0:blurred")
    result = assess_joint(BARE, [first, replace(second, is_in_conflict=True)])
    assert (result.open_reshoots, list(result.owed)) == ([], ["conflict", "review"])
    assert rate_joint([replace(first, is_in_conflict=True)]) is None


def test_a_belt_that_seems_to_end_halfway_round_covers_only_its_film():
    assert said(BIG, on_belt("? ?", (0, 24), (23, 2))) == "incomplete: no usable film of belt 47.3-0"


def test_a_repair_must_be_shot_where_the_flaw_was():
    rejected, other, repair = on_belt("?:rejected ? ?/R1", (0, 36), (35, 1), (0, 20))
    for flaw_at, verdict in ((Span(5, 9), "accepted"), (Span(18, 24), "repair: repair of 0-36")):
        flawed = replace(rejected, flaws=[ConfirmedFlaw(Kind.CRACK, belt=flaw_at)])
        assert said(BARE, [flawed, other, repair]) == verdict


def test_two_flaws_may_be_repaired_on_two_films():
    rejected, other, *repairs = on_belt("?:rejected ? ?/R1 ?/R1", (0, 36), (35, 1), (60, 10), (20, 40))
    flawed = replace(rejected, flaws=[ConfirmedFlaw(Kind.CRACK, belt=Span(*each)) for each in ((2, 4), (19.5, 30))])
    assert said(BARE, [flawed, other, repairs[0]]) == "repair: repair of 0-36"
    assert said(BARE, [flawed, other, *repairs]) == "accepted"


def test_a_second_scan_adds_no_length_and_a_conflict_holds_the_joint():
    first, second = films("a b")
    assert said(PLATE, [first, replace(second, rescan_of=1)]) == "incomplete: its films show 243 of 480 mm"
    assert said(PLATE, [first, replace(second, is_in_conflict=True)]) == "awaiting_review: a film may show another weld"


def test_a_statement_of_coverage_holds_only_while_its_films_are_usable():
    statement = CoverageStatement(frozenset({1, 2}), "inspector1", START, "two elliptical shots")
    assert said(SMALL, "a b", statement) == "accepted"
    assert said(SMALL, "a b:unread", statement) == "awaiting_review: 1 film to be read"
    assert said(SMALL, "a", statement).startswith("incomplete")
    assert said(SMALL, "a b:reshoot b/RS", statement).startswith("incomplete")


@pytest.mark.parametrize(
    ("kinds", "roots", "charged"),
    [
        ([Kind.LACK_OF_PENETRATION], ["w1"], {"W-1": 10}),
        ([Kind.LACK_OF_PENETRATION], [], {"W-1": 10, "W-2": 10}),
        ([Kind.LACK_OF_PENETRATION, Kind.SLAG], ["W-1"], {"W-1": 20, "W-2": 10}),
        ([], ["W-1"], {"W-1": 0, "W-2": 0}),
    ],
)
def test_a_root_flaw_is_charged_to_the_root_welder(kinds, roots, charged):
    flaws = [ConfirmedFlaw(kind, 1, 50 * place, 10) for place, kind in enumerate(kinds)]
    rating = rate_joint([replace(films("a:rejected")[0], flaws=flaws, welders=["W-1", "W-2"])], roots)
    assert {name: each.rejected_length_mm for name, each in rating.by_welder.items() if each.is_rejected} == charged
    assert rating.overall.is_rejected


WORDS = st.builds(
    "{}/{}:{}".format,
    st.sampled_from(["0-1", "1-2", "2-0", "0-23", "46-5", "A-B", "a", "?"]),
    st.sampled_from(["", "", "RS", "R1", "R1RS", "RW"]),
    st.sampled_from(["", "", *STATES]),
)


@given(st.lists(WORDS, max_size=7), st.sampled_from([BIG, SMALL, PLATE, BARE, None]), st.randoms())
def test_accepted_means_nothing_unread_or_owed_in_any_order(words, weld, dice):
    shown = films(" ".join(words))
    result = assess_joint(weld, shown)
    assert assess_joint(weld, dice.sample(shown, len(shown))).verdict is result.verdict
    assert (result.verdict is JointVerdict.ACCEPTED) == (not result.owed)
    if result.verdict is JointVerdict.ACCEPTED:
        assert result.covered_percent == 100
        latest = max(film.stage for film in shown if film.is_usable)
        assert all(film.is_accepted for film in shown if film.is_usable and film.stage == latest)


@pytest.mark.parametrize(
    ("weld", "shown", "percent"),
    [
        (BIG, on_belt("?", (106, 130)), 8),
        (BARE, on_belt("?", (106, 130)), None),
        (None, on_belt("a b", (0, 24), (24, 48)), None),
        (BIG, films("0-1 1-2"), None),
        (BARE, films("A-B B-C"), None),
        (BARE, films("0-1 2-3 3-0"), 75),
        (BARE, films("0-1 1-0"), 100),
    ],
)
def test_the_share_covered_is_given_only_where_the_end_of_the_weld_is_known(weld, shown, percent):
    assert assess_joint(weld, shown).covered_percent == percent
