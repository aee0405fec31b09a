"""The kinds of thing that go wrong, or that someone must hear of at once."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class IncidentKind(StrEnum):
    SHARE_LOST = "share_lost"
    DOWNTIME = "downtime"
    DATABASE_LOST = "database_lost"
    ARCHIVE_FAILING = "archive_failing"
    INSPECTOR_DOWN = "inspector_down"
    STALLED = "stalled"
    SHARE_EMPTY = "share_empty"
    LOW_DISK = "low_disk"
    PILING_UP = "backlog"
    FAILURES = "failures"
    WELD_LOG = "weld_log"
    PAGES_DOWN = "pages_down"
    WORKER_LOST = "worker_lost"
    REPORTS = "reports"
    UNDELIVERED = "undelivered"
    RECORDS_LOST = "records_lost"
    CRACK = "crack"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    IncidentKind.SHARE_LOST: "Share lost",
    IncidentKind.DOWNTIME: "Daemon not running",
    IncidentKind.DATABASE_LOST: "Database unavailable",
    IncidentKind.ARCHIVE_FAILING: "Archive unavailable",
    IncidentKind.INSPECTOR_DOWN: "Inspector is down",
    IncidentKind.STALLED: "Work has stalled",
    IncidentKind.SHARE_EMPTY: "Share has shown no file yet",
    IncidentKind.LOW_DISK: "Low disk space",
    IncidentKind.PILING_UP: "Films are piling up",
    IncidentKind.FAILURES: "Files could not be inspected",
    IncidentKind.WELD_LOG: "Weld log or table not read",
    IncidentKind.PAGES_DOWN: "Pages not served",
    IncidentKind.WORKER_LOST: "Worker lost",
    IncidentKind.REPORTS: "Reports not delivered",
    IncidentKind.UNDELIVERED: "Alerts not delivered",
    IncidentKind.RECORDS_LOST: "Records are missing",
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


@dataclass(frozen=True, kw_only=True)
class Incident:
    id: int
    kind: IncidentKind
    subject: str
    message: str
    started_at: datetime
    ended_at: datetime | None
    alerted_at: datetime | None
    end_alerted_at: datetime | None = None
