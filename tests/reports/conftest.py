import pytest

from support.databases import migrated
from support.report_records import Lab
from weldwatch.config import load_settings
from weldwatch.store.database import open_database


@pytest.fixture
def any_lab(database, settings):
    """On each database."""
    return Lab(database, settings)


@pytest.fixture
def lab(tmp_path):
    """On SQLite, for what does not depend on the database."""
    settings = load_settings(data=tmp_path / "data")
    database = open_database(migrated(settings))
    yield Lab(database, settings)
    database.dispose()
