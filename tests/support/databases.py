"""Fixtures that run a test once on SQLite and once on the PostgreSQL server at TEST_POSTGRES_URL."""

import os
import shutil
import uuid

import psycopg
import pytest
from sqlalchemy import make_url

from weldwatch.config import load_settings
from weldwatch.resources import resource_folder
from weldwatch.store import schema
from weldwatch.store.database import open_database

on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
"""For a test of rules, whose storage other tests cover on both databases."""


def require(available, what):
    """Skips without `what`, except in CI, where it must be there."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def add_migration(folder, monkeypatch, *statements):
    """Makes the program a later version, whose one new migration runs these statements."""
    later = shutil.copytree(resource_folder("migrations"), folder / "migrations")
    (later / "versions" / "0999_later.py").write_text(
        f"from alembic import op\nrevision = '0999'\ndown_revision = {schema.known_revisions()[-1]!r}\n"
        f"def upgrade():\n    for statement in {statements!r}:\n        op.execute(statement)\n"
    )
    monkeypatch.setattr(schema, "resource_folder", lambda name: later)


@pytest.fixture
def postgres_url():
    """An empty database of its own."""
    server = os.environ.get("TEST_POSTGRES_URL")
    require(server, "a PostgreSQL server in TEST_POSTGRES_URL")
    name = f"weldwatch_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return load_settings(data=tmp_path / "data", database_url=url)


@pytest.fixture
def database(settings):
    engine = open_database(settings)
    yield engine
    engine.dispose()
