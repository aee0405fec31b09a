"""A few facts on each film: enough to count a period, and to choose what its report shows."""

import hashlib
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, and_, delete, false, func, insert, or_, select

from weldwatch.acceptance.advice import Advice
from weldwatch.domain import Disposition, FileState, Kind, Status
from weldwatch.shifts import Period
from weldwatch.store.batches import batches
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.reports import reported_films
from weldwatch.store.tables.results import inspections
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments
from weldwatch.welds.names import repair_stage

_CRACK_URGENCY = 0
_REVIEW_VERSION = func.coalesce(film_reviews.c.version, 0)


class Brief(NamedTuple):
    """The enumerations are held as their text, which compares equal to them."""

    id: int
    state: FileState
    backlog: bool
    digitized_at: datetime
    changed_at: datetime
    status: Status | None
    reason: str | None
    worst_kind: Kind | None
    worst_kind_confirmed: bool | None
    advice: Advice | None
    urgency: int | None
    gravity: int | None
    digest: str | None
    disposition: Disposition | None
    settled: bool | None
    review_version: int


@dataclass(frozen=True, kw_only=True)
class FileCounts:
    """Seen is the sum of the five states, and inspected that of the three results."""

    seen: int
    inspected: int
    waiting: int
    duplicate: int
    ignored: int
    failed: int
    suspect: int
    clear: int
    not_evaluable: int

    @classmethod
    def of(cls, briefs: Sequence[Brief]) -> Self:
        states = Counter(brief.state for brief in briefs)
        results = Counter(brief.status for brief in briefs if brief.state == FileState.INSPECTED)
        return cls(
            seen=len(briefs),
            **{state.value: states[state] for state in FileState},
            **{status.value: results[status] for status in Status},
        )


def briefs_in(connection: Connection, period: Period) -> list[Brief]:
    return _briefs(connection, films.c.digitized_at >= period.start, films.c.digitized_at < period.end)


def briefs_of(connection: Connection, film_ids: Sequence[int]) -> list[Brief]:
    return [brief for ids in batches(film_ids) for brief in _briefs(connection, films.c.id.in_(ids))]


def unreported_briefs(connection: Connection, *, dated_before: datetime, since: datetime) -> list[Brief]:
    """Films that came, changed or were reviewed after `since`, in a way that no nightly has told.

    Also those that a weld log or a rule has made worse, whenever they came.
    """
    told = select(reported_films.c.film_id).where(reported_films.c.film_id == films.c.id)
    as_it_is = told.where(
        reported_films.c.changed_at == films.c.changed_at, reported_films.c.review_version == _REVIEW_VERSION
    )
    untold = or_(films.c.changed_at >= since, film_reviews.c.changed_at >= since) & ~as_it_is.exists()
    as_grave = told.where(reported_films.c.gravity >= assessments.c.gravity)
    worsened = assessments.c.worsened_at.is_not(None) & (assessments.c.gravity > 0) & ~as_grave.exists()
    return _briefs(connection, ~films.c.backlog, films.c.digitized_at < dated_before, untold | worsened)


def mark_reported(connection: Connection, briefs: Sequence[Brief]) -> None:
    """Call it under `lock_reports`."""
    for batch in batches(briefs):
        connection.execute(delete(reported_films).where(reported_films.c.film_id.in_([b.id for b in batch])))
        rows = [
            {"film_id": b.id, "changed_at": b.changed_at, "review_version": b.review_version, "gravity": b.gravity or 0}
            for b in batch
        ]
        connection.execute(insert(reported_films), rows)


def dates_of_changes(connection: Connection, since: datetime, *, advice_from: datetime) -> list[datetime]:
    """When the films that changed after `since` were digitized, in order.

    A change of log or rules can touch years of films, so before `advice_from` it counts only for those that got worse.
    """
    dated, assessed = select(films.c.digitized_at), select(assessments.c.digitized_at)
    queries = (
        dated.where(films.c.changed_at >= since),
        dated.join(film_reviews).where(film_reviews.c.changed_at >= since),
        assessed.where(assessments.c.changed_at >= since, assessments.c.digitized_at >= advice_from),
        assessed.where(assessments.c.worsened_at >= since),
    )
    return sorted({moment for query in queries for moment in connection.scalars(query)})


def undecided_cracks(connection: Connection, *, dated_before: datetime) -> list[Brief]:
    return _briefs(
        connection,
        assessments.c.urgency == _CRACK_URGENCY,
        assessments.c.digitized_at < dated_before,
        assessments.c.settled == false(),
        assessments.c.status == Status.SUSPECT,
    )


def followed_up(connection: Connection, film_ids: Sequence[int], *, by_repair: bool) -> set[int]:
    """Those whose stretch of weld has a later, usable film: of a repair, or else a reshoot."""
    this, later = assessments.c, assessments.alias("later").c
    same_stretch = and_(
        later.joint_key == this.joint_key,
        later.line_key == this.line_key,
        later.project_key == this.project_key,
        later.segment.is_not_distinct_from(this.segment),
    )
    query = select(this.film_id, this.exposure, later.exposure).where(
        same_stretch,
        this.joint_key != "",
        later.digitized_at > this.digitized_at,
        later.status != Status.NOT_EVALUABLE,
        later.is_repair if by_repair else later.is_reshoot,
    )
    # Films are digitized in any order, and some twice, so a later file may show an earlier state of the weld.
    follows = operator.gt if by_repair else operator.eq
    return {
        film_id
        for ids in batches(film_ids)
        for film_id, exposure, sequel in connection.execute(query.where(this.film_id.in_(ids)))
        if follows(repair_stage(sequel), repair_stage(exposure))
    }


def fingerprint(briefs: Iterable[Brief]) -> str:
    facts = sorted((b.id, b.changed_at.timestamp(), b.state, b.digest, b.review_version) for b in briefs)
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _briefs(connection: Connection, *conditions: ColumnElement[bool]) -> list[Brief]:
    query = (
        select(
            *films.c["id", "state", "backlog", "digitized_at", "changed_at"],
            assessments.c.status,
            inspections.c.reason,
            *assessments.c["worst_kind", "worst_kind_confirmed", "advice", "urgency", "gravity", "digest"],
            film_reviews.c.disposition,
            assessments.c.settled,
            _REVIEW_VERSION,
        )
        .select_from(films)
        .outerjoin(assessments, assessments.c.film_id == films.c.id)
        .outerjoin(inspections, inspections.c.id == assessments.c.inspection_id)
        .outerjoin(film_reviews, film_reviews.c.film_id == films.c.id)
        .where(*conditions)
    )
    return sorted(map(Brief._make, connection.execute(query)), key=lambda b: (b.digitized_at, b.id))
