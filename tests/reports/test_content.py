import re

import pytest

from support.report_records import DAY, at, flaw, section
from weldwatch.domain import Box, Disposition, Kind
from weldwatch.history.joints import repair_rates
from weldwatch.incidents import IncidentKind
from weldwatch.records.decisions import Review
from weldwatch.store.figures import pareto, trend
from weldwatch.store.incidents import close_incident, open_incident

SECTIONS = "summary joints action reshoot outages files queue confirmed rates trends versions list"


def outage(lab, start, end):
    with lab.database.begin() as connection:
        open_incident(connection, IncidentKind.SHARE_LOST, "/share", "gone", start)
        if end:
            close_incident(connection, IncidentKind.SHARE_LOST, "/share", end)


def test_a_busy_shift_tells_the_worst_first_and_accounts_for_every_file(any_lab):
    lab = any_lab
    lab.log(**{f"J{n}": "W-01" for n in range(1, 10)})
    lab.film("J-1.jpg", at(6), flaw(Kind.PORE, 1))
    lab.film("J-2.jpg", at(7), flaw(Kind.PORE, 3.5))
    rejected = lab.film("J-3.jpg", at(8), flaw(Kind.LACK_OF_FUSION, 20))
    lab.review(rejected, at(9), Disposition.REPAIR, confirm=[1])
    accepted = lab.film("J-4.jpg", at(8), flaw(Kind.CRACK, 5))
    lab.review(accepted, at(9), Disposition.ACCEPT, dismiss=[1])
    sound = lab.film("J-5.jpg", at(9))
    lab.film("J-6.jpg", at(10), reason="badly blurred")
    lab.file("J-7.jpg", at(11), "duplicate", duplicate_of=sound)
    lab.film("J-8.jpg", at(13.9), flaw(Kind.PORE, 4), flaw(Kind.CRACK, 18, along_mm=112))
    lab.film("J-9.jpg", at(14), flaw(Kind.SLAG, 9))
    lab.file("notes.txt", at(12), "ignored")
    lab.file("copying.jpg", at(12), "waiting")
    outage(lab, at(5), at(6.5))
    outage(lab, at(3), at(4))

    page = lab.morning()

    assert re.findall(r'<section id="(\w+)"', page) == SECTIONS.split()
    assert (
        section(page, "summary")
        .partition("accepted. ")[2]
        .startswith(
            "1 film with a suspected crack Have an inspector decide now: J-8 "
            "1 film rejected by an inspector Arrange the repair: J-3 1 film with a flaw over its limit"
        )
    )
    action = section(page, "action")
    assert re.findall(r"(J-\d)\.jpg", action) == ["J-8", "J-3", "J-2", "J-1"]
    assert "Position 112 mm along the seam Size 18.0 × 0.5 mm Limit Exceeds. Crack" in action
    assert action.index("2. Crack") < action.index("1. Pore")
    assert "Pore diameter: 3.5 mm, limit 2 mm" in action
    assert "J-6.jpg 1 Jun 10:00 Badly blurred" in section(page, "reshoot")
    assert section(page, "outages").endswith("Lasted Share lost gone 1 Jun 05:00 1 h 30 min")
    files = section(page, "files")
    assert "10 seen 7 inspected 1 waiting 1 duplicate 1 ignored 0 failed" in files
    assert "J-7 J-7.jpg J-5 J-5.jpg One picture cannot show two welds" in files
    confirmed = section(page, "confirmed")
    assert "1 accepted, 1 to repair, 0 to reshoot" in confirmed
    assert "Crack 0 0 2 1 1 Lack of fusion 1 0 1 0 0 Pore 0 0 3 0 3" in confirmed
    assert re.search(r"ISO 5817 B, version 2 \(\w+\): unverified", section(page, "versions"))
    assert "test-model, SHA-256 abababababab" in section(page, "versions")
    assert f'href="{lab.settings.viewer_url(rejected, 1)}"' in page


