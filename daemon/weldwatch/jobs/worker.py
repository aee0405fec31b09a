"""What every inspecting process has: an inspector, a place on the queue and a heartbeat."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Self

from weldwatch.archive.models import model_label
from weldwatch.config import Settings
from weldwatch.domain import ModelStamp
from weldwatch.errors import StoppingError
from weldwatch.incidents import IncidentKind
from weldwatch.jobs.capacity import films_at_once
from weldwatch.jobs.inspectors import ModelFollower
from weldwatch.jobs.loops import start_loop
from weldwatch.jobs.queue import FilmQueue
from weldwatch.monitoring.alarms import Alarms
from weldwatch.store.archive import Archive
from weldwatch.store.database import DATABASE_OUTAGES, Database, outage_message
from weldwatch.store.workers import WorkerRow, retire_worker, save_worker

STALL_MARGIN_S = 60
_LAST_FILM_GRACE_S = 10
_PAUSES = (IncidentKind.DATABASE_LOST, IncidentKind.ARCHIVE_FAILING, IncidentKind.INSPECTOR_DOWN)


class Worker:
    """The model starts loading on entry. Films are taken from the queue after `start_inspecting`."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        database: Database,
        stop: threading.Event,
        started_at: datetime | None = None,
    ) -> None:
        settings = settings.model_copy(update={"films_at_once": films_at_once(settings)})
        self.name, self.settings, self.database, self.stop = name, settings, database, stop
        self.archive = Archive(settings.archive_folder)
        self.alarms = Alarms(database)
        self._row = WorkerRow(
            name=name,
            host=socket.gethostname(),
            pid=os.getpid(),
            data=str(settings.data.resolve()),
            device=None,
            model=None,
            started_at=started_at or datetime.now(UTC),
            seen_at=datetime.now(UTC),
            stopped=False,
            films_at_once=settings.parallel_films,
        )
        self._loops: list[threading.Thread] = []
        self._beat_soon = threading.Event()
        self._excused_at = time.monotonic()

    def __enter__(self) -> Self:
        self.archive.prepare()
        with ExitStack() as undo:
            self._inspector = ModelFollower(
                self.name, self.settings, self.database, self.archive, self.alarms, self.stop
            )
            undo.callback(self._inspector.close)
            self.queue = FilmQueue(self.name, self.settings, self.database, self._inspector.run)
            self._save_row()
            undo.pop_all()
        self.every("heartbeat", self._beat, min(5, self.settings.takeover_seconds / 4), self._beat_soon)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        self._wait_for(lambda: not self.queue.in_hand, _LAST_FILM_GRACE_S)
        self._inspector.close()
        self.queue.wake.set()
        self._beat_soon.set()
        self._wait_for(lambda: not self.queue.in_hand and not any(map(threading.Thread.is_alive, self._loops)), 3)
        self.queue.close()
        with suppress(*DATABASE_OUTAGES):
            self.alarms.save()
            with self.database.begin() as connection:
                retire_worker(connection, self.name)

    def start_inspecting(self) -> None:
        """Raises ModelError if the model does not load, and StoppingError if told to stop meanwhile."""
        self.queue.launch()
        self._inspector.load()
        self._save_row()
        self._excused_at = time.monotonic()
        self.every("queue", self.queue.top_up, 1.0, self.queue.wake)
        # Not waited for at the exit, since it reads the archive, whose mount can hang.
        start_loop("model", self._inspector.step, self.settings.scan_seconds, self.stop)

    def every(self, name: str, step: Callable[[], object], seconds: float, wake: threading.Event | None = None) -> None:
        self._loops.append(start_loop(name, step, seconds, self.stop, wake))

    def model(self) -> ModelStamp:
        while self._inspector.ready is None:
            if self.stop.wait(0.1):
                raise StoppingError
        return self._inspector.ready.stamp

    def check_progress(self) -> bool:
        """False when work has stopped for no known cause, which a restart may cure."""
        now = time.monotonic()
        if self.alarms.subjects(*_PAUSES):
            self._excused_at = now
        moved_at = min(self.queue.moved_at, self._inspector.advanced_at if self.queue.in_hand else now)
        limit = 2 * self.settings.film_timeout_seconds + STALL_MARGIN_S
        stalled = now - max(moved_at, self._excused_at) > limit
        message = f"no film has advanced for {limit:g} s" if stalled else None
        self.alarms.set(IncidentKind.STALLED, self.name, message)
        if self.alarms.unsaved():
            self._beat_soon.set()
        return not stalled

    def _beat(self) -> None:
        """The one write that tells whether the database works."""
        try:
            self._save_row()
            self.alarms.set(IncidentKind.DATABASE_LOST, self.name, None)
            self.alarms.save()
        except DATABASE_OUTAGES as error:
            self.alarms.set(IncidentKind.DATABASE_LOST, self.name, outage_message(error))
            raise

    def _save_row(self) -> None:
        row = replace(self._row, seen_at=datetime.now(UTC))
        if ready := self._inspector.ready:
            row = replace(row, device=ready.device, model=model_label(ready.stamp.name, ready.stamp.sha256))
        with self.database.begin() as connection:
            save_worker(connection, row)

    @staticmethod
    def _wait_for(condition: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.02)
