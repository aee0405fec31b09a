"""What the machine found."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    false,
)

from weldwatch.domain import Drawing
from weldwatch.store.tables.base import Id, Typed, UtcTime, metadata

inspections = Table(
    "inspections",
    metadata,
    Column("id", Id, primary_key=True),
    Column("film_id", Id, ForeignKey("films.id"), nullable=False, index=True),
    # The film's newest inspection. Older ones stay.
    Column("current", Boolean, nullable=False),
    Column("inspected_at", UtcTime, nullable=False),
    Column("sha256", String(64), nullable=False),
    Column("status", String(16), nullable=False),
    # The reasons as codes, and as the sentence that SQL views show. Version 0.1.0 kept only the sentence.
    Column("reasons", JSON),
    Column("reason", Text),
    Column("mm_per_px", Float),
    Column("scale_source", String(16)),
    Column("seam_length_px", Float, nullable=False),
    Column("pages", JSON, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("pictures_key", Text),
    Column("model_name", Text, nullable=False),
    Column("model_sha256", String(64), nullable=False),
    Column("thresholds", JSON, nullable=False),
    Column("program_version", String(32), nullable=False),
    Column("seconds", Float, nullable=False),
)

indications = Table(
    "indications",
    metadata,
    Column("id", Id, primary_key=True),
    Column("inspection_id", Id, ForeignKey("inspections.id"), nullable=False, index=True),
    Column("number", Integer, nullable=False),
    Column("page", Integer, nullable=False),
    Column("kind", String(24), nullable=False),
    Column("iso_6520", String(8), nullable=False),
    Column("confidence", Float, nullable=False),
    Column("relevant", Boolean, nullable=False),
    Column("x", Integer, nullable=False),
    Column("y", Integer, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("length_px", Float, nullable=False),
    Column("width_px", Float, nullable=False),
    Column("area_px", Float, nullable=False),
    Column("largest_pore_px", Float),
    Column("along_px", Float, nullable=False),
    Column("across_px", Float, nullable=False),
    Column("mm_per_px", Float),
    Column("shape", JSON),
    # Null unless the two opinions differ.
    Column("first_kind", String(24)),
    Column("second_kind", String(24)),
    Column("outlines", JSON, nullable=False),
    # Null for the machine's own. A person's outline is a row of its own, also where it replaces the machine's.
    Column("drawing", Typed(lambda: Drawing)),
    # A person's outline has replaced it, or it was drawn and taken back.
    Column("withdrawn", Boolean, nullable=False, server_default=false()),
)

# Those of each film's current inspection, one for each bead.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("film_id", Id, ForeignKey("films.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("spots", LargeBinary, nullable=False),
)

# The index by which a fingerprint is found.
fingerprint_keys = Table(
    "fingerprint_keys",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("film_id", Id, primary_key=True),
    Column("pattern", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# Films that show some of the same bead, each pair both ways round, with the share of each one's length.
twins = Table(
    "twins",
    metadata,
    Column("film_id", Id, ForeignKey("films.id"), primary_key=True),
    Column("other_id", Id, ForeignKey("films.id"), primary_key=True),
    Column("own_share", Float, nullable=False),
    Column("other_share", Float, nullable=False),
)
