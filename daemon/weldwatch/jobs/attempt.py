"""Runs one job: inspects its film, and decides from how that went what to record."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from weldwatch.archive.films import Archive
from weldwatch.assessment.parting import Place, pictures_by_place
from weldwatch.config import Settings
from weldwatch.domain import FileState, FilmHints, Inspection, ModelStamp, Pictures
from weldwatch.errors import ModelError, StoppingError
from weldwatch.imaging.formats.page import NOT_A_SCAN
from weldwatch.incidents import IncidentKind
from weldwatch.inspection.hints import film_hints
from weldwatch.jobs import outcomes
from weldwatch.jobs.inspectors import Inspectors
from weldwatch.jobs.isolation import CrashError, Reservation, SharedCrashError
from weldwatch.jobs.loops import OUTAGE_PAUSE_S
from weldwatch.monitoring.alarms import Alarms
from weldwatch.reasons import Reason, Why
from weldwatch.records.assessing import pore_limit_mm
from weldwatch.store import entering, jobs
from weldwatch.store.database import DATABASE_OUTAGES, Connection, Database
from weldwatch.store.jobs import Job, JobId
from weldwatch.store.shares import share_settings

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

MOST_STARTS = 12
"""Far more than `film_tries`, since a power cut or a kill interrupts innocent films too."""
MODEL_RETRY_S = 30
_MODEL_RELOAD_S = 15


class JobRunner:
    """Runs several jobs at once, a thread each, so that films are recorded while others are inspected."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        database: Database,
        archive: Archive,
        inspectors: Inspectors,
        alarms: Alarms,
        stop: threading.Event,
    ) -> None:
        self._name, self._settings, self._database, self._archive = name, settings, database, archive
        self._inspectors, self._alarms, self._stop = inspectors, alarms, stop
        self._inspected = 0
        self._inspected_at_fault: dict[int, int] = {}
        self.advanced_at = time.monotonic()

    def run(self, job_id: JobId) -> None:
        """Returns once the job is done or replaced, or if the model does not load. Raises StoppingError."""
        self.advanced_at = time.monotonic()
        try:
            while job := self._write(_job_to_inspect, job_id):
                self._try(job)
        except ModelError as error:
            self._alarms.set(IncidentKind.INSPECTOR_DOWN, self._name, str(error))
            self._stop.wait(_MODEL_RELOAD_S)
        self.advanced_at = time.monotonic()

    def _try(self, job: Job) -> None:
        try:
            # A film that has started before may be what ended that try.
            with self._inspectors.reserve(alone=job.starts > 0 or job.film_id in self._inspected_at_fault) as reserved:
                result = self._inspect(job, reserved)
            if result and result[0].pages:
                self._record(job, *result)
            elif result and result[0].reason == NOT_A_SCAN and job.state == FileState.WAITING:
                self._write(outcomes.record_not_a_film, job, result[0].reasons[0])
            elif result:
                self._record_unreadable(job, result[0])
        except (StoppingError, ModelError):
            raise
        except CrashError as error:
            self._record_crash(job, str(error))
        except Exception as error:
            log.exception("could not record a film", extra=_about(job))
            self._record_crash(job, f"its result could not be recorded ({type(error).__name__})")

    def _inspect(self, job: Job, reserved: Reservation) -> tuple[Inspection, Pictures] | None:
        """None if there is nothing more to record of this try."""
        if job.starts >= MOST_STARTS:
            self._fail(job, Why.DAEMON_DIED(starts=job.starts), reserved.model.stamp)
            return None
        hints = self._write(self._start, job)
        if hints is None:
            return None
        self.advanced_at = time.monotonic()
        try:
            result = reserved.inspect(self._archive.original(job.sha256), hints)
        except StoppingError:
            self._write(jobs.count_start, job.id, -1)
            raise
        except SharedCrashError as error:
            log.warning("to be tried alone", extra=_about(job, cause=str(error)))
            return None
        except ModelError as error:
            self._record_model_fault(job, str(error))
            return None
        self._inspected += bool(result[0].pages)
        self._inspected_at_fault.pop(job.film_id, None)
        self._alarms.set(IncidentKind.INSPECTOR_DOWN, self._name, None)
        return result

    def _start(self, connection: Connection, job: Job) -> FilmHints | None:
        """Counts the start before the pixels are touched, since a film may take the whole machine down."""
        if not jobs.count_start(connection, job.id):
            return None
        hints = film_hints(share_settings(connection, job.source, self._settings))
        return replace(hints, pore_limit_mm=pore_limit_mm(connection, job.film_id))

    def _record(self, job: Job, inspection: Inspection, pictures: Pictures) -> None:
        key = self._through_outages(lambda: self._archive.save_pictures(pictures))
        own_keys: dict[Place | None, str] = {
            place: self._through_outages(partial(self._archive.save_pictures, own))
            for place, own in pictures_by_place(inspection, pictures).items()
        }
        if self._write(outcomes.record_result, job, inspection, key, own_keys):
            log.info("inspected", extra=_about(job, status=inspection.status, seconds=round(inspection.seconds, 2)))

    def _record_unreadable(self, job: Job, inspection: Inspection) -> None:
        """Gives the file time to complete, and fails it if it is still the same afterwards."""
        intact = self._through_outages(lambda: self._archive.is_intact(job.sha256))
        reason = next(iter(inspection.reasons), Why.UNREADABLE(cause="unreadable")) if intact else Why.COPY_DAMAGED()
        wait = timedelta(seconds=self._settings.damaged_wait_seconds)
        if not intact:
            self._write(entering.distrust_copy, job.film_id, job.sha256)
        if wait and job.state == FileState.WAITING and job.reason is None:
            self._write(outcomes.retry_when_complete, job, reason, wait)
        else:
            self._fail(job, reason, inspection.model)

    def _record_model_fault(self, job: Job, cause: str) -> None:
        """Blames the film only if the model has served another since it last failed on this one."""
        if self._inspected > self._inspected_at_fault.get(job.film_id, self._inspected):
            raise CrashError(cause)
        self._inspected_at_fault[job.film_id] = self._inspected
        self._alarms.set(IncidentKind.INSPECTOR_DOWN, self._name, cause)
        self._write(outcomes.retry_after_model_fault, job, timedelta(seconds=MODEL_RETRY_S))

    def _record_crash(self, job: Job, cause: str) -> None:
        tries = job.crashes + 1
        log.warning("try failed", extra=_about(job, cause=cause) | {"try": tries})
        if tries >= self._settings.film_tries and (model := self._inspectors.model):
            reason = Why.FAILED_ONCE(cause=cause) if tries == 1 else Why.FAILED_REPEATEDLY(tries=tries, cause=cause)
            self._fail(job, reason, model.stamp)
        else:
            self._write(outcomes.retry_after_crash, job)

    def _fail(self, job: Job, reason: Reason, model: ModelStamp) -> None:
        if self._write(outcomes.record_failure, job, reason, model):
            log.warning("failed", extra=_about(job, reason=reason.text))

    def _write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def transaction() -> T:
            with self._database.begin() as connection:
                return change(connection, *args, **kwargs)

        return self._through_outages(transaction)

    def _through_outages(self, action: Callable[[], T]) -> T:
        """Waits out a full disk or a lost database, which must never count against a film."""
        archive_failed = False
        while True:
            try:
                result = action()
            except DATABASE_OUTAGES:
                pass  # The heartbeat raises the alarm.
            except OSError as error:
                archive_failed = True
                self._alarms.set(IncidentKind.ARCHIVE_FAILING, self._name, self._archive.describe(error))
            else:
                if archive_failed:
                    self._alarms.set(IncidentKind.ARCHIVE_FAILING, self._name, None)
                return result
            if self._stop.wait(OUTAGE_PAUSE_S):
                raise StoppingError


def _job_to_inspect(connection: Connection, job_id: JobId) -> Job | None:
    job = jobs.find_job(connection, job_id)
    if job and outcomes.record_if_duplicate(connection, job):
        log.info("same bytes as an earlier film", extra=_about(job))
        return None
    return job


def _about(job: Job, **facts: object) -> dict[str, object]:
    return {"film": job.film_id, "path": job.path, **facts}
