import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldwatch.config import load_settings
from weldwatch.domain import FilmTags
from weldwatch.errors import SettingsError
from weldwatch.welds.identity import Clues
from weldwatch.welds.weld import Weld

WELDS = [
    *(Weld(line="L-1", joint=joint) for joint in ("J-1", "J-14", "J-14A", "7", "FW-2", "FW-2-1", "S-5", "Süd-3")),
    Weld(line="L-2", joint="S-5"),
]


def identify(path, welds=WELDS, **more):
    clues = Clues(relative_path=path, **more)
    return clues.identify({key: [weld for weld in welds if weld.key[2] == key] for key in clues.joint_keys})


@pytest.mark.parametrize(
    ("path", "joint", "segment", "exposure"),
    [
        ("J-14_a.jpg", "J-14", "a", None),
        ("2026/j14 0-30.TIF", "J-14", "0-30", None),
        ("J-1.jpg", "J-1", None, None),
        ("J-14A_b.jpg", "J-14A", "b", None),
        ("J-14R1_a.jpg", "J-14", "a", "R1"),
        ("J-14AR1.jpg", "J-14A", None, "R1"),
        ("J-14_a_R02.jpg", "J-14", "a", "R2"),
        ("J-14-RW1RS1-c.jpg", "J-14", "c", "RWRS"),
        ("J-14_rs.jpg", "J-14", None, "RS"),
        ("J-14_a (2).jpg", "J-14", "a 2", None),
        ("J-14 (R1) (0-30).jpg", "J-14", "0-30", "R1"),
        ("J-14_root.jpg", "J-14", "root", None),
        ("Su\u0308d-3_a.jpg", "Süd-3", "a", None),
        *((path, None, None, None) for path in ("J-140.jpg", "J-1b.jpg", "J-1.5_a.jpg", "IMG_7.jpg", "J-1/x.jpg")),
    ],
)
def test_a_name_starts_with_a_whole_joint(path, joint, segment, exposure):
    found = identify(path)
    assert (found.joint, found.segment, found.exposure) == (joint, segment, exposure)
    assert (found.unmatched is None) == (joint is not None)


@given(st.integers(1, 150), st.sets(st.integers(1, 150)), st.sampled_from(["", "_a", " 1", "R1", "-RS_2"]))
def test_a_film_never_joins_another_number(number, logged, rest):
    found = identify(f"J-{number}{rest}.jpg", [Weld(joint=f"J-{each}") for each in logged])
    assert found.joint == (f"J-{number}" if number in logged else None)


def test_a_film_that_fits_several_joints_stays_unmatched():
    assert identify("S-5_a.jpg").unmatched.text == "it fits several joints: L-1 S-5, L-2 S-5"
    assert identify("L-1/FW-2-1_a.jpg").weld is None
    assert identify("L-1/L-2/S-5_a.jpg").weld is None
    assert identify("L-2/S-5_a.jpg").line == "L-2"


def test_a_film_in_another_lines_folder_waits_for_that_lines_joint():
    for patterns in (), ("{joint}_*",):
        waiting = identify("L-2/J-14_a.jpg", patterns=patterns)
        assert waiting.weld is None
        assert waiting.unmatched.text == "it is in the folder L-2, but the weld log has its joint only as L-1 J-14"
    assert identify("L-2/J-14_a.jpg", [*WELDS, Weld(line="L-2", joint="J-14")]).line == "L-2"
    assert identify("L-2/J-14_a.jpg", given_joint="J-14").line == "L-1"
    assert identify("week 2/J-14_a.jpg").line == "L-1"
    assert identify("2026/J-14_a.jpg", [Weld(line="104", joint="J-14")]).line == "104"
    assert identify("P-7/J-14_a.jpg", [Weld(project="P-7", line="P-104", joint="J-14")]).line == "P-104"


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("{project}/{line}/{joint}_{segment}", "2026/P9/L-2/S-5_a_R1.jpg", ("P9", "L-2", "S-5", "a", "R1", True)),
        ("{line}\\{joint}\\*.jpg", "l1/J-14R2/IMG_0001.JPG", (None, "L-1", "J-14", None, "R2", True)),
        ("{line}_{joint}_*", "L-1_J-1_a_R1.png", (None, "L-1", "J-1", None, "R1", True)),
        ("{line}/{joint}", "L-9/J-14.jpg", (None, "L-9", "J-14", None, None, False)),
        (r"W(?P<joint>\d+)(?:-rep(?P<repair>\d))?", "x/W7-rep2.jpg", (None, "L-1", "7", None, "R2", True)),
        ("{line}/{joint}_{segment}", "J-14_a.jpg", (None, None, None, None, None, False)),
    ],
)
def test_patterns(pattern, path, expected):
    found = identify(path, patterns=(pattern,))
    assert (found.project, found.line, found.joint, found.segment, found.exposure, bool(found.weld)) == expected


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("{line}_x", "names no joint"), ("{joint}_{seam}", "the field 'seam'"), ("(?P<joint>", "not a pattern")],
)
def test_a_bad_pattern_is_refused_at_once(pattern, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(name_patterns=[pattern])


def test_a_person_outranks_a_pattern_which_outranks_tags_which_outrank_the_name():
    tags = FilmTags(component="L-2", component_id="S-5", repair="1")
    tagged = identify("J-1_a.dcm", tags=tags)
    assert (tagged.by, tagged.weld.label, tagged.exposure) == ("diconde", "L-2 S-5", "R1")
    assert identify("J-1_a.dcm", tags=FilmTags(component_id="X")).joint == "J-1"
    assert identify("scan.dcm", tags=FilmTags(component_id="X")).joint == "X"
    assert identify("J-1_a.dcm", tags=tags, patterns=("{joint}_*",)).joint == "J-1"
    given = identify("J-1_R1_a.dcm", patterns=("{joint}_*",), given_joint="s5", given_line="L-1")
    assert (given.by, given.weld.label, given.exposure) == ("person", "L-1 S-5", "R1")
