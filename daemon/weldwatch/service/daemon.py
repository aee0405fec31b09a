"""The long-running processes: the daemon, and the workers that add to its capacity."""

import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

from weldwatch.config import Settings
from weldwatch.errors import SettingsError, StoreError
from weldwatch.jobs.isolation import StoppingError
from weldwatch.service import checks
from weldwatch.service.alerts import Alerter, check_alerts
from weldwatch.service.loops import start_loop
from weldwatch.service.premises import adopt_incidents, check_shares, take_over
from weldwatch.service.reporting import start_schedule
from weldwatch.service.share import STEP_EVERY_S, ShareWatcher
from weldwatch.service.station import Station
from weldwatch.service.systemd import notify
from weldwatch.store.archive import Archive
from weldwatch.store.database import opened
from weldwatch.store.incidents import IncidentKind
from weldwatch.store.ledger import newest_copy
from weldwatch.store.welds import WeldKeeper
from weldwatch.store.workers import DAEMON

log = logging.getLogger(__name__)

_SUPERVISE_EVERY_S = 0.5
_ALERT_EVERY_S = 2
_TIDY_EVERY_S = 3600


def run_daemon(settings: Settings, stop: threading.Event) -> None:
    check_shares(settings)
    check_alerts(settings)
    with suppress(StoppingError), ExitStack() as running:
        database, _ = running.enter_context(take_over(settings, DAEMON))
        station = running.enter_context(Station(DAEMON, settings, database, stop))
        adopt_incidents(station)
        keeper = WeldKeeper(database, settings)
        schedule = start_schedule(database, settings)
        running.callback(schedule.shutdown, wait=False)
        watchers = [ShareWatcher(share, station) for share in settings.watched]
        for watcher in watchers:
            running.callback(watcher.close)
            start_loop(f"share {watcher.source}", watcher.step, STEP_EVERY_S, stop)
        _start_chores(station, keeper)
        _serve_pages(station, running)
        station.start_inspecting()

        def look_round() -> None:
            for watcher in watchers:
                watcher.check_hung()
            station.alarms.set_all(IncidentKind.REPORTS, schedule.problems)

        _supervise(station, look_round)


def run_worker(settings: Settings, stop: threading.Event) -> None:
    with suppress(StoppingError), ExitStack() as running:
        database = running.enter_context(opened(settings, create=False))
        with database.connect() as connection:
            _require_shared(Archive(settings.archive_folder), newest_copy(connection))
        name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        station = running.enter_context(Station(name, settings, database, stop))
        station.start_inspecting()
        _supervise(station, lambda: None)


def _require_shared(archive: Archive, sample: str | None) -> None:
    """A worker with an archive of its own would find no film, and fail them all."""
    if not archive.is_in_use() or (sample and not archive.original(sample).exists()):
        raise StoreError(
            f"{archive.root} is not the daemon's archive. Mount that folder here, and name it in the setting archive"
        )


def _start_chores(station: Station, keeper: WeldKeeper) -> None:
    """A thread each, since a weld log or the archive may be on a mount that hangs."""
    settings, database, alarms = station.settings, station.database, station.alarms
    chores: dict[str, tuple[Callable[[], object], float]] = {
        "weld logs": (lambda: alarms.set_all(IncidentKind.WELD_LOG, keeper.poll()), settings.scan_seconds),
        "disk": (lambda: checks.check_disk(settings, alarms), settings.scan_seconds),
        "films": (lambda: checks.check_films(settings, database, alarms, datetime.now(UTC)), settings.scan_seconds),
        "alerts": (Alerter(settings, database, alarms).send_due, min(_ALERT_EVERY_S, settings.scan_seconds)),
        "archive": (lambda: checks.tidy_archive(settings, database, station.archive), _TIDY_EVERY_S),
    }
    for name, (step, seconds) in chores.items():
        start_loop(name, step, seconds, station.stop)


def _serve_pages(station: Station, running: ExitStack) -> None:
    problem = None
    if station.settings.web:
        from weldwatch.web.app import create_app
        from weldwatch.web.server import WebServer

        app = create_app(station.settings, station.database)
        try:
            server = running.enter_context(WebServer(app, station.settings))
            log.info("serving the pages", extra={"url": server.url})
        except SettingsError as error:
            problem = str(error)
    station.alarms.set(IncidentKind.PAGES_DOWN, "", problem)


def _supervise(station: Station, look_round: Callable[[], None]) -> None:
    """Touches neither a share nor the database, so nothing can keep it from noticing a stop."""
    notify("READY=1")
    log.info("ready", extra={"worker": station.name})
    while not station.stop.wait(_SUPERVISE_EVERY_S):
        look_round()
        if station.check_progress():
            notify("WATCHDOG=1")
    notify("STOPPING=1")
    log.info("stopping")
