"""Shows in the database that this worker lives, and retires other workers that have fallen silent."""

import os
import socket
import time
from dataclasses import replace
from datetime import UTC, datetime

from weldwatch.archive.models import model_label
from weldwatch.config import Settings
from weldwatch.incidents import IncidentKind
from weldwatch.jobs.child import LoadedModel
from weldwatch.store.database import Connection, Database
from weldwatch.store.incidents import close_incidents_of, note_event
from weldwatch.store.workers import BATCH, DAEMON, WorkerRow, delete_worker, list_workers, mark_stopped, save_worker


class Heartbeat:
    """Another worker's silence is timed by our own clock, and only while we can reach the database ourselves."""

    def __init__(self, name: str, settings: Settings, database: Database, started_at: datetime) -> None:
        self._database, self._takeover_s = database, settings.takeover_seconds
        self.interval_s = min(5, settings.takeover_seconds / 4)
        self._row = WorkerRow(
            name=name,
            host=socket.gethostname(),
            pid=os.getpid(),
            data=str(settings.data.resolve()),
            device=None,
            model=None,
            started_at=started_at,
            seen_at=started_at,
            stopped=False,
            films_at_once=settings.parallel_films,
        )
        self._listened_at = time.monotonic()
        self._silent_s: dict[tuple[str, datetime], float] = {}
        """By a worker's name and its last beat."""

    def beat(self, model: LoadedModel | None) -> None:
        row = replace(self._row, seen_at=datetime.now(UTC))
        if model:
            row = replace(row, device=model.device, model=model_label(model.stamp.name, model.stamp.sha256))
        with self._database.begin() as connection:
            save_worker(connection, row)

    def retire_the_silent(self) -> None:
        """Call it once an interval. The queue then gives their jobs to others."""
        with self._database.connect() as connection:
            others = [each for each in list_workers(connection) if not each.stopped and each.name != self._row.name]
        now = time.monotonic()
        # A longer gap was an outage, in which nobody could be heard.
        listened_s, self._listened_at = min(now - self._listened_at, self.interval_s), now
        before, beats = self._silent_s, [(each.name, each.seen_at) for each in others]
        self._silent_s = {beat: before[beat] + listened_s if beat in before else 0 for beat in beats}
        for (name, _), seconds in self._silent_s.items():
            if seconds >= self._takeover_s:
                with self._database.begin() as connection:
                    retire_worker(connection, name)
                    if name not in (DAEMON, BATCH):
                        message = f"{name} fell silent, and its films were taken over"
                        note_event(connection, IncidentKind.WORKER_LOST, name, message, datetime.now(UTC))


def retire_worker(connection: Connection, name: str) -> None:
    """Ends a worker's own incidents and its row. The daemon's row stays, since it tells when the daemon last ran."""
    close_incidents_of(connection, name, datetime.now(UTC))
    (mark_stopped if name in (DAEMON, BATCH) else delete_worker)(connection, name)
