"""Things that went wrong, or that someone must hear of at once."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, insert, or_, select, update

from weldwatch.store.tables.ledger import incidents


class IncidentKind(StrEnum):
    SHARE_LOST = "share_lost"
    DOWNTIME = "downtime"
    DATABASE_LOST = "database_lost"
    ARCHIVE_FAILING = "archive_failing"
    INSPECTOR_DOWN = "inspector_down"
    STALLED = "stalled"
    LOW_DISK = "low_disk"
    BACKLOG = "backlog"
    FAILURES = "failures"
    WELD_LOG = "weld_log"
    PAGES_DOWN = "pages_down"
    CRACK = "crack"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    IncidentKind.SHARE_LOST: "Share lost",
    IncidentKind.DOWNTIME: "Daemon not running",
    IncidentKind.DATABASE_LOST: "Database unavailable",
    IncidentKind.ARCHIVE_FAILING: "Archive unavailable",
    IncidentKind.INSPECTOR_DOWN: "Inspector cannot start",
    IncidentKind.STALLED: "Work has stalled",
    IncidentKind.LOW_DISK: "Low disk space",
    IncidentKind.BACKLOG: "Films are piling up",
    IncidentKind.FAILURES: "Files could not be inspected",
    IncidentKind.WELD_LOG: "Weld log not read",
    IncidentKind.PAGES_DOWN: "Pages not served",
    IncidentKind.CRACK: "Suspected crack",
}

OUTAGES = frozenset(
    {
        IncidentKind.SHARE_LOST,
        IncidentKind.DOWNTIME,
        IncidentKind.DATABASE_LOST,
        IncidentKind.ARCHIVE_FAILING,
        IncidentKind.INSPECTOR_DOWN,
        IncidentKind.STALLED,
    }
)
"""While one of these lasts, films are not being inspected."""


@dataclass(kw_only=True)
class Incident:
    id: int | None = None
    kind: IncidentKind
    subject: str
    message: str
    started_at: datetime
    ended_at: datetime | None = None
    alerted_at: datetime | None = None


def save_incident(connection: Connection, incident: Incident) -> int:
    if incident.id is None:
        values = asdict(incident)
        del values["id"]
        new_id: int = connection.execute(insert(incidents).returning(incidents.c.id), values).scalar_one()
        return new_id
    connection.execute(
        update(incidents)
        .where(incidents.c.id == incident.id)
        .values(message=incident.message, ended_at=incident.ended_at)
    )
    return incident.id


def save_once(connection: Connection, incident: Incident) -> None:
    """Does nothing if its subject has had an incident of this kind before."""
    if not _select(connection, incidents.c.kind == incident.kind, incidents.c.subject == incident.subject):
        save_incident(connection, incident)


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


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Incident]:
    rows = connection.execute(select(incidents).where(*conditions)).mappings()
    found = [Incident(**{**row, "kind": IncidentKind(row["kind"])}) for row in rows]
    return sorted(found, key=lambda incident: incident.started_at)