def test_only_a_finished_and_quiet_shift_is_called_fine(lab):
    assert section(lab.morning(), "summary").startswith("No films 0 files seen")
    film = lab.film("a.jpg", at(7))
    assert section(lab.morning(), "summary").startswith("Nothing urgent 1 film with nothing found, not read yet")
    lab.review(film, at(8), Disposition.ACCEPT)
    assert section(lab.morning(), "summary").startswith("Nothing needs action")
    lab.file("b.jpg", at(8), "waiting")
    assert section(lab.morning(), "summary").startswith("Not complete yet")
    outage(lab, at(9), None)
    assert section(lab.morning(), "summary").startswith("Action needed 1 outage still going on")


def test_an_undecided_crack_stays_on_the_first_screen_of_later_shifts(any_lab):
    crack = any_lab.film("old.jpg", at(7, days=-3), flaw(Kind.CRACK, 8))
    page = any_lab.morning()
    assert "suspected crack (from other shifts) Have an inspector decide now: old.jpg" in section(page, "summary")
    any_lab.review(crack, at(8), Disposition.ACCEPT, dismiss=[1])
    assert section(any_lab.morning(), "summary").startswith("No films")


def test_a_confirmed_crack_is_never_called_suspected(lab):
    lab.review(lab.film("old.jpg", at(7, days=-3), flaw(Kind.CRACK, 8)), at(8), confirm=[1])
    lab.review(lab.film("a.jpg", at(7), flaw(Kind.CRACK, 20), flaw(Kind.CRACK, 8, 90)), at(8), confirm=[2])
    page = lab.morning()
    assert "suspected" not in " ".join(section(page, name) for name in ("summary", "action")).lower()
    assert "2 films with a confirmed crack (1 from other shifts)" in section(page, "summary")
    assert re.findall(r"Confirmed crack|\d\. Crack", section(page, "action")) == [
        "Confirmed crack",
        "2. Crack",
        "1. Crack",
        "Confirmed crack",
    ]

    lab.review(lab.film("b.jpg", at(7), flaw(Kind.CRACK, 8), flaw(Kind.SLAG, 8, 90)), at(8), confirm=[2])
    lab.morning()
    assert lab.reports()[0].headline.endswith("confirmed crack (1 from other shifts), 1 film with a suspected crack")


def test_a_reshoot_is_done_once_filmed_and_a_repair_once_a_person_accepts_it(any_lab):
    lab = any_lab
    lab.log(J1="W-01", J2="W-01")
    lab.review(lab.film("J-1.jpg", at(7), flaw(Kind.CRACK, 8)), at(8), Disposition.REPAIR, confirm=[1])
    lab.film("J-2.jpg", at(7), reason="blank")
    lab.film("J-1_R1.jpg", at(20), reason="blank")
    assert re.search("Arrange the repair: J-1 .* digitized again: J-2", section(lab.morning(), "summary"))
    repair = lab.film("J-1_R1RS.jpg", at(21))
    lab.review(lab.film("J-2_RS.jpg", at(21)), at(22), Disposition.ACCEPT)
    summary = section(lab.morning(), "summary")
    assert "Arrange the repair: J-1" in summary
    assert "J-2" not in summary
    lab.review(repair, at(22), Disposition.ACCEPT)
    assert section(lab.morning(), "summary").startswith("Nothing urgent 2 joints filmed: 2 accepted.")


def test_a_repair_stays_open_until_all_its_films_are_accepted(lab):
    def is_open():
        return "Arrange the repair: J-1" in section(lab.morning(), "summary")

    lab.log(J1="W-01")
    lab.review(lab.film("J-1.jpg", at(7), flaw(Kind.CRACK, 8)), at(8), Disposition.REPAIR, confirm=[1])
    first, second = lab.film("a/J-1_R1.jpg", at(20)), lab.film("b/J-1_R1.jpg", at(20))
    lab.review(first, at(21), Disposition.ACCEPT)
    assert is_open()
    lab.review(second, at(21), Disposition.REPAIR)
    assert is_open()
    last = lab.film("J-1_R2.jpg", at(22))
    lab.review(last, at(23), Disposition.ACCEPT)
    assert not is_open()
    with lab.database.begin() as connection:
        Review(connection, last, by="inspector1").draw(Kind.CRACK, Box(500, 100, 80, 5))
    assert is_open()


