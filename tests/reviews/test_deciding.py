import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from support.databases import on_sqlite
from support.review_lab import SHOWN, WIDTH, flag
from weldwatch.assessment.decisions import ConcessionNeededError, ConflictError, ReasonNeededError
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.sampling import Lane
from weldwatch.assessment.technique import Technique
from weldwatch.domain import Box, Disposition, Kind, Status
from weldwatch.errors import InputError
from weldwatch.records.users import set_enabled
from weldwatch.records.weld_logs import import_log
from weldwatch.store.agreement import Agreement, agreement_by_month
from weldwatch.store.review_queue import lane_of
from weldwatch.store.reviewed_films import reviewed_indications
from weldwatch.store.reviews import revision_of


def test_a_change_of_mind_adds_to_the_trail_and_overruling_needs_a_reason(lab):
    film = lab.add_film(flag("pore"))
    at = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)
    lab.decide(film, "dismiss", 1, reason="dust", at=at)
    lab.decide(film, "confirm", 1)
    with pytest.raises(ReasonNeededError, match="inspector1"):
        lab.decide(film, "confirm", 1, Kind.SLAG, by="inspector2")
    lab.decide(film, "confirm", 1, Kind.SLAG, reason="angular", by="inspector2")

    assert [(each.decided_by, each.summary, each.reason) for each in lab.trail(film)] == [
        ("inspector1", "Dismissed 1, pore", "dust"),
        ("inspector1", "Confirmed 1, pore", "Judged from the film"),
        ("inspector2", "Renamed 1 from pore to slag", "angular"),
    ]
    assert lab.trail(film)[0].decided_at == at
    assert lab.standing(film) == [("slag", "confirmed")]

    lab.decide(film, "dispose", Disposition.REPAIR)
    with pytest.raises(ReasonNeededError, match="inspector1's disposition"):
        lab.decide(film, "dispose", Disposition.RESHOOT, by="inspector2")
    assert lab.film(film).disposition is Disposition.REPAIR


@on_sqlite
def test_repeating_a_colleagues_decision_does_not_make_it_ones_own(lab):
    film = lab.add_film(flag("slag"))
    for first, *changes in (
        [("confirm", 1), ("dismiss", 1), ("split", 1, (140, 340)), ("draw", None, Box(90, 330, 9, 9), 1, "", [1])],
        [("dispose", Disposition.REPAIR), ("dispose", Disposition.RESHOOT)],
        [("set_scale", 0.2), ("set_scale", 0.05)],
        [("attest", SHOWN), ("attest", Quality(identification=False))],
    ):
        lab.decide(film, *first)
        lab.decide(film, *first, by="inspector2")
        for change in changes:
            with pytest.raises(ReasonNeededError, match="inspector1's"):
                lab.decide(film, *change, by="inspector2")
    lab.decide(film, "dismiss", 1, "a scratch", by="inspector2")
    lab.decide(film, "confirm", 1, Kind.PORE, by="inspector2")


@on_sqlite
def test_a_repair_needs_a_flaw_or_a_reason(lab):
    film = lab.add_film(flag("crack"))
    lab.decide(film, "dismiss", 1)
    with pytest.raises(ReasonNeededError, match="no flaw is marked"):
        lab.decide(film, "dispose", Disposition.REPAIR)
    assert lab.decide(film, "dispose", Disposition.REPAIR, "arc strike, seen on the pipe")


def test_an_acceptance_keeps_what_the_radiograph_showed(lab):
    film = lab.add_film()
    with pytest.raises(ReasonNeededError, match="its identification or its position marks or the required wire"):
        lab.decide(film, "dispose", Disposition.ACCEPT)
    accept(lab, film)
    assert lab.trail(film)[-1].quality == Quality()

    lab.decide(film, "attest", replace(SHOWN, position_marks=False))
    with pytest.raises(ReasonNeededError, match=r"without its position marks$"):
        lab.decide(film, "dispose", Disposition.ACCEPT)
    lab.decide(film, "attest", replace(SHOWN, density=2.4))
    lab.decide(film, "dispose", Disposition.ACCEPT)
    assert lab.trail(film)[-1].quality == replace(SHOWN, density=2.4)


@pytest.mark.parametrize(("density", "is_missing"), [(None, True), (1.7, True), (1.8, False), (4, False), (4.1, True)])
def test_density_counts_only_where_it_is_asked_for(density, is_missing):
    quality = replace(SHOWN, density=density)
    assert quality.missing(None) == quality.missing(Technique()) == []
    assert quality.missing(Technique(density_min=1.8, density_max=4)) == ["a density from 1.8 up to 4"] * is_missing


