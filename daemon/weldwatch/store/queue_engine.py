"""Where the queue keeps its own tables. They hold no record, and are rebuilt from the ledger."""

import sqlite3

from sqlalchemy import Engine, create_engine, event

from weldwatch.config.storage import StorageSettings
from weldwatch.store.database import database_url, postgres_engine, sqlite_url


def queue_engine(settings: StorageSettings) -> Engine:
    if settings.database_url:
        # DBOS sets this only on an engine of its own.
        return postgres_engine(database_url(settings), idle_in_transaction_session_timeout="60000")
    # A file of its own, so that polling never waits for the records' write lock.
    engine = create_engine(
        sqlite_url(settings.data / "queue.sqlite"),
        connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
    )
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
