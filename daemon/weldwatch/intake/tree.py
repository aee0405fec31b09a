"""Finds new and changed files in a folder tree, cheaply enough to do so every few seconds."""

import heapq
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from weldwatch.errors import access_hint
from weldwatch.intake.files import FileStat, stat_of
from weldwatch.intake.names import is_system_name

_SWEEP_SHARE_OF_A_CORE = 0.015
_LONGEST_SWEEP_STEP_S = 1.0
_RECENT_FILES = 1000
_RECENT_IN_A_STEP = 100


class ShareLostError(Exception):
    """The watched folder as a whole cannot be used."""


@dataclass(slots=True)
class Folder:
    identity: tuple[int, int]
    times: tuple[int, int] | None = None
    just_changed: bool = False
    inodes: dict[str, int] = field(default_factory=dict)
    subfolders: list[str] = field(default_factory=list)


class _Recent:
    """The files that were written last, handed out a few at a time."""

    def __init__(self) -> None:
        self._written: dict[str, int] = {}
        self._round: list[str] = []

    def offer(self, path: str, written_ns: int) -> None:
        self._written[path] = written_ns
        if len(self._written) > 4 * _RECENT_FILES:
            self._written = {each: self._written[each] for each in self._newest()}

    def next_few(self) -> list[str]:
        ahead = self._round or self._newest()
        self._round = ahead[_RECENT_IN_A_STEP:]
        return ahead[:_RECENT_IN_A_STEP]

    def _newest(self) -> list[str]:
        return heapq.nlargest(_RECENT_FILES, self._written, key=self._written.__getitem__)


class Tree:
    """One share's folders.

    A scan lists only the folders whose own times moved, and looks only at their new names.

    That misses a file rewritten in place, and servers that do not update a folder's times. A slow sweep
    through every folder and file finds those. The newest files, which get rewritten most, have a quick one.
    """

    def __init__(
        self,
        root: str,
        *,
        may_be_empty: bool,
        on_change: Callable[[str, FileStat], None],
        on_gone: Callable[[str], None],
        on_answer: Callable[[], None],
    ) -> None:
        self.root = root
        self.signatures: dict[str, str] = {}
        """By path. A file is reported when it no longer matches."""
        self.unreadable: dict[str, str] = {}
        """Folders that the last scan could not list, and why."""
        self._may_be_empty = may_be_empty
        self._on_change = on_change
        self._on_gone = on_gone
        self._on_answer = on_answer
        self.folders: dict[str, Folder] = {}
        self.changes = 0
        """Rises whenever a folder or a file is found changed."""
        self._sweep = self._visit_everything()
        self._sweep_credit = 0.0
        self._swept_at = time.monotonic()
        self._recent = _Recent()

    @property
    def root_inode(self) -> str | None:
        """As of the last scan. None if that could not list it."""
        folder = self.folders.get(self.root)
        return str(folder.identity[1]) if folder else None

    def require_present(self) -> None:
        try:
            with os.scandir(self.root) as entries:
                empty = next(entries, None) is None
        except OSError as error:
            self.folders = {}
            raise ShareLostError(f"cannot be read: {error.strerror}{access_hint(error)}") from error
        if empty and self.signatures and not self._may_be_empty:
            self.folders = {}
            raise ShareLostError("is empty, though it held files before. Its mount may have dropped")

    def scan(self) -> None:
        self.require_present()
        found: dict[str, Folder] = {}
        self.unreadable = {}
        ahead = [self.root]
        while ahead:
            path = ahead.pop()
            self._on_answer()
            try:
                found[path] = self._visit(path)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.unreadable[path] = f"{error.strerror}{access_hint(error)}"
            else:
                ahead += found[path].subfolders
        self.changes += found.keys() != self.folders.keys()
        self.folders = found

    def sweep(self) -> None:
        """Checks known files from where it last stopped, for as long as its share of a core allows."""
        for path in self._recent.next_few():
            self.recheck(path)
        now = time.monotonic()
        earned = (now - self._swept_at) * _SWEEP_SHARE_OF_A_CORE
        self._sweep_credit = min(self._sweep_credit + earned, _LONGEST_SWEEP_STEP_S / 4)
        self._swept_at = now
        started = time.thread_time()
        while time.thread_time() - started < self._sweep_credit and time.monotonic() - now < _LONGEST_SWEEP_STEP_S:
            if not next(self._sweep, False):
                self._sweep = self._visit_everything()
                break
        self._sweep_credit -= time.thread_time() - started

    def recheck(self, path: str) -> None:
        """Looks again at a file that the scan knows. Others are left to the scan."""
        parent, _, name = path.rpartition("/")
        if (folder := self.folders.get(parent)) and name in folder.inodes:
            self._check(path)

    def _check(self, path: str) -> None:
        self._on_answer()
        if (stat := stat_of(path)) is None:
            return
        self._recent.offer(path, max(stat.modified_ns, stat.changed_ns))
        if self.signatures.get(path) != (signature := stat.signature):
            self._on_change(path, stat)
            self.signatures[path] = signature
            self.changes += 1

    def _visit(self, path: str) -> Folder:
        status = os.stat(path)  # noqa: PTH116 - pathlib doubles the cost of a scan
        identity, times = (status.st_dev, status.st_ino), (status.st_mtime_ns, status.st_ctime_ns)
        folder = self.folders.get(path)
        if folder is None or folder.identity != identity:
            folder = Folder(identity)
        changed = folder.times != times
        # Listed twice, since a second change can fall in the same tick of a coarse clock.
        if changed or folder.just_changed:
            self._list(path, folder)
            folder.times, folder.just_changed = times, changed
            self.changes += 1
        return folder

    def _list(self, path: str, folder: Folder) -> None:
        inodes, subfolders, new = {}, [], []
        with os.scandir(path) as entries:
            for entry in entries:
                self._on_answer()
                if self._is_subfolder(entry):
                    subfolders.append(entry.path)
                    continue
                inodes[entry.name] = entry.inode()
                if folder.inodes.get(entry.name) != entry.inode():
                    new.append(entry.path)
        for file in sorted(new):
            self._check(file)
        for name in folder.inodes.keys() - inodes.keys():
            self._on_gone(f"{path}/{name}")
        folder.inodes, folder.subfolders = inodes, sorted(subfolders, reverse=True)

    def _is_subfolder(self, entry: os.DirEntry[str]) -> bool:
        try:
            if not entry.is_dir() or is_system_name(entry.name):
                return False
            return not entry.is_symlink() or self._leads_somewhere_new(Path(entry.path))
        except OSError:
            return False

    def _leads_somewhere_new(self, link: Path) -> bool:
        """Whether a link leads neither back up nor to a place in the share that has a name of its own."""
        target = link.resolve()
        on_the_way = (folder.resolve() for folder in link.parents if folder.is_relative_to(self.root))
        return not target.is_relative_to(Path(self.root).resolve()) and not any(
            folder.is_relative_to(target) for folder in on_the_way
        )

    def _visit_everything(self) -> Iterator[bool]:
        for path, folder in list(self.folders.items()):
            try:
                self._list(path, folder)
            except OSError:
                folder.times = None
                continue
            yield True
            for count, name in enumerate(list(folder.inodes), 1):
                self._check(f"{path}/{name}")
                if count % 50 == 0:
                    yield True
