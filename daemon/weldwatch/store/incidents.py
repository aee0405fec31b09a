"""Writes and finds incidents, and notes which have been alerted."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, insert, or_, select, update

from weldwatch.incidents import OUTAGES, Incident, IncidentKind
from weldwatch.store.tables.ledger import alert_deliveries, incidents


def open_incident(connection: Connection, kind: IncidentKind, subject: str, message: str, at: datetime) -> int:
    """Opens one and returns its ID. While one is open for this kind and subject, only its message changes."""
    known: int | None = connection.scalar(
        update(incidents)
        .where(*_about(kind, subject), incidents.c.ended_at.is_(None))
        .values(message=message)
        .returning(incidents.c.id)
    )
    if known is not None:
        return known
    values = {"kind": kind, "subject": subject, "message": message, "started_at": at}
    added: int = connection.execute(insert(incidents).returning(incidents.c.id), values).scalar_one()
    return added


def close_incident(connection: Connection, kind: IncidentKind, subject: str, at: datetime) -> None:
    connection.execute(
        update(incidents).where(*_about(kind, subject), incidents.c.ended_at.is_(None)).values(ended_at=at)
    )


def close_incidents_of(connection: Connection, subject: str, at: datetime) -> None:
    standing = update(incidents).where(incidents.c.subject == subject, incidents.c.ended_at.is_(None))
    connection.execute(standing.values(ended_at=at))


def note_event(connection: Connection, kind: IncidentKind, subject: str, message: str, at: datetime) -> None:
    """Records an incident with no duration, at most one for each kind and subject."""
    if not _select(connection, *_about(kind, subject)):
        open_incident(connection, kind, subject, message, at)
        close_incident(connection, kind, subject, at)


def rename_in_event(
    connection: Connection, kind: IncidentKind, subject: str, old: str, new: str, *, alert_again: bool
) -> None:
    """Puts a new path into an event's message. With `alert_again`, those who have had the old one get the new."""
    for event in _select(connection, *_about(kind, subject)):
        values: dict[str, object] = {"message": event.message.replace(old, new, 1)}
        if alert_again:
            told = connection.execute(delete(alert_deliveries).where(alert_deliveries.c.incident_id == event.id))
            if event.alerted_at or told.rowcount:
                values = {"message": f"{values['message']}, renamed from {old}", "alerted_at": None}
        connection.execute(update(incidents).where(incidents.c.id == event.id).values(values))


def open_incidents(connection: Connection) -> list[Incident]:
    return _select(connection, incidents.c.ended_at.is_(None))


def outages_between(connection: Connection, start: datetime, end: datetime) -> list[Incident]:
    """Outages that overlap [start, end), the oldest first."""
    return _select(
        connection,
        incidents.c.kind.in_(OUTAGES),
        incidents.c.started_at < end,
        or_(incidents.c.ended_at.is_(None), incidents.c.ended_at > start),
    )


def awaiting_alert(connection: Connection) -> list[Incident]:
    return _select(connection, incidents.c.alerted_at.is_(None))


def mark_alerted(connection: Connection, ids: Collection[int], at: datetime) -> None:
    connection.execute(update(incidents).where(incidents.c.id.in_(ids)).values(alerted_at=at))


def awaiting_end_alert(connection: Connection) -> list[Incident]:
    """Outages that are over. Downtime is only ever told of afterwards."""
    return _select(
        connection,
        incidents.c.kind.in_(OUTAGES - {IncidentKind.DOWNTIME}),
        incidents.c.ended_at.is_not(None),
        incidents.c.end_alerted_at.is_(None),
    )


def mark_end_alerted(connection: Connection, ids: Collection[int], at: datetime) -> None:
    connection.execute(update(incidents).where(incidents.c.id.in_(ids)).values(end_alerted_at=at))


def _about(kind: IncidentKind, subject: str) -> tuple[ColumnElement[bool], ...]:
    return incidents.c.kind == kind, incidents.c.subject == subject


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Incident]:
    rows = connection.execute(select(incidents).where(*conditions)).mappings()
    found = [Incident(**{**row, "kind": IncidentKind(row["kind"])}) for row in rows]
    return sorted(found, key=lambda incident: incident.started_at)
