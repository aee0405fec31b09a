"""A supervisor's and an admin's pages, in Chromium."""

import csv
import re
import shutil
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

from support.browsing import new_context
from support.certificates import self_signed
from support.databases import require
from support.review_lab import PASSWORD, flag, plain_film
from support.weld_records import Records
from weldwatch.domain import Disposition
from weldwatch.records.users import find_user, sign_in_link
from weldwatch.reports.publishing import Publisher
from weldwatch.reports.subject import Subject
from weldwatch.store.users import list_tokens


def enter(page, lab, path, role="viewer"):
    lab.add_user("boss", role)
    page.goto(f"{sign_in_link(lab.database, lab.url, 'boss')}&next={path}")


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    return list(csv.DictReader(Path(download.value.path()).read_text(encoding="utf-8-sig").splitlines()))


def publish_today(lab):
    now, calendar = datetime.now(UTC), lab.settings.calendar
    subject = Subject.nightly(calendar.day_at(now), calendar)
    Publisher(lab.database, lab.settings).publish_next(subject, now)
    return subject


def test_an_overtaken_report_says_so_and_a_period_can_be_asked_for(page, lab):
    crack = lab.add_film(flag("crack"), name="cracked.png")
    subject = publish_today(lab)
    first, verdict = f"/reports/{subject.path(1)}", page.locator("#summary")
    enter(page, lab, first)
    expect(page.get_by_role("alert")).to_have_count(0)
    verdict.get_by_role("link", name="cracked.png").click()
    expect(page.locator(":target h3")).to_have_text("cracked.png")

    lab.decide(crack, "dispose", Disposition.REPAIR, "cracked")
    page.goto("/reports")
    page.goto(first)
    page.get_by_role("link", name="See it as it stands now").click()
    expect(verdict).to_contain_text("Arrange the repair")
    for _ in range(2):
        publish_today(lab)
    page.goto(first)
    expect(page.get_by_role("alert")).to_have_text("This report has been superseded. Open revision 3")
    page.goto(f"/reports/{subject.name}")
    assert page.url.endswith(".r3.html")

    page.goto("/reports")
    page.get_by_label("Go to day").fill("2020-01-01")
    page.get_by_role("button", name="Go").click()
    expect(page.get_by_role("link", name="Nightly report")).to_have_count(0)
    for first_day, shown in (("2150-01-01", page.get_by_role("alert")), (str(subject.day), verdict)):
        page.get_by_label("first day").fill(first_day)
        page.get_by_role("button", name="Show report").click()
        expect(shown).to_contain_text(re.compile("has not begun|Arrange the repair"))


def test_search_and_the_audit_trail_show_and_export_what_their_fields_say(page, lab):
    Records(lab.database, lab.settings).log("Joint,Welder", "J-1,W-07", "J-2,W-12")
    lab.decide(lab.add_film(flag("crack"), name="J-1.png"), "dispose", Disposition.REPAIR, "=first")
    many = lab.add_film(*(flag("pore", 10 * n) for n in range(120)), name="J-2 Süd.png")
    lab.decide(many, "dispose", Disposition.RESHOOT, "second")
    welder, tally = page.get_by_label("Welder"), page.locator("#tally")
    enter(page, lab, "/search?welder=W-07")
    welder.fill("W-12")
    assert len(exported(page)) == 120
    welder.press("Enter")
    expect(tally).to_have_text("1 to 50 of 120 indications.")
    page.go_back()
    expect(tally).to_have_text("1 indication.")
    expect(welder).to_have_value("W-07")

    page.goto("/search?name=j2+sud&date=last+30+days")
    for step, rows in (("Next", "51 to 100"), ("Next", "101 to 120"), ("Previous", "51 to 100"), ("Previous", "1 to")):
        page.get_by_role("link", name=f"{step} page").click()
        expect(tally).to_contain_text(re.compile(rf"^\s*{rows}"))

    page.goto("/decisions?date=today")
    page.get_by_label("Joint").fill("j1")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    assert [(row["joint"], row["reason"]) for row in exported(page)] == [("J-1", "'=first")]
    for query, shown in (("name=sud", "second"), ("date=2020", "No decision matches")):
        page.goto(f"/decisions?{query}")
        expect(page.locator("tbody tr")).to_contain_text(shown)


