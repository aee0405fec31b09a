"""Lists, counts and sums over joints."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, Row, Table, and_, cast, func, or_, select, tuple_

from weldwatch.assessment.coverage import Basis
from weldwatch.assessment.repair_rates import RepairRate, RepairRates
from weldwatch.assessment.verdict import JointVerdict, Owed
from weldwatch.domain import Disposition, Status
from weldwatch.shifts import Period
from weldwatch.store.database import batches
from weldwatch.store.joints import JOINT_OF_FILM, OWED_BITS
from weldwatch.store.tables.joints import joint_welders, joints
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments
from weldwatch.welds.names import name_key
from weldwatch.welds.weld import WeldKey


@dataclass(frozen=True, kw_only=True, slots=True)
class JointRow:
    """A joint that is logged, or that a film names."""

    project: str | None
    line: str | None
    joint: str
    verdict: JointVerdict
    owed: str | None
    """What keeps it from being accepted."""
    owes: tuple[Owed, ...]
    films: int
    covered_percent: int | None
    """None where it is not known."""
    coverage_by: Basis | None
    welders: tuple[str, ...]
    welded_on: date | None
    dated_at: datetime | None
    """When the first rejected film of its original weld was digitized, or else the first usable one."""
    is_rejected: bool
    """Its original weld was rejected, whether or not it has been repaired since."""
    lot: str | None
    rt_percent: float | None
    is_logged: bool

    @property
    def key(self) -> WeldKey:
        return name_key(self.project), name_key(self.line), name_key(self.joint)

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.project, self.line, self.joint)))


@dataclass(frozen=True, kw_only=True)
class JointFilter:
    """Whatever is left out matches every joint."""

    project: str | None = None
    line: str | None = None
    joint: str | None = None
    lot_key: str | None = None
    welder: str | None = None
    verdicts: tuple[JointVerdict, ...] = ()
    owes: tuple[Owed, ...] = ()
    """Any of these."""
    is_open: bool = False
    """Something is owed on it."""
    period: Period | None = None
    """Holds its `dated_at`."""


@dataclass(frozen=True, kw_only=True)
class JointCounts:
    by_verdict: Counter[JointVerdict]
    by_owed: Counter[Owed]
    open: int

    @property
    def total(self) -> int:
        return self.by_verdict.total()


_FIELDS = [field.name for field in fields(JointRow)]
_ROWS = select(*joints.c[tuple(_FIELDS[:-1])], joints.c.weld_key)


def find_joints(
    connection: Connection, where: JointFilter, *, limit: int | None = None, offset: int = 0
) -> list[JointRow]:
    """The joints that match, by project, line and name."""
    query = _ROWS.where(*_conditions(where)).order_by(joints.c.position, joints.c.key).limit(limit).offset(offset)
    return list(map(_row, connection.execute(query)))


def find_joint_keys(connection: Connection, where: JointFilter) -> list[WeldKey]:
    query = select(*joints.c["project_key", "line_key", "joint_key"]).where(*_conditions(where))
    rows = connection.execute(query.order_by(joints.c.position, joints.c.key))
    return [(project, line, joint) for project, line, joint in rows]


def count_joints(connection: Connection, where: JointFilter) -> JointCounts:
    query = select(joints.c.verdict, joints.c.owes, func.count()).group_by(joints.c.verdict, joints.c.owes)
    if where == JointFilter(period=where.period):
        # This has SQLite count in one index, and not open each joint of the period.
        where = replace(where, verdicts=tuple(JointVerdict))
    rows = connection.execute(query.where(*_conditions(where))).all()
    by_verdict, by_owed = Counter[JointVerdict](), Counter[Owed]()
    for verdict, owes, count in rows:
        by_verdict[JointVerdict(verdict)] += count
        by_owed.update(dict.fromkeys(_owed_in(owes), count))
    return JointCounts(by_verdict=by_verdict, by_owed=by_owed, open=sum(count for _, owes, count in rows if owes))


def joints_of_films(connection: Connection, film_ids: Iterable[int]) -> list[JointRow]:
    """The joints that these films name, by project, line and name."""
    query = _ROWS.add_columns(*joints.c["position", "key"]).join_from(assessments, joints, JOINT_OF_FILM)
    found = {
        (row.position, row.key): row
        for ids in batches(film_ids)
        for row in connection.execute(query.where(assessments.c.film_id.in_(ids)))
    }
    return [_row(found[key]) for key in sorted(found)]


def joints_by_weld(connection: Connection) -> dict[str, JointRow]:
    """By the key of its logged weld. Where films on several lines fit one row of the log, the worst stands for all."""
    rows = [(row.key, row.weld_key, _row(row)) for row in connection.execute(_ROWS.add_columns(joints.c.key))]
    order = list(JointVerdict)
    rows.sort(key=lambda each: -order.index(each[2].verdict))
    # Until its films have followed a new log, a joint is known by its own key alone.
    return {key: row for key, _, row in rows} | {weld_key: row for _, weld_key, row in rows if weld_key}


def lots_called(connection: Connection, name: str, project: str | None) -> dict[str, JointRow]:
    """The lots of this name, or the lines that are lots, by their keys and each with one of its joints."""
    keys = select(joints.c.lot_key).where(joints.c.lot_key.is_not(None), *_conditions(JointFilter(project=project)))
    fitting = (
        key for key in connection.scalars(keys.distinct()).all() if name_key(name) in filter(None, key.split("|")[2:])
    )
    return {key: find_joints(connection, JointFilter(lot_key=key), limit=1)[0] for key in fitting}


def followed_up(connection: Connection, film_ids: Sequence[int], what: Owed) -> set[int]:
    """Of films that are rejected, or that need a reshoot, those whose repair or reshoot is done."""
    still_open = joints.c.open_repairs if what is Owed.REPAIR else joints.c.open_reshoots
    query = select(assessments.c.film_id, still_open).join_from(assessments, joints, JOINT_OF_FILM)
    query = query.where(assessments.c.inspection_id.is_not(None))
    rows = (row for ids in batches(film_ids) for row in connection.execute(query.where(assessments.c.film_id.in_(ids))))
    return {film_id for film_id, others in rows if film_id not in others}


def repair_rates(connection: Connection, period: Period) -> RepairRates:
    """The repair rates of the period's joints."""
    no_scale = func.coalesce(func.sum(joints.c.films_without_scale), 0)
    *overall, unscaled = connection.execute(select(*_sums(joints), no_scale).where(_dated_in(joints, period))).one()
    each = select(func.min(joint_welders.c.welder), *_sums(joint_welders)).group_by(joint_welders.c.welder_key)
    rates = {name: _rate(sums) for name, *sums in connection.execute(each.where(_dated_in(joint_welders, period)))}
    return RepairRates(
        overall=_rate(overall),
        by_welder=dict(sorted(rates.items(), key=lambda item: (-(item[1].by_joint or 0), item[0]))),
        films_without_joint=_films_without_joint(connection, period),
        films_without_scale=unscaled,
    )


