"""Follows the weld logs and acceptance tables while the daemon runs."""

import logging
from collections.abc import Collection
from pathlib import Path

from weldwatch.config import Settings
from weldwatch.errors import InputError, SettingsError
from weldwatch.store.database import Database
from weldwatch.store.welds.logs import is_stored, read_log, store_log
from weldwatch.store.welds.practice import PRACTICE_SETTINGS, Tables, adopt_practice, has_practice, read_tables
from weldwatch.store.welds.refreshing import refresh_stale

log = logging.getLogger(__name__)

Signature = tuple[int, ...]


class WeldKeeper:
    """A file that has gone bad is reported, and its last sound content stays in force."""

    def __init__(self, database: Database, settings: Settings, given: Collection[str] = PRACTICE_SETTINGS) -> None:
        self._database = database
        self._settings = settings
        self._problems: dict[str, str] = {}
        self._seen: dict[Path, Signature] = {}
        self._read: dict[Path, Signature | None] = {}
        self._given = given
        self._tables: dict[Path, Signature] | None = None
        if not self._start_with_tables_in_force():
            self._adopt(read_tables(settings, given))

    def poll(self, budget_s: float | None = 2.0) -> dict[str, str]:
        """Returns the standing problems, by file. With no budget, it leaves nothing for the next call."""
        self._follow_tables()
        for path in self._settings.weld_logs:
            signature = _signature(path)
            # A log that is still being saved looks like a shorter one, so wait for it to hold still.
            is_settled = budget_s is None or self._seen.get(path) == signature
            self._seen[path] = signature
            if is_settled and self._read.get(path) != signature:
                self._follow_log(path, signature)
        refresh_stale(self._database, budget_s)
        return dict(self._problems)

    def _start_with_tables_in_force(self) -> bool:
        """The lab's folder is then left to `poll`, so that a hung or missing mount does not stop a restart."""
        with self._database.connect() as connection:
            if not (self._settings.acceptance_tables and has_practice(connection)):
                return False
        try:
            self._adopt(None)
        except SettingsError:
            return False
        return True

    def _adopt(self, tables: Tables) -> None:
        with self._database.begin() as connection:
            adopt_practice(connection, self._settings, tables, self._given)

    def _follow_log(self, path: Path, signature: Signature) -> None:
        try:
            file = read_log(path, self._settings)
        except InputError as error:
            self._problems[str(path)] = str(error)
            # A file that is locked or out of reach can come back unchanged, so it is tried again.
            self._read[path] = None if isinstance(error.__cause__, OSError) else signature
            return
        if _signature(path) != signature:
            return
        with self._database.begin() as connection:
            if not is_stored(connection, file):
                log.info("read the weld log %s: %s", path, store_log(connection, file))
        self._read[path] = signature
        self._problems.pop(str(path), None)

    def _follow_tables(self) -> None:
        if (lab_folder := self._settings.acceptance_tables) is None:
            return
        signature, folder = _folder_signature(lab_folder), str(lab_folder)
        if signature == self._tables and folder not in self._problems:
            return
        try:
            self._adopt(read_tables(self._settings))
        except SettingsError as error:
            self._problems[folder] = str(error)
        else:
            self._problems.pop(folder, None)
        self._tables = signature


def _folder_signature(folder: Path) -> dict[Path, Signature]:
    try:
        return {path: _signature(path) for path in folder.iterdir()}
    except OSError:
        return {}


def _signature(path: Path) -> Signature:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
