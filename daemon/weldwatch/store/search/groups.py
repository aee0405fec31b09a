"""Counts indications by welder, class, week and so on."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, distinct, func, select

from weldwatch.assessment.advice import Advice
from weldwatch.domain import ReviewState
from weldwatch.shifts import ShiftCalendar
from weldwatch.store.search.conditions import finding_tests, walk_for
from weldwatch.store.search.filters import GroupBy, HistoryFilter
from weldwatch.store.search.rows import GroupRow
from weldwatch.store.search.windows import stretches
from weldwatch.store.tables.welds import assessments, film_welders, findings

_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)
_PERIODS = {GroupBy.DAY: "%Y-%m-%d", GroupBy.WEEK: "%G-W%V", GroupBy.MONTH: "%Y-%m"}
_OF_FINDINGS = {GroupBy.CLASS: "kind", GroupBy.ADVICE: "advice", GroupBy.REVIEW: "review"}
_OF_FILMS = {GroupBy.LINE: ("project", "line"), GroupBy.JOINT: ("project", "line", "joint")}


def group_indications(
    connection: Connection, where: HistoryFilter, by: GroupBy, calendar: ShiftCalendar | None = None
) -> list[GroupRow]:
    """Counts the indications that match, by group.

    Periods come in their order, other groups by size. An indication counts for each welder of its weld.
    """
    groups: dict[object, GroupRow] = {}
    for query, key_count in _queries(connection, where, by, calendar):
        for indications, films, confirmed, exceeding, *rest in connection.execute(query):
            key, names = tuple(rest[:key_count]), rest[key_count:] or rest
            if by in _PERIODS:
                names = [date.fromordinal(key[0]).strftime(_PERIODS[by])]
                key = tuple(names)
            name = " ".join(filter(None, names)) or None
            sums = groups.get(key) or GroupRow(group=name, indications=0, films=0, confirmed=0, exceeding=0)
            groups[key] = replace(
                sums,
                indications=sums.indications + indications,
                films=sums.films + films,
                confirmed=sums.confirmed + confirmed,
                exceeding=sums.exceeding + exceeding,
            )
    return sorted(groups.values(), key=lambda row: (0 if by in _PERIODS else -row.indications, row.group or ""))


def _queries(
    connection: Connection, where: HistoryFilter, by: GroupBy, calendar: ShiftCalendar | None
) -> Iterator[tuple[Select[*tuple[Any, ...]], int]]:
    """Each gives the four counts, then so many keys, then the names that go with the keys."""
    if where.since and not where.until:
        # SQLite trusts a range of time to be narrow only if it has both ends.
        where = replace(where, until=_END_OF_TIME)
    walk = walk_for(where, with_indications=True)
    query = _counts(where, by).where(*walk.tests)
    keys: list[ColumnElement[Any]] = []
    names: list[ColumnElement[Any]] = []
    if by is GroupBy.WELDER:
        query = query.outerjoin(film_welders, film_welders.c.film_id == assessments.c.film_id)
        keys, names = [film_welders.c.welder_key], [func.min(film_welders.c.welder)]
    elif by in _OF_FILMS:
        keys = [assessments.c[f"{name}_key"] for name in _OF_FILMS[by]]
        names = [func.min(assessments.c[name]) for name in _OF_FILMS[by]]
    elif by in _OF_FINDINGS:
        keys = [findings.c[_OF_FINDINGS[by]]]
    if not where.shifts and by not in _PERIODS:
        yield query.add_columns(*keys, *names).group_by(*keys), len(keys)
        return
    for stretch in stretches(connection, walk, where, calendar):
        own = keys or [stretch.day]
        yield query.where(*stretch.tests).add_columns(*own, *names).group_by(*own), len(own)


def _counts(where: HistoryFilter, by: GroupBy) -> Select[*tuple[Any, ...]]:
    """What a person dismissed counts against nobody, so it is left out unless reviews are asked about."""
    tests = finding_tests(where)
    if not tests and by not in _OF_FINDINGS:
        standing = assessments.c.indications - assessments.c.dismissed
        indications, confirmed, exceeding = map(func.sum, (standing, *assessments.c["confirmed", "exceeding"]))
        return select(indications, func.count(), confirmed, exceeding).select_from(assessments).where(standing > 0)
    if not where.reviews and by is not GroupBy.REVIEW:
        tests.append(findings.c.review != ReviewState.DISMISSED)
    return (
        select(
            func.count(),
            func.count(distinct(findings.c.film_id)),
            func.count().filter(findings.c.review == ReviewState.CONFIRMED),
            func.count().filter(findings.c.advice == Advice.EXCEEDS),
        )
        .join_from(assessments, findings, findings.c.film_id == assessments.c.film_id)
        .where(*tests)
    )
