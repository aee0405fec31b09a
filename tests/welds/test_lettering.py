"""Matching lead letters to the weld log. In a reading, a small letter is doubtful, and so is a digit after `~`."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldwatch.domain import Box, Lettering, Page, Status
from weldwatch.welds.identity import Clues
from weldwatch.welds.lead_lines import Line
from weldwatch.welds.lettering import JointIndex, Lead
from weldwatch.welds.merging import group_by_joint
from weldwatch.welds.weld import Weld

LONG = ["7-KP012-004-A2-1B", "7-KP012-005-A2-1B", "7-KP012-008-A2-1B", "7-KP013-004-A2-1B"]
SHORT = ["J-1", "J-14", "J-14A", "J-15", "J-145", "85", "FW-2", "FW-2-1"]


def line(text):
    characters = re.findall(r"~?.", text)
    confidences = tuple(0.7 if each[0] == "~" or each.islower() else 0.99 for each in characters)
    return Line("".join(each[-1] for each in characters).upper(), confidences)


def identify(lettering, logged=LONG + SHORT, path="IMG_0412.JPG", beside=(), **more):
    log = group_by_joint(each if isinstance(each, Weld) else Weld(joint=each) for each in logged)
    own, *others = (
        Lead(tuple(map(line, filter(None, each.split("|")))), JointIndex(log)) for each in (lettering, *beside)
    )
    clues = Clues(relative_path=path, lead=own, leads_beside=tuple(others), part=1 if beside else None, **more)
    return clues.identify({key: log[key] for key in clues.joint_keys if key in log})


@pytest.mark.parametrize(
    ("lettering", "joint"),
    [
        ("85|7-KP012- 004 -A2-1B|6 FE JB", LONG[0]),
        ("914X12 7KPO12-OO5-A2-IB 2026", LONG[1]),
        ("?KP013-00 4-?2-1B97080", LONG[3]),
        ("7-KP012-004-A2|7-KP01", LONG[0]),
        ("7-KP0~12-004-A2-1B", LONG[0]),
        ("7-KPu12-004-Ap2-1B", LONG[0]),
        ("7-K7012-004-A2-1B", None),
        ("7-KP012-00S-A2-1B", None),
        ("7-KP012-00~5-A2-1B", None),
        ("7-KP012-00?-A2-1B", None),
        ("7-KP012-00", None),
        ("7-KP012-006-A2-1B", None),
        ("7-KP012-0045-A2-1B", None),
        ("7-KP012-004-A2-2B", None),
        ("7-KP012G-004-A2-1B", None),
        ("7-KP012-004-A2-1BX", None),
        ("7-KP012-004-A2-1B|7-KP012-006-A2-1B", None),
        ("P9 J14 W07", "J-14"),
        ("J 14A", "J-14A"),
        ("J1 45", "J-1"),
        ("FW-2-1", "FW-2-1"),
        *((unclear, None) for unclear in ("J-1?", "J-1~4", "J-16", "J-14B", "SJ-14", "J-14|J-15", "80 85 90", "")),
    ],
)
def test_a_joint_is_given_only_if_what_tells_it_apart_was_read(lettering, joint):
    found = identify(lettering)
    assert (found.joint, found.by, found.is_lettered) == (joint, joint and "lettering", bool(joint))


def test_a_hidden_character_matters_once_a_logged_joint_differs_in_it():
    assert identify("7-KP012-004-A2-?B", [*LONG, "7-KP012-004-A2-2B"]).joint is None
    assert identify("7-KP012-004-A2-1B", [*LONG, "7-KP012-004-A2-1BR"]).joint == LONG[0]
    assert identify("7-KP012-004-A2-1BR", [*LONG, "7-KP012-004-A2-1BR"]).joint == "7-KP012-004-A2-1BR"


def test_in_a_very_long_name_a_dash_may_be_read_as_a_letter():
    log = ["NORTH-KP012-004-AB-2-WG"]
    assert identify("NORTH-KP012-004-ABP2-WG", log).joint == log[0]
    assert identify("NORTH-KP012-004-ABP-2-WG", log).joint is None


@given(
    st.sampled_from(["J-{}", "W{}A", "7-KP012-{:03}-A2-1B", "LINE4-WELD-{}", "{}-NORTH-SPOOL", "UNIT22-W{}-A"]),
    st.integers(1, 130),
    st.sets(st.integers(1, 130), min_size=20),
    st.sets(st.integers(0, 17), max_size=3),
)
def test_hidden_characters_never_give_another_joint_or_a_conflict(form, number, logged, hidden):
    name, log = form.format(number), [form.format(each) for each in logged]
    lettering = "".join("?" if place in hidden else each for place, each in enumerate(name))
    assert identify(lettering, log).joint in (None, name)
    assert identify(lettering, {*log, name}, f"{name}.jpg").conflict is None
    assert identify(name, {*log, name}).joint == name


@pytest.mark.parametrize(
    ("path", "lettering", "conflict"),
    [
        (f"{LONG[0]}_a.jpg", LONG[1], LONG[1]),
        (f"{LONG[0]}_a.jpg", "7-KP012-006-A2-1B", "7-KP012-006-A2-1B"),
        (f"{LONG[0]}_a.jpg", "7-KP042G-004-A2-1B", "7-KP042G-004-A2-1B"),
        (f"{LONG[0]}_a.jpg", "7-KP012-004-A97080", None),
        ("J-14_a.jpg", LONG[1], LONG[1]),
        ("J-14_a.jpg", "J-16 W07", "J-16"),
        ("J-14_a.jpg", "J-145", "J-145"),
        ("FW-2_a.jpg", "FW-2-1", "FW-2-1"),
        ("J-99_a.jpg", "J-14", "J-14"),
        (f"{LONG[0]}_a.jpg", "7-KP012-00~6-A2-1B", None),
        (f"{LONG[0]}_a.jpg", "7-xc012-002-hS-1B", None),
        ("J-14_a.jpg", "J-14 J-15", "J-15"),
        ("J-14_a.jpg", "J-14|85|J-15", "J-15"),
        ("J-14_a.jpg", "J-14|J-16", None),
        (f"{LONG[0]}_a.jpg", f"{LONG[0]}|7-KP012-006-A2-1B", "7-KP012-006-A2-1B"),
        (f"{LONG[0]}_a.jpg", f"{LONG[0]}|7-KP012-00", None),
        ("85_a.jpg", "80|86|90", None),
    ],
)
def test_a_film_stays_under_its_name_and_says_what_its_letters_do(path, lettering, conflict):
    found = identify(lettering, path=path)
    assert (found.joint, found.conflict) == (path.removesuffix("_a.jpg"), conflict)
    assert identify(lettering, path=path, given_joint=found.joint).conflict is None


def test_the_line_and_the_suffix_are_read_too():
    log = [Weld(line="L-104", joint="J-14"), Weld(line="L-200", joint="J-14"), Weld(line="L-104", joint="J-15")]
    assert identify("L200 J14", log).line == "L-200"
    assert identify("J14", log).unmatched.code == "several_joints"
    assert identify("L200 J15", log).joint is None
    assert identify("L200 J15", log, "J-15.jpg").conflict == "L200 J-15"
    assert [identify(text).exposure for text in ("J14R1", "J14|R2", "J14 RS", "J14|r1")] == ["R1", "R2", "RS", None]


@pytest.mark.parametrize("pattern", ["{joint}_{segment}", "{joint}", "{line}_{joint}", "{joint}/*"])
@pytest.mark.parametrize("name", ["IMG_0412.JPG", "DSC_0007.NEF", "Scan_12.tif", "PXL_20260325_101500123.jpg"])
def test_a_cameras_name_is_never_a_joint(pattern, name):
    assert identify("", path=f"100CANON/{name}", patterns=(pattern,)).joint is None
    found = identify("J-14", path=f"100CANON/{name}", patterns=(pattern,))
    assert (found.joint, found.conflict) == ("J-14", None)


@pytest.mark.parametrize(
    ("own", "beside", "expected"),
    [
        ("J-14", "J-15", ("J-14", "a, film 1", None)),
        ("J-15", "J-14", ("J-15", None, None)),
        ("J-16", "J-14", (None, None, None)),
        ("", "J-14", ("J-14", "a, film 1", None)),
        ("", "J-15", (None, None, None)),
        ("J-15", "J-15", ("J-14", "a, film 1", "J-15")),
    ],
)
def test_the_name_of_a_picture_need_only_fit_one_of_its_films(own, beside, expected):
    found = identify(own, path="J-14_a.jpg", beside=[beside])
    assert (found.joint, found.segment, found.conflict) == expected


@pytest.mark.parametrize("between", ["|", " "])
@pytest.mark.parametrize(
    ("own", "other"), [(LONG[0], LONG[1]), (LONG[0], "7-KP012-006-A2-1B"), (LONG[0], "XE-NB057-010"), ("J-14", "J-15")]
)
def test_lettering_of_two_joints_never_passes_for_one_of_them(own, other, between):
    lettering, logged = own + between + other, [*LONG, *SHORT, "XE-NB057-010"]
    assert identify(lettering, logged).joint is None
    assert identify(lettering, logged, path=f"{own}.jpg").conflict == other


def test_a_name_that_is_laid_twice_or_beside_a_stamp_is_one_joint():
    assert identify(f"{LONG[0]} {LONG[0]}|FW-2", path=f"{LONG[0]}.jpg").conflict is None


def test_one_page_of_another_joint_is_a_conflict():
    log = group_by_joint([Weld(joint="J-14"), Weld(joint="J-15")])
    pages = tuple(Lead((line(text),), JointIndex(log)) for text in ("J14", "J15"))
    lead = Lead((line("J14"), line("J15")), JointIndex(log))
    assert Clues(relative_path="J-14.tif", lead=lead, leads_of_pages=pages).identify(log).conflict == "J15"


def test_lettering_that_the_films_edge_cuts_is_not_taken_for_whole():
    lettering = [Lettering(text="J-1", confidences=(1, 1, 1), box=Box(x, 20, 150, 60)) for x in (400, 845)]
    film = ((0, 0), (1000, 0), (1000, 300), (0, 300))
    page = Page(width=1200, height=300, status=Status.CLEAR, strips=(film,), lettering=tuple(lettering))
    assert [each.text for each in Line.all_on(page)] == ["J-1", "J-1?"]


@pytest.mark.parametrize(
    ("lettering", "path", "joint", "conflict"),
    [
        ("7-KP012 + 004-A2", "IMG_1.JPG", "7-KP012+004-A2", None),
        ("7-KP012~+004-A2", "IMG_1.JPG", None, None),
        ("7-KP012-004-A2", "IMG_1.JPG", None, None),
        ("7-KP012-004-A2", "7-KP012+004-A2.jpg", "7-KP012+004-A2", None),
        ("7-KP012-004-A2", "7-KP012-004-A2.jpg", "7-KP012-004-A2", None),
        ("7-KP012+004-A2", "7-KP012-004-A2.jpg", "7-KP012-004-A2", "7-KP012+004-A2"),
    ],
)
def test_the_joints_on_either_side_of_a_stake_are_two(lettering, path, joint, conflict):
    found = identify(lettering, ["7-KP012+004-A2", "7-KP012-004-A2"], path)
    assert (found.joint, found.conflict) == (joint, conflict)


@pytest.mark.parametrize(
    ("lettering", "logged", "joint", "conflict"),
    [
        ("F031+001", "F031-001", "F031+001", "F031+001"),
        ("7-KP012 + 004-A2", "7-KP012-004-A2", "7-KP012+004-A2", "7-KP012+004-A2"),
        ("F031-001", "F031+001", None, None),
        ("F031 001", "F031+001", "F031+001", None),
        ("+F031-001", "F031-001", "F031-001", None),
        ("85 031 + 001 90", "031+001", "031+001", None),
        ("031+001", "031-001", "031+001", "031+001"),
        *((unclear, "031+001", None, None) for unclear in ("031 001", "031+00~1", "031+0012", "7-031+001")),
        ("2021-04-28", "2021-04", None, None),
        ("10-15", "10-15", None, None),
        ("12521", "12521", None, None),
    ],
)
def test_signs_count_when_only_one_joint_is_logged(lettering, logged, joint, conflict):
    found = identify(lettering, [logged])
    assert (found.joint, bool(found.weld)) == (joint, joint == logged)
    assert identify(lettering, [logged], f"{logged}.jpg").conflict == conflict
