import os
import re
import sys
from html.parser import HTMLParser

import pytest
from PIL import Image

from support.browsing import chromium
from support.report_records import Lab, at, flaw, section
from weldwatch.archive.films import Archive
from weldwatch.domain import Kind, Pictures
from weldwatch.errors import SettingsError
from weldwatch.reports.rendering import to_pdf
from weldwatch.service.reporting import start_schedule

MARKUP = '"><script>alert(1)</script><img src=x>{{ 7*7 }}'


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.seen = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.seen.append((tag, dict(attributes)))


def jpeg(tmp_path, size):
    Image.new("L", size, 120).save(tmp_path / "picture.jpg")
    return (tmp_path / "picture.jpg").read_bytes()


def test_users_text_stays_text(lab):
    lab = Lab(lab.database, lab.settings, site_name=MARKUP)
    lab.log(J1="<i>W1")
    first = lab.film(f"J-1 {MARKUP.replace('/', '')}\n\u202e.jpg", at(7), flaw(Kind.CRACK, 9))
    lab.film("b.jpg", at(8), reason=MARKUP)
    lab.file(MARKUP, at(9), "duplicate", duplicate_of=first)
    page = lab.morning()
    for text in (page, lab.page("index.html")):
        assert not {"script", "img", "i"} & {tag for tag, _ in Tags(text).seen}
    assert MARKUP in section(page, "reshoot")
    assert "Welded by <i>W1" in section(page, "action")
    assert "{{ 7*7 }} \ufffd.jpg" in section(page, "action")


def test_500_flawed_films_fit_and_the_report_says_what_it_left_out(lab):
    pictures = Pictures(overlays={1: os.urandom(200_000)}, crops={1: os.urandom(20_000)})
    key = Archive(lab.settings.archive_folder).save_pictures(pictures)
    for n in range(500):
        lab.film(f"film-{n}.jpg", at(7), flaw(Kind.CRACK if n == 499 else Kind.SLAG, 9), pictures_key=key)
    page = lab.morning()
    assert len(page.encode()) < 7_000_000
    action = section(page, "action")
    assert len(set(re.findall(r"film-\d+\.jpg", action))) == 500
    assert action.startswith("Needs action now film-499.jpg")
    assert page.count("Close view") == 100
    assert f"small: {100 - page.count('The whole film')} pictures" in action
    assert "400 more films, without pictures" in action


def test_a_lost_picture_costs_no_finding(lab):
    lab.film("a.jpg", at(7), flaw(Kind.CRACK, 9), pictures=Pictures(overlays={1: b"x"}, crops={1: b"x"}))
    next(lab.settings.archive_folder.rglob("*.zip")).write_bytes(b"damaged")
    assert re.search("1. Crack .* 2 pictures could not be read", section(lab.morning(), "action"))


def test_it_fits_a_phone_asks_for_nothing_and_prints_on_a4(lab, tmp_path):
    lab.log(J1="W-01")
    pictures = Pictures(overlays={1: jpeg(tmp_path, (1400, 400))}, crops={1: jpeg(tmp_path, (320, 200))})
    lab.film(f"J-1_{'x' * 200}.jpg", at(7), flaw(Kind.LACK_OF_PENETRATION, 9), pictures=pictures)
    lab.film(f"{'y' * 200}.jpg", at(8), reason="blank")
    html = lab.morning()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 640})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.set_content(html)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [320, 1400]
        assert page.evaluate("document.querySelector('#summary').getBoundingClientRect().bottom + scrollY") < 640
        assert requests == []
        page.emulate_media(media="print")
        assert page.locator("#list tbody tr").last.is_visible()
        printed = page.pdf(prefer_css_page_size=True)
    assert re.search(rb"/MediaBox \[0 0 59[45]\.\d+ 84[12]\.\d+\]", printed)


def test_a_pdf_takes_in_no_local_file(tmp_path):
    jpeg(tmp_path, (50, 50))
    pdf = to_pdf(f'<img src="{(tmp_path / "picture.jpg").as_uri()}">')
    assert pdf.startswith(b"%PDF")
    assert b"DCTDecode" not in pdf


def test_without_the_pdf_extra_the_start_names_it_and_no_report_is_lost(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    lab = Lab(lab.database, lab.settings, report_pdf=True)
    with pytest.raises(SettingsError, match=r"weldwatch\[pdf\]"):
        start_schedule(lab.database, lab.settings)
    assert section(lab.morning(), "summary").startswith("No films")


def test_a_site_adds_its_logo_and_overrides_templates(lab, tmp_path):
    jpeg(tmp_path, (50, 50))
    (tmp_path / "site.css").write_text("h1 { color: teal }")
    (tmp_path / "backlog.html").write_text("<p>Ask IT</p>")
    (tmp_path / "report.html").write_text('{% extends "shipped/report.html" %}{% block footer %}QC-12{% endblock %}')
    site = {"report_templates": tmp_path, "report_logo": tmp_path / "picture.jpg", "web_host": "0.0.0.0"}
    lab.film("a.jpg", at(7), flaw(Kind.CRACK, 9))
    page = Lab(lab.database, lab.settings, **site).morning()
    for part in ("color: teal", "Ask IT", "QC-12", 'class="logo" src="data:image/jpeg;base64,/9j/'):
        assert part in page
    assert "http" not in page.replace("http-equiv", "")


def test_a_broken_site_template_stops_the_start_but_never_a_report(lab, tmp_path):
    (tmp_path / "action.html").write_text("\n{% if %}")
    lab = Lab(lab.database, lab.settings, report_templates=tmp_path)
    with pytest.raises(SettingsError, match=r"report_templates: action\.html, line 2"):
        start_schedule(lab.database, lab.settings)
    (tmp_path / "action.html").write_text("{{ report.misspelt }}")
    lab.film("a.jpg", at(7), flaw(Kind.CRACK, 9))
    page = lab.morning()
    assert "a.jpg" in section(page, "action")
    assert re.search("standard layout.*misspelt", page)
