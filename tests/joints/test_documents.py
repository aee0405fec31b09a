"""The examination report, the repair notice and the dossier, on real records and a real archive."""

import csv
import hashlib
import html
import io
import re
import zipfile
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import pypdfium2
import pytest
from sqlalchemy import update
from typer.testing import CliRunner

from support.review_lab import Lab, flag, plain_film
from support.weld_records import Records
from weldwatch.admin.backup import back_up, restore
from weldwatch.archive.films import Archive
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.technique import Technique
from weldwatch.cli import build_app
from weldwatch.config import load_settings
from weldwatch.domain import Box, Disposition
from weldwatch.errors import InputError, StoreError
from weldwatch.records.joints import enter_technique
from weldwatch.records.retention import prune_originals
from weldwatch.reports.joints import issuing
from weldwatch.reports.joints.drawing import draw_joint
from weldwatch.reports.joints.examination import read_examination
from weldwatch.reports.joints.notice import render_notices
from weldwatch.reports.rendering import to_pdf
from weldwatch.store.database import opened
from weldwatch.store.examinations import reports_on
from weldwatch.store.tables.ledger import films

SIGNER = issuing.Signer(user="inspector1", name="First Interpreter", level="II", certificate="No. 1")
J1, J2, LOT = "|l-1|j-1", "|l-1|j-2", "lot|||7"
LOG = "Line,Joint,Welder,Thickness,Weld length,Code,Lot,RT %", *(f"L-1,J-{n},W-1,10,140,API 1104,7,25" for n in "1234")


def prepared(records):
    lab = Lab(records.settings, records.database)
    lab.log = Records(records.database, records.settings).log
    lab.log(*LOG)
    return lab


@pytest.fixture
def lab(sqlite_records, monkeypatch):
    """It issues no PDF, which takes a second."""
    monkeypatch.setattr(issuing, "can_print", lambda: False)
    return prepared(sqlite_records)


def accepted(lab, name):
    film = lab.add_film(name=name)
    lab.decide(film, "dispose", Disposition.ACCEPT, "sound")
    return film


def rejected(lab, name, *flags, **more):
    film = lab.add_film(*flags, name=name, **more)
    for number in range(1, len(flags) + 1):
        lab.decide(film, "confirm", number)
    lab.decide(film, "dispose", Disposition.REPAIR, "grind <it> out")
    return film


def issue(lab, subject, reason="", seen=None):
    seen = seen or lab.read(read_examination, subject).seen
    return issuing.issue_report(lab.database, lab.settings, subject, SIGNER, seen=seen, reason=reason)


def words(markup):
    return " ".join(html.unescape(re.sub(r"<style.*?</style>|<[^>]+>", " ", markup, flags=re.DOTALL)).split())


def printed(pdf):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(pdf)]


def command(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)


def test_a_signed_report_says_what_a_client_asks_and_outlives_a_restore(sqlite_records, tmp_path):
    lab = prepared(sqlite_records)
    enter_technique(lab.database, Technique(line="l1", client="A & B", source="Ir-192", density_min=2), "inspector1")
    rejected(lab, "J-1.png", flag("crack"))
    repair = lab.add_film(name="J-1R1.png")
    seen = Quality(identification=True, position_marks=True, sensitivity=True, wire="W13", density=2.4)
    lab.decide(repair, "attest", seen)
    lab.decide(repair, "dispose", Disposition.ACCEPT, "sound")
    report = issue(lab, J1)
    pdf = issuing.issued_file(lab.archive, report, "pdf")
    (page,) = printed(pdf)
    for said in ("RT-00001 rev 0", "A & B", "Ir-192", "API 1104", "Crack (100), 8.0 × 2.0 mm", "since repaired"):
        assert said in page
    for said in (
        "grind <it> out",
        "W13",
        "2.40",
        "Result Accepted",
        "RT Level II, certificate No. 1",
        report.check_code,
    ):
        assert said in page

    back_up(lab.settings, tmp_path / "backup", new=True)
    elsewhere = load_settings(data=tmp_path / "restored")
    assert restore(elsewhere, tmp_path / "backup").missing == []
    with opened(elsewhere) as database, database.connect() as connection:
        assert read_examination(connection, J1).standing_report == report
    assert issuing.issued_file(Archive(elsewhere.archive_folder), report, "pdf") == pdf
    next((lab.settings.archive_folder / "documents").rglob(report.pdf_sha256)).write_bytes(pdf + b" ")
    with pytest.raises(StoreError, match="damaged"):
        issuing.issued_file(lab.archive, report, "pdf")
    assert back_up(lab.settings, tmp_path / "second", new=True).missing == ["RT-00001-rev0.pdf"]


