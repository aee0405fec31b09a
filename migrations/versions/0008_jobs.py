"""Every job is now given to DBOS, and the ledger notes which have been."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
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
