"""Holds a share's files while they settle, and has them admitted in the order of their urgency."""

import heapq
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.errors import StoppingError
from weldwatch.incidents import IncidentKind
from weldwatch.intake.admission import Admission, NextStep
from weldwatch.intake.files import FRESH, FileChangedError, FileStat, stat_of
from weldwatch.intake.floods import flood_among
from weldwatch.intake.mounts import Mounts
from weldwatch.intake.names import path_as_text
from weldwatch.intake.settling import Settling, WaitingFile
from weldwatch.intake.tree import Tree
from weldwatch.monitoring.alarms import Alarms
from weldwatch.store.database import DATABASE_OUTAGES, Database
from weldwatch.store.jobs import Priority, count_jobs_due

log = logging.getLogger(__name__)

_BACKLOG_AHEAD = 12
"""Old films copied ahead of the inspector. The rest stay on the share until they are next."""
_LONGEST_COPY_SPELL_S = 1.0
_MOST_IN_A_SPELL = 500
_SHORTEST_RETRY_S, _LONGEST_RETRY_S = 0.25, 60
_OUTAGE_RETRY_S = 1
LAST_COMPARISON_S = 86400
BATCH_BUSY_WAIT_S = 1
GROWING_AFTER_S = 30


class Copier:
    """Its watcher puts files into `arrivals` and `backlog`, and calls `take_due` from the same thread."""

    def __init__(
        self,
        tree: Tree,
        mounts: Mounts,
        admission: Admission,
        settings: Settings,
        database: Database,
        archive: Archive,
        alarms: Alarms,
        stop: threading.Event,
        *,
        on_answer: Callable[[], None],
        on_file: Callable[[], None],
        once: bool,
    ) -> None:
        self._tree, self._mounts, self._admission = tree, mounts, admission
        self._settings, self._database, self._archive = settings, database, archive
        self._alarms, self._stop = alarms, stop
        self._on_answer, self._on_file, self._once = on_answer, on_file, once
        self.arrivals, self.backlog = Settling(settings.settle_seconds), Settling(settings.settle_seconds)
        self._arrived_ns: dict[str, int] = {}
        self._flood: set[str] = set()
        self._announced: set[str] = set()
        self._held: dict[str, FileStat] = {}
        """Settled files that an outage kept from being copied."""
        self._held_unrecorded: deque[tuple[str, FileStat]] = deque()

    @property
    def uncopied(self) -> int:
        """The files that a batch must still wait for."""
        return len(self.backlog) + self.arrivals.count_pausing_less_than(2 * BATCH_BUSY_WAIT_S)

    def let_settle(self, path: str, stat: FileStat) -> None:
        now = time.monotonic()
        self.backlog.drop(path)
        waiting = self.arrivals.notice(path, stat, now)
        if now - waiting.noticed > max(GROWING_AFTER_S, 3 * self._settings.settle_seconds):
            self._admission.uncopied.note_growing(path, stat)
            if self._once:
                self.arrivals.drop(path)

    def take_due(self) -> None:
        """Admits settled files for a short spell only, so that a flood of files does not hold up the next scan."""
        if due := self.arrivals.due(time.monotonic()):
            self._find_flood()
            self._announce(due)
        elif all(each.pause for each in self.arrivals):
            self._arrived_ns.clear()
            self._announced.clear()
        rank = partial(self._rank, fresh_since_ns=int((time.time() - FRESH.total_seconds()) * 1e9))
        arrivals = heapq.nsmallest(_MOST_IN_A_SPELL, due, key=rank)
        now = time.monotonic()
        for waiting in chain(arrivals, self._backlog_due()):
            if self._stop.is_set() or time.monotonic() - now > _LONGEST_COPY_SPELL_S:
                break
            self._take(waiting)

    def _find_flood(self) -> None:
        """Goes by every file since the last lull, so that a flood's remainder is still known as one."""
        times = {each.path: each.stat.changed_ns for each in self.arrivals if each.stat}
        if not times.items() <= self._arrived_ns.items():
            self._arrived_ns |= times
            self._flood = flood_among(self._arrived_ns)

    def _announce(self, due: Iterable[WaitingFile]) -> None:
        unannounced = self._flood - self._announced
        if files := {each.path: each.stat for each in due if each.stat and each.path in unannounced}:
            with suppress(*DATABASE_OUTAGES):
                self._admission.uncopied.announce(files)
                self._announced |= files.keys()

    def _rank(self, waiting: WaitingFile, fresh_since_ns: int) -> tuple[bool, bool, int]:
        """Sorts untried files first, new films before old ones and floods, and an original before its copy."""
        path, stat = waiting.path, waiting.stat
        if stat is None:
            return False, True, 0
        return self._held.get(path) == stat, stat.modified_ns < fresh_since_ns or path in self._flood, stat.modified_ns

    def _backlog_due(self) -> Iterator[WaitingFile]:
        while self.backlog:
            with self._database.connect() as connection:
                room = _BACKLOG_AHEAD - count_jobs_due(connection, datetime.now(UTC), Priority.BACKLOG)
            due = self.backlog.due(time.monotonic(), among_first=max(room, 0))
            if not due:
                return
            yield from due

    def _take(self, waiting: WaitingFile) -> None:
        self._on_answer()
        path, stat = waiting.path, stat_of(waiting.path)
        if stat is None:
            self._take_gone(waiting)
        elif stat != waiting.stat:
            self.let_settle(path, stat)
        else:
            self._copy(waiting, stat)

    def _take_gone(self, waiting: WaitingFile) -> None:
        self._tree.require_present()
        if waiting.path in self._announced and not self._once:
            # Its folder may have been renamed, and a scan must first find it there.
            self._announced.remove(waiting.path)
            self._flood.discard(waiting.path)
            self._put_off(waiting, _LONGEST_RETRY_S)
            return
        if not self._mounts.may_hide(waiting.path):
            self._record_held()
            self._admission.note_gone(waiting.path)
        elif not self._once:
            self._put_off(waiting, _LONGEST_RETRY_S)
            return
        self._tree.signatures[waiting.path] = ""
        self._drop(waiting.path)

    def _put_off(self, waiting: WaitingFile, seconds: float) -> None:
        line = self.backlog if waiting.path in self.backlog else self.arrivals
        line.put_off(waiting, time.monotonic() + seconds)

    def _hold(self, waiting: WaitingFile, stat: FileStat) -> None:
        """Keeps a file waiting through an outage, and records it, so that it cannot vanish without a trace."""
        self._put_off(waiting, _OUTAGE_RETRY_S)
        if waiting.path not in self.backlog and self._held.get(waiting.path) != stat:
            self._held[waiting.path] = stat
            self._held_unrecorded.append((waiting.path, stat))
            with suppress(*DATABASE_OUTAGES):
                self._record_held()

    def _record_held(self) -> None:
        while self._held_unrecorded:
            self._admission.uncopied.note_held(*self._held_unrecorded[0])
            self._held_unrecorded.popleft()

    def _copy(self, waiting: WaitingFile, stat: FileStat) -> None:
        try:
            self._record_held()
            outcome = self._admission.take(waiting.path, stat, in_flood=waiting.path in self._flood)
        except FileChangedError:
            return
        except (OSError, *DATABASE_OUTAGES) as error:
            if isinstance(error, OSError):
                self._alarms.set(IncidentKind.ARCHIVE_FAILING, self._tree.root, self._archive.describe(error))
            self._hold(waiting, stat)
            return
        except StoppingError:
            raise
        except Exception as error:
            # Or this one file would hold up all those behind it.
            log.exception("could not take a file", extra={"path": path_as_text(waiting.path)})
            self._admission.uncopied.note_fault(waiting.path, stat, error)
            outcome = NextStep.TRY_AGAIN
        self._on_file()
        self._tree.signatures[waiting.path] = stat.signature
        self._drop(waiting.path)
        if not self._held:
            self._alarms.set(IncidentKind.ARCHIVE_FAILING, self._tree.root, None)
        if outcome is NextStep.TRY_AGAIN:
            self.arrivals.retry(waiting, time.monotonic(), _SHORTEST_RETRY_S, _LONGEST_RETRY_S)
        elif outcome is NextStep.COMPARE_LATER and not self._once and waiting.pause < LAST_COMPARISON_S:
            shortest = self._settings.scan_seconds
            self.arrivals.retry(waiting, time.monotonic(), shortest, LAST_COMPARISON_S)

    def _drop(self, path: str) -> None:
        self.arrivals.drop(path)
        self.backlog.drop(path)
        self._held.pop(path, None)
