import pytest

from support.databases import open_blank
from support.weld_records import Records
from weldwatch.config import load_settings


@pytest.fixture
def any_records(database, settings):
    return Records(database, settings)


@pytest.fixture
def records(tmp_path, monkeypatch):
    """On SQLite alone. Commands find it by themselves."""
    monkeypatch.setenv("WELDWATCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("WELDWATCH_TIME_ZONE", "UTC")
    settings = load_settings()
    database = open_blank(settings)
    yield Records(database, settings)
    database.dispose()
