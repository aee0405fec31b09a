"""Writes the derived tables."""

import hashlib
import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, delete, insert, select, true, update

from weldwatch.acceptance.judge import pore_limit
from weldwatch.store.database import Database
from weldwatch.store.tables.welds import assessments, film_welders, findings
from weldwatch.store.welds.assessing import Assessed, assess
from weldwatch.store.welds.evidence import AnyRow, gather_evidence
from weldwatch.store.welds.joint_films import with_their_joints
from weldwatch.store.welds.locks import hold_assessments

_FILMS_PER_TRANSACTION = 200
# SQLite does not queue writers, so one that never rests would starve the daemon and the pages.
_REST_AFTER_S, _REST_S = 1.0, 0.12


def refresh_film(connection: Connection, film_id: int) -> None:
    """Call it in the transaction that changes the film's name, result or reviews."""
    _refresh(connection, [film_id])


def refresh_stale(database: Database, budget_s: float | None = None) -> int:
    """Refreshes the films that a change of log or practice left waiting, newest first. Returns how many."""
    waiting = (
        select(assessments.c.film_id)
        .where(assessments.c.stale == true())
        .order_by(assessments.c.film_id.desc())
        .limit(_FILMS_PER_TRANSACTION)
    )
    started = rested = time.monotonic()
    count = 0
    while True:
        with database.connect() as connection:
            film_ids = connection.scalars(waiting).all()
        if not film_ids:
            return count
        with database.begin() as connection:
            _refresh(connection, film_ids)
        count += len(film_ids)
        if budget_s is not None and time.monotonic() - started >= budget_s:
            return count
        if time.monotonic() - rested > _REST_AFTER_S:
            time.sleep(_REST_S)
            rested = time.monotonic()


def pore_limit_mm(connection: Connection, film_id: int) -> float | None:
    """The limit for one pore in the film's joint, as far as it is known."""
    for evidence in gather_evidence(connection, [film_id]):
        if evidence.code and evidence.thickness_mm:
            return pore_limit(evidence.code, evidence.thickness_mm)
    return None


def _refresh(connection: Connection, film_ids: Sequence[int]) -> None:
    hold_assessments(connection)
    results = [assess(*each) for each in with_their_joints(connection, film_ids)]
    stored = select(*assessments.c["film_id", "digest", "inspection_id", "gravity", "worsened_at"]).where(
        assessments.c.film_id.in_([each.film["film_id"] for each in results])
    )
    earlier = {row.film_id: row for row in connection.execute(stored)}
    changed, same, now = [], [], datetime.now(UTC)
    for assessed in results:
        film_id, digest = assessed.film["film_id"], _digest(assessed)
        if film_id in earlier and digest == earlier[film_id].digest:
            same.append({"film": film_id, "candidates": assessed.film["candidates"], "stale": False})
        else:
            worsened_at = _worsened_at(assessed, earlier.get(film_id), now)
            assessed.film.update(digest=digest, stale=False, changed_at=now, worsened_at=worsened_at)
            changed.append(assessed)
    if same:
        connection.execute(update(assessments).where(assessments.c.film_id == bindparam("film")), same)
    replaced = [each.film["film_id"] for each in changed if each.film["film_id"] in earlier]
    for table, rows in (
        (assessments, [each.film for each in changed]),
        (findings, [row for each in changed for row in each.findings]),
        (film_welders, [row for each in changed for row in each.welders]),
    ):
        if replaced:
            connection.execute(delete(table).where(table.c.film_id.in_(replaced)))
        if rows:
            connection.execute(insert(table), rows)


def _worsened_at(assessed: Assessed, earlier: AnyRow | None, now: datetime) -> datetime | None:
    """A new inspection does not count, since it is news for the reports in any case."""
    if earlier is None or earlier.inspection_id != assessed.film["inspection_id"]:
        return None
    return now if assessed.film["gravity"] > earlier.gravity else earlier.worsened_at


def _digest(assessed: Assessed) -> str:
    shown = [assessed.film | {"candidates": None}, assessed.findings]
    return hashlib.blake2s(json.dumps(shown, default=str).encode(), digest_size=16).hexdigest()
