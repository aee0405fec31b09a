"""The pages as people use them, in Chromium."""

import csv

import cv2
import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

from support.browsing import drag, enter, on_screen, press, wait_for_film
from support.film_files import tiff
from support.review_lab import PASSWORD, SHOWN, flag, plain_film
from weldwatch.domain import NAMES_TO_GIVE, Disposition, Kind
from weldwatch.records.weld_logs import import_log

MARKUP = "=1+1 <img src=x onerror=alert(1)> <!--<script> \"'.png"


def grey_at(page, x, y):
    left, top = on_screen(page, x, y)
    shot = page.screenshot(clip={"x": left - 4, "y": top - 4, "width": 8, "height": 8})
    return cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_GRAYSCALE).mean()


def test_an_inspector_signs_in_and_works_the_queue_by_keyboard(page, lab):
    lab.add_user("inspector1", "inspector")
    porous = lab.add_film(*(flag("pore", x) for x in (100, 400, 700)), name="porous.png", pixels=plain_film(1))
    cracked = lab.add_film(flag("crack"), flag("slag", 500), flag("pore", 900), name="cracked.png", pixels=plain_film())

    page.goto("/queue")
    page.get_by_label("Name").fill("inspector1")
    page.get_by_label("Password").fill("not the password")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_have_text("Wrong name or password.")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Enter")
    page.get_by_role("link", name="Start reviewing").press("Enter")

    wait_for_film(page, "cracked.png")
    expect(page.locator(".indication[aria-current=true]")).to_contain_text("8.0 × 2.0 mm")
    press(page, "a")
    expect(page.locator("#notice.fault")).to_contain_text("Confirm or dismiss indication 1")
    press(page, "c", "x", "4", "r")

    wait_for_film(page, "porous.png")
    assert lab.standing(cracked) == [("crack", "confirmed"), ("slag", "dismissed"), ("slag", "confirmed")]
    assert lab.film(cracked).disposition is Disposition.REPAIR
    press(page, "t")
    page.keyboard.type("scratches across")
    press(page, "Enter", "Shift+X")
    expect(page.get_by_role("dialog")).to_contain_text("Dismiss all 3 undecided?")
    press(page, "Enter")
    expect(page.locator("#progress")).to_contain_text("disposition")
    press(page, "a")
    expect(page.get_by_role("dialog")).to_contain_text("What does the film show?")
    press(page, "y")

    expect(page.get_by_text("No film is waiting here.")).to_be_visible()
    expect(page.locator("#saved")).to_have_text("Saved: accept for porous.png.")
    assert [(each.decided_by, each.summary, each.reason) for each in lab.trail(porous)] == [
        *(("inspector1", f"Dismissed {number}, pore", "scratches across") for number in (1, 2, 3)),
        ("inspector1", "Saw on the film: identification, position marks, required wire", "Judged from the film"),
        ("inspector1", "Disposition: accept", "Judged from the film"),
    ]
    page.goto("/search?show=films&name=porous")
    expect(page.locator("tbody .badge")).to_have_text(["flags dismissed", "accept"])
    page.get_by_role("link", name="Agreement").click()
    expect(page.locator("#by-class tr", has_text="Pore")).to_contain_text(
        "4 0% (0) 25% (1) 75% (3)", use_inner_text=True
    )
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()
    page.goto(f"/films/{cracked}")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_looking_measuring_and_drawing_on_a_second_page(page, lab):
    deep = plain_film().astype(np.uint16) * 16
    film = lab.add_film(name="two.tif", content=tiff(plain_film(1), deep), pages=2)
    enter(page, lab, f"/films/{film}")
    wait_for_film(page, "two.tif")
    page.get_by_role("button", name="Page 2").click()
    expect(page.locator("#level")).to_have_attribute("max", "4095")
    wait_for_film(page, "two.tif")

    page.locator("#level").fill("2000")
    with page.expect_response(lambda response: "low=1000&high=3000" in response.url):
        page.locator("#width").fill("2000")
    expect(page.locator("#stage.previewing")).to_have_count(0)
    expected = (deep[350].mean() - 1000) / 2000 * 255
    assert grey_at(page, 700, 350) == pytest.approx(expected, abs=3)
    page.locator("#width").blur()
    press(page, "i", "g")
    expect(page.locator("#marks .region")).to_be_hidden()
    assert grey_at(page, 700, 350) == pytest.approx(255 - expected, abs=3)

    press(page, "m")
    drag(page, (200, 350), (1200, 350))
    assert float(page.locator("#marks .tool text").text_content().removesuffix(" mm")) == pytest.approx(100, abs=0.5)
    page.get_by_role("button", name="Set the scale").click()
    page.get_by_role("dialog").get_by_label("Millimetres").press_sequentially("50,0")
    press(page, "Enter")
    expect(page.locator(".trail")).to_contain_text("Set the scale")

    press(page, "d")
    drag(page, (600, 300), (760, 420))
    press(page, "1")
    expect(page.locator("#marks .confirmed polygon")).to_be_visible()
    press(page, "o")
    expect(page.locator("#marks .confirmed polygon")).to_be_hidden()
    page.get_by_role("button", name="Set the joint").click()
    page.get_by_role("dialog").locator("[name=joint]").fill("J-14")
    press(page, "Enter")
    expect(page.get_by_role("link", name="J-14")).to_be_visible()

    (drawn,) = lab.indications(film)
    assert (drawn.kind, drawn.page, drawn.film.joint) == ("crack", 2, "J-14")
    assert drawn.box.centre == pytest.approx((680, 360), abs=3)
    assert drawn.length_mm == pytest.approx(10, abs=0.3)


