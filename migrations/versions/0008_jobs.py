"""Notes which jobs DBOS has, which folders held files, who has had each alert, and which reports came early."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _jobs()
    op.add_column("films", sa.Column("displaced", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("reports", sa.Column("early", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_table(
        "folders",
        sa.Column("id", ID, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("inode", sa.Text(), nullable=False),
        sa.Column("is_mount", sa.Boolean(), nullable=False),
        sa.Column("samples", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_folders"),
    )
    op.create_table(
        "alert_deliveries",
        sa.Column("incident_id", ID, nullable=False),
        sa.Column("is_end", sa.Boolean(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["incident_id"], ["incidents.id"], name="fk_alert_deliveries_incident_id_incidents"),
        sa.PrimaryKeyConstraint("incident_id", "is_end", "target", name="pk_alert_deliveries"),
    )
    # These were judged by their names alone. Without its signature, a file is looked at again.
    op.execute("UPDATE films SET signature = '' WHERE state = 'ignored' AND reason = 'not an image file'")


def _jobs() -> None:
    has_job = sa.text("due_at IS NOT NULL")
    op.drop_index("ix_films_line", table_name="films")
    op.execute("ALTER TABLE films RENAME COLUMN turn TO job_number")
    op.add_column("films", sa.Column("enqueued", sa.Boolean(), server_default=sa.false(), nullable=False))
    # What the earlier version left in the queue becomes void, so that no film runs twice at once.
    op.execute("UPDATE films SET job_number = job_number + 1 WHERE due_at IS NOT NULL")
    op.create_index(
        "ix_films_jobs",
        "films",
        ["enqueued", "priority", "id", "due_at"],
        sqlite_where=has_job,
        postgresql_where=has_job,
    )
