"""Films that may not show the weld that they are filed under: by their lead letters, or by their beads."""

import numpy as np
import pytest

from support.beads import band, bead, disguised
from support.weld_records import found, lettered
from weldwatch.domain import Belt, BeltMark, Disposition, Kind
from weldwatch.errors import InputError
from weldwatch.history import HistoryFilter, iter_films
from weldwatch.records.assigning import likeliest_joints, require_logged
from weldwatch.welds.identity import Identity


def codes(row):
    return [reason.code for reason in row.reasons]


def accept(records, *films):
    for film_id in films:
        records.review(film_id, "dispose", Disposition.ACCEPT, "read on the light box")


def test_a_later_log_matches_the_lettering_and_a_new_neighbour_can_unmatch_it(records):
    film_id = records.film("IMG_0001.JPG", lettering=(lettered("7-KP012-004-A2-?B"), lettered("6 FE JB")))
    assert records.row(film_id).joint is None
    records.log("Joint,Welder", "7-KP012-004-A2-1B,W-1", "7-KP012-005-A2-1B,W-2")
    row = records.row(film_id)
    assert (row.joint, row.identified_by, row.welders) == ("7-KP012-004-A2-1B", "lettering", ("W-1",))
    records.log("Joint", "7-KP012-004-A2-2B", name="more.csv")
    assert records.row(film_id).unmatched.startswith("it fits several joints")

    for text, count in (("kp 012/004", 1), ("6fe", 1), ("KP013", 0), ("%", 0)):
        assert len(list(iter_films(records.database, HistoryFilter(lettering=text)))) == count


def test_a_film_from_beyond_the_stake_waits_for_its_own_row_in_the_log(sqlite_records):
    sqlite_records.log("Joint,Welder", "031-001,W-1")
    film_id = sqlite_records.film("IMG_0001.JPG", lettering=(lettered("031+001"),))
    assert (sqlite_records.row(film_id).joint, sqlite_records.row(film_id).welders) == ("031+001", ())
    sqlite_records.log("Joint,Welder", "031+001,W-2", name="more.csv")
    assert sqlite_records.row(film_id).welders == ("W-2",)


def test_lead_letters_spell_a_roman_numeral_with_the_letter_i(sqlite_records):
    joints = [f"KP\N{ROMAN NUMERAL TWO}-AB12+T{number:03}" for number in range(1, 5)]
    film_id = sqlite_records.film("IMG_0001.JPG", lettering=(lettered("KPII-AB12+T002"),))
    sqlite_records.log("Joint", *(f"7-KP{number:03}-A2" for number in range(60)), *joints)
    assert sqlite_records.row(film_id).joint == joints[1]


def test_a_conflict_holds_the_film_and_its_joint_until_a_person_sets_the_joint(records):
    records.log("Joint", "J-14", "J-15")
    film_id = records.film("J-14_a.jpg")
    accept(records, film_id)
    records.inspect(film_id, lettering=(lettered("J15"),))
    row = records.row(film_id)
    assert (row.joint, row.identity_conflict, row.decided, codes(row)) == ("J-14", "J-15", False, ["identity_conflict"])
    with pytest.raises(InputError, match="lead letters say J-15"):
        accept(records, film_id)

    records.review(film_id, "set_joint", "J-15")
    row = records.row(film_id)
    assert (row.joint, row.identity_conflict, row.status) == ("J-15", None, "clear")


def test_an_acceptance_does_not_follow_a_film_to_a_joint_that_its_letters_deny(sqlite_records):
    records = sqlite_records
    records.log("Joint", "J-14", "J-15")
    film_id = records.film("IMG_0001.JPG", lettering=(lettered("J14"),))
    accept(records, film_id)
    records.review(film_id, "set_joint", "J-14", None, "", "0-30")
    assert records.row(film_id).decided
    records.review(film_id, "set_joint", "J-15")
    assert not records.row(film_id).decided
    accept(records, film_id)
    assert records.row(film_id).decided


def test_one_weld_under_two_joints_reopens_both_until_one_is_filed_rightly(records):
    records.log("Joint", "J-1", "J-2", "J-3")
    first, stranger = records.film("J-1_a.jpg", **bead(1)), records.film("J-3_a.jpg", **bead(2))
    accept(records, first)
    copy = records.film("J-2_a.jpg", **bead(1, 60, 330, disguised))
    rows = [records.row(each) for each in (first, copy, stranger)]
    assert [row.same_weld_as for row in rows] == [(copy,), (first,), ()]
    assert (rows[0].reason, rows[0].decided) == ("it shows the same weld as a film of J-2", False)

    with pytest.raises(InputError, match="although it shows the same weld as a film of J-1"):
        records.review(copy, "dispose", Disposition.ACCEPT)

    records.review(copy, "set_joint", "J-1")
    assert (records.row(first).decided, records.row(first).same_weld_as) == (True, ())
    assert (records.row(copy).rescan_of, records.row(first).rescan_of) == (first, None)

    records.review(copy, "set_joint", None)
    records.inspect(copy, **bead(3))
    assert (records.row(first).same_weld_as, records.row(copy).reasons) == ((), ())


