"""What a report carries over, whom it sends each cause to, and how it keeps up."""

import re

import pytest
from sqlalchemy import update

from support.beads import bead, disguised
from support.report_records import at, flaw, section
from support.weld_records import Records
from weldwatch.domain import Belt, BeltMark, Box, Disposition, Kind, Lettering
from weldwatch.incidents import IncidentKind
from weldwatch.reasons import Why
from weldwatch.service.reporting import write_batch_report
from weldwatch.store.incidents import close_incident, open_incident
from weldwatch.store.jobs import because
from weldwatch.store.tables.ledger import films


def summary(lab):
    return section(lab.morning(), "summary")


def test_all_that_is_open_is_carried_over_and_each_name_leads_to_its_film(any_lab):
    lab, before = any_lab, at(7, days=-3)
    lab.log(J1="W-01", J2="W-01", J3="W-01", J4="W-01")
    lab.review(lab.film("J-1.jpg", before, flaw(Kind.SLAG, 30)), before, Disposition.REPAIR, confirm=[1])
    lab.film("J-2_a.jpg", before, flaw(Kind.PORE, 4))
    lab.film("J-2_b.jpg", at(7), flaw(Kind.PORE, 4))
    lab.film("J-3.jpg", before, reason=Why.COVERED())
    lab.film("J-4.jpg", before, flaw(Kind.CRACK, 4), backlog=True)
    lab.film("archive.jpg", before, flaw(Kind.SLAG, 30), backlog=True)
    lab.file("J-5.jpg.part", before, "ignored", **because(Why.SET_ASIDE()))
    lab.file("notes.txt", at(7), "ignored", **because(Why.NOT_AN_IMAGE()))
    lab.file("slow.jpg", before, "waiting")
    page = lab.morning()
    assert lab.reports()[0].summary == [
        "1 backlog film with a suspected crack. Have an inspector decide: J-4",
        "1 film rejected by an inspector (from other shifts). Arrange the repair: J-1",
        "2 films with a flaw over its limit (1 from other shifts). Have an inspector decide: J-2 (b), J-2 (a)",
        "1 film to reshoot (from other shifts). Tell the radiographer: J-3",
        "1 ignored file that may hold a film (from other shifts). Have it renamed, unpacked or removed: J-5.jpg.part",
        "1 file not inspected yet (from other shifts). This report is not complete: slow.jpg",
        "1 film with no joint. Have an inspector assign it, since it may be a missing one.",
        "1 joint with a film missing. Have it shot or digitized: J-3",
        "1 backlog file flagged, not judged or still waiting. Review as time allows.",
    ]
    assert "No flagged film" not in page
    for target, name in re.findall(r'<a href="#([\w-]+)">([^<]*)', page):
        (shown,) = re.findall(rf'id="{target}".*?</(?:tr|article|section)>', page, re.DOTALL)
        assert not name.startswith("J-") or name[:3] in shown


@pytest.mark.parametrize(
    ("flaws", "facts", "verdict"),
    [
        ([], {"when": at(7, days=-3)}, "Nothing urgent 1 film with nothing found, not read yet"),
        ([flaw(Kind.SLAG, 30)], {"when": at(14.5)}, "Nothing urgent in this period 1 later film"),
        ([flaw(Kind.SLAG, 30)], {"when": at(7, days=-90), "backlog": True}, "Nothing urgent in this period 1 backlog"),
        ([flaw(Kind.CRACK, 3)], {"when": at(14.5)}, "Action needed 1 film with a suspected crack (from other shifts)"),
    ],
)
def test_nothing_needs_action_only_if_that_holds_for_the_whole_lab(lab, flaws, facts, verdict):
    lab.review(lab.film("sound.jpg", at(7)), at(8), Disposition.ACCEPT)
    facts = dict(facts)
    other = lab.film("other.jpg", facts.pop("when"), *flaws, **facts)
    assert summary(lab).startswith(verdict)
    lab.review(other, at(14.6), Disposition.ACCEPT, dismiss=range(1, len(flaws) + 1))
    assert summary(lab).startswith("Nothing needs action")


