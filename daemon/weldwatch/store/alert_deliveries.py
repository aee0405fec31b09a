"""Notes who has had an alert while others still wait for it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from weldwatch.store.database import batches
from weldwatch.store.tables.ledger import alert_deliveries


class Delivery(NamedTuple):
    incident_id: int
    is_end: bool
    target: str


def deliveries(connection: Connection) -> set[Delivery]:
    return set(map(Delivery._make, connection.execute(select(alert_deliveries))))


def add_deliveries(connection: Connection, made: Iterable[Delivery]) -> None:
    if new := set(made) - deliveries(connection):
        connection.execute(insert(alert_deliveries), [each._asdict() for each in new])


def forget_deliveries(connection: Connection, incident_ids: Collection[int], *, is_end: bool) -> None:
    for ids in batches(incident_ids):
        done = (alert_deliveries.c.incident_id.in_(ids), alert_deliveries.c.is_end == is_end)
        connection.execute(delete(alert_deliveries).where(*done))