def test_a_later_file_of_no_later_repair_leaves_the_task_standing(lab):
    lab.log(J1="W-01", J2="W-01", J3="W-01", J4="W-01")
    for name in ("J-1_R2.jpg", "J-2_R1RS.jpg", "J-4_R2.jpg"):
        lab.review(lab.film(name, at(7), flaw(Kind.SLAG, 30)), at(8), Disposition.REPAIR, confirm=[1])
    lab.film("J-3_R2.jpg", at(7), reason="blank")
    for name in ("J-1_R1.jpg", "J-2_R1.jpg", "J-3_R1RS.jpg", "J-4_RW.jpg"):
        lab.review(lab.film(name, at(20)), at(21), Disposition.ACCEPT)
    summary = section(lab.morning(), "summary")
    assert re.search("Arrange the repair: J-1 R2, J-2 R1RS .* digitized again: J-3 R2", summary)
    assert "J-4" not in summary


def test_a_crack_is_not_put_aside_by_a_reshoot_or_a_bad_page(lab):
    lab.review(lab.film("a.jpg", at(7), flaw(Kind.CRACK, 8)), at(8), Disposition.RESHOOT)
    lab.film("b.tif", at(8), flaw(Kind.CRACK, 8), reason="page 2: blank")
    summary = section(lab.morning(), "summary")
    assert "decide now: a.jpg, b.tif" in summary
    assert "1 film to reshoot Tell the radiographer: a.jpg" in summary


def test_without_a_scale_there_are_no_millimetres(lab):
    lab.log(J1="W-01")
    lab.film("J-1.jpg", at(7), flaw(Kind.SLAG, 8), scaled=False)
    assert "Position x 100, y 100 px Size 80 × 5 px (no scale) Limit No advice" in section(lab.morning(), "action")


def test_rates_count_joints_once_and_only_what_a_person_rejected(any_lab):
    lab = any_lab
    lab.log(J1="W-01", J2="W-01, W-02", J3="W-02", J4="W-02", J5="W-02")
    overlapping = [flaw(Kind.LACK_OF_FUSION, 20, 10), flaw(Kind.CRACK, 20, 20)]
    first = lab.film("J-1_a.jpg", at(7), *overlapping, flaw(Kind.PORE, 1, 90), flaw(Kind.CRACK, 9, 150))
    lab.review(first, at(8), Disposition.REPAIR, confirm=[1, 2, 3], dismiss=[4])
    lab.review(lab.film("J-1_b.jpg", at(7), flaw(Kind.CRACK, 10)), at(8), Disposition.REPAIR, confirm=[1])
    lab.film("J-2.jpg", at(7, days=-29))
    lab.review(lab.film("J-2_R1.jpg", at(9), flaw(Kind.CRACK, 10)), at(10), Disposition.REPAIR, confirm=[1])
    lab.film("J-3.jpg", at(7), flaw(Kind.CRACK, 10), scaled=False)
    lab.film("J-4.jpg", at(7), reason="blank")
    lab.film("J-5.jpg", at(7, days=-30))
    lab.film("IMG_0001.jpg", at(7))

    rates = section(lab.morning(), "rates")

    assert "All ▲ 33.3% 1 of 3 joints 6.67% 40 mm of 600 mm 1" in rates
    assert "W-01 (few joints) ▲ 50.0% 1 of 2 joints ▲ 6.67% 40 mm of 600 mm 0" in rates
    assert "W-02 (few joints) 0.0% 0 of 2 joints 0.00% 0 mm of 200 mm 1" in rates
    assert "1 film with no known joint" in rates
    calendar = lab.settings.calendar
    with lab.database.connect() as connection:
        kinds = pareto(connection, calendar.working_days(DAY))
        days = trend(connection, calendar, DAY)
        assert repair_rates(connection, calendar.working_days(DAY)).overall.joints == 2
    assert [(k.kind, k.confirmed, k.unreviewed) for k in kinds] == [
        (Kind.CRACK, 3, 1),
        (Kind.LACK_OF_FUSION, 1, 0),
        (Kind.PORE, 1, 0),
    ]
    assert [(d.films, d.flagged, d.rejected) for d in days] == [(1, 0, 0), *[(0, 0, 0)] * 28, (6, 1, 3)]


