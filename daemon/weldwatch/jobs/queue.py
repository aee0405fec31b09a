"""Gives the ledger's jobs to DBOS, which orders them, shares them among the workers and recovers them."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime

from dbos import DBOS, EnqueueOptions, WorkflowStatus, error

from weldwatch.config import Settings
from weldwatch.errors import StoppingError
from weldwatch.jobs.engine import queue_engine
from weldwatch.store import jobs
from weldwatch.store.database import Database
from weldwatch.store.jobs import Job, JobId
from weldwatch.store.workers import list_workers

# DBOS finds stored work by these three, and leaves that of any other version where it lies.
_QUEUE, _WORKFLOW, _VERSION = "films", "inspect_film", "1"
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_ENQUEUED_IN_A_STEP = 50
_DROPPED_AFTER_S = 10
_SPARE_JOBS = 2
"""Beside those being inspected, a worker holds one being recorded and one ready. More would delay new arrivals."""


class JobQueue:
    """One worker's side of the queue. Every worker may call `step` at once: DBOS takes each job only one time."""

    def __init__(
        self, name: str, settings: Settings, database: Database, stop: threading.Event, run: Callable[[JobId], None]
    ) -> None:
        self._name, self._database, self._run = name, database, run
        self._parallel_films = settings.parallel_films
        self._engine = queue_engine(settings, stop)
        self._closed = threading.Event()
        self._is_first_step = True
        self._limit: int | None = None
        self._claimed: set[str] = set()
        self._idle_since: dict[str, float] = {}
        self.running: set[JobId] = set()
        """In this process."""
        self.wake = threading.Event()
        """Set it when `step` has something to do."""
        self.moved_at = time.monotonic()
        """When the queue was last empty, or any worker last took or ended a job."""

    def launch(self) -> None:
        """Starts taking jobs. DBOS first takes up those that the last process of this name left."""
        DBOS(
            config={
                "name": "weldwatch",
                "system_database_engine": self._engine,
                "application_version": _VERSION,
                "executor_id": self._name,
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )

        # No cap: DBOS would count a death against every film that the worker held, not just those in the inspector.
        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def inspect_film(film_id: int, job_number: int) -> None:
            self._run_job(JobId(film_id, job_number))

        DBOS.launch()
        # Until the first `step` has heard of the other workers, a limit that they have set stands.
        own = self._parallel_films + _SPARE_JOBS
        self._queue = DBOS.register_queue(_QUEUE, worker_concurrency=own, on_conflict="never_update")

    def step(self) -> None:
        """Brings DBOS up to date with the ledger. While the database is down, it waits or raises."""
        if self._is_first_step:
            # The queue's tables may be new, as after a restore.
            with self._database.begin() as connection:
                jobs.mark_none_enqueued(connection)
            self._is_first_step = False
        workflows = DBOS.list_workflows(status=["PENDING", *_ENDED], load_output=False)
        claimed = [each for each in workflows if each.status == "PENDING"]
        ended = [each for each in workflows if each.status in _ENDED]
        self._follow_workers(claimed)
        self._clear_away(ended + self._dropped(claimed))
        # Also before enqueuing, which takes a while after a start or in a flood.
        DBOS.wake_queue(_QUEUE)
        self._enqueue_new_jobs()
        self._note_movement(claimed, ended)
        DBOS.wake_queue(_QUEUE)

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)
        self._closed.set()
        self._engine.dispose()

    def _run_job(self, job_id: JobId) -> None:
        self.running.add(job_id)
        try:
            self._run(job_id)
            return
        except StoppingError:
            pass
        finally:
            self.running.discard(job_id)
            self.wake.set()
        # Ending now would make DBOS hand out the next job. SystemExit leaves this one to be recovered, in its place.
        self._closed.wait()
        raise SystemExit

    def _enqueue_new_jobs(self) -> None:
        with self._database.connect() as connection:
            new = jobs.jobs_to_enqueue(connection, _ENQUEUED_IN_A_STEP)
        if not new:
            return
        # Offering a job again locks its row, and PostgreSQL would meanwhile hand out a less urgent one.
        held = DBOS.list_workflows(workflow_ids=[_workflow_id(job) for job in new], load_output=False)
        held_jobs = set(map(_job_of, held))
        if taken := [job.id for job in new if job.id in held_jobs or _enqueue(job)]:
            with self._database.begin() as connection:
                jobs.mark_enqueued(connection, taken)

    def _follow_workers(self, claimed: list[WorkflowStatus]) -> None:
        """Frees the jobs of workers that are gone, and fits DBOS's one limit to the largest that is left."""
        with self._database.connect() as connection:
            sizes = {each.name: each.films_at_once for each in list_workers(connection) if not each.stopped}
        sizes[self._name] = self._parallel_films
        if gone := {each.executor_id or "" for each in claimed} - sizes.keys():
            DBOS.recover_workflows(sorted(gone))
        if (limit := max(sizes.values()) + _SPARE_JOBS) != self._limit:
            self._queue.set_worker_concurrency(limit)
            self._limit = limit

    def _dropped(self, claimed: list[WorkflowStatus]) -> list[WorkflowStatus]:
        """Those claimed here that are not running: DBOS could not start them or write their end, as on a full disk."""
        now = time.monotonic()
        idle = [each for each in claimed if each.executor_id == self._name and _job_of(each) not in self.running]
        self._idle_since = {each.workflow_id: self._idle_since.get(each.workflow_id, now) for each in idle}
        return [each for each in idle if now - self._idle_since[each.workflow_id] > _DROPPED_AFTER_S]

    def _clear_away(self, workflows: list[WorkflowStatus]) -> None:
        """Deletes workflows that are over. One that left its job undone gets a successor first."""
        if workflows:
            with self._database.begin() as connection:
                for job_id in sorted(map(_job_of, workflows)):
                    jobs.replace_job(connection, job_id)
            DBOS.delete_workflows([each.workflow_id for each in workflows])

    def _note_movement(self, claimed: list[WorkflowStatus], ended: list[WorkflowStatus]) -> None:
        before, self._claimed = self._claimed, {each.workflow_id for each in claimed}
        is_empty = not (claimed or DBOS.list_workflows(status="ENQUEUED", limit=1, load_input=False, load_output=False))
        if is_empty or ended or before != self._claimed:
            self.moved_at = time.monotonic()


def _enqueue(job: Job) -> bool:
    """False while DBOS has a film of the same bytes and rank, which must finish first to become the original."""
    options: EnqueueOptions = {
        "queue_name": _QUEUE,
        "workflow_name": _WORKFLOW,
        "app_version": _VERSION,
        "workflow_id": _workflow_id(job),
        # DBOS counts from 1.
        "priority": job.priority + 1,
    }
    if (delay := (job.due_at - datetime.now(UTC)).total_seconds()) > 0:
        options["delay_seconds"] = delay
    else:
        options["deduplication_id"] = f"{job.priority}-{job.sha256}"
    try:
        DBOS.enqueue_workflow_with_options(options, *job.id)
    except error.DBOSQueueDeduplicatedError:
        return False
    return True


def _workflow_id(job: Job) -> str:
    return f"film-{job.film_id}-job-{job.job_number}"


def _job_of(workflow: WorkflowStatus) -> JobId:
    # No film has the ID 0, so a workflow whose input cannot be read is only deleted.
    return JobId(*workflow.input["args"]) if workflow.input else JobId(0, 0)
