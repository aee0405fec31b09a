"""Films whose result has got worse since a nightly report told of it.

Such a film's row in `reported_films` holds the review version v as -1 - v, until a nightly lists it again.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, case, or_
from sqlalchemy.dialects import postgresql, sqlite

from weldwatch.acceptance.advice import Advice
from weldwatch.domain import Kind
from weldwatch.store.tables.reports import reported_films
from weldwatch.store.tables.welds import assessments

_VERSION = reported_films.c.review_version
_NEVER_TOLD = datetime.fromtimestamp(0, UTC)

IS_WORSENED = _VERSION < 0
TOLD_REVIEW_VERSION = case((IS_WORSENED, -1 - _VERSION), else_=_VERSION)
IS_GRAVE = assessments.c.worst_kind.is_not(None) & or_(
    assessments.c.worst_kind == Kind.CRACK, assessments.c.advice.is_distinct_from(Advice.WITHIN)
)
"""`gravity` is above 0."""


def gravity(worst_kind: Kind | None, advice: Advice | None) -> int:
    """0 for nothing found or within limits. Then no clear advice, over a limit, and a crack."""
    if worst_kind == Kind.CRACK:
        return 3
    if worst_kind is None or advice == Advice.WITHIN:
        return 0
    return 2 if advice == Advice.EXCEEDS else 1


def mark_worsened(connection: Connection, film_ids: Collection[int]) -> None:
    rows = [{"film_id": each, "changed_at": _NEVER_TOLD, "review_version": -1} for each in film_ids]
    _save(connection, rows, {"review_version": -1 - TOLD_REVIEW_VERSION})


def save_told(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Rows of `reported_films`, which replace any mark."""
    _save(connection, rows, None)


def _save(connection: Connection, rows: Sequence[dict[str, Any]], changes: dict[str, Any] | None) -> None:
    """One statement and one order, since a refresh and a nightly can write the same films at once."""
    if not rows:
        return
    insert = (postgresql.insert if connection.dialect.name == "postgresql" else sqlite.insert)(reported_films)
    changes = changes or {name: insert.excluded[name] for name in ("changed_at", "review_version")}
    upsert = insert.on_conflict_do_update(index_elements=["film_id"], set_=changes)
    connection.execute(upsert, sorted(rows, key=lambda row: row["film_id"]))
