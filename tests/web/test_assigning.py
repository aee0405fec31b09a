"""Giving films their joints, on the assignment page and in the viewer, in Chromium."""

from dataclasses import replace

from playwright.sync_api import expect

from support.browsing import enter, held, press, wait_for_film, wait_for_frame
from support.review_lab import plain_film
from support.weld_records import Records, lettered
from weldwatch.domain import Belt, BeltMark, Box, Page, Status
from weldwatch.records.assigning import likeliest_joints
from weldwatch.web.lettering import naming_lines


def log(lab):
    rows = ("L-1,J-14", "L-1,J-15", "L-1,7-KP012-004-1B", "L-1,7-KP012-005-1B", "L-1,S-5", "L-2,S-5", "L-2,T-9")
    Records(lab.database, lab.settings).log("Line,Joint", *rows)


def test_one_key_a_film_settles_conflicts_and_gives_joints(page, lab):
    lab.add_user("inspector1", "inspector")
    log(lab)
    typed, same, unclear, misnamed, _ = (
        lab.add_film(name=name, pixels=plain_film(seed), lettering=tuple(map(lettered, read)))
        for seed, (name, *read) in enumerate(
            [("IMG_1.png",), ("IMG_2.png",), ("IMG_3.png", "7-KP012-00?-1B"), ("J-14.png", "J15"), ("IMG_5.png", "T9")]
        )
    )
    enter(page, lab, "/assign")
    expect(page.locator("h2 a")).to_have_text(["J-14.png", "IMG_3.png", "IMG_2.png", "IMG_1.png"])
    current = page.locator(".unassigned[aria-current=true]")

    def when_shown(name, *keys):
        expect(current.locator("h2 a")).to_have_text(name)
        for picture in current.locator("img").all():
            expect(picture).to_have_js_property("complete", True)
            expect(picture).not_to_have_js_property("naturalWidth", 0)
        press(page, *keys)

    expect(current.locator(".offers b").first).to_have_text("J-15")
    # The next film's interval is begun before this film is saved, and its 3 must choose no offer.
    with held(page, "**/decisions"):
        when_shown("J-14.png", "1", "i", *"0-")
    expect(page.locator(".unassigned.saved")).to_have_count(1)
    expect(current.locator(".offers b").nth(1)).to_have_text("7-KP012-005-1B")
    when_shown("IMG_3.png", *"30", "Enter", "2")
    when_shown("IMG_2.png", "s")
    when_shown("IMG_1.png", "j", *"J-41", "Enter")
    expect(current.get_by_role("status")).to_contain_text("J-41 is not in the weld log")
    assert lab.film(typed).joint is None
    press(page, "Enter")
    expect(page.get_by_role("link", name="Next films")).to_be_focused()

    rows = [lab.film(each) for each in (misnamed, unclear, same, typed)]
    assert [(row.joint, row.segment, row.identity_conflict) for row in rows] == [
        ("J-15", None, None),
        ("7-KP012-005-1B", "0-30", None),
        ("7-KP012-005-1B", None, None),
        ("J-41", None, None),
    ]
    assert lab.trail(unclear)[0].summary == "Set the joint to 7-KP012-005-1B on line L-1, interval 0-30"
    press(page, "Enter")
    expect(page.get_by_text("Every film has its joint.")).to_be_visible()
    page.goto("/search?show=films&unmatched=true")
    expect(page.locator("tbody tr")).to_contain_text(["Its joint is not in the weld log"])


def test_the_joint_dialog_offers_the_log_and_takes_no_slip_in_silence(page, lab):
    lab.add_user("inspector1", "inspector")
    log(lab)
    film = lab.add_film(name="J-14.png", pixels=plain_film(), lettering=(lettered("J15"),))
    enter(page, lab, f"/films/{film}")
    wait_for_film(page, "J-14.png")
    page.get_by_role("button", name="Say which joint it shows").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".offers b")).to_have_text(["J-15", "J-14"])

    for name, problem in (("J-015", "which has L-1 J-15"), ("s5", "several joints: L-1 S-5, L-2 S-5")):
        dialog.get_by_label("Joint;").fill(name)
        expect(dialog.get_by_label("Line")).to_have_value("")
        press(page, "Enter")
        expect(dialog.get_by_role("alert")).to_contain_text(problem)
    assert lab.trail(film) == []

    offer = dialog.get_by_role("button", name="S-5 line L-2")
    offer.hover()
    page.mouse.down()
    with page.expect_request_finished(lambda request: "/joints?" in request.url):
        dialog.get_by_label("Joint;").dispatch_event("input")
    wait_for_frame(page)
    page.mouse.up()
    press(page, "Enter")
    expect(page.locator("#findings dd").first).to_contain_text("S-5 line L-2")
    assert lab.film(film).identity_conflict is None


def test_the_belts_numbers_are_not_enlarged_as_a_name():
    mark, number = lettered("85"), replace(lettered("112"), box=Box(100, 400, 200, 90))
    belt = Belt(marks=(BeltMark(number=85, at=(1100, 60)), BeltMark(number=90, at=(1600, 60))))

    def shown(*lines):
        return naming_lines(Page(width=2000, height=600, status=Status.CLEAR, lettering=lines, belts=(belt,)))

    assert (shown(mark), shown(mark, number, lettered("J15"))) == ([], [lettered("J15"), number])


def test_the_lead_letters_joint_is_offered_before_a_slip_in_the_name(lab):
    log(lab)
    film = lab.add_film(name="7-KP012-014-1B.png", pixels=plain_film(), lettering=(lettered("7-KP012-004-1B"),))
    with lab.database.snapshot() as connection:
        assert [offer.joint for offer in likeliest_joints(connection, film)[:2]] == ["7-KP012-004-1B", "7-KP012-014-1B"]