def test_an_admin_on_a_phone_is_asked_first_and_can_sign_out_of_an_older_tab(page, lab):
    lab.secret("a.rather.long.name@plant.example", "viewer")
    lab.decide(lab.add_film(flag("crack"), name="x" * 80), "dispose", Disposition.REPAIR, "cracked")
    publish_today(lab)
    assert not re.search("`|alert_mail_to", lab.client("viewer").get("/").text)
    page.set_viewport_size({"width": 360, "height": 640})
    enter(page, lab, "/", "admin")
    for path in ("/", "/reports", "/decisions", "/people"):
        page.goto(path)
        edge = "Math.max(...[...document.querySelectorAll('a, td, input')].map(e => e.getBoundingClientRect().right))"
        assert page.evaluate(edge) <= 360, path

    tokens = len(lab.read(list_tokens))
    page.get_by_text("Revoke", exact=True).first.click()
    page.locator("tr", has_text="viewer1").get_by_text("Disable", exact=True).click()
    assert (len(lab.read(list_tokens)), lab.read(find_user, "viewer1").enabled) == (tokens, True)
    page.get_by_role("button", name="Yes, disable").click()
    expect(page.get_by_role("button", name="Enable")).to_be_visible()

    other = page.context.new_page()
    other.goto("/account")
    for name, password in (("old", PASSWORD), ("new", PASSWORD * 2), ("again", PASSWORD * 2)):
        other.locator(f"[name={name}]").fill(password)
    other.get_by_role("button", name="Change password").click()
    expect(other.get_by_role("status")).to_contain_text("Password changed")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()
    other.goto("/")
    assert other.url.endswith("/sign-in")


@contextmanager
def nginx(folder, port, upstream):
    """Runs the manual's own configuration, and yields its address."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    require(program, "nginx")
    manual = "".join(page.read_text() for page in Path(__file__).parents[2].glob("docs/*.md"))
    server = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1].replace("http://127.0.0.1:8750", upstream)
    certificate, key = self_signed(folder)
    address = f"127.0.0.1:{port}"
    for pattern, ours in (("443", address), (r"\S+\.crt", certificate), (r"\S+\.key", key)):
        server = re.sub(pattern, str(ours), server, count=1)
    own_files = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"pid nginx.pid; events {{}} http {{ access_log off; {own_files} {server} }}")
    command = [program, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]
    # It listens before it goes into the background.
    subprocess.run(command, check=True)
    try:
        yield f"https://{address}"
    finally:
        subprocess.run([*command, "-s", "stop"], check=True)


def test_the_pages_work_behind_nginx_with_tls(browser, lab, tmp_path, port):
    film = lab.add_film(flag("crack"), pixels=plain_film())
    subject = publish_today(lab)
    lab.add_user("inspector1", "inspector")
    with nginx(tmp_path, port, lab.url) as url, new_context(browser, url, ignore_https_errors=True) as context:
        page, asked = context.new_page(), set()
        page.on("request", lambda request: asked.add(request.url[: len(url)]))
        page.goto(f"/reports/{subject.name}")
        page.get_by_label("Name").fill("inspector1")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_label("Password").press("Enter")
        expect(page.locator("#summary")).to_contain_text("suspected crack")
        assert all(cookie["secure"] for cookie in context.cookies())

        page.goto(f"/films/{film}")
        expect(page.locator("#frame.sharp")).to_be_visible()
        with page.expect_response(lambda response: response.request.method == "POST") as saved:
            page.keyboard.press("c")
        assert saved.value.ok
        page.goto("/decisions")
        assert [row["decided_by"] for row in exported(page)] == ["inspector1"]
        page.get_by_role("button", name="Sign out").click()
        expect(page).to_have_url(f"{url}/sign-in")
        assert asked == {url}
