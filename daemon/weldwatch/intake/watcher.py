"""Watches one share, from a thread of its own."""

import heapq
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.config.daemon import Share
from weldwatch.domain import ModelStamp
from weldwatch.errors import StoppingError
from weldwatch.incidents import IncidentKind
from weldwatch.intake.admission import FRESH, Admission, NextStep, is_same_write
from weldwatch.intake.events import Events
from weldwatch.intake.files import FileChangedError, FileStat, stat_of
from weldwatch.intake.first_scan import FirstScan
from weldwatch.intake.floods import flood_among
from weldwatch.intake.mounts import Mounts
from weldwatch.intake.names import path_as_text, text_as_path
from weldwatch.intake.settling import Settling, WaitingFile
from weldwatch.intake.tree import ShareLostError, Tree
from weldwatch.monitoring.alarms import Alarms
from weldwatch.store import ledger
from weldwatch.store.database import DATABASE_OUTAGES, Database
from weldwatch.store.jobs import Priority, count_jobs_due

log = logging.getLogger(__name__)

STEP_EVERY_S = 0.25
_NOT_THE_SHARES_FAULT = (*DATABASE_OUTAGES, OSError, StoppingError)
_BACKLOG_AHEAD = 12
"""Old films copied ahead of the inspector. The rest stay on the share until they are next."""
_LONGEST_COPY_SPELL_S = 1.0
_MOST_IN_A_SPELL = 500
_LONGEST_RETRY_S = 60
_OUTAGE_RETRY_S = 1
_LAST_COMPARISON_S = 86400
_BATCH_BUSY_WAIT_S = 1
GROWING_AFTER_S = 30
_REPLACED = (
    "has lost the files that it held. Its mount may have dropped. "
    "If it was replaced on purpose, run `weldwatch acknowledge --folder` with its path"
)


