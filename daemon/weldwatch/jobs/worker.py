"""Starts and stops the parts that every inspecting process has: inspector, queue and heartbeat."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import Self

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.domain import ModelStamp
from weldwatch.errors import StoppingError
from weldwatch.incidents import IncidentKind
from weldwatch.jobs.attempt import JobRunner
from weldwatch.jobs.heartbeat import Heartbeat, retire_worker
from weldwatch.jobs.inspectors import Inspectors
from weldwatch.jobs.loops import start_loop
from weldwatch.jobs.queue import JobQueue
from weldwatch.jobs.slots import films_at_once
from weldwatch.monitoring.alarms import Alarms
from weldwatch.store.database import DATABASE_OUTAGES, Database, outage_message

STALL_MARGIN_S = 60
_LAST_FILM_GRACE_S = 10
_PAUSES = (IncidentKind.DATABASE_LOST, IncidentKind.ARCHIVE_FAILING, IncidentKind.INSPECTOR_DOWN)


class Worker:
    """A process that inspects films, as the daemon does too.

    The model starts loading on entry. Jobs are taken from the queue after `start_inspecting`.
    """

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
        self._heartbeat = Heartbeat(name, settings, database, started_at or datetime.now(UTC))
        self._loops: list[threading.Thread] = []
        self._beat_soon = threading.Event()
        self._excused_at = time.monotonic()

    def __enter__(self) -> Self:
        name, settings, database, stop = self.name, self.settings, self.database, self.stop
        self.archive.prepare()
        with ExitStack() as undo:
            self._inspectors = Inspectors(name, settings, self.alarms, stop)
            undo.callback(self._inspectors.close)
            self._runner = JobRunner(name, settings, database, self.archive, self._inspectors, self.alarms, stop)
            self.queue = JobQueue(name, settings, database, stop, self._runner.run)
            self._heartbeat.beat(None)
            undo.pop_all()
        self._loops.append(start_loop("heartbeat", self._beat, self._heartbeat.interval_s, stop, self._beat_soon))
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        _wait_for(lambda: not self.queue.running, _LAST_FILM_GRACE_S)
        self._inspectors.close()
        self.queue.wake.set()
        self._beat_soon.set()
        _wait_for(lambda: not self.queue.running and not any(map(threading.Thread.is_alive, self._loops)), 3)
        self.queue.close()
        with suppress(*DATABASE_OUTAGES):
            self.alarms.save()
            with self.database.begin() as connection:
                retire_worker(connection, self.name)

    def start_inspecting(self) -> None:
        """Raises ModelError if the model does not load, and StoppingError if told to stop meanwhile."""
        self.queue.launch()
        self._inspectors.load()
        self._heartbeat.beat(self._inspectors.model)
        self._excused_at = time.monotonic()
        self._loops.append(start_loop("queue", self.queue.step, 1.0, self.stop, self.queue.wake))
        # Not waited for at the exit, since it reads the archive, whose mount can hang.
        start_loop("model", self._inspectors.step, self.settings.scan_seconds, self.stop)

    def model(self) -> ModelStamp:
        """Waits until a model has loaded, and names it."""
        while self._inspectors.model is None:
            if self.stop.wait(0.1):
                raise StoppingError
        return self._inspectors.model.stamp

    def check_progress(self) -> bool:
        """False when work has stopped for no known cause, which a restart may cure."""
        now = time.monotonic()
        if self.alarms.subjects(*_PAUSES):
            self._excused_at = now
        moved_at = min(self.queue.moved_at, self._runner.advanced_at if self.queue.running else now)
        limit = 2 * self.settings.film_timeout_seconds + STALL_MARGIN_S
        stalled = now - max(moved_at, self._excused_at) > limit
        message = f"no film has advanced for {limit:g} s" if stalled else None
        self.alarms.set(IncidentKind.STALLED, self.name, message)
        if self.alarms.unsaved():
            self._beat_soon.set()
        return not stalled

    def _beat(self) -> None:
        """Writes the heartbeat and the alarms. This one write tells whether the database works."""
        try:
            self._heartbeat.beat(self._inspectors.model)
            self.alarms.set(IncidentKind.DATABASE_LOST, self.name, None)
            self.alarms.save()
            self._heartbeat.retire_the_silent()
        except DATABASE_OUTAGES as error:
            self.alarms.set(IncidentKind.DATABASE_LOST, self.name, outage_message(error))
            raise


def _wait_for(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
