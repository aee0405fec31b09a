import pytest

from support.installations import command_line


@pytest.fixture
def weldwatch(monkeypatch, capsys, tmp_path):
    """Runs a command line in an empty folder, with `data` in it as the data folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WELDWATCH_DATA", "data")
    (tmp_path / "data").mkdir(exist_ok=True)
    return command_line(monkeypatch, capsys)
