import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.installations import command_line
from support.report_records import at, section
from weldwatch.demo.folder import prepare_folder
from weldwatch.errors import InputError
from weldwatch.records.simulated import mark_simulated


def test_the_demo_finds_its_crack_fills_every_section_and_leaves_real_settings_alone(tmp_path, monkeypatch, capsys):
    real = tmp_path / "real"
    variables = {"DATA": real, "ARCHIVE": real, "CONFIG": real / "x.toml", "DATABASE_URL": "not a URL", "MAIL_TO": "?"}
    environment = os.environ | {f"WELDWATCH_{name}": str(value) for name, value in variables.items()}
    command = [sys.executable, "-m", "weldwatch", "demo", "--films", "4"]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)

    assert run.returncode == 0, run.stderr
    assert "failed" not in run.stderr.splitlines()
    assert [path.name for path in tmp_path.iterdir()] == ["weldwatch-demo"]
    assert re.search(r"J-901 +crack, pore +suspect +crack", run.stdout)
    assert re.search(r"J-905 +file cut short +not evaluable", run.stdout)
    assert re.search(r"J-906 +copy of J-902 +duplicate", run.stdout)
    page = Path(re.search(r"Report: +(.+)", run.stdout)[1]).read_text()
    assert section(page, "action").startswith("Needs action now L-300 J-901 ▲ Suspected crack")
    assert "J-904" in section(page, "files").partition("Late arrivals")[2]
    assert 'class="empty"' not in page
    for report in (tmp_path / "weldwatch-demo" / "reports").rglob("*.html"):
        assert "Simulated data." in report.read_text()
    data, draft = tmp_path / "weldwatch-demo", tmp_path / "draft.html"
    command_line(monkeypatch, capsys)("report", "--joint", "J-1", "--data", data, "-o", draft)
    text = draft.read_text()
    assert ("X-ray, 200 kV" in text, "W14 / W14" in text, "Not confirmed" in text) == (True, True, False)


def test_only_an_earlier_demo_is_replaced(lab):
    settings, notes = lab.settings, lab.settings.data / "notes.txt"
    notes.write_text("mine")
    lab.film("J-1_simulated.jpg", at(7))
    lab.morning()
    with pytest.raises(InputError, match="not by a demo"):
        prepare_folder(settings)

    mark_simulated(settings)
    lab.database.dispose()
    prepare_folder(settings)
    assert not settings.sqlite_file.exists()
    assert not settings.reports_folder.exists()
    assert notes.read_text() == "mine"


def test_a_demo_folder_that_was_put_to_real_use_is_kept(lab):
    mark_simulated(lab.settings)
    lab.film("J-1.jpg", at(7))
    with pytest.raises(InputError, match="not simulated"):
        prepare_folder(lab.settings)
    assert lab.settings.sqlite_file.exists()