def test_neighbours_may_overlap_and_a_log_tells_whether_copies_matter(sqlite_records):
    records = sqlite_records
    stretches = {"J-1_a": (0, 400), "J-1_b": (260, 660), "J-2_a": (0, 240)}
    first, neighbour, copy = (records.film(f"{name}.jpg", **bead(1, *span)) for name, span in stretches.items())
    assert [records.row(each).same_weld_as for each in (first, neighbour)] == [(copy,), ()]
    assert codes(records.row(copy)) == []
    records.log("Joint", "J-1", "J-2")
    assert [codes(records.row(each)) for each in (first, neighbour, copy)] == [["same_weld"], [], ["same_weld"]]
    assert records.row(neighbour).rescan_of is None


def test_a_rescan_is_not_added_to_its_first_scan(sqlite_records):
    records = sqlite_records
    records.log("Joint,Thickness,Code,Weld length", "J-1,10,API 1104,2000")
    flaw = found(Kind.LACK_OF_FUSION, 15)
    first, again = (
        records.film("J-1_a.jpg", flaw, **bead(1)),
        records.film("J-1_b.jpg", flaw, **bead(1, change=disguised)),
    )
    assert [records.advice(each) for each in (first, again)] == [["within"]] * 2
    records.film("J-1_c.jpg", flaw, **bead(2))
    assert records.advice(first) == ["needs_person"]


def belt(start):
    marks = (BeltMark(number=start, at=(0, 500)), BeltMark(number=start + 30, at=(8000, 500)))
    return {"belts": (Belt(marks=marks),)}


def with_a_repair(levels):
    return np.hstack([levels[:, :150], band(9)[:, :130], levels[:, 280:]])


@pytest.mark.parametrize(
    ("name", "shown", "is_flagged"),
    [
        ("J-1R1_a.jpg", lambda: bead(1, change=with_a_repair), False),
        ("J-1R1_a.jpg", lambda: bead(2), True),
        ("J-1R1_a.jpg", lambda: bead(2, stop=100), True),
        ("J-1R1_a.jpg", lambda: bead(1, stop=100), False),
        ("J-1R1_b.jpg", lambda: bead(2), False),
        ("J-1RW_a.jpg", lambda: bead(2), False),
        ("J-1R1.jpg", lambda: bead(2) | belt(65), True),
        ("J-1R1.jpg", lambda: bead(2) | belt(90), False),
    ],
)
def test_a_repair_must_show_its_originals_bead_where_both_show_one_stretch(sqlite_records, name, shown, is_flagged):
    sqlite_records.log("Joint", "J-1")
    repair = sqlite_records.film(name, **shown())
    sqlite_records.film("J-1_a.jpg", **bead(1), **belt(60))
    assert codes(sqlite_records.row(repair)) == ["repair_of_another_weld"] * is_flagged


def test_a_joint_that_is_a_bare_number_is_offered_and_never_assigned(sqlite_records):
    sqlite_records.log("Line,Joint", "L-104,14", "L-104,15", "L-200,14", "L-104,16", "L-9,P-20")
    film_id = sqlite_records.film("IMG_0001.JPG", lettering=(lettered("10 15 20"), lettered("L-104 W14")))
    with sqlite_records.database.connect() as connection:
        offers = [(each.line, each.joint) for each in likeliest_joints(connection, film_id)]
    assert (sqlite_records.row(film_id).joint, offers) == (None, [("L-104", "14"), ("L-104", "15"), ("L-200", "14")])


def test_a_name_that_was_read_as_two_lines_is_offered_first(sqlite_records):
    sqlite_records.log("Joint", "SLV A1", "SLV A11", "SLV A12", "SLV B11")
    film_id = sqlite_records.film("IMG_0001.JPG", lettering=(lettered("SLV"), lettered("B11")))
    with sqlite_records.database.connect() as connection:
        assert likeliest_joints(connection, film_id)[0].joint == "SLV B11"


@pytest.mark.parametrize("typed", ["RG007+021", "RG0O7+012", "RG07+012", "RG007+0122", "RG007-012"])
def test_a_joint_typed_with_one_slip_is_refused_with_the_logged_one(sqlite_records, typed):
    sqlite_records.log("Line,Joint", "L-1,RG007+012", "L-1,RG118+345")
    identity = Identity(joint=typed)
    with sqlite_records.database.connect() as connection, pytest.raises(InputError, match=r"has L-1 RG007\+012\.$"):
        require_logged(connection, identity)
