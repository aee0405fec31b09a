"""Opens and ends incidents from a running process. They wait in memory while the database is down."""

import logging
import threading
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from weldwatch.incidents import IncidentKind
from weldwatch.store.database import Database
from weldwatch.store.incidents import close_incident, mark_alerted, mark_end_alerted, open_incident, open_incidents
from weldwatch.store.workers import DAEMON

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Change:
    kind: IncidentKind
    subject: str
    message: str | None
    """None ends the incident."""
    at: datetime
    is_start: bool


class Alarms:
    """One process's open incidents. `set` never blocks, so any thread may call it as often as it likes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._standing: dict[tuple[IncidentKind, str], str] = {}
        self._unsaved: deque[Change] = deque()
        self._saving = threading.Lock()

    def adopt_open(self) -> None:
        """Loads the open incidents, so that one that outlasts a restart gets no second alert."""
        with self._database.connect() as connection:
            self._standing |= {(each.kind, each.subject): each.message for each in open_incidents(connection)}

    def set(self, kind: IncidentKind, subject: str, message: str | None) -> None:
        with self._lock:
            before = self._standing.get((kind, subject))
            if before == message:
                return
            if message is None:
                del self._standing[kind, subject]
            else:
                self._standing[kind, subject] = message
            at = datetime.now(UTC)
            self._unsaved.append(Change(kind=kind, subject=subject, message=message, at=at, is_start=not before))
        about = {"incident": kind, "subject": subject}
        if message is None:
            log.info("incident over", extra=about)
        elif before is None:
            log.warning(message, extra=about)

    def set_all(self, kind: IncidentKind, messages: Mapping[str, str], under: str = "") -> None:
        """Sets these, and ends the kind's other incidents whose subject starts with `under`."""
        for subject in {*messages, *(each for each in self.subjects(kind) if each.startswith(under))}:
            self.set(kind, subject, messages.get(subject))

    def subjects(self, *kinds: IncidentKind) -> Collection[str]:
        with self._lock:
            return [subject for kind, subject in self._standing if kind in kinds]

    def first_message(self, *kinds: IncidentKind) -> str | None:
        with self._lock:
            return next((message for (kind, _), message in self._standing.items() if kind in kinds), None)

    def unsaved(self) -> list[Change]:
        with self._lock:
            return list(self._unsaved)

    def save(self) -> None:
        with self._saving:
            for change in self.unsaved():
                self._write(change)
                with self._lock:
                    self._unsaved.popleft()

    def _write(self, change: Change) -> None:
        with self._database.begin() as connection:
            if change.message is None:
                close_incident(connection, change.kind, change.subject, change.at)
                return
            incident = open_incident(connection, change.kind, change.subject, change.message, change.at)
            # Every process notices a lost database. Only the daemon's notice becomes an alert.
            if change.kind is IncidentKind.DATABASE_LOST and change.subject != DAEMON:
                mark_alerted(connection, [incident], change.at)
                mark_end_alerted(connection, [incident], change.at)
