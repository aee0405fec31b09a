"""Keeps and lists each welder's sample in each lot."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields

from sqlalchemy import Connection, Integer, cast, delete, func, insert, select

from weldwatch.assessment.progressive import Sample, SampledJoint, sample_of
from weldwatch.store.database import batches
from weldwatch.store.tables.joints import joint_welders, joints, samples
from weldwatch.welds.names import name_key
from weldwatch.welds.weld import lot_title


@dataclass(frozen=True, kw_only=True)
class SampleRow(Sample):
    lot_key: str
    title: str
    """Of its lot."""
    welder: str | None
    """None for the joints whose welder is not logged."""


def refresh_samples(connection: Connection, lot_keys: Iterable[str]) -> None:
    """Works out these lots again, from their joints' rows."""
    query = (
        select(*joints.c["lot_key", "project", "line", "lot", "rt_percent", "dated_at", "rejected_at"])
        .add_columns(*joint_welders.c["welder_key", "welder"])
        .add_columns(func.coalesce(joint_welders.c.is_rejected, joints.c.is_rejected).label("is_rejected"))
        .outerjoin(joint_welders, joint_welders.c.key == joints.c.key)
        .where(joints.c.rt_percent < 100)
    )
    for keys in batches(lot_keys, 50):
        by_welder, names = defaultdict(list), {}
        for row in connection.execute(query.where(joints.c.lot_key.in_(keys))):
            key = row.lot_key, row.welder_key or ""
            by_welder[key].append(SampledJoint(row.rt_percent, row.dated_at, row.is_rejected, row.rejected_at))
            names[key] = {"title": lot_title(row.project, row.line, row.lot), "welder": row.welder}
        connection.execute(delete(samples).where(samples.c.lot_key.in_(keys)))
        if rows := [
            {"lot_key": key[0], "welder_key": key[1], **names[key], **asdict(sample_of(own))}
            for key, own in by_welder.items()
        ]:
            connection.execute(insert(samples), rows)


def find_samples(
    connection: Connection,
    *,
    lot_keys: Iterable[str] | None = None,
    welder: str | None = None,
    owing: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> list[SampleRow]:
    """Those that still owe joints come first, and of them the escalated."""
    query = select(*samples.c[tuple(field.name for field in fields(SampleRow))])
    if lot_keys is not None:
        query = query.where(samples.c.lot_key.in_(list(lot_keys)))
    if welder:
        query = query.where(samples.c.welder_key == name_key(welder))
    if owing:
        query = query.where(samples.c.owed > 0)
    order = (samples.c.owed == 0, samples.c.is_escalated.desc(), samples.c.lot_key, samples.c.welder_key)
    return [
        SampleRow(**row) for row in connection.execute(query.order_by(*order).limit(limit).offset(offset)).mappings()
    ]


def count_samples(connection: Connection) -> tuple[int, int, int]:
    """How many samples there are, how many of them owe joints, and how many of those are escalated."""
    owing = samples.c.owed > 0
    sums = (func.coalesce(func.sum(cast(test, Integer)), 0) for test in (owing, owing & samples.c.is_escalated))
    row = connection.execute(select(func.count(), *sums).select_from(samples)).one()
    return row[0], row[1], row[2]
