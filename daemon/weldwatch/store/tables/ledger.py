"""Every file seen, and the daemon's shares, processes and incidents."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    String,
    Table,
    Text,
    false,
    text,
)

from weldwatch.store.tables.base import Id, UtcTime, metadata
from weldwatch.welds.names import search_name

_HAS_JOB = text("due_at IS NOT NULL")
_IS_FURTHER_FILM = text("part_of IS NOT NULL")

# One row for each version of each file: a file that is rewritten gets a new row. Where a picture holds several films,
# each further one has a row too.
films = Table(
    "films",
    metadata,
    Column("id", Id, primary_key=True),
    # The watched folder.
    Column("source", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("relative_path", Text, nullable=False),
    Column(
        "search_name",
        Text,
        nullable=False,
        default=lambda context: search_name(context.get_current_parameters()["relative_path"]),
    ),
    Column("renamed_from", Text),
    # Another film was renamed to its path, so it is not the file there, whatever their IDs.
    Column("displaced", Boolean, nullable=False, server_default=false()),
    Column("size", BigInteger, nullable=False, default=0),
    Column("sha256", String(64), index=True),
    Column("state", String(16), nullable=False),
    # Why it is in that state. The text is for the SQL views.
    Column("reason_codes", JSON(none_as_null=True)),
    Column("reason", Text),
    Column("duplicate_of", Id, ForeignKey("films.id")),
    # Which of its picture's films it is, from 1, and the ID of the first. The file's job is in that row.
    Column("part", Integer),
    Column("part_of", Id),
    # Already there at the share's first scan.
    Column("backlog", Boolean, nullable=False, default=False),
    # The file's own time, never later than first_seen_at. It decides the shift.
    Column("digitized_at", UtcTime, nullable=False),
    Column("first_seen_at", UtcTime, nullable=False),
    # When its state, result or name last changed.
    Column("changed_at", UtcTime, nullable=False, index=True),
    # The file's size and times when it was read, so that an unchanged file is not read again.
    Column("signature", Text),
    Column("copied_at", UtcTime),
    Column("pruned_at", UtcTime),
    # Set while the film has a job: the earliest time for its inspection.
    Column("due_at", UtcTime),
    Column("priority", Integer, nullable=False, server_default="0"),
    # Rises with every change. A job records its result only if the number is still its own.
    Column("job_number", Integer, nullable=False, server_default="0"),
    # Whether DBOS has been given the job.
    Column("enqueued", Boolean, nullable=False, server_default=false()),
    Column("starts", Integer, nullable=False, server_default="0"),
    Column("crashes", Integer, nullable=False, server_default="0"),
    # Only the migrations give PostgreSQL's options, such as a hash for long paths. Named here, they would load its
    # dialect at every start.
    Index("ix_films_path", "path"),
    Index("ix_films_search", "digitized_at", "id", "state", "backlog", "search_name"),
    Index("ix_films_state", "state", "backlog", "changed_at"),
    Index("ix_films_part_of", "part_of", sqlite_where=_IS_FURTHER_FILM),
    Index("ix_films_jobs", "enqueued", "priority", "id", "due_at", sqlite_where=_HAS_JOB),
)

shares = Table(
    "shares",
    metadata,
    Column("source", Text, primary_key=True),
    # Its scale and polarity, kept here so that every worker uses the same.
    Column("options", JSON, nullable=False),
    Column("scale_changed_at", UtcTime),
    Column("first_scan_at", UtcTime),
    # The folder's inode, while it has never held a file. Another one means that the share was mounted over it.
    Column("empty_inode", Text),
)

# The folders of each share as they were last seen, by which a dropped mount is noticed.
folders = Table(
    "folders",
    metadata,
    Column("id", Id, primary_key=True),
    Column("source", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("inode", Text, nullable=False),
    Column("is_mount", Boolean, nullable=False),
    # The sizes of a few of its files, by their paths below it.
    Column("samples", JSON, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("data", Text, nullable=False),
    Column("device", Text),
    Column("model", Text),
    Column("started_at", UtcTime, nullable=False),
    Column("seen_at", UtcTime, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("films_at_once", Integer, nullable=False, server_default="1"),
)

incidents = Table(
    "incidents",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", String(32), nullable=False),
    Column("subject", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("started_at", UtcTime, nullable=False),
    Column("ended_at", UtcTime, index=True),
    Column("alerted_at", UtcTime, index=True),
    Column("end_alerted_at", UtcTime),
    Index("ix_incidents_subject", "subject"),
)

# Who has had an alert that others still wait for.
alert_deliveries = Table(
    "alert_deliveries",
    metadata,
    Column("incident_id", Id, ForeignKey("incidents.id"), primary_key=True),
    Column("is_end", Boolean, primary_key=True),
    Column("target", Text, primary_key=True),
)
