"""Checks the folders, takes over the data folder and starts the watchers, for the daemon and for a batch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import permutations
from pathlib import Path
from typing import Self

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.config.daemon import Share
from weldwatch.data_folder import DataFolderBusyError, hold_data_folder
from weldwatch.errors import SettingsError, StoreError
from weldwatch.incidents import IncidentKind
from weldwatch.intake.names import path_as_text
from weldwatch.intake.watcher import STEP_EVERY_S, ShareWatcher
from weldwatch.jobs.heartbeat import retire_worker
from weldwatch.jobs.loops import start_loop
from weldwatch.jobs.worker import Worker
from weldwatch.service.notes import last_run
from weldwatch.store.database import Connection, Database, opened
from weldwatch.store.incidents import close_incident, open_incident
from weldwatch.store.ledger import newest_copy
from weldwatch.store.shares import mark_scanned, save_shares
from weldwatch.store.workers import BATCH, DAEMON, WorkerRow, list_workers

_SHORTEST_DOWNTIME = timedelta(minutes=2)


def check_shares(settings: Settings) -> None:
    """Refuses folders that cannot be watched. It goes by names alone, since a share may be missing or hung."""
    folders = [Path(share.source) for share in settings.watched]
    if not folders:
        raise SettingsError("there is nothing to watch. Give --watch DIR, or set watch in the settings file")
    for folder in folders:
        if path_as_text(str(folder)) != str(folder):
            raise SettingsError(f"the name of {path_as_text(str(folder))} is not UTF-8. Watch the folder above it")
    for inner, outer in permutations(folders, 2):
        if inner.is_relative_to(outer):
            raise SettingsError(f"the watched folder {inner} lies inside {outer}. Watch only one of them")
    written = {"data": settings.data, "archive": settings.archive_folder}
    for folder in folders:
        for setting, own in written.items():
            if any(form.is_relative_to(folder) for form in _forms(own)):
                raise SettingsError(
                    f"the {setting} folder {own} lies inside the watched folder {folder}, which is never "
                    f"written to. Set {setting} to a folder outside it"
                )
        for own in (settings.archive_folder, settings.reports_folder):
            if any(folder.is_relative_to(form) for form in _forms(own)):
                raise SettingsError(f"the watched folder {folder} lies inside {own}, which weldwatch writes")


@contextmanager
def take_over(settings: Settings, name: str) -> Iterator[tuple[Database, WorkerRow | None]]:
    """Locks the data folder and opens the database, or raises DataFolderBusyError.

    It also gives the row that the last process of this name left.
    """
    with hold_data_folder(settings, otherwise="add capacity with `weldwatch worker`"), opened(settings) as database:
        _require_archive(settings, database)
        with database.begin() as connection:
            earlier = {each.name: each for each in list_workers(connection) if each.name in (DAEMON, BATCH)}
            for each in earlier.values():
                _require_gone(each, settings)
                retire_worker(connection, each.name)
            if name == DAEMON and DAEMON in earlier:
                _note_downtime(connection, earlier[DAEMON])
            save_shares(connection, settings)
            if not earlier and (ran_at := last_run(settings)):
                _note_lost_records(connection, settings, ran_at)
        yield database, earlier.get(name)


class Watchers:
    """Watches each share from a thread of its own, while used as a context manager."""

    def __init__(self, worker: Worker, *, once: bool = False, backlog: bool = True) -> None:
        self._worker, self._once, self._backlog = worker, once, backlog
        self._by_source: dict[str, ShareWatcher] = {}

    def __enter__(self) -> Self:
        for share in self._worker.settings.watched:
            self._start(share)
        return self

    def __exit__(self, *_: object) -> None:
        for watcher in self:
            watcher.close()

    def __iter__(self) -> Iterator[ShareWatcher]:
        return iter(self._by_source.values())

    def check_hung(self) -> None:
        """A call on a dead mount may never return, so a share that has been mounted anew gets a new watcher."""
        for share in self._worker.settings.watched:
            watcher = self._by_source[share.source]
            if watcher.check_hung() and watcher.is_remounted():
                watcher.close()
                self._start(share)

    def _start(self, share: Share) -> None:
        worker = self._worker
        parts = worker.settings, worker.database, worker.archive, worker.alarms, worker.stop
        watcher = self._by_source[share.source] = ShareWatcher(
            share, *parts, model=worker.model, on_file=worker.queue.wake.set, once=self._once, backlog=self._backlog
        )
        start_loop(f"share {share.source}", watcher.step, STEP_EVERY_S, watcher.closed)


def adopt_incidents(worker: Worker) -> None:
    """Takes over the open incidents, and ends those of shares that are no longer watched."""
    worker.alarms.adopt_open()
    folders = [share.source for share in worker.settings.watched]
    for kind in (IncidentKind.SHARE_LOST, IncidentKind.SHARE_EMPTY, IncidentKind.ARCHIVE_FAILING):
        for subject in worker.alarms.subjects(kind):
            if subject.startswith("/") and not any(map(Path(subject).is_relative_to, folders)):
                worker.alarms.set(kind, subject, None)


def _forms(folder: Path) -> set[Path]:
    return {Path(os.path.normpath(folder.absolute())), folder.resolve()}


def _require_archive(settings: Settings, database: Database) -> None:
    """Refuses an archive that is only its empty mount point, where copies would vanish under the mount."""
    with database.connect() as connection:
        should_hold_films = newest_copy(connection) is not None
    if settings.archive and should_hold_films and not Archive(settings.archive).is_in_use():
        raise StoreError(
            f"{settings.archive} is not the archive that holds the films on record. Mount it, or move the archive "
            f"there. If it is lost, begin a new one with `mkdir -p {settings.archive / 'incoming'}`"
        )


def _require_gone(earlier: WorkerRow, settings: Settings) -> None:
    """Refuses to start beside a daemon that uses the same PostgreSQL database from another data folder."""
    ours = earlier.data == str(settings.data.resolve()) and earlier.host == os.uname().nodename
    if settings.database_url and not ours and earlier.is_alive(datetime.now(UTC)):
        raise DataFolderBusyError(
            f"weldwatch is already running on this database, from {earlier.data} on {earlier.host}. "
            "Stop it first, or add capacity with `weldwatch worker`"
        )


def _note_lost_records(connection: Connection, settings: Settings, ran_at: datetime) -> None:
    """Raises the alarm, and dates the watch from the last run, so that the films since then are not backlog."""
    message = (
        f"the daemon ran on {settings.data} until about {settings.calendar.local(ran_at):%Y-%m-%d %H:%M}, "
        "but its records are gone. Stop it, and run `weldwatch restore --set-aside` with your backup. "
        "To keep the new history, run `weldwatch acknowledge --new-history`"
    )
    open_incident(connection, IncidentKind.RECORDS_LOST, "", message, datetime.now(UTC))
    for share in settings.watched:
        # As for a mount point that was watched while empty: no folder has this inode.
        mark_scanned(connection, share.source, ran_at, empty_inode="none")


def _note_downtime(connection: Connection, earlier: WorkerRow) -> None:
    now = datetime.now(UTC)
    if now - earlier.seen_at >= _SHORTEST_DOWNTIME:
        message = "it was stopped" if earlier.stopped else "it ended without shutting down"
        open_incident(connection, IncidentKind.DOWNTIME, DAEMON, message, earlier.seen_at)
        close_incident(connection, IncidentKind.DOWNTIME, DAEMON, now)
