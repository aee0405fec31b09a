"""The weld log, which film shows which joint, and acceptance advice."""

from sqlalchemy import JSON, Boolean, Column, Date, Float, ForeignKey, Index, Integer, String, Table, Text, false

from weldwatch.store.tables.base import Id, UtcTime, metadata

# Every set of `LabRules` that has been in force. The newest one is.
lab_rules = Table(
    "practices",
    metadata,
    Column("id", Id, primary_key=True),
    Column("adopted_at", UtcTime, nullable=False),
    Column("definition", Text, nullable=False),
)

weld_logs = Table(
    "weld_logs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("path", Text, nullable=False, unique=True),
    # Of the file and of what was read from it.
    Column("fingerprint", String(64), nullable=False),
    Column("imported_at", UtcTime, nullable=False),
    Column("content", JSON, nullable=False),
    # The filmed welds whose rows have left the file.
    Column("kept", JSON(none_as_null=True)),
    # Version 0.1.0 read it, and may have misread it.
    Column("outdated", Boolean, nullable=False, server_default=false()),
    # Its entry in `weld_logs`, with links not followed. Null if it was only imported by hand.
    Column("named_as", Text),
    # The settings have named other logs since.
    Column("retired", Boolean, nullable=False),
)

# All logs merged, one row a joint. A `_key` is a name without its case and punctuation, or empty.
welds = Table(
    "welds",
    metadata,
    Column("id", Id, primary_key=True),
    Column("project_key", Text, nullable=False),
    Column("line_key", Text, nullable=False),
    Column("joint_key", Text, nullable=False),
    Column("project", Text),
    Column("line", Text),
    Column("joint", Text, nullable=False),
    Column("welders", JSON, nullable=False),
    # The welders of each logged repair, by its suffix.
    Column("repairs", JSON, nullable=False),
    Column("thickness_mm", Float),
    Column("diameter", Text),
    Column("length_mm", Float),
    Column("width_mm", Float),
    Column("material", Text),
    Column("process", Text),
    Column("wps", Text),
    Column("welded_on", Date),
    # The date of each logged repair, by its suffix.
    Column("repaired_on", JSON, nullable=False),
    Column("code", Text),
    Column("root_welders", JSON),
    Column("lot", Text),
    Column("rt_percent", Float),
    Index(None, "joint_key", "line_key", "project_key", unique=True),
)

