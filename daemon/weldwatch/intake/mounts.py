"""Notices a dropped mount, at a share's root or in a subfolder, also if it dropped while nothing ran.

What a dropped mount leaves is another folder of the same name, without the files that were known there.
A folder that people empty stays the same folder, and one that they rename keeps its files.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from weldwatch.intake.files import stat_of
from weldwatch.intake.names import is_system_name, path_as_text, text_as_path
from weldwatch.intake.tree import Tree
from weldwatch.store.database import DATABASE_OUTAGES, Database
from weldwatch.store.folders import KnownFolder, forget_folders, known_folders, remember_folders

_SAMPLES = 5


class Mounts:
    """Compares a share's folders with what the records hold of them. All paths are as the records write them."""

    def __init__(self, tree: Tree, database: Database, *, may_be_empty: bool) -> None:
        self._tree, self._database, self._may_be_empty = tree, database, may_be_empty
        self._known: dict[str, KnownFolder] | None = None
        self._compared_at = -1
        self._lost: list[str] = []

    def lost_folders(self) -> list[str]:
        """Names those that the last scan found replaced, and remembers the rest as they are now."""
        # The scan goes on through an outage, so that new files are noticed.
        with suppress(*DATABASE_OUTAGES):
            self._compare()
        return self._lost

    def _compare(self) -> None:
        if self._known is None or self._lost:
            # A person may have acknowledged a loss since.
            with self._database.connect() as connection:
                self._known = known_folders(connection, self._tree.root)
        elif self._compared_at == self._tree.changes:
            return
        known, seen = self._known, self._survey()
        unreadable = list(map(path_as_text, self._tree.unreadable))
        lost: list[str] = []
        for path in sorted(known):
            if _has_dropped(path, known[path], seen) and not _is_within(path, lost + unreadable):
                lost.append(path)
        self._lost = lost
        wanted = {path: each for path, each in seen.items() if each.is_mount or each.samples}
        wanted = {path: each for path, each in wanted.items() if not _is_within(path, lost)}
        wanted |= {path: each for path, each in known.items() if _is_within(path, lost + unreadable)}
        if wanted != known:
            with self._database.begin() as connection:
                forget_folders(connection, known.keys() - wanted.keys())
                changed = {path: each for path, each in wanted.items() if known.get(path) != each}
                remember_folders(connection, self._tree.root, changed)
        self._known, self._compared_at = wanted, self._tree.changes

    def may_hide(self, file: str) -> bool:
        """Whether a missing file may only be out of reach, since a folder above it is not the one that was known."""
        for folder in Path(file).parents:
            if before := (self._known or {}).get(path_as_text(str(folder))):
                try:
                    if str(folder.stat().st_ino) != before.inode:
                        return True
                except OSError:
                    return True
        return False

    def _survey(self) -> dict[str, KnownFolder]:
        folders, seen = self._tree.folders, dict[str, KnownFolder]()
        # Subfolders come first, and lend their samples to the folders above.
        for path in sorted(folders, reverse=True):
            device, inode = folders[path].identity
            parent = folders.get(path.rpartition("/")[0])
            is_mount = device != parent.identity[0] if parent else os.path.ismount(os.path.realpath(path))
            samples = {} if self._may_be_empty else dict(islice(self._files_in(path, seen), _SAMPLES))
            seen[path_as_text(path)] = KnownFolder(str(inode), is_mount, samples)
        return seen

    def _files_in(self, path: str, seen: Mapping[str, KnownFolder]) -> Iterator[tuple[str, int]]:
        folder = self._tree.folders[path]
        for name in folder.inodes:
            size = self._tree.signatures.get(f"{path}/{name}", "").partition(":")[0]
            if size.isdigit() and not is_system_name(name):
                yield path_as_text(name), int(size)
        for subfolder in map(path_as_text, folder.subfolders):
            if below := seen.get(subfolder):
                yield from ((f"{subfolder.rpartition('/')[2]}/{name}", size) for name, size in below.samples.items())


def _has_dropped(path: str, before: KnownFolder, seen: Mapping[str, KnownFolder]) -> bool:
    now = seen.get(path)
    if now is None:
        return before.is_mount
    if now.inode == before.inode or (now.is_mount and not (before.is_mount and before.samples)):
        return False
    places = [path, *(other for other, each in seen.items() if each.inode == before.inode)]
    return not any(
        (stat := stat_of(text_as_path(f"{place}/{name}"))) and stat.size == size
        for place in places
        for name, size in before.samples.items()
    )


def _is_within(path: str, folders: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
