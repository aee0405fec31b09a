from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.weld_records import found
from weldwatch.assessment.progressive import SampledJoint, sample_of
from weldwatch.domain import Disposition, Kind
from weldwatch.history.joints import JointFilter, count_joints, find_samples

START = datetime(2026, 3, 1, tzinfo=UTC)


def sample(results, joints=40, percent=5, decided_after=timedelta(hours=1)):
    """One joint is shot each day, and an x is a reject."""
    days = [START + timedelta(days=day) for day in range(len(results))]
    shot = [SampledJoint(percent, at, each == "x", at + decided_after) for at, each in zip(days, results, strict=True)]
    return sample_of(shot + [SampledJoint(percent)] * (joints - len(results)))


@pytest.mark.parametrize(
    ("results", "owed", "is_escalated"),
    [
        ("", 2, False),
        ("..", 0, False),
        (".x", 2, False),
        (".x..", 0, False),
        (".xx.", 2, False),
        (".xxx", 4, False),
        (".xx...", 0, False),
        (".xx..x", 34, True),
        ("xx.x", 36, True),
        ("....x", 2, False),
        (".x...x", 2, False),
    ],
)
def test_what_rejects_call_for(results, owed, is_escalated):
    result = sample(results)
    assert (result.required, result.owed, result.is_escalated) == (2, owed, is_escalated)


def test_joints_shot_before_a_reject_was_known_are_the_random_sample_first():
    result = sample("xx.x", decided_after=timedelta(days=30))
    assert (result.owed, result.is_escalated) == (4, False)


def test_a_share_is_rounded_up():
    assert [sample("", joints, percent).required for joints, percent in ((1, 5), (21, 5), (30, 10), (9, 0))] == [
        1,
        2,
        3,
        0,
    ]


@given(st.text(".x", max_size=12), st.integers(0, 8))
def test_shooting_what_is_owed_without_a_reject_completes_the_sample(results, unshot):
    joints = len(results) + unshot
    owed = sample(results, joints).owed
    assert sample(results + "." * owed, joints).owed == 0
    assert not owed or sample(results + "." * (owed - 1), joints).owed == 1


def test_a_lot_owes_the_films_and_a_root_flaw_calls_for_the_root_welders_joints(records):
    def standing():
        with records.database.connect() as connection:
            assert count_joints(connection, JointFilter()).by_owed["film"] == 0
            return {row.welder: (row.title, row.shot, row.owed) for row in find_samples(connection)}

    rows = [f"L-1,J-{number},W-1,W-2,10%" for number in range(1, 11)]
    records.log("Line,Joint,Root welder,Cap welder,RT %", *rows)
    assert standing() == {"W-1": ("Line L-1", 0, 1), "W-2": ("Line L-1", 0, 1)}
    film = records.film("J-1.jpg", found(Kind.LACK_OF_PENETRATION, 30))
    records.review(film, "confirm", 1)
    records.review(film, "dispose", Disposition.REPAIR)
    assert standing() == {"W-1": ("Line L-1", 1, 2), "W-2": ("Line L-1", 1, 0)}
    records.log("Line,Joint,Root welder,Cap welder,RT %,Lot", *(f"{row},7" for row in rows))
    assert standing() == {"W-1": ("Lot 7", 1, 2), "W-2": ("Lot 7", 1, 0)}
