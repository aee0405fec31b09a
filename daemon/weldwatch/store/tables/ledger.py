"""Every file seen, and the daemon's incidents."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, String, Table, Text

from weldwatch.store.tables.base import Id, UtcTime, metadata

# One row for each version of each file: a file that is rewritten gets a new row.
films = Table(
    "films",
    metadata,
    Column("id", Id, primary_key=True),
    Column("source", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("relative_path", Text, nullable=False),
    Column("size", BigInteger, nullable=False, default=0),
    Column("sha256", String(64), index=True),
    Column("state", String(16), nullable=False),
    Column("reason", Text),
    Column("duplicate_of", Id, ForeignKey("films.id")),
    # Already there at the share's first scan.
    Column("backlog", Boolean, nullable=False, default=False),
    # The file's own time, never later than first_seen_at. It decides the shift.
    Column("digitized_at", UtcTime, nullable=False, index=True),
    Column("first_seen_at", UtcTime, nullable=False),
    Column("changed_at", UtcTime, nullable=False, index=True),
)

incidents = Table(
    "incidents",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", String(32), nullable=False),
    Column("subject", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("started_at", UtcTime, nullable=False),
    Column("ended_at", UtcTime),
)
