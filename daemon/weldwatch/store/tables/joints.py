"""Joints with their verdicts, technique sheets, and the examination reports that were issued."""

from sqlalchemy import Column, String, Table, Text

from weldwatch.store.tables.base import Id, UtcTime, metadata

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
