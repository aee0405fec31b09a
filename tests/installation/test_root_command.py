import os
import socket
import subprocess
import sys

import pytest
from sqlalchemy import exc

from weldwatch import __version__
from weldwatch.cli import HELP_PANELS, build_command

HEAVY = {"alembic", "cv2", "dbos", "fastapi", "jinja2", "keras", "numpy", "pydantic", "sqlalchemy", "tensorflow"}


def test_version(weldwatch):
    assert weldwatch("--version") == (0, f"weldwatch {__version__}\n", "")


def test_help_starts_with_the_demo_and_groups_every_command(weldwatch):
    code, output, _ = weldwatch()
    assert code == 0
    assert output.index(" demo ") < output.index(" run ") < output.index(" backup ")
    assert set(build_command().commands) <= {name for names in HELP_PANELS.values() for name in names}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "weldwatch", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_quick_look_at_the_records_imports_only_what_it_needs(settings, database):
    needless = {"filelock", "openpyxl", "psutil", "psycopg", "pydantic_settings", "rich.console", "tomlkit"}
    needless |= {"sqlalchemy.dialects.postgresql", "sqlalchemy.orm"}
    needless |= {"weldwatch.assessment.verdict", "weldwatch.store.tables.joints", "weldwatch.welds.workbooks"}
    config = settings.data / "lab.toml"
    config.write_text('data = "."')
    for command, own in ("status", "weldwatch.archive.models"), ("query", "weldwatch.history.export"):
        assert imported_by(command, "--config", config) & {*HEAVY, *needless, own} == {"pydantic", "sqlalchemy", own}


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "typer" in imported
    assert imported & HEAVY == set()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["doctr"], "doctor"),
        (["backup", "x", "--dta", "y"], "--data"),
        (["backup"], "weldwatch backup --help"),
        (["backup", "x", "--config", "gone.toml"], "no settings file gone.toml"),
        (["backup", "x", "--data", "typo"], "no records"),
        (["init", "/dev/null/weldwatch.toml"], "/dev/null: File exists"),
    ],
)
def test_a_mistake_gets_one_line(weldwatch, arguments, words):
    code, output, errors = weldwatch(*arguments)
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert words in errors


def test_a_server_that_is_down_gets_one_line_without_the_password(weldwatch, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://lab:hunter2@127.0.0.1:{closed.getsockname()[1]}/lab?sslpassword=hunter2"
        monkeypatch.setenv("WELDWATCH_DATABASE_URL", url)
        code, _, errors = weldwatch("backup", "x")
    assert (code, errors.count("\n")) == (2, 1)
    assert "Check that the server runs" in errors
    assert "hunter2" not in errors


def test_an_outage_midway_gets_one_line_and_a_bug_keeps_its_traceback(weldwatch, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("weldwatch.admin.backup.back_up", fail)
    error = exc.OperationalError("SELECT 1", ["hunter2"], Exception("server closed\n\tthe connection"))
    assert weldwatch("backup", "x") == (2, "", "weldwatch: the database cannot be used: server closed\n")
    error = KeyError("a bug")
    with pytest.raises(KeyError):
        weldwatch("backup", "x")


def run_into(output):
    command = [sys.executable, "-m", "weldwatch", "--version"]
    return subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        ended = run_into(pipe)
    assert (ended.returncode, ended.stderr) == (1, "")


def test_output_to_a_full_disk_is_an_error():
    with os.fdopen(os.open("/dev/full", os.O_WRONLY), "w") as full:
        ended = run_into(full)
    assert (ended.returncode, ended.stderr) == (2, "weldwatch: No space left on device\n")
