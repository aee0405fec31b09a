"""Lets one transaction at a time assess films, or change the log or the practice that they are assessed by.

Two films of one joint would otherwise each be assessed without the other. SQLite needs no lock of ours,
since it runs one writing transaction at a time.
"""

from sqlalchemy import Connection, func, select

_ASSESSMENTS = 0x6C6F6773


def hold_assessments(connection: Connection) -> None:
    """A writer may hold its film's row while it waits here, so lock no other film's afterwards."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_ASSESSMENTS)))
