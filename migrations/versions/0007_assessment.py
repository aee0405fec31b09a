"""Makes room for more kinds of flaw, reasons as codes, acceptances by two people, and welds that left their log."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

JSON = sa.JSON(none_as_null=True)

ASSESSMENTS = (
    # Urgency was 20 * advice + 2 * rank - disputed. The kinds' ranks are now ten times as large.
    """
    UPDATE assessments SET urgency = 1000 * (urgency / 20) + 20 * ((urgency % 20 + 1) / 2) - urgency % 2
    WHERE urgency > 0
    """,
    # A disputed flaw now needs a person in the reports too. Set here, that does not pass for a film getting worse.
    "UPDATE assessments SET gravity = 1 WHERE gravity = 0 AND disputed > 0",
    """
    UPDATE assessments
    SET stale = TRUE, reason = (SELECT i.reason FROM inspections i WHERE i.id = assessments.inspection_id)
    """,
)

ACCEPTED_FLAWS = """
SELECT r.film_id, v.flaw, n.kind, n.advice, a.settled
FROM film_reviews r
JOIN assessments a ON a.film_id = r.film_id
JOIN findings n ON n.film_id = r.film_id
JOIN verdicts v ON v.indication_id = n.indication_id
WHERE r.disposition = 'accept' AND n.review = 'confirmed'
"""
ACCEPTED_UNEVALUATED = """
SELECT r.film_id FROM film_reviews r JOIN assessments a ON a.film_id = r.film_id
WHERE r.disposition = 'accept' AND (a.reason IS NOT NULL OR a.status = 'not_evaluable')
"""

FILMS = """
VIEW v_films AS
SELECT f.id AS film_id, f.path, f.source, f.sha256, f.digitized_at, f.state, f.duplicate_of, f.backlog,
       a.status, i.status AS machine_status, COALESCE(f.reason, a.reason) AS reason,
       a.project, a.line, a.joint, a.segment, a.exposure, a.is_repair, a.is_reshoot, a.unmatched,
       a.welded_on, a.thickness_mm, a.seam_length_mm, a.mm_per_px, a.code, a.code_version, a.code_verified,
       a.advice, a.advice_kind, a.no_advice, a.worst_kind, a.worst_kind_advice,
       a.indications, a.unreviewed, a.disputed, a.confirmed, a.exceeding,
       r.disposition, r.decided_by AS disposition_by, r.decided_at AS disposition_at,
       i.inspected_at, i.model_name, a.settled AS decided
FROM films f
LEFT JOIN assessments a ON a.film_id = f.id
LEFT JOIN inspections i ON i.id = a.inspection_id
LEFT JOIN film_reviews r ON r.film_id = f.id
"""


def upgrade() -> None:
    for table, column, kind in (
        ("decisions", "iso_6520", sa.String(8)),
        ("decisions", "concession", sa.Text()),
        ("decisions", "changes", JSON),
        ("verdicts", "iso_6520", sa.String(8)),
        ("film_reviews", "accepted_with", JSON),
        ("film_reviews", "proposed_by", sa.String(64)),
        ("film_reviews", "proposed_with", JSON),
        ("weld_logs", "kept", JSON),
        ("assessments", "proposed_by", sa.String(64)),
        ("films", "reason_codes", JSON),
        ("inspections", "reasons", sa.JSON()),
        ("assessments", "reasons", JSON),
        ("assessments", "reason", sa.Text()),
        ("assessments", "no_advice_reasons", JSON),
        ("assessments", "unmatched_reasons", JSON),
        ("findings", "note_reasons", JSON),
    ):
        op.add_column(table, sa.Column(column, kind))
    op.add_column("weld_logs", sa.Column("outdated", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute("UPDATE weld_logs SET outdated = TRUE")
    op.drop_index("ix_assessments_queue", table_name="assessments")
    op.create_index(
        "ix_assessments_queue",
        "assessments",
        ["settled", "status", "urgency", "digitized_at", "film_id", "exposure", "proposed_by"],
    )
    for statement in ASSESSMENTS:
        op.execute(statement)
    _note_what_was_accepted()
    op.drop_column("film_reviews", "exceeding")
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW v_films")
        op.execute(f"CREATE {FILMS}")
    else:
        # Dropping it would take away a BI tool's rights.
        op.execute(f"CREATE OR REPLACE {FILMS}")


def _note_what_was_accepted() -> None:
    """An acceptance that holds covers all that is confirmed now. One that a new limit has reopened stays open."""
    connection = op.get_bind()
    covered = defaultdict(list)
    for film_id, flaw, kind, advice, holds in connection.execute(sa.text(ACCEPTED_FLAWS)):
        covered[film_id] += [[flaw, kind], [flaw, "not_within"], [flaw, "over_limit"]]
        if advice == "exceeds" and holds:
            covered[film_id].append([flaw, "exceeds"])
    for film_id in connection.scalars(sa.text(ACCEPTED_UNEVALUATED)):
        covered[film_id].append([None, "not_evaluated"])
    reviews = sa.table("film_reviews", sa.column("film_id"), sa.column("accepted_with", JSON))
    if rows := [{"film": film_id, "accepted_with": concerns} for film_id, concerns in covered.items()]:
        connection.execute(reviews.update().where(reviews.c.film_id == sa.bindparam("film")), rows)