class ShareWatcher:
    """Scans a share, lets its files settle and has them admitted.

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
        self._settings, self._database, self._archive = settings, database, archive
        self._alarms, self._stop, self._on_file = alarms, stop, on_file
        self._once = once
        self._expects_files = not (once or share.may_be_empty)
        self._arrivals, self._backlog = Settling(settings.settle_seconds), Settling(settings.settle_seconds)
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
        self._arrived_ns: dict[str, int] = {}
        self._flood: set[str] = set()
        self._held: dict[str, FileStat] = {}
        """Settled files that an outage kept from being copied."""
        self._held_unrecorded: deque[tuple[str, FileStat]] = deque()
        self._events = Events(share.source)
        self._admission = Admission(
            share.source,
            database,
            archive,
            model=model,
            on_answer=self._on_answer,
            busy_wait=_BATCH_BUSY_WAIT_S if once else settings.busy_wait_seconds,
        )
        watched = [each.source for each in settings.watched]
        self._first_scan: FirstScan | None = FirstScan(
            share.source, database, watched=watched, backlog=backlog, on_answer=self._on_answer
        )
        self._loaded = self._present = self._scanned = False
        self._next_scan = self._earliest_scan = 0.0
        self._unreadable_read_at = datetime.now(UTC) - timedelta(seconds=_LAST_COMPARISON_S)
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
                self._take_due()
        except ShareLostError as error:
            self._present = False
            self._events.stop()
            self._report_lost(str(error))
        except _NOT_THE_SHARES_FAULT:
            raise
        except Exception as error:
            self._report_lost(f"cannot be scanned ({type(error).__name__}). The log has the details")
            raise
        finally:
            self._answered_at = None

    def check_hung(self) -> None:
        """Reports a share that has stopped answering. Call it from another thread than the stuck one."""
        since, limit = self._answered_at, self._settings.share_timeout_seconds
        if since is not None and time.monotonic() - since > limit:
            self._report_lost(f"has not answered for {limit:g} s")

    def close(self) -> None:
        self._events.stop()

    def _on_answer(self) -> None:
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
                if entry.is_uncopied:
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
            self._let_settle(path, stat)

    def _is_still_backlog(self, path: str, stat: FileStat) -> bool:
        """Whether a file waits as backlog, and nothing has been written over it."""
        waiting, entry = self._backlog.get(path), self._backlog_entries.pop(path, None)
        if waiting and waiting.stat:
            return stat.was_written_as(waiting.stat.signature)
        return bool(waiting and entry and is_same_write(entry, stat))

    def _notice_gone(self, path: str) -> None:
        if path not in self._arrivals and path not in self._backlog:
            self._arrivals.notice(path, None, time.monotonic())

    def _let_settle(self, path: str, stat: FileStat) -> None:
        now = time.monotonic()
        self._backlog.drop(path)
        waiting = self._arrivals.notice(path, stat, now)
        if now - waiting.noticed > max(GROWING_AFTER_S, 3 * self._settings.settle_seconds):
            self._admission.note_growing(path, stat)
            if self._once:
                self._arrivals.drop(path)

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
        files = first.enter(inode, self._admission.sighting)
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

    def _take_due(self) -> None:
        """Admits settled files for a short spell only, so that a flood of files does not hold up the next scan."""
        if due := self._arrivals.due(time.monotonic()):
            self._find_flood()
        elif all(each.pause for each in self._arrivals):
            self._arrived_ns.clear()
        rank = partial(self._rank, fresh_since_ns=int((time.time() - FRESH.total_seconds()) * 1e9))
        arrivals = heapq.nsmallest(_MOST_IN_A_SPELL, due, key=rank)
        now = time.monotonic()
        for waiting in chain(arrivals, self._backlog_due()):
            if self._stop.is_set() or time.monotonic() - now > _LONGEST_COPY_SPELL_S:
                break
            self._take(waiting)
        if self._once:
            retrying = self._arrivals.count_pausing_less_than(2 * _BATCH_BUSY_WAIT_S)
            self.uncopied = len(self._backlog) + retrying

    def _find_flood(self) -> None:
        """Goes by every file since the last lull, so that a flood's remainder is still known as one."""
        times = {each.path: each.stat.changed_ns for each in self._arrivals if each.stat}
        if not times.items() <= self._arrived_ns.items():
            self._arrived_ns |= times
            self._flood = flood_among(self._arrived_ns)

    def _rank(self, waiting: WaitingFile, fresh_since_ns: int) -> tuple[bool, bool, int]:
        """Sorts untried files first, new films before old ones and floods, and an original before its copy."""
        path, stat = waiting.path, waiting.stat
        if stat is None:
            return False, True, 0
        return self._held.get(path) == stat, stat.modified_ns < fresh_since_ns or path in self._flood, stat.modified_ns

    def _backlog_due(self) -> Iterator[WaitingFile]:
        while self._backlog:
            with self._database.connect() as connection:
                room = _BACKLOG_AHEAD - count_jobs_due(connection, datetime.now(UTC), Priority.BACKLOG)
            due = self._backlog.due(time.monotonic(), among_first=max(room, 0))
            if not due:
                return
            yield from due

    def _take(self, waiting: WaitingFile) -> None:
        self._on_answer()
        path, stat = waiting.path, stat_of(waiting.path)
        if stat is None:
            self._take_gone(waiting)
        elif stat != waiting.stat:
            self._let_settle(path, stat)
        else:
            self._copy(waiting, stat)

    def _take_gone(self, waiting: WaitingFile) -> None:
        self._tree.require_present()
        if not self._mounts.may_hide(waiting.path):
            self._record_held()
            self._admission.note_gone(waiting.path)
        elif not self._once:
            self._put_off(waiting, _LONGEST_RETRY_S)
            return
        self._tree.signatures[waiting.path] = ""
        self._drop(waiting.path)

    def _put_off(self, waiting: WaitingFile, seconds: float) -> None:
        line = self._backlog if waiting.path in self._backlog else self._arrivals
        line.put_off(waiting, time.monotonic() + seconds)

    def _hold(self, waiting: WaitingFile, stat: FileStat) -> None:
        """Keeps a file waiting through an outage, and records it, so that it cannot vanish without a trace."""
        self._put_off(waiting, _OUTAGE_RETRY_S)
        if waiting.path not in self._backlog and self._held.get(waiting.path) != stat:
            self._held[waiting.path] = stat
            self._held_unrecorded.append((waiting.path, stat))
            with suppress(*DATABASE_OUTAGES):
                self._record_held()

    def _record_held(self) -> None:
        while self._held_unrecorded:
            self._admission.note_held(*self._held_unrecorded[0])
            self._held_unrecorded.popleft()

    def _copy(self, waiting: WaitingFile, stat: FileStat) -> None:
        try:
            self._record_held()
            outcome = self._admission.take(waiting.path, stat, in_flood=waiting.path in self._flood)
        except FileChangedError:
            return
        except (OSError, *DATABASE_OUTAGES) as error:
            if isinstance(error, OSError):
                self._alarms.set(IncidentKind.ARCHIVE_FAILING, self.source, self._archive.describe(error))
            self._hold(waiting, stat)
            return
        except StoppingError:
            raise
        except Exception as error:
            # Or this one file would hold up all those behind it.
            log.exception("could not take a file", extra={"path": path_as_text(waiting.path)})
            outcome = self._admission.note_fault(waiting.path, stat, error)
        self._on_file()
        self._tree.signatures[waiting.path] = stat.signature
        self._drop(waiting.path)
        if not self._held:
            self._alarms.set(IncidentKind.ARCHIVE_FAILING, self.source, None)
        if outcome is NextStep.TRY_AGAIN:
            self._arrivals.retry(waiting, time.monotonic(), STEP_EVERY_S, _LONGEST_RETRY_S)
        elif outcome is NextStep.COMPARE_LATER and not self._once and waiting.pause < _LAST_COMPARISON_S:
            shortest = self._settings.scan_seconds
            self._arrivals.retry(waiting, time.monotonic(), shortest, _LAST_COMPARISON_S)

    def _drop(self, path: str) -> None:
        self._arrivals.drop(path)
        self._backlog.drop(path)
        self._held.pop(path, None)
