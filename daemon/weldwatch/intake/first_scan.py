"""Sorts the unknown files of a process's first scan: on record under another mount point, backlog, or new."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import chain

from weldwatch.intake.files import FRESH, SAME_TIME, FileStat, sighting_of, stat_of
from weldwatch.intake.names import path_as_text, text_as_path
from weldwatch.store import entering, ledger, shares
from weldwatch.store.database import Database
from weldwatch.store.ledger import LedgerEntry

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class SortedFiles:
    """By path on the share. Any other file is a new arrival."""

    moved: dict[str, LedgerEntry]
    backlog: list[str]
    """In the order in which to take them."""


class FirstScan:
    def __init__(
        self, source: str, database: Database, *, watched: Collection[str], backlog: bool, on_answer: Callable[[], None]
    ) -> None:
        self._source, self._database = source, database
        self._watched, self._wants_backlog, self._on_answer = watched, backlog, on_answer
        self._noted_empty = False
        self.found: dict[str, FileStat] = {}

    def note_empty(self, inode: str) -> None:
        """Notes an empty folder's inode, which tells later whether it was a new share or a mount point."""
        if not self._noted_empty:
            with self._database.begin() as connection:
                if self._source not in shares.first_scans(connection):
                    shares.mark_scanned(connection, self._source, datetime.now(UTC), empty_inode=inode)
            self._noted_empty = True

    def enter(self, inode: str) -> SortedFiles:
        """Enters the moves and the backlog in one transaction, so that no crash turns old films into arrivals."""
        now = datetime.now(UTC)
        with self._database.connect() as connection:
            scans = shares.first_scans(connection)
        moved = self._moved_from([source for source in scans if source not in self._watched])
        own = scans.get(self._source)
        since = own.at if own else min((scans[e.source].at for e in moved.values() if e.source in scans), default=None)
        old = [path for path in self.found if path not in moved]
        if not self._wants_backlog or (own and own.empty_inode in (None, inode)):
            old = []
        else:
            # The watch may also have moved a folder up or down.
            starts = {f"{source}/": scan.at for source, scan in scans.items()} | ({"": since} if since else {})
            old = [path for path in old if not self._came_under_watch(path, starts)]
        old.sort(key=lambda path: self.found[path].modified_ns)
        sighting = partial(sighting_of, self._source)
        with self._database.begin() as connection:
            entering.relocate(connection, [(entry, sighting(path, self.found[path])) for path, entry in moved.items()])
            entering.add_backlog(connection, (sighting(path, self.found[path]) for path in old))
            shares.mark_scanned(connection, self._source, since or now)
            if own is None or own.empty_inode:
                shares.inherit_scale_date(connection, self._source, {entry.source for entry in moved.values()})
        if moved:
            log.info("records follow a share that has moved", extra={"share": self._source, "files": len(moved)})
        old.sort(key=lambda path: self.found[path].modified_at < now - FRESH)
        return SortedFiles(moved=moved, backlog=old)

    def _came_under_watch(self, path: str, starts: dict[str, datetime]) -> bool:
        """Whether it came while its folder was meant to be watched, allowing for a share's wrong clock."""
        latest = self.found[path].modified_at + FRESH
        return any(path.startswith(folder) and latest >= start for folder, start in starts.items())

    def _moved_from(self, former_sources: list[str]) -> dict[str, LedgerEntry]:
        """Pairs files with their entries under a former mount point, which may be a folder higher or lower."""
        by_path: dict[str, list[LedgerEntry]] = defaultdict(list)
        by_tail: dict[str, list[LedgerEntry]] = defaultdict(list)
        for entry in self._former_entries(former_sources) if self.found else ():
            whole, *tails = _tails(entry.path, entry.source)
            by_path[whole].append(entry)
            for tail in tails:
                by_tail[tail].append(entry)
        moved, taken = {}, set()
        for path, stat in self.found.items():
            self._on_answer()
            tails = _tails(path_as_text(path), self._source)
            for entry in chain(*(by_path.get(tail, ()) for tail in tails), by_tail.get(tails[0], ())):
                if entry.id not in taken and _is_dated_alike(entry, stat) and _has_left(entry, stat):
                    moved[path] = entry
                    taken.add(entry.id)
                    break
        return moved

    def _former_entries(self, former_sources: list[str]) -> Iterator[LedgerEntry]:
        watched = tuple(f"{each}/" for each in self._watched)
        for source in former_sources:
            with self._database.connect() as connection:
                newest = {entry.path: entry for entry in ledger.entries_under(connection, source)}
            yield from (entry for entry in newest.values() if not entry.path.startswith(watched))


def _tails(path: str, source: str) -> list[str]:
    """The path below the share, and then less one folder after another."""
    parts = path.removeprefix(source).lstrip("/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _has_left(entry: LedgerEntry, stat: FileStat) -> bool:
    """Whether the file is gone from its former path. If it stays there too, the new one is a duplicate."""
    return stat_of(text_as_path(entry.path)) in (None, stat)


def _is_dated_alike(entry: LedgerEntry, stat: FileStat) -> bool:
    if stat.was_written_as(entry.signature):
        return True
    return entry.size == stat.size and abs(entry.digitized_at - stat.modified_at) <= SAME_TIME