def test_a_report_rules_on_each_flaw_and_says_what_an_accepted_film_lacks(lab, tmp_path):
    def draft():
        command("report", "--joint", "J-1", "-o", tmp_path / "draft.html")
        return (tmp_path / "draft.html").read_text()

    rejected(lab, "J-1_0-14.png", flag("crack"), flag("pore") | {"box": Box(500, 330, 8, 8)}, flag("undercut", 900))
    rulings = re.findall("Over the limit|Within the limit|Left to the interpreter", draft())
    assert rulings == ["Over the limit", "Within the limit", "Left to the interpreter"]
    # The pore is no reason to repair. The last dot is the legend's.
    assert len(re.findall('<circle[^>]+fill="#b3261e"', draft())) == 2 + 1
    accepted(lab, "J-1R1.png")
    for said in ("Not confirmed: its identification, its position marks", "repaired flaw", "at its film’s middle"):
        assert said in words(draft())
    assert "flaw to repair" not in draft()


def test_a_report_is_fixed_and_changes_only_by_a_revision(records, monkeypatch):
    monkeypatch.setattr(issuing, "can_print", lambda: False)
    lab = prepared(records)
    with pytest.raises(InputError, match="no film"):
        issue(lab, J1)
    film = lab.add_film(name="J-1.png")
    unread = lab.read(read_examination, J1).seen
    with pytest.raises(InputError, match="1 film to be read"):
        issue(lab, J1)
    lab.decide(film, "dispose", Disposition.ACCEPT, "sound")
    with pytest.raises(InputError, match="changed while you had this open"):
        issue(lab, J1, seen=unread)
    first, of_lot = issue(lab, J1), issue(lab, LOT)
    assert (first.name, of_lot.name, of_lot.summary) == ("RT-00001 rev 0", "RT-00002 rev 0", "1 accepted")
    text = issuing.issued_file(lab.archive, first, "html")

    enter_technique(lab.database, Technique(source="a new tube"), "inspector1")
    assert lab.read(issuing.check_file, first.html_sha256)[0]
    lab.decide(film, "dispose", Disposition.REPAIR, "a crack after all")
    assert "needs a revision" in lab.read(issuing.check_file, first.html_sha256)[1]
    with pytest.raises(InputError, match="say why RT-00001 rev 0 is revised"):
        issue(lab, J1)
    second = issue(lab, J1, "read again")
    assert "replaces RT-00001 rev 0. Reason: read again" in words(
        issuing.issued_file(lab.archive, second, "html").decode()
    )
    assert [(each.name, each.summary, each.is_superseded) for each in lab.read(reports_on, J1)] == [
        ("RT-00001 rev 1", "repair", False),
        ("RT-00001 rev 0", "accepted", True),
    ]
    assert issuing.issued_file(lab.archive, first, "html") == text
    assert "A later revision replaces it" in lab.read(issuing.check_file, first.html_sha256)[1]


def test_the_command_gives_a_draft_until_it_is_signed_and_checks_a_copy(lab, tmp_path):
    accepted(lab, "J-1.png")
    copy = tmp_path / "copy.html"
    assert "This is a draft" in command("report", "--joint", "j1", "-o", copy).stderr
    assert "Not signed" in copy.read_text()
    assert command("report", "--check", copy).exit_code == 1
    issue(lab, J1)
    assert command("report", "--joint", "J-1").stdout.endswith("RT-00001-rev0.html\n")
    command("report", "--joint", "J-1", "-o", copy)
    assert command("report", "--check", copy).exit_code == 0
    copy.write_text(copy.read_text().replace("W-1", "W-2"))
    assert "has been changed" in command("report", "--check", copy).stdout
    assert command("report", "--lot", "7").stdout.endswith("Lot-7-draft.html\n")
    lab.log("Line,Joint", "L-2,J-1", name="other.csv")
    with pytest.raises(InputError, match="L-1 J-1, L-2 J-1"):
        command("report", "--joint", "J-1")


