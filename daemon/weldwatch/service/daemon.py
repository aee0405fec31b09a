"""The long-running processes: the daemon, and the workers that add to its capacity."""

import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.errors import SettingsError, StoppingError, StoreError
from weldwatch.incidents import IncidentKind
from weldwatch.jobs.loops import start_loop
from weldwatch.jobs.worker import Worker
from weldwatch.records.watcher import LogAndTableWatcher
from weldwatch.service import checks
from weldwatch.service.alerts import Alerter
from weldwatch.service.notes import note_run
from weldwatch.service.reporting import start_schedule
from weldwatch.service.signals import notify
from weldwatch.service.startup import Watchers, adopt_incidents, check_shares, take_over
from weldwatch.service.targets import check_alerts
from weldwatch.store.database import opened
from weldwatch.store.ledger import newest_copy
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
        worker = running.enter_context(Worker(DAEMON, settings, database, stop))
        adopt_incidents(worker)
        keeper = LogAndTableWatcher(database, settings)
        schedule = start_schedule(database, settings)
        running.callback(schedule.shutdown, wait=False)
        watchers = running.enter_context(Watchers(worker))
        _start_chores(worker, keeper)
        _serve_pages(worker, running)
        worker.start_inspecting()

        def check_parts() -> None:
            watchers.check_hung()
            worker.alarms.set_all(IncidentKind.REPORTS, schedule.problems)

        _supervise(worker, check_parts)


def run_worker(settings: Settings, stop: threading.Event) -> None:
    with suppress(StoppingError), ExitStack() as running:
        database = running.enter_context(opened(settings, create=False))
        with database.connect() as connection:
            _require_shared(Archive(settings.archive_folder), newest_copy(connection))
        name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        worker = running.enter_context(Worker(name, settings, database, stop))
        worker.start_inspecting()
        _supervise(worker, lambda: None)


def _require_shared(archive: Archive, sample: str | None) -> None:
    """Refuses an archive other than the daemon's, where a worker would find no film and fail them all."""
    if not archive.is_in_use() or (sample and not archive.original(sample).exists()):
        raise StoreError(
            f"{archive.root} is not the daemon's archive. Mount that folder here, and name it in the setting archive"
        )


def _start_chores(worker: Worker, keeper: LogAndTableWatcher) -> None:
    """Starts each chore in its own thread, since a weld log or the archive may be on a mount that hangs."""
    settings, database, alarms = worker.settings, worker.database, worker.alarms
    chores: dict[str, tuple[Callable[[], object], float]] = {
        "weld logs": (lambda: alarms.set_all(IncidentKind.WELD_LOG, keeper.poll()), settings.scan_seconds),
        "disk": (lambda: checks.check_disk(settings, alarms), settings.scan_seconds),
        "films": (lambda: checks.check_films(settings, database, alarms, datetime.now(UTC)), settings.scan_seconds),
        "alerts": (Alerter(settings, database, alarms).send_due, min(_ALERT_EVERY_S, settings.scan_seconds)),
        "last run": (lambda: note_run(settings), _TIDY_EVERY_S),
        "archive": (lambda: checks.tidy_archive(settings, database, worker.archive), _TIDY_EVERY_S),
    }
    for name, (step, seconds) in chores.items():
        start_loop(name, step, seconds, worker.stop)


def _serve_pages(worker: Worker, running: ExitStack) -> None:
    problem = None
    if worker.settings.web:
        from weldwatch.web.app import create_app
        from weldwatch.web.server import WebServer

        app = create_app(worker.settings, worker.database)
        try:
            server = running.enter_context(WebServer(app, worker.settings))
            log.info("serving the pages", extra={"url": server.url})
        except SettingsError as error:
            problem = str(error)
    worker.alarms.set(IncidentKind.PAGES_DOWN, "", problem)


def _supervise(worker: Worker, check_parts: Callable[[], None]) -> None:
    """Feeds systemd's watchdog until a stop. It touches neither share nor database, so nothing can block it."""
    notify("READY=1")
    log.info("ready", extra={"worker": worker.name})
    while not worker.stop.wait(_SUPERVISE_EVERY_S):
        check_parts()
        if worker.check_progress():
            notify("WATCHDOG=1")
    notify("STOPPING=1")
    log.info("stopping")
