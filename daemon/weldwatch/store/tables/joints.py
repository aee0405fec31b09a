"""Joints with their verdicts, technique sheets, and the examination reports that were issued."""

from sqlalchemy import JSON, Boolean, Column, Date, Float, ForeignKey, Index, Integer, String, Table, Text

from weldwatch.store.tables.base import Id, UtcTime, metadata

# Every joint that is logged or that a film names. Derived from the weld log and the assessments, by `store.joints`.
joints = Table(
    "joints",
    metadata,
    # Its three keys, joined.
    Column("key", Text, primary_key=True),
    Column("project_key", Text, nullable=False),
    Column("line_key", Text, nullable=False),
    Column("joint_key", Text, nullable=False),
    # Sorts by project, line and joint, with J-9 before J-10.
    Column("position", Text, nullable=False, index=True),
    # Of its logged weld, which may lack the project or line that its films have. Null if it is not logged.
    Column("weld_key", Text, index=True),
    Column("project", Text),
    Column("line", Text),
    Column("joint", Text, nullable=False),
    Column("welders", JSON, nullable=False),
    Column("welded_on", Date),
    Column("lot", Text),
    Column("lot_key", Text, index=True),
    Column("rt_percent", Float),
    Column("verdict", String(16), nullable=False),
    # A bit for each `Owed`.
    Column("owes", Integer, nullable=False),
    Column("owed", Text),
    # The IDs of the films whose repair or reshoot is still open.
    Column("open_repairs", JSON, nullable=False),
    Column("open_reshoots", JSON, nullable=False),
    Column("films", Integer, nullable=False),
    Column("covered_percent", Integer),
    Column("coverage_by", String(16)),
    # The rest is its `Rating`. The first is null for a joint that does not count in the rates.
    Column("dated_at", UtcTime),
    Column("rejected_at", UtcTime),
    Column("length_mm", Float, nullable=False),
    Column("films_without_scale", Integer, nullable=False),
    Column("is_rejected", Boolean, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("rejected_length_mm", Float, nullable=False),
    Index(None, "joint_key", "line_key", "project_key"),
    Index(None, "line_key", "position"),
    Index("ix_joints_counts", "verdict", "owes", "dated_at"),
    Index(
        "ix_joints_rates",
        "dated_at",
        "is_rejected",
        "is_open",
        "length_mm",
        "rejected_length_mm",
        "films_without_scale",
    ),
)

# The welders of each joint's original weld, and what the joint adds to their rates.
joint_welders = Table(
    "joint_welders",
    metadata,
    Column("key", Text, primary_key=True),
    Column("welder_key", Text, primary_key=True),
    Column("welder", Text, nullable=False),
    Column("dated_at", UtcTime),
    Column("length_mm", Float, nullable=False),
    Column("is_rejected", Boolean, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("rejected_length_mm", Float, nullable=False),
    Index(
        "ix_joint_welders_rates",
        *("welder_key", "dated_at", "is_rejected", "is_open", "length_mm", "rejected_length_mm", "welder"),
    ),
)

# Each welder's `Sample` in each lot that is sampled. Derived from the two tables above.
samples = Table(
    "samples",
    metadata,
    Column("lot_key", Text, primary_key=True),
    Column("welder_key", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("welder", Text),
    *(Column(name, Integer, nullable=False) for name in ("joints", "required", "shot", "rejected", "extra", "owed")),
    Column("is_escalated", Boolean, nullable=False),
)

# An interpreter's word that some films show a whole weld. Rows are only ever added, and a joint's newest counts.
coverage_statements = Table(
    "coverage_statements",
    metadata,
    Column("id", Id, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    # Empty where the statement before it is withdrawn.
    Column("film_ids", JSON, nullable=False),
    Column("stated_by", String(64), nullable=False),
    Column("stated_at", UtcTime, nullable=False),
    Column("reason", Text, nullable=False),
)

# Rows are only ever added. The newest for each project and line is in force.
techniques = Table(
    "techniques",
    metadata,
    Column("id", Id, primary_key=True),
    Column("project_key", Text, nullable=False),
    Column("line_key", Text, nullable=False),
    Column("sheet", Text, nullable=False),
    Column("entered_by", String(64), nullable=False),
    Column("entered_at", UtcTime, nullable=False),
)

# One row for each revision of each report. Rows are only ever added, and the files are in the archive.
examination_reports = Table(
    "examination_reports",
    metadata,
    Column("id", Id, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("revision", Integer, nullable=False),
    # The key of its joint or its lot.
    Column("subject", Text, nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("issued_by", String(64), nullable=False),
    Column("issued_at", UtcTime, nullable=False),
    Column("interpreter", Text, nullable=False),
    Column("level", String(8), nullable=False),
    Column("certificate", Text, nullable=False),
    # Why it was revised.
    Column("reason", Text),
    # Of all that it states. When the records give another, it is out of date.
    Column("fingerprint", String(64), nullable=False),
    Column("html_sha256", String(64), nullable=False, index=True),
    Column("pdf_sha256", String(64), index=True),
    Index(None, "number", "revision", unique=True),
)

examined_joints = Table(
    "examined_joints",
    metadata,
    Column("report_id", Id, ForeignKey("examination_reports.id"), primary_key=True),
    Column("key", Text, primary_key=True, index=True),
    # Of what the report states of this joint.
    Column("fingerprint", String(64), nullable=False),
)

examined_films = Table(
    "examined_films",
    metadata,
    Column("report_id", Id, ForeignKey("examination_reports.id"), primary_key=True),
    Column("film_id", Id, ForeignKey("films.id"), primary_key=True, index=True),
)
