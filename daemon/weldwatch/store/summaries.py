"""A few facts on each film: enough to count a period, and to choose what its report shows."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, Text, cast, delete, false, func, insert, or_, select

from weldwatch.assessment.seriousness import CRACK_URGENCY
from weldwatch.assessment.standing import Standing
from weldwatch.domain import Disposition, FileState, Status
from weldwatch.reasons import Why
from weldwatch.shifts import Period
from weldwatch.store.assessments import STANDING, standing_in
from weldwatch.store.database import batches
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.reports import reported_films
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments

_REVIEW_VERSION = func.coalesce(film_reviews.c.version, 0)
_UNDECIDED = (assessments.c.settled == false(), assessments.c.status.in_((Status.SUSPECT, Status.NOT_EVALUABLE)))
_IS_CRACK = assessments.c.urgency == CRACK_URGENCY
_ORDERED = select(film_reviews.c.film_id).where(
    film_reviews.c.disposition.in_((Disposition.REPAIR, Disposition.RESHOOT))
)
_by_date = attrgetter("digitized_at", "id")


class FilmSummary(NamedTuple):
    """What a report needs to count a film and to choose its place.

    The enumerations are held as their text, which compares equal to them.
    """

    id: int
    state: FileState
    backlog: bool
    part_of: int | None
    digitized_at: datetime
    changed_at: datetime
    worst_kind_confirmed: bool | None
    urgency: int | None
    gravity: int | None
    digest: str | None
    review_version: int
    reason_codes: tuple[str, ...]
    """Why it fails its checks, or has no result."""
    standing: Standing


@dataclass(frozen=True, kw_only=True)
class FileCounts:
    """How many files are in each state. Seen is the sum of the five states. The three results count films."""

    seen: int
    inspected: int
    waiting: int
    duplicate: int
    ignored: int
    failed: int
    suspect: int
    clear: int
    not_evaluable: int
    further_films: int
    """Beyond the first, in pictures that hold several."""

    @classmethod
    def of(cls, summaries: Sequence[FilmSummary]) -> Self:
        states = Counter(film.state for film in summaries if film.part_of is None)
        results = Counter(film.standing.status for film in summaries if film.state == FileState.INSPECTED)
        return cls(
            seen=states.total(),
            further_films=len(summaries) - states.total(),
            **{state.value: states[state] for state in FileState},
            **{status.value: results[status] for status in Status},
        )


def summaries_in(connection: Connection, period: Period) -> list[FilmSummary]:
    return _summaries(connection, films.c.digitized_at >= period.start, films.c.digitized_at < period.end)


def summaries_of(connection: Connection, film_ids: Sequence[int]) -> list[FilmSummary]:
    return [film for ids in batches(film_ids) for film in _summaries(connection, films.c.id.in_(ids))]


def summaries_with_parts(connection: Connection, file_ids: Sequence[int]) -> list[FilmSummary]:
    """Also the further films in these files' pictures."""
    further = [film for ids in batches(file_ids) for film in _summaries(connection, films.c.part_of.in_(ids))]
    return sorted({*summaries_of(connection, file_ids), *further}, key=_by_date)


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


def open_summaries(connection: Connection) -> list[FilmSummary]:
    """The films of all dates that may still ask for something, but for those that `open_backlog` gives."""
    found = {
        film.id: film
        for conditions in (
            (*_UNDECIDED, ~films.c.backlog | _IS_CRACK),
            # As a join, SQLite would walk all films.
            (films.c.id.in_(_ORDERED.correlate(None)),),
            (films.c.state == FileState.WAITING, ~films.c.backlog),
            (films.c.state == FileState.IGNORED, ~films.c.backlog, films.c.reason == Why.SET_ASIDE().text),
        )
        for film in _summaries(connection, *conditions)
    }
    return sorted(found.values(), key=_by_date)


def open_backlog(connection: Connection) -> set[int]:
    """The backlog films that wait, or that are undecided and have no crack. An archive may hold years of them."""
    backlog = select(films.c.id).where(films.c.backlog)
    undecided = backlog.join(assessments).where(*_UNDECIDED, assessments.c.urgency.is_(None) | ~_IS_CRACK)
    return {*connection.scalars(undecided), *connection.scalars(backlog.where(films.c.state == FileState.WAITING))}


def successors(connection: Connection, film_ids: Sequence[int]) -> Iterator[tuple[int, str, Standing]]:
    """Each inspected file that has since had one of these films' paths, as that film's ID, the path and a standing."""
    earlier = films.alias("earlier").c
    query = (
        select(earlier.id, earlier.path, *STANDING)
        .join_from(films, assessments, assessments.c.film_id == films.c.id)
        .outerjoin(film_reviews, film_reviews.c.film_id == films.c.id)
        # Adding 0 keeps SQLite from walking all later films.
        .where(
            films.c.path == earlier.path, films.c.id + 0 > earlier.id, films.c.sha256.is_distinct_from(earlier.sha256)
        )
        .where(assessments.c.inspection_id.is_not(None))
    )
    for ids in batches(film_ids):
        yield from ((row[0], row[1], standing_in(row)) for row in connection.execute(query.where(earlier.id.in_(ids))))


def _summaries(connection: Connection, *conditions: ColumnElement[bool]) -> list[FilmSummary]:
    query = (
        select(
            *films.c["id", "state", "backlog", "part_of", "digitized_at", "changed_at"],
            *assessments.c["worst_kind_confirmed", "urgency", "gravity", "digest"],
            _REVIEW_VERSION,
            cast(func.coalesce(assessments.c.reasons, films.c.reason_codes), Text),
            *STANDING,
        )
        .select_from(films)
        .outerjoin(assessments, assessments.c.film_id == films.c.id)
        .outerjoin(film_reviews, film_reviews.c.film_id == films.c.id)
        .where(*conditions)
    )
    return sorted(map(_summary, connection.execute(query).all()), key=_by_date)


def _summary(row: Sequence[Any]) -> FilmSummary:
    *facts, reasons = row[: -len(STANDING)]
    return FilmSummary._make((*facts, _codes_in(reasons), standing_in(row)))


@lru_cache
def _codes_in(reasons: str | None) -> tuple[str, ...]:
    """Most films have the same few reasons, which are slow to parse."""
    return tuple(each["code"] for each in json.loads(reasons or "[]") or ())
