"""Keeps a film from being assessed by a log or practice that is just being replaced.

SQLite needs no lock of ours, since it runs one writing transaction at a time.
"""

from sqlalchemy import Connection, func, select

_LOG_AND_PRACTICE = 0x6C6F6773


def hold_for_assessing(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock_shared(_LOG_AND_PRACTICE)))


def hold_for_changing(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_LOG_AND_PRACTICE)))
