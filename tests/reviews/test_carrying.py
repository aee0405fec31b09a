from hypothesis import given
from hypothesis import strategies as st

from support.databases import on_sqlite
from support.review_lab import flag
from weldwatch.assessment.geometry import overlap
from weldwatch.assessment.sampling import Lane
from weldwatch.domain import Box, Disposition, Kind
from weldwatch.store.review_queue import lane_of


def test_verdicts_follow_their_flaws_through_reinspections(lab):
    film = lab.add_film(flag("crack", 100), flag("slag", 400), flag("pore", 700))
    lab.decide(film, "confirm", 1)
    lab.decide(film, "dismiss", 2)
    lab.decide(film, "confirm", 3, Kind.SLAG)
    lab.decide(film, "draw", Kind.UNDERCUT, Box(1000, 330, 80, 20))
    lab.decide(film, "dispose", Disposition.REPAIR)
    trail = lab.trail(film)

    lab.inspect(film)
    assert [(row.kind, row.box.x, row.review, row.drawn) for row in lab.indications(film)] == [
        ("crack", 100, "confirmed", True),
        ("slag", 700, "confirmed", True),
        ("undercut", 1000, "confirmed", True),
    ]

    lab.inspect(film, flag("pore", 1003), flag("pore", 704), flag("slag", 396), flag("crack", 102))
    assert [(row.kind, row.review, row.drawn, row.reviewed_by) for row in lab.indications(film)] == [
        ("undercut", "confirmed", False, "inspector1"),
        ("slag", "confirmed", False, "inspector1"),
        ("slag", "dismissed", False, "inspector1"),
        ("crack", "confirmed", False, "inspector1"),
    ]
    assert lab.trail(film) == trail
    assert lab.film(film).disposition is Disposition.REPAIR
    assert lab.read(lane_of, film, 0) is None

    lab.decide(film, "dismiss", 4, reason="a scratch after all")
    lab.inspect(film, flag("crack", 100))
    assert lab.standing(film)[0] == ("crack", "dismissed")


@on_sqlite
def test_only_something_new_or_worse_brings_a_film_back(lab):
    def after_reinspection(*flags):
        film = lab.add_film(flag("pore", 100), flag("slag", 400), pages=2)
        lab.decide(film, "dismiss", 1)
        lab.decide(film, "dispose", Disposition.REPAIR)
        lab.inspect(film, *flags, pages=2)
        return lab.read(lane_of, film, 0), lab.standing(film)[0][1]

    assert after_reinspection(flag("pore", 100), flag("slag", 400)) == (None, "dismissed")
    assert after_reinspection(flag("pore", 900, relevant=False)) == (None, "unreviewed")
    assert after_reinspection(flag("crack", 100)) == (Lane.SUSPECT, "unreviewed")
    assert after_reinspection(flag("pore", 900)) == (Lane.SUSPECT, "unreviewed")
    assert after_reinspection(flag("pore", 100, page=2)) == (Lane.SUSPECT, "unreviewed")


@on_sqlite
def test_a_confirmed_flaw_does_not_hide_a_crack_that_a_later_model_finds_there(lab):
    film = lab.add_film(flag("slag", 100))
    lab.decide(film, "confirm", 1)
    lab.decide(film, "draw", Kind.SLAG, Box(400, 330, 80, 20))
    lab.decide(film, "dispose", Disposition.ACCEPT, "short")
    lab.inspect(film, flag("crack", 100), flag("crack", 400))
    assert lab.standing(film) == [("crack", "unreviewed")] * 2 + [("slag", "confirmed")] * 2
    assert not lab.film(film).decided
    for number in (1, 2):
        lab.decide(film, "dismiss", number)
    lab.decide(film, "dispose", Disposition.ACCEPT, "slag, as before")
    lab.inspect(film, flag("crack", 100), flag("crack", 400))
    assert lab.standing(film) == [("crack", "dismissed")] * 2 + [("slag", "confirmed")] * 2
    assert lab.film(film).decided


boxes = st.builds(Box, st.integers(0, 12), st.integers(0, 12), st.integers(1, 12), st.integers(1, 12))


@given(boxes, boxes)
def test_overlap_is_that_of_the_pixels(first, second):
    a, b = ({(x + i, y + j) for i in range(w) for j in range(h)} for x, y, w, h in (first, second))
    assert overlap(first, second) == len(a & b) / len(a | b)
