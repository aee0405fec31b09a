"""Makes room for redrawn flaws, undoing, a person's belt, and what an acceptance says of the radiograph itself."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

JSON = sa.JSON(none_as_null=True)

# Version 0.1.0 drew only boxes. It gave them a confidence of 1, which the machine never has.
DRAWN_BOXES = """UPDATE indications SET drawing = '{"form": "box"}' WHERE confidence = 1"""


def upgrade() -> None:
    for table, column, kind in (
        ("indications", "drawing", JSON),
        ("decisions", "step", sa.Integer()),
        ("decisions", "earlier", JSON),
        ("decisions", "quality", JSON),
        ("decisions", "belt", JSON),
        ("film_reviews", "answers", JSON),
        ("film_reviews", "belts", JSON),
    ):
        op.add_column(table, sa.Column(column, kind))
    op.add_column("indications", sa.Column("withdrawn", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute(DRAWN_BOXES)
    op.execute("UPDATE assessments SET stale = TRUE WHERE film_id IN (SELECT film_id FROM verdicts WHERE drawn)")