def test_of_people_who_decide_at_once_only_one_is_recorded(lab):
    film = lab.add_film(flag("crack"))
    seen = lab.read(revision_of, film)
    together = threading.Barrier(4)

    def decide(name):
        together.wait()
        try:
            lab.decide(film, "dismiss", 1, reason="scratch", by=name, seen=seen)
        except ConflictError as conflict:
            return str(conflict)

    with ThreadPoolExecutor(4) as pool:
        conflicts = [told for told in pool.map(decide, ["a", "b", "c", "d"]) if told]

    (winner,) = lab.trail(film)
    assert len(conflicts) == 3
    assert all(f", {winner.decided_by} decided" in told for told in conflicts)

    seen = lab.read(revision_of, film)
    lab.inspect(film, flag("slag", 900))
    with pytest.raises(ConflictError, match="inspected again"):
        lab.decide(film, "dismiss", 1, seen=seen)


@on_sqlite
def test_a_film_is_not_accepted_by_a_slip(lab):
    film = lab.add_film(flag("crack"), flag("pore", 600, relevant=False))
    with pytest.raises(InputError, match="confirm or dismiss indication 1 before"):
        lab.decide(film, "dispose", Disposition.ACCEPT, reason="looks fine")
    lab.decide(film, "confirm", 1)
    with pytest.raises(ReasonNeededError, match="crack"):
        lab.decide(film, "dispose", Disposition.ACCEPT, reason=" . ")
    lab.decide(film, "dispose", Disposition.ACCEPT, reason="crater crack", concession="NCR-7")
    assert lab.film(film).disposition is Disposition.ACCEPT

    blurred = lab.add_film(status=Status.NOT_EVALUABLE)
    with pytest.raises(ReasonNeededError, match="could not be evaluated"):
        lab.decide(blurred, "dispose", Disposition.ACCEPT)


def accept(lab, film, by="inspector1", **more):
    return lab.decide(film, "dispose", Disposition.ACCEPT, "fit for service", by=by, **more)


def confirmed_film(lab, kind, code=""):
    (lab.settings.data / "log.csv").write_text(f"Joint,Thickness,Code\nJ-1,10,{code}")
    import_log(lab.database, lab.settings.data / "log.csv", lab.settings)
    film = lab.add_film(flag(kind), name="J-1.png")
    lab.decide(film, "confirm", 1)
    return film


@pytest.mark.parametrize(("kind", "code"), [("crack", "API 1104"), ("crack", ""), ("slag", "ASME VIII")])
def test_a_rejectable_flaw_is_accepted_by_two_people(lab, kind, code):
    lab.secret("inspector2", "inspector")
    film = confirmed_film(lab, kind, code)
    assert not accept(lab, film, concession="NCR-7")
    assert (lab.film(film).disposition, lab.film(film).proposed_by) == (None, "inspector1")
    assert lab.read(lane_of, film, 0) is Lane.SUSPECT
    with pytest.raises(InputError, match="another inspector must accept"):
        accept(lab, film)
    with pytest.raises(ReasonNeededError):
        lab.decide(film, "dispose", Disposition.ACCEPT, by="inspector2")

    assert accept(lab, film, by="inspector2")
    assert (lab.film(film).decided, lab.film(film).proposed_by) == (True, None)
    assert [(each.decided_by, each.action) for each in lab.trail(film)[1:]] == [
        ("inspector1", "proposal"),
        ("inspector2", "disposition"),
    ]


@on_sqlite
def test_a_flaw_that_is_not_rejectable_takes_one_person(lab):
    lab.secret("inspector2", "inspector")
    assert accept(lab, confirmed_film(lab, "slag", "ISO 5817 C"))


@on_sqlite
def test_the_first_acceptance_does_not_outlast_a_new_flaw_or_a_disposition(lab):
    for name in ("inspector1", "inspector2"):
        lab.secret(name, "inspector")
    film = confirmed_film(lab, "crack")
    assert not accept(lab, film)
    lab.decide(film, "draw", Kind.CRACK, Box(520, 340, 150, 10), by="inspector2")
    assert not accept(lab, film, by="inspector2")
    lab.decide(film, "dispose", Disposition.REPAIR)
    assert not accept(lab, film)
    assert lab.film(film).disposition is Disposition.REPAIR


