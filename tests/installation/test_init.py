import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from support.databases import require
from support.lab import Webhook
from weldwatch.config import Settings, load_settings
from weldwatch.config.template import has_default, settings_file
from weldwatch.jobs.isolation import LOAD_TIMEOUT_S
from weldwatch.resources import resource_folder

UNITS = ("weldwatch.service", "weldwatch-worker.service")


def test_a_new_file_changes_only_what_was_given(weldwatch, tmp_path):
    assert weldwatch("init", "--data", "d", "--watch", 'Prüf "1"')[:2] == (0, "weldwatch.toml\n")
    expected = load_settings(data=tmp_path / "d", watch=[tmp_path / 'Prüf "1"'])
    assert load_settings(Path("weldwatch.toml")).model_dump() == expected.model_dump()
    assert Path("weldwatch.toml").stat().st_mode & 0o007 == 0


def test_every_setting_is_offered_and_each_default_is_shown_truly():
    lines = re.findall(r"^#((?:\w+ = |    |\]).*)", settings_file({}), re.MULTILINE)
    assert {line.split()[0] for line in lines if line[0].isalpha()} == set(Settings.model_fields)
    shown = tomllib.loads("\n".join(lines))
    defaults = {name: value for name, value in shown.items() if has_default(Settings.model_fields[name])}
    assert load_settings(**defaults).model_dump() == load_settings().model_dump()
    assert load_settings(shares=shown["shares"], database_url=shown["database_url"]).shares


def test_nothing_is_overwritten(weldwatch):
    Path("units").mkdir()
    for taken, arguments in (("units/weldwatch.service", ["--systemd", "units"]), ("weldwatch.toml", [])):
        Path(taken).write_text("# mine")
        before = sorted(Path().rglob("*"))
        code, _, errors = weldwatch("init", *arguments)
        assert (code, Path(taken).read_text(), sorted(Path().rglob("*"))) == (2, "# mine", before)
        assert f"{taken} is already there" in errors


def test_units_take_their_paths_from_an_existing_file(weldwatch, tmp_path):
    Path("my lab.toml").write_text("data = 'records'\narchive = '/srv/100% films'")
    assert weldwatch("init", "my lab.toml", "--systemd", "units")[0] == 0
    unit = Path("units/weldwatch.service").read_text()
    assert f'ReadWritePaths=-{tmp_path}/records "-/srv/100%% films"\n' in unit
    command = shlex.split(re.search("ExecStart=(.*)", unit)[1])
    assert command[-3:] == ["run", "--config", f"{tmp_path}/my lab.toml"]
    assert subprocess.check_output([*command[:-3], "--version"]).startswith(b"weldwatch")


def analyze(*arguments):
    require(shutil.which("systemd-analyze"), "systemd-analyze")
    return subprocess.run(["systemd-analyze", *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize("gpu", [[], ["--gpu"]])
def test_written_units_verify_and_are_hardened(weldwatch, tmp_path, gpu):
    assert weldwatch("init", "my lab.toml", "--data", "100% mine", "--systemd", "units", *gpu)[0] == 0
    units = [tmp_path / "units" / name for name in UNITS]
    assert [Path(f"{unit}.d/gpu.conf").exists() for unit in units] == [bool(gpu)] * 2
    units.append(tmp_path / "units/weldwatch-failure.service")
    assert f'alert-death --config "{tmp_path}/my lab.toml"' in units[-1].read_text()
    verdict = analyze("verify", *units)
    # A misspelt directive is only a warning.
    assert (verdict.returncode, re.findall(".*weldwatch.*", verdict.stderr)) == (0, [])
    assert analyze("security", "--offline=true", "--threshold=25", *units).returncode == 0


def test_shipped_units_verify_where_weldwatch_is_installed(tmp_path):
    shutil.copytree(resource_folder("systemd"), tmp_path / "etc/systemd/system")
    (tmp_path / "opt/weldwatch/bin").mkdir(parents=True)
    (tmp_path / "opt/weldwatch/bin/weldwatch").touch(0o755)
    (tmp_path / "etc/systemd/system/sysinit.target").write_text("[Unit]\n")
    verdict = analyze("verify", f"--root={tmp_path}", *UNITS)
    assert (verdict.returncode, verdict.stderr) == (0, "")


@pytest.mark.parametrize("result", ["success", "signal", "watchdog", "exit-code"])
def test_any_end_but_a_stop_starts_the_failure_unit(tmp_path, result):
    (tmp_path / "systemctl").symlink_to(shutil.which("echo"))
    line = re.search(r"ExecStopPost=-\+(.*)", (resource_folder("systemd") / UNITS[0]).read_text())[1]
    variables = {"PATH": str(tmp_path), "SERVICE_RESULT": result}
    started = subprocess.check_output(shlex.split(line.replace("$$", "$")), env=variables, text=True)
    assert started == ("" if result == "success" else "start --no-block weldwatch-failure.service\n")


def test_a_death_is_told_once_an_hour_even_if_a_wrong_setting_caused_it(weldwatch, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with Webhook() as hook:
        Path("lab.toml").write_text(f"alert_urls = ['{hook.url}']\nmm_per_pix = 0.04")
        hook.refusing = True
        assert weldwatch("alert-death", "--config", "lab.toml")[0] == 2
        hook.refusing = False
        assert [weldwatch("alert-death", "--config", "lab.toml")[0] for _ in range(2)] == [0, 0]
    assert len(hook.about("Daemon not running")) == 1


def test_daemon_and_worker_are_confined_alike():
    daemon, worker = (set((resource_folder("systemd") / name).read_text().splitlines()) for name in UNITS)
    differing = {line.partition("=")[0] for line in daemon ^ worker if not line.startswith("#")}
    assert differing == {"Description", "ExecStart", "OnFailure", "ExecStopPost"}
    assert {"Type=notify", "ProtectSystem=strict"} <= daemon


def test_systemd_waits_longer_for_a_start_than_the_daemon_waits_for_its_model():
    unit = (resource_folder("systemd") / UNITS[0]).read_text()
    assert int(re.search(r"TimeoutStartSec=(\d+)", unit)[1]) > 2 * LOAD_TIMEOUT_S