def test_a_colleagues_decision_stops_the_keys_and_a_pruned_film_can_still_be_judged(page, lab):
    film = lab.add_film(flag("crack"), flag("pore", 500), name=MARKUP)
    lab.archive.discard(lab.film(film).sha256)
    enter(page, lab, f"/films/{film}")
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.get_by_text("The original is no longer in the archive")).to_be_visible()

    lab.decide(film, "confirm", 1, reason=MARKUP, by="inspector2")
    page.evaluate(
        "[...'xxa'].forEach(key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true})))"
    )
    expect(page.locator("#notice.fault")).to_contain_text("inspector2 decided on this film")
    expect(page.locator(".trail")).to_contain_text(MARKUP)
    assert lab.standing(film) == [("crack", "confirmed"), ("pore", "unreviewed")]

    press(page, "x")
    expect(page.get_by_role("dialog")).to_contain_text("Say why you change inspector2's verdict")
    page.keyboard.type("a scratch")
    press(page, "Enter")
    expect(page.locator(".trail li")).to_have_count(2)
    assert [(each.decided_by, each.reason) for each in lab.trail(film)] == [
        ("inspector2", MARKUP),
        ("inspector1", "a scratch"),
    ]


def test_a_supervisor_searches_shares_the_link_and_exports(page, lab, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("Joint,Welder,Thickness\nJ-14,W-07,12\nJ-15,W-12,12\n")
    import_log(lab.database, log, lab.settings)
    lab.add_film(flag("crack"), flag("pore", 500), name=f"J-14 {MARKUP}", pixels=plain_film())
    lab.add_film(*(flag("crack", 20 * n) for n in range(51)), name="J-15_a.png")
    lab.add_film(flag("slag"), name=MARKUP)
    rows = page.locator("#results tbody tr")

    enter(page, lab, "/search")
    page.get_by_label("Class").select_option("crack")
    page.get_by_text("More filters").click()
    page.get_by_label("Digitized since").fill("whenever")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("whenever")
    page.get_by_label("Digitized since").fill("7d")
    press(page, "Enter")
    expect(rows).to_have_count(50)
    assert page.url == f"{lab.url}/search?show=indications&since=7d&class=crack"
    page.get_by_role("link", name="Next page").click()
    expect(rows).to_have_count(2)
    expect(rows.last).to_contain_text(MARKUP)
    expect(rows.last.locator("img")).to_have_js_property("naturalWidth", 60)

    def export(name):
        with page.expect_download() as download:
            page.get_by_role("button", name=name, exact=True).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
        return tmp_path / download.value.suggested_filename

    exported = list(csv.DictReader(export("CSV").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["kind"] for row in exported] == ["crack"] * 52
    assert openpyxl.load_workbook(export("Excel")).active.max_row == 53

    page.get_by_role("link", name="W-07").click()
    expect(page.locator("h1")).to_have_text("Welder W-07")
    page.get_by_role("link", name="J-14", exact=True).click()
    expect(page.locator("main")).to_contain_text("12 mm")
    page.get_by_role("link", name=MARKUP).click()
    wait_for_film(page, f"J-14 {MARKUP}")
    page.goto(f"{page.url}?indication=2")
    expect(page.locator(".indication[aria-current=true] b").first).to_have_text("2 Pore")


def test_a_sound_film_is_walked_over_all_its_pages_and_accepted(page, lab):
    film = lab.add_film(name="two.tif", content=tiff(plain_film(1), plain_film()), pages=2)
    lab.decide(film, "attest", SHOWN)
    enter(page, lab, "/queue/next")
    wait_for_film(page, "two.tif")
    press(page, *["Space"] * 5)
    expect(page.locator("#notice")).to_have_text("Part 5 of 5 of the seam. Page 2 follows.")
    press(page, "Space")
    expect(page.get_by_role("button", name="Page 2")).to_have_attribute("aria-pressed", "true")
    wait_for_film(page, "two.tif")
    press(page, *["Space"] * 5)
    expect(page.locator("#notice")).to_contain_text("That is the end of the film.")
    press(page, "a")
    expect(page.get_by_text("No film is waiting here.")).to_be_visible()
    assert lab.film(film).decided


def test_a_crack_takes_a_concession_or_a_second_inspector(page, lab):
    def accept(name, *answers):
        wait_for_film(page, name)
        press(page, "c", "a")
        for label, answer in zip(("Reason", "The concession"), answers, strict=False):
            page.get_by_role("dialog").get_by_label(label).fill(answer)
            press(page, "Enter")

    films = [lab.add_film(flag("crack"), name=f"{n}.png", pixels=plain_film(n)) for n in range(3)]
    for film in films:
        lab.decide(film, "attest", SHOWN)
    enter(page, lab, "/queue/next")
    accept("0.png", "fit for service", "NCR-7")
    wait_for_film(page, "1.png")
    assert lab.trail(films[0])[-1].concession == "NCR-7"

    colleague = lab.client("inspector", "inspector2")
    accept("1.png", "fit for service")
    wait_for_film(page, "2.png")
    expect(page.locator("#notice")).to_contain_text("Not accepted yet: 1.png waits for a second inspector.")
    lab.decide(films[2], "confirm", 1)
    for film, status in ((films[1], 201), (films[2], 202)):
        url = f"/api/v1/films/{film}"
        decision = {"action": "disposition", "disposition": "accept", "reason": "agreed"}
        answer = colleague.post(f"{url}/decisions", json=decision | {"revision": colleague.get(url).json()["revision"]})
        assert (answer.status_code, answer.json()["awaits_second_person"]) == (status, status == 202)
    assert [lab.film(film).decided for film in films] == [True, True, False]
    page.reload()
    expect(page.locator("#proposal")).to_contain_text("inspector2 would accept")


def test_confirming_all_leaves_a_disputed_name_to_the_inspector(page, lab):
    renamed = flag("slag", 500) | {"first_kind": Kind.LACK_OF_FUSION, "second_kind": Kind.SLAG}
    film = lab.add_film(flag("pore"), renamed, name="renamed.png", pixels=plain_film())
    enter(page, lab, f"/films/{film}")
    wait_for_film(page, "renamed.png")
    press(page, "Shift+C")
    expect(page.get_by_role("dialog")).to_contain_text("Confirm 1 of 2 undecided?")
    press(page, "Enter")
    expect(page.locator("#progress p")).to_have_text("1 to decide")
    expect(page.locator(".indication[aria-current=true]")).to_contain_text("It may be lack of fusion")
    assert lab.film(film).worst_kind is Kind.LACK_OF_FUSION


def test_each_name_has_its_key_and_all_fit_on_a_small_screen(page, lab):
    numbers = (100, 401, 402, 301, 501, 2011, 2013, 3041, 510, 600, 515, 511, 504, 507)
    keys = dict(zip("1234567890vueh", map(str, numbers), strict=True))
    film = lab.add_film(*(flag("other", 50 + 95 * n) for n in range(len(keys))), name="a.png", pixels=plain_film())
    page.set_viewport_size({"width": 1366, "height": 640})
    enter(page, lab, f"/films/{film}")
    wait_for_film(page, "a.png")
    buttons = page.locator(".kinds button")
    expect(buttons).to_have_count(len(NAMES_TO_GIVE))
    expect(buttons.last).to_be_in_viewport(ratio=1)
    press(page, "?")
    expect(page.locator("#help")).to_be_visible()
    press(page, "x", "Escape", *keys)
    expect(page.locator("#progress")).to_contain_text("disposition")
    assert [row.iso_6520 for row in lab.indications(film)] == list(keys.values())
