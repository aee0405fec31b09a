"""People and their decisions."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, String, Table, Text

from weldwatch.domain import Belt
from weldwatch.store.tables.base import Id, Typed, UtcTime, metadata


# Importing these brings in all the rules, which no search needs.
def _earlier() -> object:
    from weldwatch.assessment.decisions import Earlier

    return tuple[Earlier, ...]


def _quality() -> object:
    from weldwatch.assessment.quality import Quality

    return Quality


# Never deleted, so that a name in the audit trail always means one person.
users = Table(
    "users",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("role", String(16), nullable=False),
    Column("password_hash", Text),
    Column("enabled", Boolean, nullable=False),
    Column("created_at", UtcTime, nullable=False),
)

# Browser sessions, API tokens and one-time links. Only a secret's hash is kept.
credentials = Table(
    "credentials",
    metadata,
    Column("id", Id, primary_key=True),
    Column("secret_sha256", String(64), nullable=False, unique=True),
    Column("user_name", String(64), ForeignKey("users.name"), nullable=False),
    Column("purpose", String(16), nullable=False),
    Column("label", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("expires_at", UtcTime),
    # Otherwise SQLite gives a revoked token's number to the next token.
    sqlite_autoincrement=True,
)

# The audit trail: rows are only ever added. `action` says which of the other columns are set.
decisions = Table(
    "decisions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("film_id", Id, ForeignKey("films.id"), nullable=False, index=True),
    # The result that the person had before them.
    Column("inspection_id", Id, ForeignKey("inspections.id"), nullable=False),
    Column("decided_by", String(64), nullable=False),
    Column("decided_at", UtcTime, nullable=False, index=True),
    Column("reason", Text, nullable=False),
    Column("action", String(16), nullable=False),
    # Counts the film's judged flaws from 1. Unlike an indication's ID, it outlasts a new inspection.
    Column("flaw", Integer),
    Column("indication_id", Id, ForeignKey("indications.id")),
    Column("verdict", String(16)),
    Column("kind", String(24)),
    # Set only where the person gave a finer name than the kind, such as a cluster.
    Column("iso_6520", String(8)),
    Column("disposition", String(16)),
    Column("concession", Text),
    # What a weld log changed, as triples of a field, its old value and its new one.
    Column("changes", JSON(none_as_null=True)),
    Column("line", Text),
    Column("joint", Text),
    Column("segment", Text),
    Column("mm_per_px", Float),
    # Of a drawn flaw's crop.
    Column("pictures_key", Text),
    # Decisions on indications that were made at once share a step, with the entry that undoes them.
    Column("step", Integer),
    Column("earlier", Typed(_earlier)),
    Column("quality", Typed(_quality)),
    Column("belt", Typed(lambda: Belt)),
)

# The standing verdict on each indication of a current inspection. No row means not reviewed.
verdicts = Table(
    "verdicts",
    metadata,
    Column("indication_id", Id, ForeignKey("indications.id"), primary_key=True, autoincrement=False),
    Column("film_id", Id, ForeignKey("films.id"), nullable=False, index=True),
    Column("flaw", Integer, nullable=False),
    Column("verdict", String(16), nullable=False),
    # The person's name for it.
    Column("kind", String(24), nullable=False),
    Column("iso_6520", String(8)),
    # The machine did not find it: a person drew it, or confirmed it in an earlier inspection.
    Column("drawn", Boolean, nullable=False),
    Column("decided_by", String(64), nullable=False),
    Column("decided_at", UtcTime, nullable=False, index=True),
)

# What stands for each film that has any decision.
film_reviews = Table(
    "film_reviews",
    metadata,
    Column("film_id", Id, ForeignKey("films.id"), primary_key=True, autoincrement=False),
    # How many decisions the film has. A writer must name it, and so must have seen them all.
    Column("version", Integer, nullable=False),
    Column("changed_at", UtcTime, nullable=False, index=True),
    Column("disposition", String(16)),
    # Who gave the disposition, and when.
    Column("decided_by", String(64)),
    Column("decided_at", UtcTime),
    # What spoke against it then, as pairs of a flaw and a word. An acceptance covers only these.
    Column("accepted_with", JSON(none_as_null=True)),
    # The same for an acceptance that waits for a second person.
    Column("proposed_by", String(64)),
    Column("proposed_with", JSON(none_as_null=True)),
    # It has a disposition, and no inspection since has flagged anything new. `assessments` says if it is decided.
    Column("settled", Boolean, nullable=False, default=False, index=True),
    Column("line", Text),
    Column("joint", Text),
    Column("segment", Text),
    Column("mm_per_px", Float),
    Column("answers", Typed(_quality)),
    # A person's, by page.
    Column("belts", Typed(lambda: dict[int, Belt])),
)
