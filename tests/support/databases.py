"""Fixtures that run a test once on SQLite and once on the PostgreSQL server at TEST_POSTGRES_URL."""

import os
import shutil
import uuid
from contextlib import ExitStack, contextmanager
from functools import cache
from tempfile import TemporaryDirectory

import psycopg
import pytest
from sqlalchemy import make_url

from support.weld_records import Records
from weldwatch.config import load_settings
from weldwatch.config.storage import StorageSettings
from weldwatch.data_folder import make_data_folder
from weldwatch.resources import resource_folder
from weldwatch.store import database as opening
from weldwatch.store import schema
from weldwatch.store.database import opened

on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
"""For a test of rules, whose storage other tests cover on both databases."""
_templates = ExitStack()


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


@pytest.fixture(autouse=True, scope="session")
def _statements_are_compiled_once():
    """Each engine would compile them anew, which takes longer than most tests."""

    def share_statements(database, create):
        bring_up_to_date(database, create)
        # SQLAlchemy files compiled statements under the dialect object.
        database.dialect = dialects.setdefault(database.dialect.name, database.dialect)
        database.update_execution_options(compiled_cache=compiled)

    bring_up_to_date, dialects, compiled = opening._bring_up_to_date, {}, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opening, "_bring_up_to_date", share_statements)
        yield


@contextmanager
def _postgres_database(template="template1"):
    server = os.environ.get("TEST_POSTGRES_URL")
    require(server, "a PostgreSQL server in TEST_POSTGRES_URL")
    name = f"weldwatch_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        # From version 15 on, the default is to log every page, which takes twice as long.
        strategy = "STRATEGY FILE_COPY" if admin.info.server_version >= 150000 else ""
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} {strategy}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@cache
def _template(kind):
    """A file, or a database's name. Migrating takes longer than most tests, so they start from copies of it."""
    url = _templates.enter_context(_postgres_database()) if kind == "postgresql" else None
    folder = _templates.enter_context(TemporaryDirectory())
    with opened(StorageSettings(data=folder, database_url=url)) as database:
        return database.url.database


@pytest.fixture(autouse=True, scope="session")
def _templates_are_removed():
    with _templates:
        yield


def migrated(settings):
    """Returns the settings, whose SQLite file is now a copy of the template, unless they have a database already."""
    if not settings.database_url and not settings.sqlite_file.exists():
        make_data_folder(settings)
        shutil.copyfile(_template("sqlite"), settings.sqlite_file)
    return settings


@pytest.fixture
def postgres_url():
    """An empty database of its own."""
    with _postgres_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    """Their database is a copy of the template if the test takes `database` too, and otherwise empty."""
    is_copy = "database" in request.fixturenames
    if request.param == "sqlite":
        settings = load_settings(data=tmp_path / "data")
        yield migrated(settings) if is_copy else settings
        return
    with _postgres_database(_template("postgresql") if is_copy else "template1") as url:
        yield load_settings(data=tmp_path / "data", database_url=url)


@pytest.fixture
def database(settings):
    with opened(settings) as database:
        yield database


@pytest.fixture
def records(database, settings):
    return Records(database, settings)


@pytest.fixture
def sqlite_records(tmp_path, monkeypatch):
    """For what does not depend on the database. Commands find it by themselves."""
    monkeypatch.setenv("WELDWATCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("WELDWATCH_TIME_ZONE", "Europe/Berlin")
    settings = migrated(load_settings())
    with opened(settings) as database:
        yield Records(database, settings)
