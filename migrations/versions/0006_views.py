"""Views for BI tools. docs/queries.md describes their columns."""

from alembic import op

revision = "0006"
down_revision = "0005"

FILMS = """
CREATE VIEW v_films AS
SELECT f.id AS film_id, f.path, f.source, f.sha256, f.digitized_at, f.state, f.duplicate_of, f.backlog,
       a.status, i.status AS machine_status, COALESCE(f.reason, i.reason) AS reason,
       a.project, a.line, a.joint, a.segment, a.exposure, a.is_repair, a.is_reshoot, a.unmatched,
       a.welded_on, a.thickness_mm, a.seam_length_mm, a.mm_per_px, a.code, a.code_version, a.code_verified,
       a.advice, a.advice_kind, a.no_advice, a.worst_kind, a.worst_kind_advice,
       a.indications, a.unreviewed, a.disputed, a.confirmed, a.exceeding,
       r.disposition, r.decided_by AS disposition_by, r.decided_at AS disposition_at,
       i.inspected_at, i.model_name
FROM films f
LEFT JOIN assessments a ON a.film_id = f.id
LEFT JOIN inspections i ON i.id = a.inspection_id
LEFT JOIN film_reviews r ON r.film_id = f.id
"""

INDICATIONS = """
CREATE VIEW v_indications AS
SELECT n.indication_id, n.film_id, f.path, a.digitized_at, a.project, a.line, a.joint, a.exposure, a.welded_on,
       n.number, i.page, n.kind, CASE WHEN n.drawn THEN NULL ELSE i.kind END AS machine_kind,
       n.disputed, i.first_kind, i.second_kind, n.iso_6520, n.confidence, n.relevant,
       n.length_mm, i.width_px * n.mm_per_px AS width_mm,
       i.area_px * n.mm_per_px * n.mm_per_px AS area_mm2, i.along_px * n.mm_per_px AS along_mm,
       a.code, n.advice, n.rule, n.measured, n.allowed, n.unit, n.note,
       n.review, v.decided_by AS reviewed_by, v.decided_at AS reviewed_at,
       {shape}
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

FILM_WELDERS = "CREATE VIEW v_film_welders AS SELECT film_id, welder, welder_key FROM film_welders"

WELDS = """
CREATE VIEW v_welds AS
SELECT w.project, w.line, w.joint, w.thickness_mm, w.diameter, w.length_mm, w.material, w.process, w.wps,
       w.welded_on, w.code,
       (SELECT COUNT(*) FROM assessments a
        WHERE a.joint_key = w.joint_key AND w.line_key IN ('', a.line_key)
          AND w.project_key IN ('', a.project_key)
          AND a.unmatched IS NULL AND a.inspection_id IS NOT NULL) AS films
FROM welds w
"""


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    feature = "json_extract(i.shape, '$.{0}')" if is_sqlite else "CAST(i.shape ->> '{0}' AS DOUBLE PRECISION)"
    shape = ", ".join(f"{feature.format(name)} AS {name}" for name in SHAPE)
    for view in (FILMS, INDICATIONS.format(shape=shape), FILM_WELDERS, WELDS):
        op.execute(view)
