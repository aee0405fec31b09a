"""Reports written and mailed."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    ForeignKey,
    Integer,
    String,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from weldwatch.store.tables.base import Id, UtcTime, metadata

# One row for each revision of each report.
reports = Table(
    "reports",
    metadata,
    Column("id", Id, primary_key=True),
    # The same for all revisions: the first one's path, less its suffix.
    Column("name", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("current", Boolean, nullable=False),
    Column("kind", String(16), nullable=False),
    Column("title", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("start_at", UtcTime, nullable=False),
    Column("end_at", UtcTime, nullable=False, index=True),
    # Below the reports folder.
    Column("path", Text, nullable=False),
    Column("written_at", UtcTime, nullable=False),
    # Of its films as they stood. When that changes, a revision is due.
    Column("fingerprint", String(64), nullable=False),
    Column("late_films", JSON, nullable=False),
    Column("headline", Text, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("needs_action", Boolean, nullable=False),
    Column("films", Integer, nullable=False),
    # Written before its time by a clock that was ahead, so it is owed again when its period really ends.
    Column("early", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("name", "revision"),
)

# A single row. Whoever writes to the reports folder holds its lock.
report_schedule = Table(
    "report_schedule",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    # When the schedule first ran. Null while reports have only been written on request.
    Column("since", UtcTime),
    Column("written_until", UtcTime),
    Column("revised_until", UtcTime),
)

# Each film as a nightly report last told of it. One that differs now is news for the next.
reported_films = Table(
    "reported_films",
    metadata,
    Column("film_id", Id, ForeignKey("films.id"), primary_key=True, autoincrement=False),
    Column("changed_at", UtcTime, nullable=False),
    Column("review_version", Integer, nullable=False),
    Column("gravity", Integer, nullable=False),
)

report_mails = Table(
    "report_mails",
    metadata,
    Column("report_id", Id, ForeignKey("reports.id"), primary_key=True),
    Column("recipient", Text, primary_key=True),
    Column("attempts", Integer, nullable=False),
    # Null once it is sent or given up.
    Column("due_at", UtcTime, index=True),
    Column("sent_at", UtcTime),
    Column("error", Text),
)
