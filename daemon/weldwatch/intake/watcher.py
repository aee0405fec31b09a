"""Scans one share from a thread of its own, and tells when it is lost."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.config.daemon import Share
from weldwatch.domain import ModelStamp
from weldwatch.errors import StoppingError
from weldwatch.incidents import IncidentKind
from weldwatch.intake.admission import Admission
from weldwatch.intake.copying import BATCH_BUSY_WAIT_S, LAST_COMPARISON_S, Copier
from weldwatch.intake.events import Events
from weldwatch.intake.files import FileStat, is_same_write, stat_of
from weldwatch.intake.first_scan import FirstScan
from weldwatch.intake.mounts import Mounts
from weldwatch.intake.names import path_as_text, text_as_path
from weldwatch.intake.tree import ShareLostError, Tree
from weldwatch.machine import mounts_around
from weldwatch.monitoring.alarms import Alarms
from weldwatch.reasons import Why
from weldwatch.store import ledger
from weldwatch.store.database import DATABASE_OUTAGES, Database

log = logging.getLogger(__name__)

STEP_EVERY_S = 0.1
_NOT_THE_SHARES_FAULT = (*DATABASE_OUTAGES, OSError)
_REPLACED = (
    "has lost the files that it held. Its mount may have dropped. "
    "If it was replaced on purpose, run `weldwatch acknowledge --folder` with its path"
)


class ShareWatcher:
    """Scans a share, and hands its new and changed files to a `Copier`.

    With `once` it scans one time only. Without `backlog`, what its first scan finds counts as new.
    """

    def __init__(
        self,
        share: Share,
        settings: Settings,
        database: Database,
        archive: Archive,
        alarms: Alarms,
        stop: threading.Event,
        *,
        model: Callable[[], ModelStamp],
        on_file: Callable[[], None],
        once: bool = False,
        backlog: bool = True,
    ) -> None:
        self.source = share.source
        self._settings, self._database, self._alarms, self._once = settings, database, alarms, once
        self.closed = threading.Event()
        self._known_mounts = mounts_around(self.source)
        self._expects_files = not (once or share.may_be_empty)
        self._tree = Tree(
            share.source,
            may_be_empty=share.may_be_empty,
            on_change=self._notice,
            on_gone=self._notice_gone,
            on_answer=self._on_answer,
        )
        self._mounts = Mounts(self._tree, database, may_be_empty=share.may_be_empty)
        self._backlog_entries: dict[str, ledger.LedgerEntry] = {}
        """Those of an earlier run, until their files are seen."""
        self._events = Events(share.source)
        admission = Admission(
            share.source,
            database,
            archive,
            model=model,
            on_answer=self._on_answer,
            busy_wait=BATCH_BUSY_WAIT_S if once else settings.busy_wait_seconds,
        )
        parts = self._tree, self._mounts, admission, settings, database, archive, alarms, stop
        self._copier = Copier(*parts, on_answer=self._on_answer, on_file=on_file, once=once)
        self._arrivals, self._backlog = self._copier.arrivals, self._copier.backlog
        watched = [each.source for each in settings.watched]
        self._first_scan: FirstScan | None = FirstScan(
            share.source, database, watched=watched, backlog=backlog, on_answer=self._on_answer
        )
        self._loaded = self._present = self._scanned = False
        self._next_scan = self._earliest_scan = 0.0
        self._unreadable_read_at = datetime.now(UTC) - timedelta(seconds=LAST_COMPARISON_S)
        self._answered_at: float | None = None
        self.lost: str | None = None
        self.uncopied: int | None = None
        """Files that a batch must still wait for. None until the first scan has ended."""

    def step(self) -> None:
        try:
            if not self._loaded:
                self._load()
            self._on_answer()
            self._scan_if_due()
            if self._present:
                self._copier.take_due()
                self.uncopied = self._copier.uncopied if self._once else None
        except ShareLostError as error:
            self._present = False
            self._events.stop()
            self._report_lost(str(error))
        except StoppingError:
            # It was closed while the share hung, and another watcher has taken over.
            return
        except _NOT_THE_SHARES_FAULT:
            raise
        except Exception as error:
            self._report_lost(f"cannot be scanned ({type(error).__name__}). The log has the details")
            raise
        finally:
            self._answered_at = None

    def check_hung(self) -> bool:
        """Reports a share that has stopped answering. Call it from another thread than the stuck one."""
        since, limit = self._answered_at, self._settings.share_timeout_seconds
        if is_hung := since is not None and time.monotonic() - since > limit:
            self._report_lost(f"has not answered for {limit:g} s")
        return is_hung

    def is_remounted(self) -> bool:
        """Whether the share's mounts have changed since its last scan. It does not touch the share."""
        return mounts_around(self.source) != self._known_mounts

    def close(self) -> None:
        self.closed.set()
        self._events.stop()

    def _on_answer(self) -> None:
        if self.closed.is_set():
            raise StoppingError
        self._answered_at = time.monotonic()

    def _report_lost(self, cause: str) -> None:
        self.lost = f"{self.source} {cause}"
        self._alarms.set(IncidentKind.SHARE_LOST, self.source, self.lost)

    def _load(self) -> None:
        uncopied: dict[str, ledger.LedgerEntry] = {}
        with self._database.connect() as connection:
            for entry in ledger.entries_under(connection, self.source):
                path = text_as_path(entry.path)
                self._tree.signatures[path] = entry.signature or ""
                uncopied.pop(path, None)
                # Those set aside are looked at again too, since a report lists them for as long as they are there.
                if entry.is_uncopied or (entry.has_reason(Why.SET_ASIDE()) and not entry.backlog):
                    uncopied[path] = entry
        for path, entry in uncopied.items():
            (self._backlog if entry.backlog else self._arrivals).notice(path, None, time.monotonic())
        self._backlog_entries = {path: entry for path, entry in uncopied.items() if entry.backlog}
        self._loaded = True

    def _notice(self, path: str, stat: FileStat) -> None:
        first = self._first_scan
        if self._is_still_backlog(path, stat):
            self._backlog.notice(path, stat, time.monotonic())
        elif first and (path in first.found or path not in self._tree.signatures):
            first.found[path] = stat
        else:
            self._copier.let_settle(path, stat)

    def _is_still_backlog(self, path: str, stat: FileStat) -> bool:
        """Whether a file waits as backlog, and nothing has been written over it."""
        waiting, entry = self._backlog.get(path), self._backlog_entries.pop(path, None)
        if waiting and waiting.stat:
            return stat.was_written_as(waiting.stat.signature)
        return bool(waiting and entry and is_same_write(entry, stat))

    def _notice_gone(self, path: str) -> None:
        if path not in self._arrivals and path not in self._backlog:
            self._arrivals.notice(path, None, time.monotonic())

    def _scan_if_due(self) -> None:
        now = time.monotonic()
        if self._once and self._scanned:
            return
        for path in self._events.take_written():
            self._tree.recheck(path)
        on_time = now >= self._next_scan
        if not on_time and not (now >= self._earliest_scan and self._events.take_new_names()):
            return
        self._next_scan = now + self._settings.scan_seconds
        self._scan()
        self._earliest_scan = now + 10 * (time.monotonic() - now)
        if not self._once:
            self._tree.sweep()
            self._compare_unreadable()
            self._events.listen()

    def _scan(self) -> None:
        self._known_mounts = mounts_around(self.source)
        self._tree.scan()
        if self._first_scan and (inode := self._tree.root_inode):
            self._end_first_scan(self._first_scan, inode)
        self._present = self._scanned = True
        self.lost = None
        unreadable = {path_as_text(path): cause for path, cause in self._tree.unreadable.items()}
        messages = {path: f"{path} cannot be read: {cause}" for path, cause in unreadable.items()}
        messages |= {path: f"{path} {_REPLACED}" for path in self._mounts.lost_folders()}
        self._alarms.set_all(IncidentKind.SHARE_LOST, messages, under=f"{self.source}/")
        self._alarms.set(IncidentKind.SHARE_LOST, self.source, messages.get(self.source))
        is_bare = self._expects_files and not (self._tree.signatures or messages)
        doubt = f"{self.source} is empty. Unless it is new, check that the share is mounted there"
        self._alarms.set(IncidentKind.SHARE_EMPTY, self.source, doubt if is_bare else None)

    def _end_first_scan(self, first: FirstScan, inode: str) -> None:
        if not self._tree.signatures:
            first.note_empty(inode)
            return
        files = first.enter(inode)
        self._first_scan = None
        now = time.monotonic()
        for path in files.backlog:
            self._backlog.notice(path, first.found.pop(path), now)
        for path, stat in first.found.items():
            entry = files.moved.get(path)
            if entry and entry.is_uncopied and entry.backlog:
                self._backlog.notice(path, stat, now)
            elif entry is None or entry.signature != stat.signature:
                self._arrivals.notice(path, stat, now)

    def _compare_unreadable(self) -> None:
        now = datetime.now(UTC)
        with self._database.connect() as connection:
            entries = ledger.unreadable_since(connection, self._unreadable_read_at, now)
        # Overlapping, since a change is stamped a little before it is committed.
        self._unreadable_read_at = now - timedelta(seconds=5)
        for entry in entries:
            path = text_as_path(entry.path)
            if entry.source == self.source and path not in self._arrivals and (stat := stat_of(path)):
                self._arrivals.notice(path, stat, time.monotonic())
