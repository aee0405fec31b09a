"""Fixtures that run a test once on SQLite and once on the PostgreSQL server at TEST_POSTGRES_URL."""

import os
import shutil
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from support.weld_records import Records
from weldwatch.config import load_settings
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


@pytest.fixture(autouse=True, scope="session")
def _new_databases_repeat_no_work():
    """Migrating and compiling statements take longer than most tests, so each is done once a process.

    A new SQLite file is a copy of the first one. Every other migration runs as it always does.
    """

    def prepare(database, create):
        nonlocal blank
        file = Path(database.url.database)
        is_usual = create and database.dialect.name == "sqlite" and schema.resource_folder is resource_folder
        if is_usual and not any(file.parent.glob(f"{file.name}*")):
            if blank is None:
                bring_up_to_date(database, create)
                # Closing moves the log's pages into the file.
                database.dispose()
                blank = file.read_bytes()
            else:
                file.write_bytes(blank)
        bring_up_to_date(database, create)
        # SQLAlchemy files compiled statements under the dialect object.
        database.dialect = dialects.setdefault(database.dialect.name, database.dialect)
        database.update_execution_options(compiled_cache=compiled)

    bring_up_to_date, blank, dialects, compiled = opening._bring_up_to_date, None, {}, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opening, "_bring_up_to_date", prepare)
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
    engine = open_database(settings)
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
    database = open_database(settings)
    yield Records(database, settings)
    database.dispose()
