"""Totals for reports and the overview. What people confirmed is kept apart from what the machine flagged."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import ColumnElement, Connection, Text, and_, cast, func, select

from weldwatch.domain import Kind, ReviewState
from weldwatch.shifts import Period, ShiftCalendar, dates
from weldwatch.store.assessments import STANDING, standing_in
from weldwatch.store.database import batches
from weldwatch.store.tables.results import inspections
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments, findings


@dataclass(frozen=True, kw_only=True)
class KindCount:
    """Relevant indications of one kind."""

    kind: Kind
    confirmed: int
    drawn: int
    """Of those confirmed, how many the machine had missed."""
    unreviewed: int
    dismissed: int

    @property
    def standing(self) -> int:
        return self.confirmed + self.unreviewed

    @property
    def flagged(self) -> int:
        return self.standing + self.dismissed - self.drawn


@dataclass(frozen=True, kw_only=True)
class DayFigures:
    day: date
    films: int
    """With a result, be it only that the film is not evaluable."""
    flagged: int
    """Suspect, and not decided."""
    rejected: int


@dataclass(frozen=True, kw_only=True, order=True)
class ModelUse:
    name: str
    sha256: str
    thresholds: str
    """As JSON."""
    program_version: str


@dataclass(frozen=True, kw_only=True, order=True)
class CodeUse:
    code: str
    version: str
    verified: bool


def digitized_in(period: Period) -> ColumnElement[bool]:
    return and_(assessments.c.digitized_at >= period.start, assessments.c.digitized_at < period.end)


def pareto(connection: Connection, period: Period) -> list[KindCount]:
    """Counts a period's standing flaws by kind, the commonest first."""
    films = select(assessments.c.film_id).where(digitized_in(period))
    kinds = _count_kinds(connection, [findings.c.film_id.in_(films)])
    return sorted((kind for kind in kinds if kind.standing), key=lambda kind: -kind.standing)


def kinds_on(connection: Connection, film_ids: Sequence[int]) -> list[KindCount]:
    """Counts these films' flaws by kind, the most serious first."""
    return _count_kinds(connection, (findings.c.film_id.in_(ids) for ids in batches(film_ids)))


def trend(connection: Connection, calendar: ShiftCalendar, last_day: date, days: int = 30) -> list[DayFigures]:
    all_days = list(dates(last_day - timedelta(days=days - 1), last_day))
    ends = [calendar.working_days(day).end for day in all_days]
    query = (
        select(assessments.c.digitized_at, *STANDING)
        .outerjoin(film_reviews, film_reviews.c.film_id == assessments.c.film_id)
        .where(digitized_in(calendar.working_days(all_days[0], last_day)), assessments.c.status.is_not(None))
    )
    films, flagged, rejected = [0] * days, [0] * days, [0] * days
    for row in connection.execute(query):
        index, standing = bisect_right(ends, row[0]), standing_in(row)
        films[index] += 1
        flagged[index] += standing.is_open
        rejected[index] += standing.is_rejected
    return [
        DayFigures(day=day, films=films[i], flagged=flagged[i], rejected=rejected[i]) for i, day in enumerate(all_days)
    ]


def versions_on(connection: Connection, film_ids: Sequence[int]) -> tuple[list[ModelUse], list[CodeUse]]:
    query = (
        select(
            *inspections.c["model_name", "model_sha256"],
            cast(inspections.c.thresholds, Text).label("thresholds"),
            inspections.c.program_version,
            *assessments.c["code", "code_version", "code_verified"],
        )
        .join_from(assessments, inspections, inspections.c.id == assessments.c.inspection_id)
        .distinct()
    )
    models, codes = set(), set()
    for ids in batches(film_ids):
        for row in connection.execute(query.where(assessments.c.film_id.in_(ids))):
            models.add(
                ModelUse(
                    name=row.model_name,
                    sha256=row.model_sha256,
                    thresholds=row.thresholds,
                    program_version=row.program_version,
                )
            )
            if row.code and row.code_version:
                codes.add(CodeUse(code=row.code, version=row.code_version, verified=bool(row.code_verified)))
    return sorted(models), sorted(codes)


def _count_kinds(connection: Connection, parts: Iterable[ColumnElement[bool]]) -> list[KindCount]:
    keys = findings.c["kind", "review", "drawn"]
    query = select(*keys, func.count().label("total")).where(findings.c.relevant).group_by(*keys)
    counts: Counter[tuple[str, str, bool]] = Counter()
    for part in parts:
        for row in connection.execute(query.where(part)):
            counts[row.kind, row.review, row.drawn] += row.total
    kinds = (
        KindCount(
            kind=kind,
            confirmed=counts[kind, ReviewState.CONFIRMED, False] + counts[kind, ReviewState.CONFIRMED, True],
            drawn=counts[kind, ReviewState.CONFIRMED, True],
            unreviewed=counts[kind, ReviewState.UNREVIEWED, False],
            dismissed=counts[kind, ReviewState.DISMISSED, False],
        )
        for kind in Kind
    )
    return [kind for kind in kinds if kind.standing or kind.dismissed]