@on_sqlite
def test_a_lab_s_only_inspector_names_a_concession(lab):
    for name, role in (("inspector1", "inspector"), ("inspector2", "inspector"), ("viewer1", "viewer")):
        lab.secret(name, role)
    with lab.database.begin() as connection:
        set_enabled(connection, "inspector2", False)
    film = confirmed_film(lab, "crack")
    for nothing in ("", " - "):
        with pytest.raises(ConcessionNeededError, match="indication 1"):
            accept(lab, film, concession=nothing)
    assert accept(lab, film, concession="NCR-7")
    assert lab.trail(film)[-1].summary == "Disposition: accept, under the concession NCR-7"


@on_sqlite
def test_a_drawn_flaw_turns_an_accepted_film_suspect_and_queues_it(lab):
    film = lab.add_film()
    accept(lab, film)
    for outside in (Box(WIDTH - 5, 0, 10, 10), Box(-1, 0, 10, 10), Box(5, 5, 0, 10)):
        with pytest.raises(InputError, match="inside the picture"):
            lab.decide(film, "draw", Kind.CRACK, outside)

    assert lab.decide(film, "draw", Kind.CRACK, Box(520, 340, 150, 10)) == 1

    (row,) = lab.indications(film)
    assert (row.drawn, row.review, row.length_mm, row.along_mm) == (True, "confirmed", 15.0, 50.0)
    assert lab.film(film).status is Status.SUSPECT
    assert lab.read(lane_of, film, 0) is Lane.SUSPECT


def test_a_persons_joint_and_scale_win_until_withdrawn(lab):
    film = lab.add_film(flag("slag"))
    lab.decide(film, "set_joint", " J-14 ", "L-2")
    lab.decide(film, "set_scale", 0.05)
    for wrong in (0, 50, float("nan")):
        with pytest.raises(InputError, match="a scale lies between"):
            lab.decide(film, "set_scale", wrong)
    lab.inspect(film, flag("slag"))
    assert (lab.film(film).joint, lab.film(film).line, lab.indications(film)[0].length_mm) == ("J-14", "L-2", 4.0)

    lab.decide(film, "set_joint", None)
    lab.decide(film, "set_scale", None)
    assert (lab.film(film).joint, lab.indications(film)[0].length_mm) == (None, 8.0)


def test_decisions_feed_training_and_the_agreement_figures(lab):
    march, april = datetime(2026, 3, 10, tzinfo=UTC), datetime(2026, 4, 10, tzinfo=UTC)
    film = lab.add_film(flag("crack"), flag("pore", 300), flag("pore", 500), flag("slag", 700))
    lab.decide(film, "confirm", 1, at=march)
    lab.decide(film, "confirm", 2, Kind.SLAG, at=march)
    lab.decide(film, "dismiss", 3, at=april)
    missed, sound = lab.add_film(), lab.add_film()
    lab.decide(missed, "draw", Kind.CRACK, Box(10, 20, 30, 40), at=april)
    lab.decide(missed, "dismiss", lab.decide(missed, "draw", Kind.PORE, Box(1, 1, 5, 5), at=april), at=april)
    lab.decide(missed, "set_scale", 0.2, at=april)
    lab.decide(missed, "dispose", Disposition.REPAIR, at=april)
    accept(lab, sound, at=april)

    examples = lab.read(lambda connection: list(reviewed_indications(connection)))
    assert [(each.sha256, each.box.x, each.mm_per_px, each.kind, each.is_loose) for each in examples] == [
        (lab.film(film).sha256, 100, 0.1, Kind.CRACK, False),
        (lab.film(film).sha256, 300, 0.1, Kind.SLAG, False),
        (lab.film(film).sha256, 500, 0.1, None, False),
        (lab.film(missed).sha256, 10, 0.2, Kind.CRACK, True),
    ]

    later, earlier = lab.read(agreement_by_month, lab.settings.calendar, april.replace(day=20), 12)
    assert (earlier.first_day.month, earlier.total) == (3, Agreement(confirmed=1, renamed=1))
    assert earlier.by_kind[Kind.PORE] == Agreement(renamed=1)
    assert (later.by_kind[Kind.PORE], later.by_kind[Kind.CRACK]) == (Agreement(dismissed=1), Agreement(missed=1))
    assert (later.clear_films, later.clear_films_with_flaw) == (2, 1)
