"""Commands on a machine with an installation: which settings they read, and as whom."""

import errno
import os
import pwd
import signal
import threading
from pathlib import Path

import pytest

# Now, or it would keep the stand-in path below for other tests.
from weldwatch.admin import units  # noqa: F401
from weldwatch.config import installed
from weldwatch.errors import InputError, access_hint
from weldwatch.service import signals


@pytest.fixture
def config(monkeypatch, tmp_path):
    path = tmp_path / "installed.toml"
    path.write_text("data = 'site'\nmm_per_px = 0.04\n")
    monkeypatch.setattr(installed, "INSTALLED_CONFIG", path)
    monkeypatch.delenv("WELDWATCH_CONFIG")
    return path


@pytest.mark.parametrize(
    ("arguments", "variables", "folder"),
    [
        ([], {}, "site"),
        (["--data", "mine"], {}, "mine"),
        ([], {"WELDWATCH_DATA": "mine"}, "mine"),
        ([], {"WELDWATCH_CONFIG": ""}, "weldwatch-data"),
    ],
)
def test_the_installed_settings_apply_unless_others_are_given(
    weldwatch, config, monkeypatch, arguments, variables, folder
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    lines = weldwatch("doctor", "--quick", *arguments)[1].splitlines()
    assert (str(config) in lines[0]) == (folder == "site")
    assert f"{folder}, " in lines[1]


def test_films_named_by_hand_get_neither_its_scale_nor_its_records(weldwatch, config, monkeypatch):
    def stop(settings, *_):
        used.append((settings.mm_per_px, settings.data))
        raise OSError("far enough")

    used = []
    monkeypatch.setattr("weldwatch.inspection.inspector.Inspector", stop)
    monkeypatch.setattr("weldwatch.service.daemon.run_daemon", stop)
    monkeypatch.setattr("weldwatch.service.logs.configure_logs", lambda settings: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert f"add --config {config}" in weldwatch("inspect", "film.png")[2]
    weldwatch("run", "--watch", "trial")
    assert used == [(None, Path("weldwatch-data"))] * 2


def test_root_becomes_the_owner_of_the_data_folder(weldwatch, config, monkeypatch):
    Path("site").mkdir()
    if os.geteuid() == 0:
        os.chown("site", 4321, 4321)
    changes = []
    monkeypatch.setenv("HOME", "/root")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    for call in ("setgroups", "setgid", "setuid"):
        monkeypatch.setattr(os, call, lambda value, call=call: changes.append((call, value)))
    weldwatch("status")
    folder = Path("site").stat()
    assert changes[0][0] == "setgroups"
    assert changes[1:] == [("setgid", folder.st_gid), ("setuid", folder.st_uid)]
    assert os.environ["HOME"] != "/root"
    weldwatch("status", "--data", "/")
    assert len(changes) == 3, "root's own folder"
    assert weldwatch("welds", "tables", "--config", config, "--copy-to", "acceptance")[0] == 0
    assert len(changes) == 3, "only root may write beside the settings"


def test_a_refusal_names_the_user_and_the_command_that_works(weldwatch, config, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    monkeypatch.setattr(Path, "write_text", refuse)
    code, _, errors = weldwatch("calibrate", "0,0", "0,1000", "--mm", "40", "--save")
    assert code == 2
    assert f"`sudo weldwatch calibrate 0,0 0,1000 --mm 40.0 --save --config {config}`" in errors
    assert f"as the user {pwd.getpwuid(os.geteuid()).pw_name}" in errors


def test_a_file_that_is_only_named_like_a_refusal_gets_no_hint(weldwatch):
    code, _, errors = weldwatch("status", "--config", os.strerror(errno.EACCES))
    assert (code, "as the user" in errors) == (2, False)


def test_a_file_that_may_not_be_read_names_the_user(weldwatch, monkeypatch):
    def refuse(path, *_, **__):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))

    Path("closed.toml").touch()
    monkeypatch.setattr(os, "access", lambda *_: False)
    monkeypatch.setattr(Path, "open", refuse)
    assert "as the user" in weldwatch("status", "--config", "closed.toml")[2]


def test_a_read_only_folder_points_to_the_unit_only_under_systemd(monkeypatch):
    error = InputError("the report was not written")
    error.__context__ = OSError(errno.EROFS, "in another language")
    monkeypatch.delenv("INVOCATION_ID", raising=False)
    assert access_hint(error) == ""
    monkeypatch.setenv("INVOCATION_ID", "1")
    assert "ReadWritePaths" in access_hint(error)


@pytest.mark.parametrize(("options", "code"), [(["--once"], 1), ([], 0)])
def test_a_batch_that_is_stuck_after_a_stop_has_failed(weldwatch, monkeypatch, options, code):
    def leave(code):
        codes.append(code)
        left.set()

    def get_stuck(*_):
        handlers[signal.SIGTERM]()
        left.wait(60)
        raise OSError("far enough")

    codes, handlers, left = [], {}, threading.Event()
    monkeypatch.setattr(signals, "_LONGEST_STOP_S", 0)
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(os, "_exit", leave)
    monkeypatch.setattr("weldwatch.service.logs.configure_logs", lambda settings: None)
    monkeypatch.setattr("weldwatch.service.batch.run_once", get_stuck)
    monkeypatch.setattr("weldwatch.service.daemon.run_daemon", get_stuck)
    weldwatch("run", *options)
    assert codes == [code]
