"""The daemon's chores: checks of the disk and of waiting films, and tidying the archive. Each is one pass."""

import logging
import shutil
from datetime import UTC, datetime, timedelta

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.incidents import IncidentKind
from weldwatch.monitoring.alarms import Alarms
from weldwatch.records.retention import prune_originals
from weldwatch.store.database import Database
from weldwatch.store.ledger_counts import arrivals_waiting_since, failures_since

log = logging.getLogger(__name__)

_FAILURES_WINDOW = timedelta(hours=1)
# An alarm ends only well clear of its limit, or a value near it would send alert after alert.
_DISK_MARGIN = 1.25
_WAIT_MARGIN = 0.5


def check_disk(settings: Settings, alarms: Alarms) -> None:
    standing = alarms.subjects(IncidentKind.LOW_DISK)
    messages = {}
    for folder in {each.stat().st_dev: each for each in (settings.archive_folder, settings.data)}.values():
        free_gb = shutil.disk_usage(folder).free / 1e9
        if free_gb < settings.low_disk_gb * (_DISK_MARGIN if str(folder) in standing else 1):
            messages[str(folder)] = f"{free_gb:.1f} GB are free for {folder}"
    alarms.set_all(IncidentKind.LOW_DISK, messages)


def check_films(settings: Settings, database: Database, alarms: Alarms, now: datetime) -> None:
    minutes = settings.backlog_alert_minutes * (_WAIT_MARGIN if alarms.subjects(IncidentKind.PILING_UP) else 1)
    with database.connect() as connection:
        late = arrivals_waiting_since(connection, now - timedelta(minutes=minutes))
        failures = failures_since(connection, now - _FAILURES_WINDOW)
    waiting = f"new films that have waited more than {minutes:g} minutes: {late}"
    alarms.set(IncidentKind.PILING_UP, "", waiting if late else None)
    failed = f"{len(failures)} in the last hour, the latest {failures[0]}" if failures else None
    alarms.set(IncidentKind.FAILURES, "", failed)


def tidy_archive(settings: Settings, database: Database, archive: Archive) -> None:
    archive.discard_drafts()
    if settings.keep_originals_days:
        now = datetime.now(UTC)
        copied_before = now - timedelta(days=settings.keep_originals_days)
        if pruned := prune_originals(database, archive, copied_before, now):
            log.info("pruned archived originals", extra={"count": pruned})
