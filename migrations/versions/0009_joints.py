"""Adds joints with their verdicts, lots and root welders, technique sheets and examination reports."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)
TEXT, NAME, SHA256 = sa.Text(), sa.String(64), sa.String(64)

JOINTS = """
CREATE VIEW v_joints AS
SELECT project, line, joint, verdict, owed, films, covered_percent, coverage_by, welded_on, dated_at, is_rejected,
       lot, rt_percent, weld_key IS NOT NULL AS is_logged
FROM joints
"""


def upgrade() -> None:
    op.add_column("welds", sa.Column("root_welders", sa.JSON()))
    op.add_column("welds", sa.Column("lot", TEXT))
    op.add_column("welds", sa.Column("rt_percent", sa.Float()))
    _joints()
    op.execute(JOINTS)
    _create(
        "coverage_statements",
        ["id"],
        {"id": ID, "key": TEXT, "film_ids": sa.JSON(), "stated_by": NAME, "stated_at": TIME, "reason": TEXT},
        indexed=["key"],
    )
    _create(
        "techniques",
        ["id"],
        {"id": ID, "project_key": TEXT, "line_key": TEXT, "sheet": TEXT, "entered_by": NAME, "entered_at": TIME},
    )
    _examination_reports()


def _joints() -> None:
    """They are derived, and `store.joints.fill_joints` fills them once the schema is up to date."""
    rated = {
        "is_rejected": sa.Boolean(),
        "is_open": sa.Boolean(),
        "length_mm": sa.Float(),
        "rejected_length_mm": sa.Float(),
    }
    names = dict.fromkeys(("key", "project_key", "line_key", "joint_key", "position", "joint"), TEXT)
    lists = dict.fromkeys(("welders", "open_repairs", "open_reshoots"), sa.JSON())
    counts = dict.fromkeys(("owes", "films", "films_without_scale"), sa.Integer())
    optional = dict.fromkeys(("weld_key", "project", "line", "lot", "lot_key", "owed"), TEXT) | {
        "welded_on": sa.Date(),
        "rt_percent": sa.Float(),
        "covered_percent": sa.Integer(),
        "coverage_by": sa.String(16),
        "dated_at": TIME,
        "rejected_at": TIME,
    }
    required = names | lists | counts | rated | {"verdict": sa.String(16)}
    _create("joints", ["key"], required, optional, indexed=["position", "weld_key", "lot_key"])
    for columns in (["joint_key", "line_key", "project_key"], ["line_key", "position"]):
        op.create_index(f"ix_joints_{'_'.join(columns)}", "joints", columns)
    op.create_index("ix_joints_counts", "joints", ["verdict", "owes", "dated_at"])
    op.create_index("ix_joints_rates", "joints", ["dated_at", *rated, "films_without_scale"])
    _create(
        "joint_welders",
        ["key", "welder_key"],
        {"key": TEXT, "welder_key": TEXT, "welder": TEXT} | rated,
        {"dated_at": TIME},
    )
    op.create_index("ix_joint_welders_rates", "joint_welders", ["welder_key", "dated_at", *rated, "welder"])
    names = dict.fromkeys(("lot_key", "welder_key", "title"), TEXT)
    counts = dict.fromkeys(("joints", "required", "shot", "rejected", "extra", "owed"), sa.Integer())
    _create("samples", ["lot_key", "welder_key"], names | counts | {"is_escalated": sa.Boolean()}, {"welder": TEXT})


def _examination_reports() -> None:
    texts = dict.fromkeys(("subject", "title", "summary", "interpreter", "certificate"), TEXT)
    numbers = {"id": ID, "number": sa.Integer(), "revision": sa.Integer()}
    issue = {"issued_by": NAME, "issued_at": TIME, "level": sa.String(8), "fingerprint": SHA256, "html_sha256": SHA256}
    _create(
        "examination_reports",
        ["id"],
        numbers | texts | issue,
        {"reason": TEXT, "pdf_sha256": SHA256},
        indexed=["subject", "html_sha256", "pdf_sha256"],
    )
    op.create_index(
        "ix_examination_reports_number_revision", "examination_reports", ["number", "revision"], unique=True
    )
    of_report = {"report_id": "examination_reports"}
    columns = {"report_id": ID, "key": TEXT, "fingerprint": SHA256}
    _create("examined_joints", ["report_id", "key"], columns, indexed=["key"], refers=of_report)
    columns = {"report_id": ID, "film_id": ID}
    _create("examined_films", list(columns), columns, indexed=["film_id"], refers=of_report | {"film_id": "films"})


def _create(table, primary_key, required, optional=(), *, indexed=(), refers=()) -> None:
    op.create_table(
        table,
        *(sa.Column(name, kind, nullable=False) for name, kind in required.items()),
        *(sa.Column(name, kind) for name, kind in dict(optional).items()),
        sa.PrimaryKeyConstraint(*primary_key, name=f"pk_{table}"),
        *(
            sa.ForeignKeyConstraint([name], [f"{other}.id"], name=f"fk_{table}_{name}_{other}")
            for name, other in dict(refers).items()
        ),
    )
    for name in indexed:
        op.create_index(f"ix_{table}_{name}", table, [name])
