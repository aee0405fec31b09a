"""Connects DBOS to its own tables. They hold no record, and are filled again from the ledger."""

import logging
import sqlite3
import threading
from typing import Any

from sqlalchemy import Dialect, Engine, create_engine, event

from weldwatch.config.storage import StorageSettings
from weldwatch.errors import StoppingError
from weldwatch.jobs.loops import OUTAGE_PAUSE_S
from weldwatch.store.database import database_url, outage_message, postgres_engine, sqlite_url

log = logging.getLogger(__name__)


def queue_engine(settings: StorageSettings, stop: threading.Event) -> Engine:
    if settings.database_url:
        # DBOS sets this only on an engine of its own.
        engine = postgres_engine(database_url(settings), idle_in_transaction_session_timeout="60000")
        _wait_out_outages(engine, stop)
        return engine
    # A file of its own, so that polling never waits for the records' write lock.
    engine = create_engine(
        sqlite_url(settings.data / "queue.sqlite"),
        connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
    )
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _wait_out_outages(engine: Engine, stop: threading.Event) -> None:
    """Makes connecting wait for the server. DBOS would answer each refusal with a longer sleep, of up to 90 s."""

    @event.listens_for(engine, "do_connect")
    def connect(dialect: Dialect, _: object, arguments: list[Any], options: dict[str, Any]) -> Any:
        told = False
        while True:
            try:
                return dialect.connect(*arguments, **options)
            except dialect.loaded_dbapi.OperationalError as error:
                if not told:
                    log.warning("paused", extra={"loop": "DBOS", "cause": outage_message(error)})
                    told = True
            if stop.wait(OUTAGE_PAUSE_S):
                raise StoppingError("weldwatch is stopping")


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
