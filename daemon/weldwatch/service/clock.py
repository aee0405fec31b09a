"""The time that reports go by: the server's, unless a witness says that its clock has leapt ahead."""

import time
from datetime import UTC, datetime, timedelta

from weldwatch.config.storage import StorageSettings
from weldwatch.reports.wording import duration
from weldwatch.service.notes import boot_time, note_boot_time
from weldwatch.store.database import Database
from weldwatch.store.reports import database_time, schedule_time

_LEAP = timedelta(hours=1)
# A virtual machine that was paused looks just the same, and its clock is right.
_LONGEST_DOUBT = timedelta(days=1)
_DRIFT = timedelta(minutes=1)


class ReportClock:
    """The witnesses are the time since the machine started, which nobody can set, and PostgreSQL's clock."""

    def __init__(self, database: Database, settings: StorageSettings) -> None:
        self._database, self._settings = database, settings
        self._booted_at = boot_time(settings)
        self._doubted_at: timedelta | None = None
        self.doubt: str | None = None
        """As of the last `now`."""

    def now(self) -> datetime:
        with self._database.connect() as connection:
            reached, witnesses = schedule_time(connection), [database_time(connection)]
        wall, uptime = _wall(), _uptime()
        witnesses.append(self._booted_at and self._booted_at + uptime)
        # A witness that is behind the reports already written is wrong itself.
        behind = [each for each in witnesses if each and reached and reached - _LEAP < each < wall - _LEAP]
        self._doubted_at = (uptime if self._doubted_at is None else self._doubted_at) if behind else None
        if self._doubted_at is not None and uptime - self._doubted_at < _LONGEST_DOUBT:
            self.doubt = (
                f"the server's clock seems {duration(wall - max(behind))} ahead, so reports keep to the earlier time. "
                "Set the clock right. If it is right, reports go by it again within a day"
            )
            return max(behind)
        self.doubt = None
        # Never back, or a clock that was behind for a while would seem to leap when it is set right.
        if self._booted_at is None or wall - uptime > self._booted_at + _DRIFT:
            self._booted_at = wall - uptime
            note_boot_time(self._settings, self._booted_at)
        return wall


def _wall() -> datetime:
    return datetime.now(UTC)


def _uptime() -> timedelta:
    """Unlike the monotonic clock, it runs on while the machine sleeps."""
    return timedelta(seconds=time.clock_gettime(time.CLOCK_BOOTTIME))
