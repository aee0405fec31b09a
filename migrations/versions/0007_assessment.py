"""Makes room for more kinds of flaw, and for reasons as codes."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

# Urgency was 20 * advice + 2 * rank - disputed. The kinds' ranks are now ten times as large.
URGENCY = """
UPDATE assessments SET urgency = 1000 * (urgency / 20) + 20 * ((urgency % 20 + 1) / 2) - urgency % 2 WHERE urgency > 0
"""


def upgrade() -> None:
    for table in ("decisions", "verdicts"):
        op.add_column(table, sa.Column("iso_6520", sa.String(8)))
    op.add_column("inspections", sa.Column("reasons", sa.JSON))
    op.execute(URGENCY)