def rate_of(lab, days=0):
    with lab.database.connect() as connection:
        return repair_rates(connection, lab.settings.calendar.working_days(at(0, days).date())).overall


@pytest.mark.parametrize(
    ("names", "films_long"),
    [
        ("J-1 J-1_RS", 1),
        ("J-1 J-1_RS J-1_RS2", 1),
        ("J-1 J-1", 1),
        ("J-1_a J-1_b J-1_RS", 2),
        ("J-1_a J-1_b J-1_RS_A", 2),
        ("J-1_a J-1_b_blank J-1_RS", 2),
        ("J-1_a J-1_RS_b", 2),
        ("J-1 J-1_RS_a J-1_RS2_a", 1),
        ("J-1_blank J-1_RS", 1),
        ("x/J-1 y/J-1 z/J-1_RS", 2),
        ("J-1 x/J-1_RS y/J-1_RS", 2),
        ("J-1_RS", 1),
    ],
)
def test_a_reshoot_adds_no_length(lab, names, films_long):
    lab.log(J1="W-01")
    for hour, name in enumerate(names.split(), 7):
        lab.film(f"{name.removesuffix('_blank')}.jpg", at(hour), reason="blank" if "blank" in name else None)
    assert rate_of(lab).length_mm == 200 * films_long


def test_a_flaw_that_a_reshoot_shows_again_is_rejected_once(lab):
    lab.log(J1="W-01")
    lab.film("J-1_a.jpg", at(7))
    for name in ("J-1_b.jpg", "J-1_RS.jpg"):
        lab.review(lab.film(name, at(7), flaw(Kind.CRACK, 20)), at(8), Disposition.REPAIR, confirm=[1])
    assert (rate_of(lab).length_mm, rate_of(lab).rejected_length_mm) == (400, 20)


def test_a_joint_counts_in_one_period_only(any_lab):
    lab = any_lab
    lab.log(J1="W-01", J2="W-01", J3="W-01", J4="W-01")
    for name, days in (("J-1_a", -40), ("J-2_b", 0)):
        lab.review(lab.film(f"{name}.jpg", at(7, days), flaw(Kind.CRACK, 20)), at(8), Disposition.REPAIR, confirm=[1])
    for name, days in (("J-1_b", 0), ("J-1_RS", 0), ("J-2_a", -40), ("J-3", -40), ("J-3_RS", 0), ("J-4_RS", 0)):
        lab.film(f"{name}.jpg", at(9, days))
    lab.film("J-4.jpg", at(9, -40), reason="blank")
    rates = rate_of(lab, -40), rate_of(lab)
    assert [(each.joints, each.rejected_joints, each.length_mm) for each in rates] == [(2, 1, 600), (2, 1, 600)]


def test_a_renamed_flaw_is_reported_under_both_names(lab):
    lab.log(J1="W-01")
    lab.film("J-1.jpg", at(6), flaw(Kind.SLAG, 1.5) | {"first_kind": Kind.LACK_OF_FUSION, "second_kind": Kind.SLAG})
    action = section(lab.morning(), "action")
    assert "Opinions differ. It may be lack of fusion" in action
    assert "Over limit" in action
