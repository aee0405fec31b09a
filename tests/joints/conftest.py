import pytest

from support.weld_records import Records
from weldwatch.config import load_settings
from weldwatch.store.database import opened


@pytest.fixture
def any_records(database, settings):
    return Records(database, settings)


@pytest.fixture
def records(tmp_path, monkeypatch):
    """On SQLite alone. Commands find it by themselves."""
    monkeypatch.setenv("WELDWATCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("WELDWATCH_TIME_ZONE", "UTC")
    settings = load_settings()
    with opened(settings) as database:
        yield Records(database, settings)
