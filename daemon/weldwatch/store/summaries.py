"""A few facts on each film: enough to count a period, and to choose what its report shows."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, and_, delete, false, func, insert, or_, select

from weldwatch.assessment.seriousness import CRACK_URGENCY
from weldwatch.assessment.standing import LaterFilm, Standing
from weldwatch.domain import FileState, Status
from weldwatch.shifts import Period
from weldwatch.store.assessments import STANDING, standing_in
from weldwatch.store.database import batches
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.reports import reported_films
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments
from weldwatch.welds.names import name_key

_REVIEW_VERSION = func.coalesce(film_reviews.c.version, 0)


class FilmSummary(NamedTuple):
    """What a report needs to count a film and to choose its place.

    The enumerations are held as their text, which compares equal to them.
    """

    id: int
    state: FileState
    backlog: bool
    digitized_at: datetime
    changed_at: datetime
    worst_kind_confirmed: bool | None
    urgency: int | None
    gravity: int | None
    digest: str | None
    review_version: int
    standing: Standing


@dataclass(frozen=True, kw_only=True)
class FileCounts:
    """How many files are in each state. Seen is the sum of the five states, and inspected that of the three results."""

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
    def of(cls, summaries: Sequence[FilmSummary]) -> Self:
        states = Counter(film.state for film in summaries)
        results = Counter(film.standing.status for film in summaries if film.state == FileState.INSPECTED)
        return cls(
            seen=len(summaries),
            **{state.value: states[state] for state in FileState},
            **{status.value: results[status] for status in Status},
        )


def summaries_in(connection: Connection, period: Period) -> list[FilmSummary]:
    return _summaries(connection, films.c.digitized_at >= period.start, films.c.digitized_at < period.end)


def summaries_of(connection: Connection, film_ids: Sequence[int]) -> list[FilmSummary]:
    return [film for ids in batches(film_ids) for film in _summaries(connection, films.c.id.in_(ids))]


def unreported_summaries(connection: Connection, *, dated_before: datetime, since: datetime) -> list[FilmSummary]:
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
    return _summaries(connection, ~films.c.backlog, films.c.digitized_at < dated_before, untold | worsened)


def mark_reported(connection: Connection, summaries: Sequence[FilmSummary]) -> None:
    """Notes how a nightly report told of these films. Call it under `lock_reports`."""
    for batch in batches(summaries):
        connection.execute(delete(reported_films).where(reported_films.c.film_id.in_([film.id for film in batch])))
        rows = [
            {
                "film_id": film.id,
                "changed_at": film.changed_at,
                "review_version": film.review_version,
                "gravity": film.gravity or 0,
            }
            for film in batch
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


def undecided_cracks(connection: Connection, *, dated_before: datetime) -> list[FilmSummary]:
    return _summaries(
        connection,
        assessments.c.urgency == CRACK_URGENCY,
        assessments.c.digitized_at < dated_before,
        assessments.c.settled == false(),
        assessments.c.status == Status.SUSPECT,
    )


def followed_up(
    connection: Connection, film_ids: Sequence[int], is_done: Callable[[str | None, list[LaterFilm]], bool]
) -> set[int]:
    """The films for which `is_done` holds, given their suffix and the later films of their stretch of weld."""
    this, later = assessments.alias("this"), assessments.c
    same_joint = and_(*(later[key] == this.c[key] for key in ("joint_key", "line_key", "project_key")))
    query = (
        select(*this.c["film_id", "exposure", "segment"], later.segment, later.exposure, *STANDING)
        .join_from(this, assessments, same_joint)
        .outerjoin(film_reviews, film_reviews.c.film_id == later.film_id)
        .where(this.c.joint_key != "", later.digitized_at > this.c.digitized_at, later.inspection_id.is_not(None))
        .where(later.exposure.is_not(None))
    )
    sequels: dict[tuple[int, str | None], list[LaterFilm]] = {}
    for ids in batches(film_ids):
        for row in connection.execute(query.where(this.c.film_id.in_(ids))):
            film_id, exposure, segment, later_segment, later_exposure, *_ = row
            if name_key(segment) == name_key(later_segment):
                sequels.setdefault((film_id, exposure), []).append(LaterFilm(later_exposure, standing_in(row)))
    return {film_id for (film_id, exposure), found in sequels.items() if is_done(exposure, found)}


def fingerprint(summaries: Iterable[FilmSummary]) -> str:
    facts = sorted(
        (film.id, film.changed_at.timestamp(), film.state, film.digest, film.review_version) for film in summaries
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _summaries(connection: Connection, *conditions: ColumnElement[bool]) -> list[FilmSummary]:
    query = (
        select(
            *films.c["id", "state", "backlog", "digitized_at", "changed_at"],
            *assessments.c["worst_kind_confirmed", "urgency", "gravity", "digest"],
            _REVIEW_VERSION,
            *STANDING,
        )
        .select_from(films)
        .outerjoin(assessments, assessments.c.film_id == films.c.id)
        .outerjoin(film_reviews, film_reviews.c.film_id == films.c.id)
        .where(*conditions)
    )
    found = (FilmSummary._make((*row[: -len(STANDING)], standing_in(row))) for row in connection.execute(query))
    return sorted(found, key=lambda film: (film.digitized_at, film.id))
