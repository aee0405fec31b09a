"""Fixtures that run a test once on SQLite and once on the PostgreSQL server at TEST_POSTGRES_URL."""

import os
import shutil
import tempfile
import uuid
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import alembic.command
import psycopg
import pytest
from sqlalchemy import inspect, make_url

from support.weld_records import Records
from weldwatch.config import load_settings
from weldwatch.data_folder import make_data_folder
from weldwatch.resources import resource_folder
from weldwatch.store import database as opening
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


@cache
def _blank_sqlite_file():
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(data=Path(folder) / "data", database_url=None)
        open_database(settings).dispose()
        return settings.sqlite_file.read_bytes()


def open_blank(settings):
    """Opens a new database. Migrating takes longer than most tests, so a SQLite file is a copy of a migrated one."""
    if not settings.database_url and not settings.sqlite_file.exists():
        make_data_folder(settings)
        settings.sqlite_file.write_bytes(_blank_sqlite_file())
    return open_database(settings)


@pytest.fixture(autouse=True, scope="session")
def _statements_are_compiled_once():
    def prepare(database, create):
        bring_up_to_date(database, create)
        # SQLAlchemy files them under the dialect object.
        database.dialect = dialects.setdefault(database.dialect.name, database.dialect)
        database.update_execution_options(compiled_cache=compiled)

    bring_up_to_date, dialects, compiled = opening._bring_up_to_date, {}, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opening, "_bring_up_to_date", prepare)
        yield


@pytest.fixture(autouse=True, scope="session")
def _an_empty_sqlite_file_is_migrated_once():
    """Later ones get what that made. Every other migration runs as it always does."""

    def upgrade(config, revision):
        connection = config.attributes["connection"]
        is_usual = (config.get_main_option("script_location"), revision) == (str(resource_folder("migrations")), "head")
        if not is_usual or connection.dialect.name != "sqlite" or inspect(connection).get_table_names():
            migrate(config, revision)
        elif made:
            for statement in made:
                connection.exec_driver_sql(statement)
        else:
            migrate(config, revision)
            _begin, *made[:], _commit = connection.connection.iterdump()

    migrate, made = alembic.command.upgrade, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alembic.command, "upgrade", upgrade)
        yield


@contextmanager
def _postgres_database(template="template1"):
    server = os.environ.get("TEST_POSTGRES_URL")
    require(server, "a PostgreSQL server in TEST_POSTGRES_URL")
    name = f"weldwatch_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres_url():
    """An empty database of its own."""
    with _postgres_database() as url:
        yield url


@pytest.fixture(scope="session")
def migrated_postgres(tmp_path_factory):
    """The name of a database to make copies of."""
    with _postgres_database() as url:
        open_database(load_settings(data=tmp_path_factory.mktemp("template"), database_url=url)).dispose()
        yield make_url(url).database


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    if request.param == "sqlite":
        yield load_settings(data=tmp_path / "data")
        return
    template = request.getfixturevalue("migrated_postgres") if "database" in request.fixturenames else "template1"
    with _postgres_database(template) as url:
        yield load_settings(data=tmp_path / "data", database_url=url)


@pytest.fixture
def database(settings):
    engine = open_blank(settings)
    yield engine
    engine.dispose()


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
