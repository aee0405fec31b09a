"""Adds what is read from a film, beads' fingerprints, and a row for each further film in a picture."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.JSON(none_as_null=True)

FILMS = """
VIEW v_films AS
SELECT f.id AS film_id, f.path, f.source, f.sha256, f.digitized_at, f.state, f.duplicate_of, f.backlog,
       a.status, i.status AS machine_status, COALESCE(f.reason, a.reason) AS reason,
       a.project, a.line, a.joint, a.segment, a.exposure, a.is_repair, a.is_reshoot, a.unmatched,
       a.welded_on, a.thickness_mm, a.seam_length_mm, a.mm_per_px, a.code, a.code_version, a.code_verified,
       a.advice, a.advice_kind, a.no_advice, a.worst_kind, a.worst_kind_advice,
       a.indications, a.unreviewed, a.disputed, a.confirmed, a.exceeding,
       r.disposition, r.decided_by AS disposition_by, r.decided_at AS disposition_at,
       i.inspected_at, i.model_name, a.settled AS decided,
       f.part, f.part_of, CAST(a.lettering AS TEXT) AS lettering, a.identity_conflict, a.belt_from, a.belt_to,
       CAST(a.same_weld_as AS TEXT) AS same_weld_as, a.rescan_of
FROM films f
LEFT JOIN assessments a ON a.film_id = f.id
LEFT JOIN inspections i ON i.id = a.inspection_id
LEFT JOIN film_reviews r ON r.film_id = f.id
"""

INDICATIONS = """
VIEW v_indications AS
SELECT n.indication_id, n.film_id, f.path, a.digitized_at, a.project, a.line, a.joint, a.exposure, a.welded_on,
       n.number, i.page, n.kind, CASE WHEN n.drawn THEN NULL ELSE i.kind END AS machine_kind,
       n.disputed, i.first_kind, i.second_kind, n.iso_6520, n.confidence, n.relevant,
       n.length_mm, i.width_px * n.mm_per_px AS width_mm,
       i.area_px * n.mm_per_px * n.mm_per_px AS area_mm2, i.along_px * n.mm_per_px AS along_mm,
       a.code, n.advice, n.rule, n.measured, n.allowed, n.unit, n.note,
       n.review, v.decided_by AS reviewed_by, v.decided_at AS reviewed_at,
       {shape}, n.belt_from, n.belt_to
FROM findings n
JOIN indications i ON i.id = n.indication_id
JOIN assessments a ON a.film_id = n.film_id
JOIN films f ON f.id = n.film_id
LEFT JOIN verdicts v ON v.indication_id = n.indication_id
"""
SHAPE = (
    *("aspect_ratio", "area_over_box", "box_ratio", "angle_deg"),
    *("radius_ratio", "roundness", "fractal_dimension", "mean_density"),
)


def upgrade() -> None:
    for table, column, kind in (
        ("films", "part", sa.Integer()),
        ("films", "part_of", ID),
        ("decisions", "segment", sa.Text()),
        ("film_reviews", "segment", sa.Text()),
        ("assessments", "identity_conflict", sa.Text()),
        ("assessments", "lettering", JSON),
        ("assessments", "lettering_key", sa.Text()),
        ("assessments", "belt_from", sa.Float()),
        ("assessments", "belt_to", sa.Float()),
        ("assessments", "same_weld_as", JSON),
        ("assessments", "rescan_of", ID),
        ("findings", "belt_from", sa.Float()),
        ("findings", "belt_to", sa.Float()),
    ):
        op.add_column(table, sa.Column(column, kind))
    is_further = sa.text("part_of IS NOT NULL")
    op.create_index("ix_films_part_of", "films", ["part_of"], sqlite_where=is_further, postgresql_where=is_further)
    op.create_index("ix_assessments_identity_conflict", "assessments", ["identity_conflict"])
    _fingerprints()
    _views()


def _fingerprints() -> None:
    op.create_table(
        "fingerprints",
        sa.Column("film_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("spots", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["film_id"], ["films.id"], name="fk_fingerprints_film_id"),
        sa.PrimaryKeyConstraint("film_id", "number", name="pk_fingerprints"),
    )
    op.create_table(
        "fingerprint_keys",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("film_id", ID, nullable=False),
        sa.Column("pattern", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key", "film_id", name="pk_fingerprint_keys"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "twins",
        sa.Column("film_id", ID, nullable=False),
        sa.Column("other_id", ID, nullable=False),
        sa.Column("own_share", sa.Float(), nullable=False),
        sa.Column("other_share", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["film_id"], ["films.id"], name="fk_twins_film_id"),
        sa.ForeignKeyConstraint(["other_id"], ["films.id"], name="fk_twins_other_id"),
        sa.PrimaryKeyConstraint("film_id", "other_id", name="pk_twins"),
    )


def _views() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    feature = "json_extract(i.shape, '$.{0}')" if is_sqlite else "CAST(i.shape ->> '{0}' AS DOUBLE PRECISION)"
    shape = ", ".join(f"{feature.format(name)} AS {name}" for name in SHAPE)
    for name, view in (("v_films", FILMS), ("v_indications", INDICATIONS.format(shape=shape))):
        if is_sqlite:
            op.execute(f"DROP VIEW {name}")
        # On PostgreSQL, dropping it would take away a BI tool's rights.
        op.execute(f"CREATE {view}" if is_sqlite else f"CREATE OR REPLACE {view}")
