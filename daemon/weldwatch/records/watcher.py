"""Follows the weld logs and acceptance tables while the daemon runs."""

import logging
from collections.abc import Collection
from functools import partial
from pathlib import Path

from weldwatch.background import BackgroundCall
from weldwatch.config import Settings
from weldwatch.errors import InputError, SettingsError, access_hint
from weldwatch.records.assessing import assess_stale
from weldwatch.records.rules import RULE_SETTINGS, Tables, adopt_rules, has_rules, read_tables
from weldwatch.records.weld_logs import LogFile, correct_log, follow_log, read_log, read_outdated_log
from weldwatch.store.database import Database
from weldwatch.store.welds import log_entries

log = logging.getLogger(__name__)

Signature = tuple[int, ...]
# With nothing new to read, the second part is None.
LogLook = tuple[Signature, LogFile | InputError | None]
TablesLook = tuple[dict[Path, Signature], Tables | SettingsError]

HEAD_START_S = 3.0
"""How long a start waits for logs and tables. Films that are inspected sooner get their advice afterwards."""


class LogAndTableWatcher:
    """Reads the weld logs and the lab's tables again when they change.

    A file that has gone bad or does not answer is reported, and its last sound content stays in force. Files are
    touched only in the background, by at most one call for each log and one for the tables.
    """

    def __init__(self, database: Database, settings: Settings, given: Collection[str] = RULE_SETTINGS) -> None:
        self._database = database
        self._settings = settings
        self._problems: dict[str, str] = {}
        self._seen: dict[Path, Signature] = {}
        self._read: dict[Path, Signature | None] = {}
        self._given = given
        self._tables: dict[Path, Signature] | None = None
        self._log_calls: dict[Path, BackgroundCall[LogLook]] = {}
        self._tables_call: BackgroundCall[TablesLook] | None = None
        if not self._start_with_tables_in_force():
            self._start_by_reading_tables()
        with database.connect() as connection:
            self._rereads = {
                path: BackgroundCall(
                    f"weld log {path}", partial(read_outdated_log, Path(path), entry.fingerprint, settings)
                )
                for path, entry in log_entries(connection).items()
                if entry.outdated
            }

    def poll(self, budget_s: float | None = 2.0) -> dict[str, str]:
        """Takes up what has changed, and returns the standing problems, by file.

        With no budget, it leaves nothing for the next call. It waits for the files no longer than the share timeout,
        and not again for one that is still silent.
        """
        folder, timeout = self._settings.acceptance_tables, self._settings.share_timeout_seconds
        if folder and not self._tables_call:
            self._tables_call = BackgroundCall("acceptance tables", partial(self._look_at_tables, folder))
        for path in self._settings.weld_logs:
            if path not in self._log_calls:
                self._log_calls[path] = BackgroundCall(
                    f"weld log {path}", partial(self._look_at_log, path, budget_s is None)
                )
        silent = []
        if call := self._tables_call:
            if call.ends_within(timeout):
                self._tables_call = None
                self._follow_tables(*call.result())
            else:
                silent.append(folder)
        self._correct_outdated_logs(timeout)
        for path in dict.fromkeys(self._settings.weld_logs):
            if self._log_calls[path].ends_within(timeout):
                self._follow_log(path, *self._log_calls.pop(path).result())
            else:
                silent.append(path)
        assess_stale(self._database, budget_s)
        return self._problems | {str(path): f"{path} has not answered for {timeout:g} s" for path in silent}

    def _start_with_tables_in_force(self) -> bool:
        """The lab's folder is then left to `poll`, so that a hung or missing mount does not stop a restart."""
        with self._database.connect() as connection:
            if not (self._settings.acceptance_tables and has_rules(connection)):
                return False
        try:
            self._adopt(None)
        except SettingsError:
            return False
        return True

    def _start_by_reading_tables(self) -> None:
        """A bad table stops the start. A folder that does not answer is left to `poll`."""
        if (folder := self._settings.acceptance_tables) is None:
            self._adopt(read_tables(self._settings, self._given))
            return
        call = BackgroundCall("acceptance tables", partial(self._look_at_tables, folder))
        if call.ends_within(min(HEAD_START_S, self._settings.share_timeout_seconds)):
            _, tables = call.result()
            if isinstance(tables, SettingsError):
                raise tables
            self._adopt(tables)
            return
        self._tables_call = call
        try:
            self._adopt(None)
        except SettingsError:
            # The default code may be one of the tables that could not be read.
            self._adopt(None, without={"acceptance_code"})

    def _adopt(self, tables: Tables, without: Collection[str] = ()) -> None:
        with self._database.begin() as connection:
            adopt_rules(connection, self._settings, tables, set(self._given).difference(without))

    def _correct_outdated_logs(self, timeout: float) -> None:
        """Takes up a new reading of each log that version 0.1.0 stored. One that fails is tried at the next start."""
        for path in [path for path, call in self._rereads.items() if call.ends_within(timeout)]:
            try:
                file = self._rereads.pop(path).result()
            except InputError as error:
                log.warning("%s. What version 0.1.0 read from it stays in force: import it again", error)
                continue
            if file is None:
                log.warning(
                    "%s has changed since version 0.1.0 read it, or was read with other options: "
                    "import it again, unless the daemon watches it",
                    path,
                )
                continue
            with self._database.begin() as connection:
                if changes := correct_log(connection, path, file):
                    log.info("read the weld log %s again after the upgrade: %s", path, changes)

    def _look_at_log(self, path: Path, at_once: bool) -> LogLook:
        signature = _signature(path)
        # A log that is still being saved looks like a shorter one, so wait for it to hold still.
        is_settled = at_once or self._seen.get(path) == signature
        if not is_settled or self._read.get(path) == signature:
            return signature, None
        try:
            file = read_log(path, self._settings)
        except InputError as error:
            return signature, error
        return signature, file if _signature(path) == signature else None

    def _follow_log(self, path: Path, signature: Signature, file: LogFile | InputError | None) -> None:
        self._seen[path] = signature
        if isinstance(file, InputError):
            self._problems[str(path)] = f"{file}{access_hint(file)}"
            # A file that is locked or out of reach can come back unchanged, so it is tried again.
            self._read[path] = None if isinstance(file.__cause__, OSError) else signature
        elif file:
            if changes := follow_log(self._database, file, path, self._settings.weld_logs):
                unread = [f"the column {each!r} is not read" for each in file.log.unread_columns]
                log.info("read the weld log %s: %s", path, "; ".join([str(changes), *file.log.gaps, *unread]))
            self._read[path] = signature
            self._problems.pop(str(path), None)

    def _look_at_tables(self, folder: Path) -> TablesLook:
        signature = _folder_signature(folder)
        if signature == self._tables and str(folder) not in self._problems:
            return signature, None
        try:
            return signature, read_tables(self._settings)
        except SettingsError as error:
            return signature, error

    def _follow_tables(self, signature: dict[Path, Signature], tables: Tables | SettingsError) -> None:
        folder = str(self._settings.acceptance_tables)
        if isinstance(tables, SettingsError):
            self._problems[folder] = f"{tables}{access_hint(tables)}"
        elif tables:
            try:
                self._adopt(tables)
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
