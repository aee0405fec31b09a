"""The viewer records only what the inspector meant: under slow answers, beside a colleague, and in Firefox."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from support.browsing import click, drag, enter, held, new_context, on_screen, press, wait_for_film, wait_for_frame
from support.film_files import tiff
from support.firefox import firefox
from support.review_lab import flag, plain_film
from support.weld_records import lettered
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.technique import Technique
from weldwatch.config import load_settings
from weldwatch.domain import Belt, BeltMark, Box, Disposition, Iqi, Kind, Wire
from weldwatch.reasons import Why
from weldwatch.records.users import one_time_link
from weldwatch.records.weld_logs import import_log
from weldwatch.store.techniques import add_technique

SELECTED = ".indication[aria-current=true]"


@pytest.fixture
def web_settings(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if getattr(request, "param", None) else None
    return load_settings(data=tmp_path / "data", web_port=0, database_url=url)


def open_film(page, lab, *flags, name="a.png", **read):
    film = lab.add_film(*flags, name=name, pixels=plain_film(), **read)
    enter(page, lab, f"/films/{film}")
    wait_for_film(page, name)
    return film


def told(lab, film):
    return [(each.summary, each.reason) for each in lab.trail(film)]


def answer(page, label, text):
    page.get_by_role("dialog").get_by_label(label).press_sequentially(text)
    press(page, "Enter")


def log(lab, rows):
    (lab.settings.data / "log.csv").write_text(f"Joint,Thickness,Diameter (mm),Code\n{rows}")
    import_log(lab.database, lab.settings.data / "log.csv", lab.settings)


def belt_and_wires(count):
    wires = tuple(Wire(ends=((1200 + 50 * n, 200), (1200 + 50 * n, 500)), name=f"W{10 + n}") for n in range(count))
    belt = Belt(marks=(BeltMark(number=20, at=(200, 600)), BeltMark(number=30, at=(1200, 600))), unit_mm=10)
    return {"belts": (belt,), "iqis": (Iqi(wires=wires, box=Box(1180, 200, 300, 300)),)}


def test_text_that_is_typed_ahead_never_runs_as_commands(page, lab):
    film = lab.add_film(flag("crack"), flag("slag", 500), name="a.png", pixels=plain_film(1))
    open_film(page, lab, flag("crack"), name="before.png")
    with held(page, "**/decisions"):
        press(page, "r", "t")
        page.keyboard.type("on ")
    wait_for_film(page, "a.png")
    page.keyboard.type("cap")
    press(page, "Enter")
    with held(page, "**/decisions"):
        press(page, "x", "t")
        page.keyboard.type("surface ")
    expect(page.locator(".trail li")).to_have_count(1)
    page.keyboard.type("mark")
    press(page, "Enter", "x")
    expect(page.locator(".trail li")).to_have_count(2)

    # The question for a reason shows only once the server has refused.
    with held(page, "**/decisions"):
        press(page, "r")
        page.keyboard.type("scar")
    answer(page, "Reason", "arc strike")
    expect(page.locator("#saved")).to_have_text("Saved: repair for a.png.")
    assert told(lab, film) == [
        ("Dismissed 1, crack", "on cap"),
        ("Dismissed 2, slag", "surface mark"),
        ("Disposition: repair", "arc strike"),
    ]


def test_a_key_straight_after_a_dialog_counts_however_late_the_browser_says_that_it_closed(page, lab):
    film = open_film(page, lab, flag("crack"), flag("slag", 500))
    page.evaluate("addEventListener('close', event => event.isTrusted && event.stopPropagation(), true)")
    dialog = page.get_by_role("dialog")
    press(page, "Shift+X")
    for leave in (lambda: press(page, "Escape"), dialog.get_by_text("Cancel").click):
        expect(dialog).to_contain_text("Dismiss all 2")
        leave()
        press(page, "Shift+X")
    expect(dialog).to_contain_text("Dismiss all 2")
    dialog.dispatch_event("close")
    press(page, "Enter")
    expect(page.locator(".trail li")).to_have_count(2)
    assert [each.review for each in lab.indications(film)] == ["dismissed"] * 2


def test_nothing_is_decided_on_a_picture_that_has_not_loaded(page, lab):
    film = lab.add_film(flag("crack"), flag("slag", 1200), name="a.png", pixels=plain_film())
    with held(page, "**/tiles/**"):
        enter(page, lab, f"/films/{film}")
        expect(page.locator(SELECTED)).to_be_visible()
        for key in ("x", "c", "4", "Shift+X", "a", "r", "s"):
            page.locator("#notice").evaluate("notice => notice.textContent = ''")
            press(page, key)
            expect(page.locator("#notice.fault")).to_contain_text("has not loaded yet")
    wait_for_film(page, "a.png")
    with held(page, "**/tiles/**"):
        page.locator("#notice").evaluate("notice => notice.textContent = ''")
        page.evaluate("void (performance.now = () => 10 * Date.now())")
        press(page, "j", "x")
        expect(page.locator("#notice.fault")).to_contain_text("has not loaded yet")

    # With this answer the film stays on the screen, as it does while the next one is slow to come.
    page.route("**/queue/next*", lambda route: route.fulfill(status=204))
    with page.expect_response("**/queue/next*"):
        press(page, "n")
    for key in "xr":
        page.locator("#notice").evaluate("notice => notice.textContent = ''")
        press(page, key)
        expect(page.locator("#notice.fault")).to_contain_text("The next film has not opened yet")
    assert lab.trail(film) == []


TURN_BEFORE_THE_TILES = """async (start) => {
  const { stage, turnTo } = await import(new URL("view.js", document.querySelector("[src$='main.js']").src));
  const { viewer } = stage;
  const late = await new Promise((resolve) => {
    viewer.addTiledImage = (options) => delete viewer.addTiledImage && resolve(options);
    start === "look" ? stage.fitWindow() : turnTo(1);
  });
  turnTo(2);
  await new Promise((resolve) => stage.addEventListener("ready", resolve));
  await new Promise((resolve) => viewer.addTiledImage({ ...late, success: (added) => resolve(late.success(added)) }));
  await new Promise(requestAnimationFrame);
  return Array.from({ length: viewer.world.getItemCount() }, (_, n) => viewer.world.getItemAt(n).source.getTileUrl());
}"""


def test_tiles_that_come_after_a_turn_of_the_page_are_not_shown_for_it(page, lab):
    film = lab.add_film(name="two.tif", content=tiff(plain_film(1), plain_film()), pages=2)
    enter(page, lab, f"/films/{film}")
    wait_for_film(page, "two.tif")
    for start in "look", "open":
        (shown,) = page.evaluate(TURN_BEFORE_THE_TILES, start)
        assert "/pages/2/" in shown


def test_drawing_resizing_splitting_joining_and_undoing(page, lab):
    def saves(words, *keys):
        press(page, *keys)
        expect(page.locator("#notice")).to_have_text(words)
        expect(page.locator(".trail li").first).to_contain_text(words)

    def lengths():
        return [row.length_mm for row in lab.indications(film)]

    log(lab, "J-1,10,610,API 1104")
    film = open_film(page, lab, flag("crack"), flag("slag", 400), name="J-1.png")
    press(page, "f", "d")
    drag(page, (800, 260), (1020, 440))
    press(page, "r")
    expect(page.locator("#notice.fault")).to_contain_text("First save what you drew")
    saves("Drew 3, lack of fusion", "2")
    assert lengths()[2] == pytest.approx(28.4, abs=0.4)
    expect(page.locator(f"{SELECTED} .badge")).to_have_text(["confirmed", "exceeds"])
    press(page, "x")
    expect(page.locator(".trail li").first).to_contain_text("Dismissed 3")
    saves("Took back the last decision on 3", "Control+z")
    press(page, "Control+z")
    expect(page.locator(".indication")).to_have_count(2)
    assert lab.standing(film) == [("crack", "unreviewed"), ("slag", "unreviewed")]

    press(page, "l")
    handles = page.locator("#marks .handle")
    expect(handles).to_have_count(3)
    drag(page, [float(each) for each in handles.nth(1).get_attribute("d")[1:-2].split()], (150, 339))
    saves("Redrew 1, crack", "c")
    assert lengths()[0] == pytest.approx(5, abs=0.3)
    expect(page.locator(SELECTED)).to_contain_text("8.0 × 2.0 mm")

    press(page, "f", "d")
    drag(page, (390, 340), (590, 340))
    press(page, "4")
    expect(page.get_by_role("dialog")).to_contain_text("It lies on 2 (slag)")
    saves("Redrew 2, slag", "y")
    press(page, "p")
    # A careful click is a slow one.
    click(page, 450, 340, delay=400)
    saves("Split off 4, slag")
    assert lengths()[1:] == pytest.approx([6, 14], abs=0.4)
    press(page, "y")
    page.locator(".indication[data-number='4'] .brief").click()
    saves("Joined 2 and 4 as 2, slag")

    press(page, "f", "d", "d")
    drag(page, (900, 340), (930, 340))
    saves("Drew 5, pore", "6")
    press(page, "f", "d", "d", "d")
    page.mouse.move(*on_screen(page, 1100, 320))
    page.mouse.down()
    for corner in ((1200, 320), (1200, 360), (1100, 360)):
        page.mouse.move(*on_screen(page, *corner))
    page.mouse.up()
    saves("Drew 6, pore cluster", "7")
    assert lengths() == pytest.approx([5, 20, 3, 10], abs=0.4)
    assert [row.drawn_as for row in lab.indications(film)] == ["line", "outline", "circle", "outline"]


@pytest.mark.parametrize("web_settings", ["postgresql"], indirect=True)
def test_two_inspectors_work_one_queue(browser, page, lab):
    first = lab.add_film(flag("crack"), name="first.png", pixels=plain_film())
    enter(page, lab, "/queue/next")
    wait_for_film(page, "first.png")
    with new_context(browser, lab.url) as context:
        other = context.new_page()
        lab.secret("inspector2", "inspector")
        enter(other, lab, "/queue", "inspector2")
        other.get_by_role("link", name="Start reviewing").click()
        expect(other.get_by_text("No film is free for you")).to_be_visible()
        other.get_by_role("link", name="first.png").click()
        wait_for_film(other, "first.png")

        press(page, "f", "t")
        page.keyboard.type("seen on the original")
        press(page, "Enter", "d")
        drag(page, (700, 340), (900, 340))
        press(other, "c")
        expect(other.locator(".trail li")).to_have_count(1)
        press(page, "4")
        expect(page.locator("#notice.fault")).to_contain_text("inspector2 decided on this film")
        expect(page.locator("#note")).to_have_value("seen on the original")
        press(page, "4")
        expect(page.locator(SELECTED)).to_contain_text("2 Slag")

        press(page, "k", "c", "j", "x")
        expect(page.get_by_role("dialog")).to_contain_text("Say why you change inspector2's verdict")
        press(other, "r")
        expect(other.locator("#notice.fault")).to_contain_text("inspector1 decided on this film")
        press(other, "r")
        expect(other.locator("#saved")).to_have_text("Saved: repair for first.png.")
    answer(page, "Reason", "a scratch")
    expect(page.locator("#note")).to_have_value("a scratch")
    assert [(each.decided_by, each.summary, each.reason) for each in lab.trail(first)] == [
        ("inspector2", "Confirmed 1, crack", "Judged from the film"),
        ("inspector1", "Drew 2, slag", "seen on the original"),
        ("inspector1", "Confirmed 1, crack", "Judged from the film"),
        ("inspector2", "Disposition: repair", "Judged from the film"),
    ]


def test_accepting_asks_for_what_was_not_read_and_the_persons_count_decides(page, lab):
    log(lab, "J-1,14,610,ISO 5817 C")
    lab.add_film(name="J-1_b.png", pixels=plain_film(1), lettering=(lettered("J-1"),), **belt_and_wires(4))
    enter(page, lab, "/queue/next")
    wait_for_film(page, "J-1_b.png")
    press(page, "a")
    expect(page.locator("#saved")).to_have_text("Saved: accept for J-1_b.png.")

    with lab.database.begin() as connection:
        add_technique(connection, Technique(iqi_standard="iso_17636_b", density_min=2), "admin1", datetime.now(UTC))
    film = open_film(page, lab, name="J-1.png", **belt_and_wires(3))
    expect(page.locator("#marks .read text:visible")).to_contain_text(["W12", "20", "30"])
    expect(page.locator("#wire")).to_contain_text("W12; W13 required")

    press(page, "a")
    expect(page.get_by_label("Position marks")).to_be_checked()
    expect(page.get_by_label("The required wire, W13")).not_to_be_checked()
    page.get_by_label("Thinnest wire").select_option("W14")
    expect(page.get_by_label("The required wire, W13")).to_be_checked()
    answer(page, "Density", "1,9")
    expect(page.get_by_role("dialog")).to_contain_text("acceptable without its identification or a density from 2")
    press(page, "Escape")
    assert (lab.film(film).status, lab.film(film).disposition) == ("clear", None)

    press(page, "a")
    page.get_by_label("Density").fill("2,4")
    page.get_by_role("button", name="Save").focus()
    press(page, "1", "Enter")
    expect(page.locator("#saved")).to_have_text("Saved: accept for J-1.png.")
    assert lab.trail(film)[-1].quality == Quality(
        identification=True, position_marks=True, sensitivity=True, wire="W14", required_wire="W13", density=2.4
    )


def test_a_slip_that_is_dismissed_leaves_an_accepted_film_as_it_was(lab):
    film, client = lab.add_film(), lab.client("viewer")
    lab.decide(film, "dispose", Disposition.ACCEPT, "sound")
    lab.decide(film, "draw", Kind.CRACK, Box(100, 330, 80, 20))
    assert "Back in the queue" in client.get(f"/films/{film}/panel").text
    lab.decide(film, "dismiss", 1)
    panel = client.get(f"/films/{film}/panel").text
    assert ("Back in the queue" in panel, "suspect" in panel, "nothing found" in panel) == (False, False, True)


def test_two_belt_numbers_set_position_and_scale_and_a_comma_is_a_decimal_point(page, lab):
    moved = Why.SCALE_DISAGREES(in_use=0.1, read=0.125, source="belt")
    film = open_film(page, lab, flag("pore", 700), reasons=(moved,))
    press(page, "7")
    expect(page.locator(".trail li")).to_have_count(1)
    expect(page.locator("#panel header")).to_contain_text("if the camera has moved")
    page.get_by_role("button", name="Use the film's scale").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".indication")).to_contain_text("10.0 × 2.5 mm")

    press(page, "m")
    drag(page, (200, 350), (450, 350))
    page.get_by_role("button", name="Set the scale").click()
    answer(page, "Millimetres", "1,250")
    expect(page.locator("#ask-length input:invalid")).to_be_visible()
    page.get_by_role("dialog").get_by_label("Millimetres").clear()
    answer(page, "Millimetres", "12,5")
    expect(page.locator(".trail li")).to_have_count(3)
    assert lab.film(film).mm_per_px == pytest.approx(0.05, rel=0.02)

    press(page, "Shift+M")
    click(page, 1200, 600)
    click(page, 200, 600)
    page.get_by_label("First number").fill("85")
    page.get_by_label("Second number").fill("100")
    page.get_by_label("The belt counts").select_option("cm")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".indication")).to_contain_text("at belt 91.3 to 92.5")
    assert lab.film(film).mm_per_px == pytest.approx(0.15, rel=0.01)
    page.goto("/queue")
    expect(page.locator("tbody")).to_contain_text("Pore cluster at belt 91.3 to 92.5", use_inner_text=True)


def test_numbers_do_not_pile_up_and_the_contrast_follows_the_flaw(page, lab):
    pixels = plain_film()
    pixels[:, 1000:] += 100
    pores = [flag("pore") | {"box": Box(100 + 6 * n, 330, 5, 5)} for n in range(30)]
    film = lab.add_film(*pores, flag("slag", 1200), name="a.png", pixels=pixels)
    enter(page, lab, f"/films/{film}")
    wait_for_film(page, "a.png")
    expect(page.locator("#level")).to_have_value("141")
    press(page, "f", "k")
    expect(page.locator("#level")).to_have_value("241")
    press(page, "f")
    expect(page.locator("#level")).not_to_have_value("241")
    wait_for_frame(page)
    boxes = [each.bounding_box() for each in page.locator("#marks .outlines text:visible").all()]
    lefts = sorted(box["x"] for box in boxes)
    assert len(boxes) > 3
    assert all(box["x"] + box["width"] - 4 <= left for box in boxes for left in lefts if left > box["x"])

    cyrillic = {"key": "ч", "code": "KeyX", "bubbles": True}
    press(page, "j")
    page.evaluate("keys => document.body.dispatchEvent(new KeyboardEvent('keydown', keys))", cyrillic)
    expect(page.locator(".trail")).to_contain_text("Dismissed 1")


def test_the_keys_work_in_firefox(lab, tmp_path):
    film = lab.add_film(flag("crack"), flag("slag", 500), flag("pore", 900), name="a.png", pixels=plain_film())
    with firefox(tmp_path / "firefox") as tab:
        tab.goto(f"{one_time_link(lab.database, lab.settings, 'inspector1', base_url=lab.url)}&next=/films/{film}")
        tab.wait_for("#frame.sharp")
        tab.press("x", "t", *"sharp / it's real", "Enter", "2", "Control+z")
        tab.wait_for("#notice", "Took back")
        tab.press("Shift+X")
        tab.wait_for("dialog[open]", "Dismiss all 2 undecided?")
        tab.press("Enter")
        tab.wait_for("#progress", "disposition")
        tab.press("Space")
        tab.wait_for("#notice", "Part 1 of")
        tab.press("a")
        tab.wait_for("dialog[open]", "What does the film show?")
        tab.press("1", "2", "3", "Enter")
        tab.wait_for("#saved", "Saved: accept for a.png.")
    assert told(lab, film)[:3] == [
        ("Dismissed 1, crack", "Judged from the film"),
        ("Renamed 2 from slag to lack of fusion", "sharp / it's real"),
        ("Took back the last decision on 2", "Judged from the film"),
    ]
    assert lab.film(film).decided
