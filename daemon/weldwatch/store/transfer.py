"""Copies all records from one database to another. Backup, restore and the move to PostgreSQL rest on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Connection, Table, exc, func, insert, inspect, null, select

from weldwatch.errors import StoreError
from weldwatch.store.database import Database, connected, outage_message, sqlite_url
from weldwatch.store.schema import upgrade_schema
from weldwatch.store.tables import metadata

_BATCH_ROWS = 2000


def copy_records(source: Connection, target: Database) -> int:
    """Copies all records or none, with every ID kept. Both schemas must be up to date. Returns the number of rows."""
    rows = 0
    try:
        with target.begin() as connection:
            if holds_records(connection):
                raise StoreError(
                    f"{target.location} already holds records, and they are never overwritten. Use an empty database"
                )
            with _references_checked_last(connection):
                for table in metadata.sorted_tables:
                    for batch in _batches(source, table):
                        connection.execute(insert(table), batch)
                        rows += len(batch)
            if connection.dialect.name == "postgresql":
                _continue_numbering(connection)
                for table in metadata.sorted_tables:
                    connection.exec_driver_sql(f'ANALYZE "{table.name}"')
    except exc.DBAPIError as error:
        raise StoreError(f"no records were copied, because {outage_message(error)}") from error
    return rows


def write_records(source: Database, file: Path) -> int:
    """Writes all records as they stand at one moment to a new SQLite file. Returns the number of rows."""
    with connected(sqlite_url(file)) as copy:
        if source.dialect.name == "sqlite":
            with source.connect() as connection:
                # Unlike a copy of the file, it reads every row, and so fails on a corrupt database.
                connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
            with copy.connect() as connection:
                return sum(connection.scalar(select(func.count()).select_from(t)) or 0 for t in metadata.sorted_tables)
        with copy.begin() as connection:
            upgrade_schema(connection)
        with source.snapshot() as connection:
            return copy_records(connection, copy)


def holds_records(connection: Connection) -> bool:
    return any(connection.execute(select(1).select_from(each).limit(1)).first() for each in metadata.sorted_tables)


def require_sole_use(database: Database) -> None:
    """Raises if another program has the SQLite file open.

    SQLite leaves write-ahead mode only for a file's sole user. The file is then whole by itself.
    """
    try:
        with database.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=DELETE")
    except exc.OperationalError:
        raise StoreError(
            f"another program has {database.location} open. Stop workers and `weldwatch serve` too"
        ) from None


def _batches(source: Connection, table: Table) -> Iterator[list[dict[str, Any]]]:
    # Both SQL's NULL and JSON's null are read as None.
    documents = [column for column in table.c if isinstance(column.type, JSON)]
    query = select(table, *(column.is_(None) for column in documents)).order_by(*table.primary_key)
    names = table.c.keys()
    for rows in source.execute(query, execution_options={"yield_per": _BATCH_ROWS}).partitions():
        yield [
            dict(zip(names, row, strict=False))
            | {column.key: null() for column, unset in zip(documents, row[len(names) :], strict=True) if unset}
            for row in rows
        ]


@contextmanager
def _references_checked_last(connection: Connection) -> Iterator[None]:
    """A row may refer to a later one of its own table, as a duplicate does."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA defer_foreign_keys=ON")
        yield
        return
    constraints = [
        f'ALTER TABLE "{table}" ALTER CONSTRAINT "{key["name"]}"'
        for (_, table), keys in inspect(connection).get_multi_foreign_keys().items()
        for key in keys
        if key["referred_table"] == table and table in metadata.tables
    ]
    for constraint in constraints:
        connection.exec_driver_sql(f"{constraint} DEFERRABLE INITIALLY DEFERRED")
    yield
    connection.exec_driver_sql("SET CONSTRAINTS ALL IMMEDIATE")
    for constraint in constraints:
        connection.exec_driver_sql(f"{constraint} NOT DEFERRABLE")


def _continue_numbering(connection: Connection) -> None:
    for table in metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(select(func.setval(sequence, func.max(column))))
