"""Runs the daemon's own parts until there is nothing left to do."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from weldwatch.background import BackgroundCall
from weldwatch.config import Settings
from weldwatch.errors import InputError, StoppingError, StoreError
from weldwatch.incidents import IncidentKind
from weldwatch.jobs.worker import Worker
from weldwatch.monitoring.alarms import Alarms
from weldwatch.records.watcher import HEAD_START_S, LogAndTableWatcher
from weldwatch.service.alerts import Alerter
from weldwatch.service.reporting import write_batch_report
from weldwatch.service.startup import Watchers, adopt_incidents, check_shares, take_over
from weldwatch.service.targets import check_alerts
from weldwatch.store.database import opened
from weldwatch.store.jobs import count_jobs, end_delays
from weldwatch.store.ledger import states_changed_since
from weldwatch.store.workers import BATCH

Progress = Callable[[int, int], None]
"""Gets the number of files done, and the total so far."""

_POLL_S = 0.2
_LONGEST_PAUSE_S = 120
_PAUSES = (IncidentKind.ARCHIVE_FAILING, IncidentKind.INSPECTOR_DOWN, IncidentKind.STALLED)


@dataclass(frozen=True, kw_only=True)
class Batch:
    started_at: datetime
    ended_at: datetime
    states: dict[int, str]
    """By film ID, for every film that changed."""
    finished: bool

    @property
    def film_ids(self) -> list[int]:
        return list(self.states)


def drain(
    settings: Settings,
    on_progress: Progress | None = None,
    *,
    backlog: bool = True,
    stop: threading.Event | None = None,
) -> Batch:
    """Inspects what is in the watched folders now, and whatever else is queued.

    A damaged file fails at once, and is reopened by a later run if it has completed by then.
    """
    settings = settings.model_copy(update={"damaged_wait_seconds": 0})
    stop = stop or threading.Event()
    with take_over(settings, BATCH) as (database, earlier):
        # A run that was killed wrote no report, so this one speaks for it too.
        started_at = earlier.started_at if earlier and not earlier.stopped else datetime.now(UTC)
        with database.begin() as connection:
            end_delays(connection, datetime.now(UTC))
        finished = False
        with suppress(StoppingError), ExitStack() as running:
            worker = running.enter_context(Worker(BATCH, settings, database, stop, started_at))
            reading = None
            if settings.watched:
                adopt_incidents(worker)
                reading = _start_reading_logs(worker)
            watchers = running.enter_context(Watchers(worker, once=True, backlog=backlog))
            worker.start_inspecting()
            finished = _wait_until_drained(worker, watchers, on_progress)
            # The report needs the advice. The keeper gives up on a file after the share timeout.
            if reading and reading.ends_within(math.inf, stop):
                reading.result()
        with database.connect() as connection:
            states = states_changed_since(connection, started_at)
    return Batch(started_at=started_at, ended_at=datetime.now(UTC), states=states, finished=finished)


def run_once(
    settings: Settings,
    stop: threading.Event,
    on_progress: Progress | None = None,
) -> tuple[Batch, Path]:
    """Inspects one batch and writes its report, also if it is interrupted."""
    check_shares(settings)
    check_alerts(settings)
    for share in settings.watched:
        if not share.path.is_dir():
            raise InputError(f"{share.path} is not a folder")
    batch = drain(settings, on_progress, stop=stop)
    with opened(settings) as database:
        report = write_batch_report(database, settings, batch.film_ids)
        Alerter(settings, database, Alarms(database)).send_due()
    return batch, report


def _start_reading_logs(worker: Worker) -> BackgroundCall[None]:
    """Reads the weld logs beside the inspection, which a log on a hung mount must not hold up."""
    keeper = LogAndTableWatcher(worker.database, worker.settings)
    reading = BackgroundCall("weld logs", lambda: worker.alarms.set_all(IncidentKind.WELD_LOG, keeper.poll(None)))
    reading.ends_within(HEAD_START_S, worker.stop)
    return reading


def _wait_until_drained(worker: Worker, watchers: Watchers, on_progress: Progress | None) -> bool:
    most, well_at = 0, time.monotonic()
    while not worker.stop.wait(_POLL_S):
        watchers.check_hung()
        # In this order: a file leaves its watcher only after it has got a job.
        uncopied = [0 if watcher.lost else watcher.uncopied for watcher in watchers]
        with worker.database.connect() as connection:
            left = count_jobs(connection) + sum(filter(None, uncopied))
        most = max(most, left)
        if on_progress:
            on_progress(most - left, most)
        if left == 0 and None not in uncopied:
            return True
        worker.check_progress()
        if not (cause := worker.alarms.first_message(*_PAUSES)):
            well_at = time.monotonic()
        elif time.monotonic() - well_at > _LONGEST_PAUSE_S:
            raise StoreError(f"gave up: {cause}. Nothing is lost; run again when it is fixed")
    return False