def test_each_cause_goes_to_whoever_can_mend_it_and_no_film_counts_twice(lab):
    lab.film("a.jpg", at(7), flaw(Kind.SLAG, 9), reason=Why.POLARITY_UNSURE())
    lab.film("b.jpg", at(7), flaw(Kind.SLAG, 9), reason=Why.POLARITY_UNSURE())
    lab.film("c.jpg", at(7), flaw(Kind.SLAG, 9), reason=Why.BLURRED())
    lab.film("d.jpg", at(7), reason=Why.BLURRED())
    lab.film("e.jpg", at(7), reason=Why.NO_WELD())
    page = lab.morning()
    assert lab.reports()[0].summary == [
        "3 films flagged, with no clear advice. Have an inspector decide: a.jpg, b.jpg, c.jpg",
        "1 file damaged or of poor quality. Have the film digitized again: d.jpg",
        "1 film that the machine could not judge. Have an inspector read it: e.jpg",
        "1 fault in weldwatch’s set-up. Tell the administrator; no reshoot is needed: a.jpg, b.jpg",
    ]
    assert "In doubt: blurred" in section(page, "action")
    assert not re.search("`|alert_mail_to|weldwatch films", page)


def test_a_damaged_file_leaves_the_list_once_its_film_is_digitized_again(any_lab):
    lab = any_lab
    lab.log(J1="W-01", J2="W-01", J3="W-01", J4="W-01")
    for name in ("seam.jpg", "IMG_0001.jpg", "J-1.jpg", "J-2_a.jpg", "J-3_a.jpg"):
        lab.film(name, at(7), reason="cut short")
    lab.review(lab.film("J-4.jpg", at(7)), at(8), Disposition.RESHOOT)
    for name in ("seam.jpg", "IMG_0001.jpg", "again/J-1.tif", "J-2 a.tif", "J-3_b.jpg", "J-4.jpg"):
        lab.film(name, at(9))
    assert re.findall(r"\S+\.jpg", section(lab.morning(), "reshoot")) == ["J-4.jpg", "IMG_0001.jpg", "J-3_a.jpg"]


def test_the_nightly_leads_with_joints_and_tells_where_a_flaw_lies_and_which_film_is_in_doubt(any_lab):
    lab = any_lab
    lab.log(J1="W-01", J2="W-01", J3="W-01", J4="W-01", J5="W-02")
    lab.turn(at(7))
    belt = Belt(marks=(BeltMark(number=0, at=(0, 400)), BeltMark(number=10, at=(1000, 400))), unit_mm=10)
    lead = Lettering(text="J-5", confidences=(1, 1, 1), box=Box(0, 0, 90, 30))
    lab.review(lab.film("J-1.jpg", at(8)), at(9), Disposition.ACCEPT)
    cracked = lab.film("J-2.jpg", at(8), flaw(Kind.CRACK, 20, along_mm=50), read={"belts": (belt,)})
    lab.review(cracked, at(9), Disposition.REPAIR, confirm=[1])
    lab.film("J-3.jpg", at(8), read={"lettering": (lead,)})
    lab.turn(at(7, days=1))
    page, nightly = lab.page("*nightly.html"), next(each for each in lab.reports() if each.kind == "nightly")
    assert re.findall(r'<section id="(\w+)"', page)[:2] == ["summary", "joints"]
    assert re.fullmatch("3 joints filmed: 1 to repair, 1 [a-z ]+, 1 accepted.", nightly.summary[0])
    assert "1 film that may show another weld. Have an inspector settle which: J-3" in nightly.summary
    assert re.search("J-2 W-01 Repair Repair of .* J-4 W-01 No film", section(page, "joints"))
    assert "Position belt 5 to 7" in section(page, "action")
    assert "filed under J-3, but its lead letters say J-5" in section(page, "identity")
    assert section(page, "reshoot").endswith("None.")


def test_a_film_with_no_joint_is_a_task_while_a_joint_lacks_a_film(lab):
    lab.film("IMG_0412.JPG", at(7))
    assert "no joint" not in summary(lab)
    lab.log(J1="W-01")
    assert re.search("1 film with no joint.? Have an inspector assign it.*1 joint with a film missing", summary(lab))


