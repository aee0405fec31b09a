"""The daemon's reports: the schedule that writes and mails them, and the one on a batch."""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from weldwatch.config import Settings
from weldwatch.errors import WeldwatchError, access_hint
from weldwatch.reports.due import write_due_reports
from weldwatch.reports.publishing import Publisher
from weldwatch.reports.rendering import require_pdf
from weldwatch.reports.subject import Subject
from weldwatch.service.clock import ReportClock
from weldwatch.service.mail import mail_due_reports
from weldwatch.store.database import DATABASE_OUTAGES, Database, outage_message
from weldwatch.store.report_mails import standing_error
from weldwatch.store.reports import begin_schedule

log = logging.getLogger(__name__)


class ReportSchedule:
    """Writes and mails reports on separate timers, so that a slow mail server delays no report."""

    def __init__(self, database: Database, settings: Settings, every_s: float) -> None:
        self._publisher = Publisher(database, settings)
        self._started_at = datetime.now(UTC)
        self._clock = ReportClock(database, settings)
        self._stopping = threading.Event()
        self._index_is_stale = True
        self._problems: dict[str, str | None] = {"reports": None, "mail": None}
        self._scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"coalesce": True, "max_instances": 1, "misfire_grace_time": None}
        )
        # The first run waits one interval, in which a scan finds the films that came during downtime.
        for name, task, intervals in (("reports", self._write, 1.0), ("mail", self._mail, 1.25)):
            first = self._started_at + timedelta(seconds=every_s * intervals)
            self._scheduler.add_job(self._run, "interval", (name, task), seconds=every_s, next_run_time=first)

    @property
    def problems(self) -> dict[str, str]:
        """What keeps "reports" from being written or "mail" from being sent. Empty when all is well."""
        return {name: message for name, message in self._problems.items() if message}

    def start(self) -> None:
        self._publisher.renderer.check_templates()
        if self._publisher.settings.report_pdf:
            require_pdf()
        self._started_at = self._clock.now()
        with self._publisher.database.begin() as connection:
            begin_schedule(connection, self._started_at)
            # So that a restart does not end the warning.
            self._problems["mail"] = standing_error(connection) if self._publisher.settings.mail_to else None
        # It logs every run, and warns whenever a long one makes it skip the next.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        self._scheduler.start()

    def shutdown(self, wait: bool = True) -> None:
        self._stopping.set()
        self._scheduler.shutdown(wait=wait)

    def _run(self, name: str, task: Callable[[datetime], str | None]) -> None:
        try:
            self._problems[name] = task(self._clock.now())
        except Exception as error:
            outage = isinstance(error, DATABASE_OUTAGES)
            message = outage_message(error) if outage else f"{error}{access_hint(error)}" or type(error).__name__
            if message != self._problems[name]:
                unexpected = not outage and not isinstance(error, WeldwatchError | OSError)
                log.error("%s held up: %s", name, message, exc_info=unexpected)
            self._problems[name] = message

    def _write(self, now: datetime) -> str | None:
        for _ in write_due_reports(self._publisher, now, self._started_at):
            self._index_is_stale = True
            if self._stopping.is_set():
                break
        if self._index_is_stale:
            self._publisher.write_index(now)
            self._index_is_stale = False
        return self._clock.doubt

    def _mail(self, now: datetime) -> str | None:
        return mail_due_reports(self._publisher.database, self._publisher.settings, now)


def start_schedule(database: Database, settings: Settings, every_s: float = 15) -> ReportSchedule:
    """Starts the schedule. Call it before the first scan: what arrives from now on is owed to a nightly report."""
    schedule = ReportSchedule(database, settings, every_s)
    schedule.start()
    return schedule


def write_batch_report(database: Database, settings: Settings, film_ids: Sequence[int]) -> Path:
    now = datetime.now(UTC)
    return Publisher(database, settings).publish_next(Subject.batch(film_ids, now, settings.calendar), now)
