"""Opens the database and brings its schema up to date."""

import sqlite3

from alembic import command
from alembic.config import Config
from sqlalchemy import URL, Engine, create_engine, event, make_url

from weldwatch.config.storage import StorageSettings
from weldwatch.resources import resource_folder

Database = Engine


def database_url(settings: StorageSettings) -> URL:
    if settings.database_url:
        return make_url(settings.database_url.get_secret_value()).set(drivername="postgresql+psycopg")
    return URL.create("sqlite", database=str(settings.data.resolve() / "weldwatch.sqlite"))


def open_database(settings: StorageSettings, *, create: bool = True) -> Database:
    """Commands that only read pass create=False, so that a mistyped folder is not an empty history."""
    if create:
        settings.data.mkdir(parents=True, exist_ok=True)
    engine = create_engine(database_url(settings), pool_pre_ping=True)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _prepare_sqlite)
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(resource_folder("migrations")))
        command.upgrade(config, "head")
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
