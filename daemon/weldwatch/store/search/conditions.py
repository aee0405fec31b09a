"""Turns a filter into SQL.

A search walks one index of films, newest first, and stops when its page is full. That index holds a
summary of each film's indications, so even a search that finds nothing opens few of them.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, ColumnElement, Select, Table, and_, literal_column, or_, select, true

from weldwatch.domain import FileState, Kind, ReviewState
from weldwatch.store.search.file_names import name_holds
from weldwatch.store.search.filters import COMPARISONS, HistoryFilter
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications
from weldwatch.store.tables.welds import assessments, film_welders, findings
from weldwatch.welds.names import letters_and_digits, name_key, split_joint

Tests = list[ColumnElement[bool]]

RELEVANT = "relevant"
UNMATCHED = "unmatched"
DISPUTED = "disputed"
MANY_WELDERS = "*"
"""Stands for a list of welders that is too long for the index."""

# The bits that sum up a film. They are stored, so their order is fixed.
_TRAITS = (
    *("crack", "lack_of_fusion", "lack_of_penetration", "slag", "undercut", "pore"),
    *("exceeds", "needs_person", "within"),
    *("unreviewed", "confirmed", "dismissed"),
    *("accept", "repair", "reshoot"),
    RELEVANT,
    UNMATCHED,
    DISPUTED,
)
_BITS = {trait: 1 << place for place, trait in enumerate(_TRAITS)}


@dataclass(frozen=True, kw_only=True)
class Walk:
    """The columns that order the films, and the tests that they must pass, but for their shift."""

    film_id: Column[int]
    digitized_at: Column[datetime]
    tests: Tests


def walk_for(where: HistoryFilter, *, with_indications: bool) -> Walk:
    """Chooses the table that a search walks, and its tests.

    Only the ledger knows files that wait or were ignored, so it is walked unless the filter needs more.
    """
    tests = _assessment_tests(where)
    if with_indications:
        tests.append(assessments.c.max_confidence.is_not(None))
    table, film_id = (assessments, assessments.c.film_id) if tests else (films, films.c.id)
    ledger: Tests = [films.c.state.in_(where.states)] if where.states else []
    if where.backlog is not None:
        ledger.append(films.c.backlog == where.backlog)
    if where.since:
        tests.append(table.c.digitized_at >= where.since)
    if where.until:
        tests.append(table.c.digitized_at < where.until)
    if where.film_ids:
        tests.append(film_id.in_(where.film_ids))
    if where.name:
        tests.append(name_holds(table.c.search_name, where.name))
    if table is films:
        tests += ledger
    elif where.states and FileState.INSPECTED not in where.states:
        tests.append(film_id.in_(select(films.c.id).where(*ledger)))
    elif ledger:
        tests.append(_probe(select(films.c.id).where(films.c.id == film_id, *ledger)))
    return Walk(film_id=film_id, digitized_at=table.c.digitized_at, tests=tests)


def finding_tests(where: HistoryFilter) -> Tests:
    tests: Tests = [findings.c.relevant == true()] if where.relevant else []
    if where.disputed:
        tests.append(findings.c.disputed == true())
    if where.kinds:
        tests.append(findings.c.kind.in_(where.kinds) | findings.c.other_kind.in_(where.kinds))
    if where.kinds and not where.reviews:
        tests.append(findings.c.review != ReviewState.DISMISSED)
    for column, values in (("advice", where.advice), ("review", where.reviews)):
        if values:
            tests.append(findings.c[column].in_(values))
    for column, least, most in (
        ("confidence", where.min_confidence, where.max_confidence),
        ("length_mm", where.min_length_mm, where.max_length_mm),
    ):
        if least is not None:
            tests.append(findings.c[column] >= least)
        if most is not None:
            tests.append(findings.c[column] <= most)
    if where.shape:
        own = indications.alias("shaped").c
        limits = (COMPARISONS[each.comparison](own.shape[each.feature].as_float(), each.value) for each in where.shape)
        tests.append(_probe(select(own.id).where(own.id == findings.c.indication_id, *limits), findings))
    return tests


def has_finding(tests: Tests) -> ColumnElement[bool]:
    return _probe(select(findings.c.film_id).where(findings.c.film_id == assessments.c.film_id, *tests))


def _probe(query: Select[int], outer: Table = assessments) -> ColumnElement[bool]:
    """Unlike EXISTS, this is never turned into a join that reads the whole other table first."""
    return query.limit(literal_column("1")).correlate(outer).scalar_subquery().is_not(None)


def _assessment_tests(where: HistoryFilter) -> Tests:
    flags = [RELEVANT] * where.relevant, [UNMATCHED] * where.unmatched, [DISPUTED] * where.disputed
    tests: Tests = [
        assessments.c.traits.bitwise_and(trait_bits(any_of)) != 0
        for any_of in (where.kinds, where.advice, where.reviews, where.dispositions, *flags)
        if any_of
    ]
    if where.statuses:
        tests.append(assessments.c.status.in_(where.statuses))
    if where.shape:
        tests.append(assessments.c.max_confidence.is_not(None))
    tests += _overlaps("confidence", where.min_confidence, where.max_confidence)
    if where.min_length_mm is not None or where.max_length_mm is not None:
        summaries = sorted({"pore_mm" if kind == Kind.PORE else "linear_mm" for kind in where.kinds or Kind})
        tests.append(or_(*(and_(*_overlaps(each, where.min_length_mm, where.max_length_mm)) for each in summaries)))
    for column, names in (("project_key", where.projects), ("line_key", where.lines)):
        if names:
            tests.append(assessments.c[column].in_(_keys(names)))
    if where.joints:
        tests.append(or_(*map(_is_joint, where.joints)))
    if where.lettering:
        tests.append(assessments.c.lettering_key.like(f"%{letters_and_digits(where.lettering) or '-'}%"))
    if where.welders:
        tests.append(_has_welder(_keys(where.welders)))
    if where.welded_since:
        tests.append(assessments.c.welded_on >= where.welded_since)
    if where.welded_until:
        tests.append(assessments.c.welded_on <= where.welded_until)
    if where.no_weld_date:
        tests.append(assessments.c.welded_on.is_(None))
    return tests


def _overlaps(summary: str, least: float | None, most: float | None) -> Tests:
    tests: Tests = [] if least is None else [assessments.c[f"max_{summary}"] >= least]
    return tests if most is None else [*tests, assessments.c[f"min_{summary}"] <= most]


def _has_welder(keys: list[str]) -> ColumnElement[bool]:
    listed = (assessments.c.welder_keys.like(f"%{welder_list([key])}%") for key in keys)
    # Not a probe, whose cost PostgreSQL would reckon for every film.
    looked_up = assessments.c.film_id.in_(
        select(film_welders.c.film_id).where(film_welders.c.welder_key.in_(keys)).correlate(None)
    )
    return or_(*listed, (assessments.c.welder_keys == MANY_WELDERS) & looked_up)


def _is_joint(name: str) -> ColumnElement[bool]:
    """J-14 is all of that joint; J-14R1 only its first repair."""
    joint, suffix = split_joint(name)
    test = assessments.c.joint_key.in_(_keys((joint,)))
    return test & (assessments.c.exposure == suffix) if suffix else test


def _keys(names: tuple[str, ...]) -> list[str]:
    return [key for key in map(name_key, names) if key]


def trait_bits(traits: Iterable[str | None]) -> int:
    return sum({_BITS.get(trait) or _shared_bit(trait) for trait in traits if trait})


def _shared_bit(kind: str) -> int:
    """Further kinds of flaw share the bits that are left. A search checks the findings of each film that passes."""
    return 1 << len(_TRAITS) + zlib.crc32(kind.encode()) % (31 - len(_TRAITS))


def welder_list(keys: Iterable[str]) -> str:
    """A film's welders as one text. Each key stands between bars, so that a search for "|w-1|" does not find W-12."""
    return f"|{'|'.join(keys)}|"