# The three tables below are derived, by `records.assessing`, from the ledger, the current
# inspection, the reviews, the weld log and the lab's rules. Where they hold reasons as codes, the
# text beside them is for the SQL views.
assessments = Table(
    "assessments",
    metadata,
    Column("film_id", Id, ForeignKey("films.id"), primary_key=True, autoincrement=False),
    Column("inspection_id", Id),
    Column("digitized_at", UtcTime, nullable=False),
    Column("search_name", Text, nullable=False),
    # The machine's, but suspect also where a small pore is over its limit or a person found a flaw.
    Column("status", String(16)),
    # Why it fails its checks.
    Column("reasons", JSON(none_as_null=True)),
    Column("reason", Text),
    Column("project", Text),
    Column("line", Text),
    Column("joint", Text),
    Column("project_key", Text, nullable=False),
    Column("line_key", Text, nullable=False),
    Column("joint_key", Text, nullable=False),
    Column("segment", Text),
    Column("exposure", Text),
    Column("is_repair", Boolean, nullable=False),
    Column("is_reshoot", Boolean, nullable=False),
    Column("identified_by", String(16)),
    # The joint that its lead letters spell, where it is filed under another.
    Column("identity_conflict", Text, index=True),
    Column("lettering", JSON(none_as_null=True)),
    Column("lettering_key", Text),
    Column("belt_from", Float),
    Column("belt_to", Float),
    Column("same_weld_as", JSON(none_as_null=True)),
    Column("rescan_of", Id),
    # Why the film has no row in the weld log. Null if it has one.
    Column("unmatched_reasons", JSON(none_as_null=True)),
    Column("unmatched", Text),
    # The keys of the joints that it might show, so that a change to the log finds it.
    Column("candidates", Text, nullable=False),
    Column("welders", JSON, nullable=False),
    # As in "|w-07|w-12|", or MANY_WELDERS.
    Column("welder_keys", Text, nullable=False),
    Column("welded_on", Date),
    Column("thickness_mm", Float),
    Column("code", Text),
    Column("code_version", Text),
    Column("code_verified", Boolean),
    Column("advice", String(16)),
    Column("no_advice_reasons", JSON(none_as_null=True)),
    Column("no_advice", Text),
    Column("mm_per_px", Float),
    Column("scale_source", String(16)),
    Column("seam_length_mm", Float),
    Column("worst_kind", String(24)),
    Column("worst_kind_advice", String(16)),
    Column("worst_kind_confirmed", Boolean, nullable=False),
    # The class that `advice` is about, which need not be the worst.
    Column("advice_kind", String(24)),
    # 0 is the most urgent. Null with no relevant indication that has not been dismissed.
    Column("urgency", Integer),
    # A `Gravity`; 0 also where nothing was found.
    Column("gravity", Integer, nullable=False),
    Column("indications", Integer, nullable=False),
    # Relevant ones only.
    Column("unreviewed", Integer, nullable=False),
    # Those of the unreviewed on which the two opinions differ.
    Column("disputed", Integer, nullable=False),
    Column("confirmed", Integer, nullable=False),
    Column("dismissed", Integer, nullable=False),
    Column("exceeding", Integer, nullable=False),
    # Decided, and so out of the review queue.
    Column("settled", Boolean, nullable=False),
    # Whose acceptance waits for a second person.
    Column("proposed_by", String(64)),
    # A summary of the film's findings, with which a search passes over most films unopened.
    Column("traits", Integer, nullable=False),
    Column("min_confidence", Float),
    Column("max_confidence", Float),
    # Pores apart from the rest, since nearly every film has a pore shorter than any other flaw.
    Column("min_pore_mm", Float),
    Column("max_pore_mm", Float),
    Column("min_linear_mm", Float),
    Column("max_linear_mm", Float),
    # Waits to be assessed again, after the log or the lab's rules changed.
    Column("stale", Boolean, nullable=False, index=True),
    Column("digest", String(32), nullable=False),
    # When assessing it last gave another result.
    Column("changed_at", UtcTime, nullable=False, index=True),
    # When its gravity last rose with no new inspection.
    Column("worsened_at", UtcTime, index=True),
    Index(None, "joint_key", "line_key", "project_key"),
    Index("ix_assessments_queue", "settled", "status", "urgency", "digitized_at", "film_id", "exposure", "proposed_by"),
    # Holds all that a search tests, in the order that it lists.
    Index(
        "ix_assessments_search",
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
    ),
)

film_welders = Table(
    "film_welders",
    metadata,
    Column("film_id", Id, ForeignKey("films.id"), primary_key=True),
    Column("welder_key", Text, primary_key=True, index=True),
    Column("welder", Text, nullable=False),
)

# Each indication of a current inspection as it stands: with a person's kind and scale, and its advice.
findings = Table(
    "findings",
    metadata,
    Column("indication_id", Id, ForeignKey("indications.id"), primary_key=True, autoincrement=False),
    Column("film_id", Id, ForeignKey("films.id"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("kind", String(24), nullable=False),
    # The second name of a disputed one, until a person decides.
    Column("other_kind", String(24)),
    Column("iso_6520", String(8), nullable=False),
    Column("confidence", Float, nullable=False),
    Column("relevant", Boolean, nullable=False),
    Column("review", String(16), nullable=False),
    Column("drawn", Boolean, nullable=False),
    Column("disputed", Boolean, nullable=False),
    Column("mm_per_px", Float),
    Column("length_mm", Float),
    Column("belt_from", Float),
    Column("belt_to", Float),
    Column("advice", String(16)),
    Column("rule", Text),
    Column("measured", Float),
    Column("allowed", Float),
    Column("unit", String(4)),
    Column("note_reasons", JSON(none_as_null=True)),
    Column("note", Text),
    Index(
        "ix_findings_search", "film_id", "kind", "other_kind", "review", "advice", "relevant", "confidence", "length_mm"
    ),
)