def test_retention_keeps_what_a_report_names(lab):
    reported, other = accepted(lab, "J-1.png"), accepted(lab, "J-2.png")
    issue(lab, J1)
    now = datetime.now(UTC)
    with lab.database.begin() as connection:
        connection.execute(update(films).values(copied_at=now - timedelta(days=9)))
    prune_originals(lab.database, lab.archive, now, now)
    assert [lab.archive.original(lab.film(each).sha256).exists() for each in (reported, other)] == [True, False]


def test_a_film_with_no_position_has_no_flaw_drawn_on_the_pipe(lab):
    lab.log("Line,Joint,Thickness,Dia. (inch)", "L-1,J-1,12.8,32")
    rejected(lab, "J-1_FP-05.png", flag("crack"))
    (joint,) = lab.read(read_examination, J1).joints
    assert "<circle" not in draw_joint(joint)
    assert "does not show where on the weld" in draw_joint(joint)
    notice = lab.read(render_notices, lab.settings, joint)
    assert "<svg" not in notice
    assert "Ø 32 (2,554 mm of weld), 12.8 mm thick" in words(notice)


def test_a_repair_notice_stays_on_one_page(lab):
    flags = [flag("crack", 100 * place) for place in range(1, 14)]
    rejected(lab, "J-1.png", *flags, pixels=plain_film())
    (joint,) = lab.read(read_examination, J1).joints
    notice = lab.read(render_notices, lab.settings, joint)
    (page,) = printed(to_pdf(notice))
    for said in ("W-1", "8 mm from the film's start Crack", "And 5 more", "grind <it> out", "radiographed as J-1 R1"):
        assert said in page
    assert 'class="film"' in notice


def test_a_dossier_holds_all_and_names_what_it_lacks(lab, tmp_path):
    kept = accepted(lab, "a/J-1.png")
    issue(lab, J1)
    issue(lab, J1, "a typing error")
    rotted, lost = rejected(lab, "a/J-2.png", flag("crack")), accepted(lab, "b/j-2.png")
    accepted(lab, "c/J-2.png")
    lab.archive.original(lab.film(rotted).sha256).write_bytes(b"rot")
    lab.archive.original(lab.film(lost).sha256).unlink()
    command("dossier", "--line", "l 1", "--output", tmp_path / "d.zip")

    packed = zipfile.ZipFile(tmp_path / "d.zip")

    def table(name):
        return list(csv.DictReader(io.StringIO(packed.read(name).decode("utf-8-sig"))))

    sums = {name: sha256 for sha256, name in re.findall(r"(\w+)  (.+)", packed.read("SHA256SUMS").decode())}
    assert set(packed.namelist()) == {*sums, "SHA256SUMS"}
    assert [name for name in sums if hashlib.sha256(packed.read(name)).hexdigest() != sums[name]] == [
        "films/L-1 J-2/J-2.png"
    ]
    assert sums["films/L-1 J-1/J-1.png"] == lab.film(kept).sha256
    assert {"reports/RT-00001-rev1.html", "reports/superseded/RT-00001-rev0.html", "drafts/L-1 J-2.html"} < set(sums)
    links = set(map(unquote, re.findall(r'href="([^#"]+)"', packed.read("index.html").decode())))
    assert len(links) == 10
    assert links <= set(packed.namelist())
    assert [(row["joint"], row["verdict"], row["report"]) for row in table("weld-register.csv")] == [
        ("J-1", "accepted", "RT-00001 rev 1"),
        ("J-2", "repair", ""),
        ("J-3", "no_film", ""),
        ("J-4", "no_film", ""),
    ]
    assert [row["open_item"] for row in table("open-items.csv")] == [
        "repair of film J-2.png",
        "the archived original of a/J-2.png is damaged",
        "the original of b/j-2.png is not in the archive",
        "no signed report",
        "W-1: 2 more to be radiographed",
    ]
    with pytest.raises(InputError, match="L-9"):
        command("dossier", "--line", "L-9", "--output", tmp_path / "d.zip")


def test_a_dossier_names_a_signed_report_whose_film_has_gone_to_another_joint(lab, tmp_path):
    film = accepted(lab, "J-1.png")
    issue(lab, J1)
    lab.decide(film, "set_joint", "J-2")
    command("dossier", "--line", "L-1", "--output", tmp_path / "d.zip")
    assert (
        "L-1 J-1,RT-00001 rev 0 is out of date" in zipfile.ZipFile(tmp_path / "d.zip").read("open-items.csv").decode()
    )
