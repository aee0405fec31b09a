from pathlib import Path

import pytest
from typer.testing import CliRunner

from support.report_records import at, flaw, section
from weldwatch.cli.commands.report import app
from weldwatch.config import load_settings
from weldwatch.domain import Kind
from weldwatch.errors import InputError
from weldwatch.reports.request import requested_subject

NOW = at(9, days=2)


@pytest.mark.parametrize(
    ("asked", "start", "end"),
    [
        ({}, at(6, days=2), at(14, days=2)),
        ({"shift": "NIGHT"}, at(22, days=1), at(6, days=2)),
        ({"shift": "afternoon", "day": "2026-06-01"}, at(14), at(22)),
        ({"day": "yesterday"}, at(6, days=1), at(6, days=2)),
        ({"day": "2026-05"}, at(6, days=-31), at(6)),
        ({"since": "2026-06-01"}, at(6), at(6, days=3)),
        ({"since": "2026-05-31", "until": "2026-06-01"}, at(6, days=-1), at(6, days=1)),
    ],
)
def test_a_request_names_its_period(asked, start, end):
    period = requested_subject(load_settings(time_zone="UTC"), NOW, **asked).period
    assert (period.start, period.end) == (start, end)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"shift": "late"}, "choose from morning, afternoon, night"),
        ({"shift": "night", "day": "today"}, "has not begun"),
        ({"shift": "night", "day": "2026-05"}, "takes one day"),
        ({"day": "2026-07-01"}, "has not begun"),
        ({"since": "2026-06-02", "until": "2026-06-01"}, "is after"),
        ({"until": "2026-06-01"}, "needs --since"),
        ({"day": "today", "since": "7d"}, "not both"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        requested_subject(load_settings(time_zone="UTC"), NOW, **asked)


def test_the_command_writes_html_and_pdf_and_takes_no_scheduled_reports_place(lab, tmp_path):
    def report(*options):
        arguments = ["--data", str(lab.settings.data), "--date", "2026-06-01", "--shift", "morning", *options]
        result = CliRunner().invoke(app, arguments, env={"WELDWATCH_TIME_ZONE": "UTC"}, catch_exceptions=False)
        return Path(result.stdout.strip())

    lab.turn(at(7))
    lab.film("a.jpg", at(7), flaw(Kind.CRACK, 9), backlog=True)
    assert "a.jpg" in section(report("-o", str(tmp_path / "out.html")).read_text(), "action")
    assert lab.reports() == []
    assert report("--pdf").read_bytes().startswith(b"%PDF")
    assert 'href="requested/2026-06-01-0600-morning.html"' in lab.page("index.html")
    assert lab.turn(at(15)) == ["2026-06-01-0600-morning.html"]
    with pytest.raises(InputError, match="ends in"):
        report("-o", str(lab.settings.sqlite_file))
