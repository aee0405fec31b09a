"""Flaws that people draw, redraw, split and join, and taking that back."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.databases import on_sqlite
from support.review_lab import HEIGHT, WIDTH, flag
from weldwatch.assessment.drawing import Sketch, extent_of
from weldwatch.domain import Box, Disposition, Form, Kind, Page, Status
from weldwatch.errors import InputError
from weldwatch.records.weld_logs import import_log
from weldwatch.store.agreement import Agreement, agreement_by_month

PAGE = Page(width=WIDTH, height=HEIGHT, status=Status.CLEAR)


def line(start, end, width=6):
    return Sketch(Form.LINE, (start, end), width)


def sizes(lab, film):
    return [(row.number, row.label, row.review, row.length_mm, row.machine_length_mm) for row in lab.indications(film)]


@given(st.floats(0, 2 * math.pi), st.floats(60, 300), st.floats(4, 20))
def test_a_flaw_measures_the_same_at_any_slant_as_a_line_and_as_an_outline(angle, length, width):
    drawn = extent_of(line((700, 350), (700 + length * math.cos(angle), 350 + length * math.sin(angle)), width), PAGE)
    traced = extent_of(Sketch(Form.OUTLINE, drawn.outlines[0]), PAGE)
    assert (drawn.length, drawn.width) == pytest.approx((length, width))
    assert (traced.length, traced.width) == pytest.approx((length, width), abs=2)


@on_sqlite
def test_a_box_only_bounds_a_size(lab):
    (lab.settings.data / "log.csv").write_text(
        "Joint,Thickness,Code,Diameter (mm)\n" + "\n".join(f"J-{n},10,API 1104,610" for n in range(9))
    )
    import_log(lab.database, lab.settings.data / "log.csv", lab.settings)
    joints = iter(range(9))

    def advice(sketch, *flags):
        film = lab.add_film(*flags, name=f"J-{next(joints)}.png")
        lab.decide(film, "draw", Kind.LACK_OF_FUSION, sketch)
        ruling = lab.indications(film)[-1].ruling
        return ruling.advice, ruling.measured, ruling.why and ruling.why.code

    assert advice(line((300, 260), (520, 440))) == ("exceeds", 28.43, None)
    assert advice(Box(300, 260, 220, 180)) == ("needs_person", 28.43, "only_a_box")
    assert advice(Box(300, 260, 202, 162))[:2] == ("needs_person", 25.89)
    assert advice(Box(300, 260, 120, 90)) == ("within", 15, None)
    assert advice(Box(300, 260, 300, 20)) == ("exceeds", 30, None)
    assert advice(Box(300, 330, 200, 20), flag("lack_of_fusion", 600))[0] == "exceeds"
    assert advice(Box(300, 330, 200, 20), flag("lack_of_fusion", 350))[::2] == ("needs_person", "only_a_box")


def test_edits_are_one_finding_each_outlast_a_new_inspection_and_can_be_undone(lab):
    flags = [flag("slag", 100), flag("slag", 400), flag("lack_of_fusion", 500), flag("crack", 900)]
    film = lab.add_film(*flags)
    lab.decide(film, "confirm", 2)
    states = [sizes(lab, film)]
    for edit in (
        ("draw", None, line((100, 340), (130, 340)), 1, "", [1]),
        ("join", [2, 3]),
        ("split", 4, (950, 335)),
        ("draw", Kind.PORE, Sketch(Form.CIRCLE, ((1200, 340), (1212, 356)))),
        ("dismiss", 6),
    ):
        lab.decide(film, *edit)
        states.append(sizes(lab, film))
    assert [each.summary for each in lab.trail(film)[1:5]] == [
        "Redrew 1, slag",
        "Joined 2 and 3 as 2, lack of fusion",
        "Split 4, crack",
        "Split off 5, crack",
    ]
    edited = [
        (1, "slag", "confirmed", 3, 8),
        (2, "lack of fusion", "confirmed", pytest.approx(18, abs=0.1), 16),
        (4, "crack", "confirmed", pytest.approx(5, abs=0.2), 8),
        (5, "crack", "confirmed", pytest.approx(3, abs=0.3), 8),
    ]
    assert states[-1] == [*edited, (6, "pore", "dismissed", 2, None)]
    now = lab.trail(film)[-1].decided_at
    assert lab.read(agreement_by_month, lab.settings.calendar, now, 1)[0].total == Agreement(confirmed=4)

    with pytest.raises(InputError, match="inspector1's, so you cannot undo it"):
        lab.decide(film, "undo", by="inspector2")
    for state in states[-2::-1]:
        lab.decide(film, "undo")
        assert sizes(lab, film) == state

    lab.decide(film, "draw", None, line((100, 340), (130, 340)), replaces=[1])
    lab.decide(film, "join", [2, 3])
    lab.decide(film, "split", 4, (950, 335))
    lab.decide(film, "dispose", Disposition.REPAIR)
    with pytest.raises(InputError, match="only decisions on indications"):
        lab.decide(film, "undo")
    for _ in range(2):
        lab.inspect(film, *flags)
        assert sizes(lab, film) == edited
    assert lab.film(film).decided


@on_sqlite
def test_a_persons_size_is_never_replaced_by_the_machines(lab):
    film = lab.add_film()
    lab.decide(film, "draw", Kind.SLAG, line((100, 340), (222, 340), 20))
    lab.decide(film, "draw", Kind.SLAG, Box(500, 330, 122, 20))
    lab.inspect(film, flag("slag", 100), flag("slag", 500))
    assert sizes(lab, film) == [(number, "slag", "confirmed", 12.2, 8) for number in (1, 2)]
    assert [(row.drawn_as, row.drawn) for row in lab.indications(film)] == [("line", False), ("box", False)]
    with pytest.raises(InputError, match="nothing to undo"):
        lab.decide(film, "undo")


@on_sqlite
def test_an_acceptance_does_not_cover_a_size_that_was_drawn_later(lab):
    film = lab.add_film(flag("slag"))
    lab.decide(film, "confirm", 1)
    lab.decide(film, "dispose", Disposition.ACCEPT, "sound")
    lab.decide(film, "draw", None, line((100, 340), (900, 340)), replaces=[1])
    assert not lab.film(film).decided
    lab.decide(film, "undo")
    assert lab.film(film).decided


@on_sqlite
def test_edits_that_make_no_sense_are_refused(lab):
    film = lab.add_film(flag("slag"), flag("slag", page=2), pages=2)
    lab.decide(film, "draw", Kind.SLAG, Box(500, 330, 50, 20))
    for words, *edit in (
        ("between the ends", "split", 1, (400, 340)),
        ("two or more", "join", [1, 1]),
        ("not on page 1", "join", [1, 2]),
        ("only a box", "join", [1, 3]),
        ("what kind", "draw", None, line((5, 5), (50, 5))),
        ("at least a pixel", "draw", Kind.SLAG, line((5, 5), (5, 5))),
    ):
        with pytest.raises(InputError, match=words):
            lab.decide(film, *edit)
    assert len(lab.trail(film)) == 1
