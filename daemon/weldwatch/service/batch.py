"""Runs the daemon's own parts until there is nothing left to do."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from weldwatch.config import Settings
from weldwatch.errors import InputError, StoreError
from weldwatch.jobs.isolation import StoppingError
from weldwatch.service.alerts import Alerter, check_alerts
from weldwatch.service.loops import start_loop
from weldwatch.service.premises import adopt_incidents, check_shares, take_over
from weldwatch.service.reporting import write_batch_report
from weldwatch.service.share import STEP_EVERY_S, ShareWatcher
from weldwatch.service.station import Station
from weldwatch.store.alarms import Alarms
from weldwatch.store.database import opened
from weldwatch.store.errands import Errand
from weldwatch.store.incidents import IncidentKind
from weldwatch.store.line import line_length
from weldwatch.store.outcomes import states_changed_since
from weldwatch.store.welds import WeldKeeper
from weldwatch.store.welds.keeper import HEAD_START_S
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
    """Inspects what is in the watched folders now, and whatever else is in line.

    A damaged file fails at once, and is reopened by a later run if it has completed by then.
    """
    settings = settings.model_copy(update={"damaged_wait_seconds": 0})
    stop = stop or threading.Event()
    with take_over(settings, BATCH) as (database, earlier):
        # A run that was killed wrote no report, so this one speaks for it too.
        started_at = earlier.started_at if earlier and not earlier.stopped else datetime.now(UTC)
        finished = False
        with suppress(StoppingError), ExitStack() as running:
            station = running.enter_context(Station(BATCH, settings, database, stop, started_at))
            watchers = [ShareWatcher(each, station, once=True, backlog=backlog) for each in settings.watched]
            reading = None
            if watchers:
                adopt_incidents(station)
                reading = _start_reading_logs(station)
            for watcher in watchers:
                start_loop(f"share {watcher.source}", watcher.step, STEP_EVERY_S, stop)
            station.start_inspecting()
            finished = _wait_until_drained(station, watchers, on_progress)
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
    """Returns the batch and its report. An interrupted batch gets one too."""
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


def _start_reading_logs(station: Station) -> Errand[None]:
    """Beside the inspection, which a log on a hung mount must not hold up."""
    keeper = WeldKeeper(station.database, station.settings)
    reading = Errand("weld logs", lambda: station.alarms.set_all(IncidentKind.WELD_LOG, keeper.poll(None)))
    reading.ends_within(HEAD_START_S, station.stop)
    return reading


def _wait_until_drained(station: Station, watchers: list[ShareWatcher], on_progress: Progress | None) -> bool:
    most, well_at = 0, time.monotonic()
    while not station.stop.wait(_POLL_S):
        for watcher in watchers:
            watcher.check_hung()
        # In this order: a file leaves its watcher only after it has joined the line.
        uncopied = [0 if watcher.lost else watcher.uncopied for watcher in watchers]
        with station.database.connect() as connection:
            left = line_length(connection) + sum(filter(None, uncopied))
        most = max(most, left)
        if on_progress:
            on_progress(most - left, most)
        if left == 0 and None not in uncopied:
            return True
        station.check_progress()
        if not (cause := station.alarms.first_message(*_PAUSES)):
            well_at = time.monotonic()
        elif time.monotonic() - well_at > _LONGEST_PAUSE_S:
            raise StoreError(f"gave up: {cause}. Nothing is lost; run again when it is fixed")
    return False
