"""Opens the database, brings its schema up to date, and cuts lists to a size that fits in one statement."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url
from sqlalchemy import Connection as Connection

from weldwatch.config.installed import INSTALLED_CONFIG
from weldwatch.config.storage import StorageSettings
from weldwatch.data_folder import make_data_folder
from weldwatch.errors import StoreError
from weldwatch.machine import filesystem_type, is_network
from weldwatch.store.schema import known_revisions, stored_revision, upgrade_schema

DATABASE_OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
"""A server that is down, a full disk or a lock held too long: worth trying again later."""

_LOCK_WAIT_S = 30
# Without these, a server that vanishes from the network blocks its clients for many minutes.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    # Keepalives are sent only while nothing else waits for an answer.
    "tcp_user_timeout": "60000",
    "application_name": "weldwatch",
    "client_encoding": "utf8",
}
_POSTGRES_SESSION = {
    # The driver reads times in no other style.
    "DateStyle": "ISO",
    # The server's side of the keepalives. By default it keeps a vanished worker's locks for over two hours.
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
T = TypeVar("T")


class Database(Engine):
    """The connection pool.

    Write in `begin()`. Read in `connect()`, or in `snapshot()` where several reads must agree.
    """

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        with super().begin() as connection:
            if self.dialect.name == "sqlite":
                # A transaction that reads first cannot wait for the write lock later: it fails at once.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with self.connect() as connection:
            if self.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @property
    def location(self) -> str:
        """Where the database is, for messages. It leaves out the URL's query, which can hold a password too."""
        if self.dialect.name == "sqlite":
            return str(self.url.database)
        return self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def database_url(settings: StorageSettings) -> URL:
    if not settings.database_url:
        return sqlite_url(settings.sqlite_file)
    url = make_url(settings.database_url.get_secret_value())
    return url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(url.query))


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.resolve()))


@contextmanager
def connected(url: URL) -> Iterator[Database]:
    """The database as it is, with no check of its schema."""
    database = _make_database(url)
    try:
        yield database
    finally:
        database.dispose()


def open_database(settings: StorageSettings, *, create: bool = True) -> Database:
    """Opens the database and upgrades its schema.

    Commands that only read pass create=False, so that a mistyped folder is not an empty history.
    """
    if not settings.database_url:
        check_sqlite_place(settings)
        if not create and not settings.sqlite_file.exists():
            raise _no_records(settings.data.resolve())
    if create:
        make_data_folder(settings)
    database = _make_database(database_url(settings))
    try:
        _bring_up_to_date(database, create)
    except BaseException:
        database.dispose()
        raise
    return database


@contextmanager
def opened(settings: StorageSettings, *, create: bool = True) -> Iterator[Database]:
    database = open_database(settings, create=create)
    try:
        yield database
    finally:
        database.dispose()


def postgres_engine(url: URL, **session: str) -> Engine:
    # Whatever the server's default, a transaction that waited for a lock must see what the holder wrote.
    engine = create_engine(url, pool_pre_ping=True, isolation_level="READ COMMITTED")
    statements = "; ".join(f"SET {name} = {value}" for name, value in (_POSTGRES_SESSION | session).items())

    # Not as options of the connection, which a pooler such as PgBouncer refuses.
    @event.listens_for(engine.pool, "connect")
    def prepare(connection: Any, _: object) -> None:
        connection.execute(statements)
        connection.commit()

    return engine


def check_sqlite_place(settings: StorageSettings) -> None:
    if settings.moved_sqlite_file.exists() and not settings.sqlite_file.exists():
        raise StoreError(f"the records of {settings.data} were moved to PostgreSQL. Set database_url")
    if is_network(settings.sqlite_file):
        kind = filesystem_type(settings.sqlite_file)
        raise StoreError(
            f"the data folder {settings.data} is on a network mount ({kind}), "
            "where SQLite gets corrupted. Set data to a local folder (archive may stay on the network), "
            "or set database_url to use PostgreSQL"
        )


def is_database_fault(error: Exception) -> bool:
    """Whether it is an outage, a corrupt file or a missing right, as against a bug in a statement."""
    not_permitted = getattr(getattr(error, "orig", None), "sqlstate", None) == "42501"
    return isinstance(error, DATABASE_OUTAGES) or type(error) is exc.DatabaseError or not_permitted


def outage_message(error: Exception) -> str:
    """The driver's first line, without the statement and its values."""
    cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    return f"the database cannot be used: {' '.join(cause.split())}"


def read_revision(database: Database) -> str | None:
    """Like `stored_revision`, and names the fix when the database does not open. Changes nothing."""
    try:
        with database.connect() as connection:
            return stored_revision(connection)
    except exc.DBAPIError as error:
        if database.dialect.name != "sqlite":
            fix = "Check that the server runs, and the setting database_url"
        elif isinstance(error, exc.OperationalError):
            fix = "Check that this user may write in its folder, and that the disk is not full"
        else:
            fix = "Move it aside, and run `weldwatch restore`"
        raise StoreError(f"{database.location}: {outage_message(error)}. {fix}") from None


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def _make_database(url: URL) -> Database:
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": _LOCK_WAIT_S})
        event.listen(engine.pool, "connect", _prepare_sqlite)
    else:
        engine = postgres_engine(url)
    # Values stay out of errors and logs: some are password hashes.
    return Database(engine.pool, engine.dialect, engine.url, hide_parameters=True)


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")


def _bring_up_to_date(database: Database, create: bool) -> None:
    revision = read_revision(database)
    if revision is None and not create:
        raise _no_records(database.location)
    if database.dialect.name == "sqlite":
        _use_write_ahead_log(database)
    if revision != known_revisions()[-1]:
        try:
            with database.begin() as connection:
                upgrade_schema(connection)
        except exc.DBAPIError as error:
            raise StoreError(
                f"{database.location}: {outage_message(error)}. Its schema was left as it was. "
                "weldwatch needs a database of its own, with the right to create tables"
            ) from error


def _use_write_ahead_log(database: Database) -> None:
    deadline = time.monotonic() + _LOCK_WAIT_S
    while True:
        try:
            with database.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            return
        except exc.OperationalError as error:
            # When two processes switch a new file at once, SQLite fails one without waiting.
            if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _no_records(place: object) -> StoreError:
    fix = "Give the daemon's --data or --config, or start it with `weldwatch run`"
    if INSTALLED_CONFIG.parent.is_dir():
        fix = (
            f"For those of {INSTALLED_CONFIG}, use sudo and give no --data. "
            "They begin with `systemctl start weldwatch`, or with `weldwatch restore`"
        )
    return StoreError(f"there are no records in {place}. {fix}")