def test_camera_films_of_one_joint_are_told_apart_by_their_belts(lab):
    lab.log(J5="W-01")
    lead = Lettering(text="J-5", confidences=(1, 1, 1), box=Box(0, 0, 90, 30))
    for first in 0, 30:
        marks = BeltMark(number=first, at=(0, 400)), BeltMark(number=first + 10, at=(1000, 400))
        read = {"lettering": (lead,), "belts": (Belt(marks=marks, unit_mm=10),)}
        lab.film(f"IMG_04{first:02}.JPG", at(7), flaw(Kind.CRACK, 4), read=read)
    assert sorted(re.findall(r"J-5 \(belt (\d+) to", summary(lab))) == ["0", "30"]


def test_one_weld_under_two_joints_goes_to_an_inspector_and_not_to_the_radiographer(lab):
    lab.log(J1="W-01", J2="W-02")
    first, _ = lab.film("J-1.jpg", at(7), read=bead(1)), lab.film("J-2.jpg", at(8), read=bead(1, 60, 330, disguised))
    page = lab.morning()
    assert "2 awaiting review. 2 films that may show another weld" in section(page, "summary")
    assert "film missing" not in page
    assert re.search("same weld as a film of J-2.*same weld as a film of J-1", section(page, "identity"))
    assert section(page, "reshoot").endswith("None.")
    lab.review(first, at(14.6), Disposition.RESHOOT)
    assert "1 film that may show another weld" in summary(lab)


def test_a_lot_that_is_owed_joints_is_never_called_fine(lab):
    Records(lab.database, lab.settings).log("Line,Joint,Welder,RT %", *(f"L-1,J-{n},W-1,20%" for n in range(10)))
    lab.review(lab.film("sound.jpg", at(7)), at(8), Disposition.ACCEPT)
    page = lab.morning()
    assert section(page, "summary").startswith("Nothing urgent 1 sample with too few joints shot")
    assert "Line L-1, welder W-1: 2 more joints to shoot" in section(page, "joints")


def test_a_picture_of_two_films_is_one_file_also_in_a_batch(lab):
    first = lab.film("pair.jpg", at(7))
    second = lab.film("pair.jpg", at(7), flaw(Kind.CRACK, 9))
    with lab.database.begin() as connection:
        connection.execute(update(films).where(films.c.id == second).values(part=2, part_of=first))
    said = section(write_batch_report(lab.database, lab.settings, [first]).read_text(), "summary")
    assert "suspected crack Have an inspector decide now: pair.jpg (film 2)" in said
    assert said.endswith("1 file seen, holding 2 films: 1 with nothing found, 1 suspect.")


def test_the_newest_reports_follow_what_they_carry_over_and_an_outages_end(lab):
    lab.turn(at(7))
    crack = lab.film("old.jpg", at(7, days=-3), flaw(Kind.CRACK, 8))
    with lab.database.begin() as connection:
        open_incident(connection, IncidentKind.SHARE_LOST, "/share", "gone. Run `weldwatch doctor`", at(13))
    lab.turn(at(22.1))
    assert "Share lost gone 1 Jun 13:00 still going on" in section(lab.page("*morning.html"), "outages")
    with lab.database.begin() as connection:
        close_incident(connection, IncidentKind.SHARE_LOST, "/share", at(23))
    assert len(lab.turn(at(23.1))) == 2
    assert "still going on" not in lab.page("*morning.r2.html")
    assert lab.turn(at(23.9)) == []
    lab.review(crack, at(24), Disposition.ACCEPT, dismiss=[1])
    assert lab.turn(at(24.1)) == ["2026-06-01-1400-afternoon.r3.html"]
    assert "old.jpg" not in lab.page("*afternoon.r3.html")
    assert lab.turn(at(24.4)) == []


def test_a_weld_log_that_cannot_be_read_is_a_task_until_it_is_mended(lab):
    lab.turn(at(7))
    with lab.database.begin() as connection:
        open_incident(connection, IncidentKind.WELD_LOG, "log.csv", "<b>log.csv was not imported: row 3", at(13))
    lab.turn(at(14.1))
    said = section(lab.page("*morning.html"), "summary")
    assert said.startswith("Action needed 1 file not read among the weld logs and tables Have it mended")
    assert "Since 1 Jun 13:00: <b>log.csv was not imported: row 3" in said
    with lab.database.begin() as connection:
        close_incident(connection, IncidentKind.WELD_LOG, "log.csv", at(15))
    lab.turn(at(22.1))
    assert section(lab.page("*afternoon.html"), "summary").startswith("No films 0 files seen")
