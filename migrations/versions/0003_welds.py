"""The weld log, which film shows which joint, and acceptance advice."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "practices",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("adopted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_practices")),
    )
    op.create_table(
        "weld_logs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.String(length=64), nullable=False),
        sa.Column("imported_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("named_as", sa.Text(), nullable=True),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_weld_logs")),
        sa.UniqueConstraint("path", name=op.f("uq_weld_logs_path")),
    )
    op.create_table(
        "welds",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project_key", sa.Text(), nullable=False),
        sa.Column("line_key", sa.Text(), nullable=False),
        sa.Column("joint_key", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("line", sa.Text(), nullable=True),
        sa.Column("joint", sa.Text(), nullable=False),
        sa.Column("welders", sa.JSON(), nullable=False),
        sa.Column("repairs", sa.JSON(), nullable=False),
        sa.Column("thickness_mm", sa.Float(), nullable=True),
        sa.Column("diameter", sa.Text(), nullable=True),
        sa.Column("length_mm", sa.Float(), nullable=True),
        sa.Column("width_mm", sa.Float(), nullable=True),
        sa.Column("material", sa.Text(), nullable=True),
        sa.Column("process", sa.Text(), nullable=True),
        sa.Column("wps", sa.Text(), nullable=True),
        sa.Column("welded_on", sa.Date(), nullable=True),
        sa.Column("repaired_on", sa.JSON(), nullable=False),
        sa.Column("code", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_welds")),
    )
    op.create_index(
        op.f("ix_welds_joint_key_line_key_project_key"), "welds", ["joint_key", "line_key", "project_key"], unique=True
    )
    op.create_table(
        "assessments",
        sa.Column("film_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False, nullable=False),
        sa.Column("inspection_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("digitized_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("search_name", sa.Text(), nullable=False),
        sa.Column("status", sa.String(length=16), nullable=True),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("line", sa.Text(), nullable=True),
        sa.Column("joint", sa.Text(), nullable=True),
        sa.Column("project_key", sa.Text(), nullable=False),
        sa.Column("line_key", sa.Text(), nullable=False),
        sa.Column("joint_key", sa.Text(), nullable=False),
        sa.Column("segment", sa.Text(), nullable=True),
        sa.Column("exposure", sa.Text(), nullable=True),
        sa.Column("is_repair", sa.Boolean(), nullable=False),
        sa.Column("is_reshoot", sa.Boolean(), nullable=False),
        sa.Column("identified_by", sa.String(length=16), nullable=True),
        sa.Column("unmatched", sa.Text(), nullable=True),
        sa.Column("candidates", sa.Text(), nullable=False),
        sa.Column("welders", sa.JSON(), nullable=False),
        sa.Column("welder_keys", sa.Text(), nullable=False),
        sa.Column("welded_on", sa.Date(), nullable=True),
        sa.Column("thickness_mm", sa.Float(), nullable=True),
        sa.Column("code", sa.Text(), nullable=True),
        sa.Column("code_version", sa.Text(), nullable=True),
        sa.Column("code_verified", sa.Boolean(), nullable=True),
        sa.Column("advice", sa.String(length=16), nullable=True),
        sa.Column("no_advice", sa.Text(), nullable=True),
        sa.Column("mm_per_px", sa.Float(), nullable=True),
        sa.Column("scale_source", sa.String(length=16), nullable=True),
        sa.Column("seam_length_mm", sa.Float(), nullable=True),
        sa.Column("worst_kind", sa.String(length=24), nullable=True),
        sa.Column("worst_kind_advice", sa.String(length=16), nullable=True),
        sa.Column("worst_kind_confirmed", sa.Boolean(), nullable=False),
        sa.Column("advice_kind", sa.String(length=24), nullable=True),
        sa.Column("urgency", sa.Integer(), nullable=True),
        sa.Column("gravity", sa.Integer(), nullable=False),
        sa.Column("indications", sa.Integer(), nullable=False),
        sa.Column("unreviewed", sa.Integer(), nullable=False),
        sa.Column("disputed", sa.Integer(), nullable=False),
        sa.Column("confirmed", sa.Integer(), nullable=False),
        sa.Column("dismissed", sa.Integer(), nullable=False),
        sa.Column("exceeding", sa.Integer(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("traits", sa.Integer(), nullable=False),
        sa.Column("min_confidence", sa.Float(), nullable=True),
        sa.Column("max_confidence", sa.Float(), nullable=True),
        sa.Column("min_pore_mm", sa.Float(), nullable=True),
        sa.Column("max_pore_mm", sa.Float(), nullable=True),
        sa.Column("min_linear_mm", sa.Float(), nullable=True),
        sa.Column("max_linear_mm", sa.Float(), nullable=True),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("worsened_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["film_id"], ["films.id"], name=op.f("fk_assessments_film_id")),
        sa.PrimaryKeyConstraint("film_id", name=op.f("pk_assessments")),
    )
    op.create_index(op.f("ix_assessments_changed_at"), "assessments", ["changed_at"], unique=False)
    op.create_index(
        op.f("ix_assessments_joint_key_line_key_project_key"),
        "assessments",
        ["joint_key", "line_key", "project_key"],
        unique=False,
    )
    op.create_index(
        "ix_assessments_queue", "assessments", ["settled", "status", "urgency", "digitized_at", "film_id"], unique=False
    )
    op.create_index(
        "ix_assessments_search",
        "assessments",
        [
            "digitized_at",
            "film_id",
            "traits",
            "status",
            "min_confidence",
            "max_confidence",
            "min_pore_mm",
            "max_pore_mm",
            "min_linear_mm",
            "max_linear_mm",
            "welder_keys",
            "welded_on",
            "line_key",
            "project_key",
            "search_name",
        ],
        unique=False,
    )
    op.create_index(op.f("ix_assessments_worsened_at"), "assessments", ["worsened_at"], unique=False)
    op.create_index(op.f("ix_assessments_stale"), "assessments", ["stale"], unique=False)
    op.create_table(
        "film_welders",
        sa.Column("film_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("welder_key", sa.Text(), nullable=False),
        sa.Column("welder", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["film_id"], ["films.id"], name=op.f("fk_film_welders_film_id")),
        sa.PrimaryKeyConstraint("film_id", "welder_key", name=op.f("pk_film_welders")),
    )
    op.create_index(op.f("ix_film_welders_welder_key"), "film_welders", ["welder_key"], unique=False)
    op.create_table(
        "findings",
        sa.Column(
            "indication_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False, nullable=False
        ),
        sa.Column("film_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(length=24), nullable=False),
        sa.Column("other_kind", sa.String(length=24), nullable=True),
        sa.Column("iso_6520", sa.String(length=8), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("relevant", sa.Boolean(), nullable=False),
        sa.Column("review", sa.String(length=16), nullable=False),
        sa.Column("drawn", sa.Boolean(), nullable=False),
        sa.Column("disputed", sa.Boolean(), nullable=False),
        sa.Column("mm_per_px", sa.Float(), nullable=True),
        sa.Column("length_mm", sa.Float(), nullable=True),
        sa.Column("advice", sa.String(length=16), nullable=True),
        sa.Column("rule", sa.Text(), nullable=True),
        sa.Column("measured", sa.Float(), nullable=True),
        sa.Column("allowed", sa.Float(), nullable=True),
        sa.Column("unit", sa.String(length=4), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["film_id"], ["films.id"], name=op.f("fk_findings_film_id")),
        sa.ForeignKeyConstraint(["indication_id"], ["indications.id"], name=op.f("fk_findings_indication_id")),
        sa.PrimaryKeyConstraint("indication_id", name=op.f("pk_findings")),
    )
    op.create_index(
        "ix_findings_search",
        "findings",
        ["film_id", "kind", "other_kind", "review", "advice", "relevant", "confidence", "length_mm"],
        unique=False,
    )
