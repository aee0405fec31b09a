import pytest

from support.databases import open_blank
from support.weld_records import Records
from weldwatch.config import load_settings


@pytest.fixture
def records(database, settings):
    return Records(database, settings)


@pytest.fixture
def sqlite_records(tmp_path, monkeypatch):
    """For what does not depend on the database. Commands find it by themselves."""
    monkeypatch.setenv("WELDWATCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("WELDWATCH_TIME_ZONE", "Europe/Berlin")
    settings = load_settings()
    database = open_blank(settings)
    yield Records(database, settings)
    database.dispose()
