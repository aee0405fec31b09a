"""Sequences in a lab after which a joint must not look accepted."""

import numpy as np
import pytest
from sqlalchemy import update

from support.beads import band, bead, disguised
from support.weld_records import found, lettered
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.technique import Technique
from weldwatch.domain import Disposition, Kind
from weldwatch.errors import InputError
from weldwatch.records.assessing import assess_film
from weldwatch.records.joints import enter_technique
from weldwatch.store.joint_lists import JointFilter, find_joints
from weldwatch.store.tables.ledger import films

HEADINGS = "Joint,Weld length,Thickness,Code"


@pytest.fixture
def lab(sqlite_records):
    sqlite_records.log(HEADINGS, "J-1,400,10,API 1104", "J-2,400,10,API 1104")
    return sqlite_records


def accepted(lab, name, *flaws, **facts):
    film = lab.film(name, *flaws, **facts)
    for number in range(1, len(flaws) + 1):
        lab.review(film, "confirm", number)
    lab.review(film, "dispose", Disposition.ACCEPT, "read on the light box")
    return film


def verdict(lab, joint="J-1"):
    with lab.database.connect() as connection:
        (row,) = find_joints(connection, JointFilter(joint=joint))
    return f"{row.verdict}: {row.owed}" if row.owed else row.verdict


def repaired(levels):
    return np.hstack([levels[:, :150], band(9)[:, :60], levels[:, 210:]])


@pytest.mark.parametrize(
    ("suffix", "change", "is_rejected", "is_questioned"),
    [
        ("R1", disguised, True, True),
        ("R1", repaired, True, False),
        ("R1", disguised, False, False),
        ("RW", disguised, False, True),
        ("RS", disguised, True, False),
    ],
)
def test_a_film_scanned_again_does_not_pass_for_its_own_repair(lab, suffix, change, is_rejected, is_questioned):
    first, later = lab.film("J-1.jpg", **bead(1)), lab.film(f"J-1{suffix}.jpg", **bead(1, change=change))
    lab.review(first, "dispose", Disposition.REPAIR if is_rejected else Disposition.ACCEPT, "as read")
    assert [each.code for each in lab.row(later).reasons] == ["not_repaired"] * is_questioned
    if is_questioned:
        with pytest.raises(InputError, match=r"although .* the earlier film, scanned again"):
            lab.review(later, "dispose", Disposition.ACCEPT)


@pytest.mark.parametrize("copy", ["J-1_2-0.jpg", "J-1RS_2-0.jpg"])
def test_one_film_scanned_under_two_intervals_covers_one(lab, copy):
    lab.log("Joint,Weld length", "J-1,1200")
    for name, seed in (("J-1_0-1.jpg", 1), ("J-1_1-2.jpg", 2)):
        accepted(lab, name, **bead(seed))
    accepted(lab, copy, **bead(2, change=disguised))
    assert verdict(lab).startswith("incomplete")
    accepted(lab, "J-1_2-0.png", **bead(3))
    assert verdict(lab) == "accepted"


def test_a_duplicate_under_another_joint_reopens_its_original(records):
    records.log("Joint,Weld length", "J-1,400", "J-2,400")
    original = accepted(records, "J-1.jpg")

    def duplicate(name):
        copy = records.seen(name, state="duplicate")
        with records.database.begin() as connection:
            connection.execute(update(films).values(sha256="0" * 64))
            connection.execute(update(films).where(films.c.id == copy).values(duplicate_of=original))
            assess_film(connection, copy)

    for name in ("for the client/J-1.jpg", "Copy of it.jpg"):
        duplicate(name)
    assert verdict(records) == "accepted"
    duplicate("J-2.jpg")
    assert verdict(records).startswith("awaiting_review: a film may show another weld")
    assert records.row(original).reason == "it shows the same weld as a film of J-2"
    records.review(original, "set_joint", "J-2")
    records.review(original, "dispose", Disposition.ACCEPT, "it was misnamed")
    assert (verdict(records), verdict(records, "J-2")) == ("no_film: no film", "accepted")
    duplicate("J-3.jpg")
    records.log("Joint,Weld length", "J-1,400", "J-2,390", "J-3,400")
    assert "J-3" in records.row(original).reason


def test_a_reshoot_does_not_clear_a_crack_that_nobody_decided_on(lab):
    cracked = lab.film("J-1.jpg", found(Kind.CRACK, 30), found(Kind.PORE, 1, 200))
    lab.review(cracked, "dispose", Disposition.RESHOOT)
    accepted(lab, "J-1RS.jpg", hours=1)
    assert verdict(lab) == "awaiting_review: a flaw on film J-1.jpg is neither dismissed nor repaired"
    lab.review(cracked, "dismiss", 1)
    assert verdict(lab) == "accepted"


@pytest.mark.parametrize(
    ("flaw", "before", "after", "holds"),
    [
        (found(Kind.LACK_OF_FUSION, 15), "10,API 1104", "10,ASME B31.1", False),
        (found(Kind.PORE, 2.1), "10,API 1104", "8,API 1104", False),
        (found(Kind.PORE, 2.1), "10,API 1104", "12,API 1104", True),
        (found(Kind.PORE, 2.1), ",", "8,API 1104", False),
        (found(Kind.PORE, 2.1), ",", "10,API 1104", True),
        (found(Kind.UNDERCUT, 9), ",", "10,API 1104", True),
    ],
)
def test_an_acceptance_lapses_when_a_corrected_log_makes_the_advice_worse(lab, flaw, before, after, holds):
    lab.log(HEADINGS, f"J-1,400,{before}")
    accepted(lab, "J-1.jpg", flaw)
    lab.log(HEADINGS, f"J-1,400,{after}")
    assert (verdict(lab) == "accepted") == holds


def test_an_acceptance_lapses_when_the_radiograph_turns_out_to_be_wanting(lab):
    film = accepted(lab, "J-1.jpg")
    lab.review(film, "attest", Quality(identification=True, density=1.6))
    assert verdict(lab) == "accepted"
    enter_technique(lab.database, Technique(density_min=1.8), "inspector1")
    assert not lab.row(film).decided
    lab.review(film, "dispose", Disposition.ACCEPT, "agreed with the client")
    assert verdict(lab) == "accepted"
    lab.review(film, "attest", Quality(identification=False, density=1.6))
    assert not lab.row(film).decided


def test_an_acceptance_passes_to_a_films_first_joint_and_to_another_only_by_its_lead(lab):
    nameless, named = accepted(lab, "IMG_0001.JPG"), accepted(lab, "J-1.jpg")
    for film in (nameless, named):
        lab.review(film, "set_joint", "J-2")
    assert [lab.row(film).decided for film in (nameless, named)] == [True, False]
    lab.inspect(named, lettering=(lettered("J2"),))
    assert verdict(lab, "J-2") == "accepted"