def count_films_without_joint(connection: Connection) -> int:
    query = select(func.count()).where(assessments.c.joint_key == "", assessments.c.inspection_id.is_not(None))
    return connection.execute(query).scalar_one()


def _films_without_joint(connection: Connection, period: Period) -> int:
    """Those that would count in the rates if they had one."""
    given = film_reviews.c.disposition
    query = (
        select(func.count())
        .outerjoin_from(assessments, film_reviews, film_reviews.c.film_id == assessments.c.film_id)
        .where(tuple_(*assessments.c["joint_key", "line_key", "project_key"]) == ("", "", ""), ~assessments.c.is_repair)
        .where(assessments.c.digitized_at >= period.start, assessments.c.digitized_at < period.end)
        .where(or_(given != Disposition.RESHOOT, given.is_(None) & (assessments.c.status != Status.NOT_EVALUABLE)))
    )
    return connection.execute(query).scalar_one()


def _sums(table: Table) -> list[ColumnElement[Any]]:
    counts = (cast(column, Integer) for column in table.c["is_rejected", "is_open"])
    summed = (*counts, *table.c["length_mm", "rejected_length_mm"])
    return [func.count(), *(func.coalesce(func.sum(each), 0) for each in summed)]


def _rate(sums: Sequence[Any]) -> RepairRate:
    return RepairRate(**{field.name: value for field, value in zip(fields(RepairRate), sums, strict=True)})


def _dated_in(table: Table, period: Period) -> ColumnElement[bool]:
    return and_(table.c.dated_at >= period.start, table.c.dated_at < period.end)


def _conditions(where: JointFilter) -> list[ColumnElement[bool]]:
    names = {"project_key": where.project, "line_key": where.line, "joint_key": where.joint}
    tests = [joints.c[column] == name_key(name) for column, name in names.items() if name]
    if where.lot_key:
        tests.append(joints.c.lot_key == where.lot_key)
    if where.welder:
        tests.append(
            joints.c.key.in_(select(joint_welders.c.key).where(joint_welders.c.welder_key == name_key(where.welder)))
        )
    if where.verdicts:
        tests.append(joints.c.verdict.in_(where.verdicts))
    if where.owes:
        tests.append(joints.c.owes.bitwise_and(sum(OWED_BITS[each] for each in set(where.owes))) != 0)
    if where.is_open:
        tests.append(joints.c.owes != 0)
    if where.period:
        tests.append(_dated_in(joints, where.period))
    return tests


def _owed_in(bits: int) -> tuple[Owed, ...]:
    return tuple(owed for owed, bit in OWED_BITS.items() if bits & bit)


def _row(row: Row[*tuple[Any, ...]]) -> JointRow:
    values = dict(zip(_FIELDS, row, strict=False))
    values.update(
        verdict=JointVerdict(row.verdict),
        owes=_owed_in(row.owes),
        coverage_by=row.coverage_by and Basis(row.coverage_by),
        welders=tuple(row.welders),
        is_logged=row.weld_key is not None,
    )
    return JointRow(**values)
