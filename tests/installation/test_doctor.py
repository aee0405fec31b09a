import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from weldwatch.admin import doctor as checks
from weldwatch.admin import units
from weldwatch.admin.doctor import Grade, examine

SOUND = """
watch = ["share"]
mm_per_px = 0.05
low_disk_gb = 0
alert_urls = ["json://hunter2@hooks.example/weldwatch"]
"""


@pytest.fixture
def doctor(weldwatch):
    """Returns the exit code, and the lines that are not ok."""
    Path("share/line-1").mkdir(parents=True)

    def run(extra="", *, mode=0o600, options=("--quick",)):
        changed = re.findall(r"^\w+", extra, re.MULTILINE)
        lines = [line for line in SOUND.splitlines() if line.partition(" ")[0] not in changed]
        Path("lab.toml").write_text("\n".join([*lines, extra]))
        Path("lab.toml").chmod(mode)
        code, output, _ = weldwatch("doctor", "--config", "lab.toml", *options)
        assert "hunter2" not in output
        return code, [" ".join(line.split()) for line in output.splitlines() if not line.startswith("ok")]

    return run


def test_a_sound_installation_passes_with_the_real_model_and_is_left_as_it_was(doctor):
    assert doctor(options=()) == (0, [])
    assert sorted(map(str, Path().rglob("*"))) == ["lab.toml", "share", "share/line-1"]


@pytest.mark.parametrize(
    ("setting", "line"),
    [
        ('watch = ["gone"]', "FAULT share .*gone.* mounted"),
        ('data = "share/data"', "FAULT watch .*Set data to a folder outside"),
        ('archive = "lab.toml/archive"', "FAULT archive cannot write.*change archive"),
        ("low_disk_gb = 1e9", "FAULT data only .* Make room"),
        ('model = "share"', "FAULT model .*weldwatch train"),
        ('weld_logs = ["gone.csv"]', "FAULT welds .*gone.csv"),
        ('acceptance_code = "ISO 1"', "FAULT welds .*acceptance_code"),
        ('alert_urls = ["hunter2"]', "FAULT alerts .*Apprise URL"),
        ('watch = ["share/line-1"]', "warning share .*empty"),
        ("alert_urls = []", "warning alerts .*Set alert_mail_to"),
    ],
)
def test_each_fault_is_named_with_its_fix(doctor, setting, line):
    code, lines = doctor(setting)
    assert re.match(line, lines[0])
    assert code == line.startswith("FAULT")


def test_a_watched_log_whose_code_is_in_a_column_that_is_not_read(doctor):
    Path("log.csv").write_text("Joint,WT,OD,Judged to,Remarks\nJ-1,10,168.3,API 1104,none\n")
    watched = 'weld_logs = ["log.csv"]\nacceptance_code = "ISO 5817 D"'
    _, (line,) = doctor(watched)
    assert line.startswith("warning welds log.csv gives no acceptance code (columns not read: Judged to, Remarks)")
    assert doctor(watched + '\nweld_log_columns = {"Judged to" = "code"}') == (0, [])


def test_a_unit_that_the_settings_have_outgrown(doctor, weldwatch, monkeypatch, tmp_path):
    monkeypatch.setattr(units, "UNIT_FOLDER", tmp_path / "units")
    Path("weldwatch-data").mkdir()
    doctor()
    weldwatch("init", "lab.toml", "--systemd", "units")
    assert doctor() == (0, [])
    moved = 'archive = "100% films"'
    code, (line,) = doctor(moved)
    assert code == 1
    assert re.match("FAULT systemd .*out of date.*100% films.*weldwatch init lab.toml --systemd", line)
    shutil.rmtree("units")
    weldwatch("init", "lab.toml", "--systemd", "units")
    assert "cannot make" in doctor(moved)[1][0]
    Path("100% films").mkdir()
    assert doctor(moved) == (0, [])


def test_servers_that_are_down(doctor):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        code, lines = doctor(
            f'database_url = "postgresql://lab:hunter2@127.0.0.1:{port}/lab"\n'
            f'smtp_host = "127.0.0.1"\nsmtp_port = {port}'
        )
    assert (code, [line.split()[:2] for line in lines]) == (1, [["FAULT", "database"], ["FAULT", "mail"]])


def test_a_secret_that_everyone_can_read(doctor):
    assert doctor(mode=0o644) == (
        0,
        ["warning settings every user can read alert_urls in lab.toml. Run `chmod o-r lab.toml`"],
    )


def test_a_mount_that_hangs_does_not_hang_the_doctor(settings, database, tmp_path, monkeypatch):
    def patient_with_the_others(check, seconds):
        """On a busy machine, they too could take over a second."""
        return in_time(check, seconds if check.func is checks._welds else 480)

    in_time = checks._in_time
    monkeypatch.setattr(checks, "_in_time", patient_with_the_others)
    os.mkfifo(tmp_path / "log.csv")
    hanging = settings.model_copy(update={"weld_logs": (tmp_path / "log.csv",), "share_timeout_seconds": 1})
    findings = {finding.subject: finding for finding in examine(hanging, None, quick=True)}
    os.close(os.open(tmp_path / "log.csv", os.O_WRONLY))
    assert findings["welds"].message.startswith("no answer in 1 s")
    assert findings["database"].grade is Grade.OK
