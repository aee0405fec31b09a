"""Hands the front of the line to whichever process is free, through DBOS."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from dbos import DBOS, SetWorkflowID, WorkflowStatus

from weldwatch.config import Settings
from weldwatch.incidents import IncidentKind
from weldwatch.store.database import Database
from weldwatch.store.incidents import note_event
from weldwatch.store.line import Ticket, front_of_line
from weldwatch.store.queue_engine import queue_engine
from weldwatch.store.workers import BATCH, DAEMON, list_workers, retire_worker

_QUEUE = "films"
# Pinned, because DBOS leaves the work of any other version where it lies.
_VERSION = "1"
_ACTIVE = ("ENQUEUED", "PENDING")
_FORGOTTEN_AFTER_S = 10
_SPARE_IN_HAND = 2
"""Beside those being inspected, one being recorded and one ready. More would delay new arrivals."""


class FilmQueue:
    """Every process tops the queue up. A ticket has one workflow ID, so they cannot enqueue it twice."""

    def __init__(self, name: str, settings: Settings, database: Database, work: Callable[[Ticket], None]) -> None:
        self._name = name
        self._settings = settings
        self._database = database
        self._work = work
        self._engine = queue_engine(settings)
        self._most_in_hand: int | None = None
        self._heard: dict[str, tuple[datetime, float]] = {}
        self._unclaimed_since: dict[str, float] = {}
        self._active: set[str] = set()
        self.in_hand: set[str] = set()
        self.wake = threading.Event()
        self.moved_at = time.monotonic()
        """When the queue was last empty or different."""

    def launch(self) -> None:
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

        # The ledger counts tries. A workflow past this cap is only replaced by a new one.
        @DBOS.workflow(name="inspect_film", max_recovery_attempts=3)
        def inspect_film(film_id: int, turn: int) -> None:
            self._run(Ticket(film_id, turn))

        self._workflow = inspect_film
        DBOS.launch()
        # Until the first `top_up` has heard of the others, a limit that they have set stands.
        own = self._settings.parallel_films + _SPARE_IN_HAND
        self._queue = DBOS.register_queue(_QUEUE, worker_concurrency=own, on_conflict="never_update")

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)
        self._engine.dispose()

    def top_up(self) -> None:
        try:
            workflows = DBOS.list_workflows(load_input=False, load_output=False)
            alive = self._living_workers()
        except BaseException:
            # While the database is down nobody can be heard, so silence proves nothing.
            self._heard.clear()
            raise
        if dead := {each.executor_id or "" for each in workflows if each.status == "PENDING"} - alive.keys():
            DBOS.recover_workflows(sorted(dead))
        active = {each.workflow_id for each in workflows if each.status in _ACTIVE} - self._forgotten(workflows)
        if over := [each.workflow_id for each in workflows if each.workflow_id not in active]:
            DBOS.delete_workflows(over)
        active |= self._enqueue(active, self._fit_limit(max(alive.values())) * len(alive))
        if not active or active != self._active:
            self._active, self.moved_at = active, time.monotonic()
        if active - self.in_hand:
            DBOS.wake_queue(_QUEUE)

    def _fit_limit(self, most_lanes: int) -> int:
        """DBOS has one limit for all processes, so it suits the largest. In a smaller one, films wait their turn."""
        limit = most_lanes + _SPARE_IN_HAND
        if limit != self._most_in_hand:
            self._queue.set_worker_concurrency(limit)
            self._most_in_hand = limit
        return limit

    def _run(self, ticket: Ticket) -> None:
        self.in_hand.add(_workflow_id(ticket))
        try:
            self._work(ticket)
        finally:
            self.in_hand.discard(_workflow_id(ticket))
            self.wake.set()

    def _enqueue(self, active: set[str], capacity: int) -> set[str]:
        # With no wait set, films that another run has deferred are due too.
        due_by = datetime.now(UTC) + timedelta(days=0 if self._settings.damaged_wait_seconds else 2)
        with self._database.connect() as connection:
            tickets = front_of_line(connection, due_by, capacity)
        added = [each for each in tickets if _workflow_id(each) not in active][: max(capacity - len(active), 0)]
        for ticket in added:
            with SetWorkflowID(_workflow_id(ticket)):
                DBOS.enqueue_workflow(_QUEUE, self._workflow, ticket.film_id, ticket.turn)
        return set(map(_workflow_id, added))

    def _living_workers(self) -> dict[str, int]:
        """With their lanes. Judged by whether a heartbeat changes, so that the machines' clocks need not agree."""
        with self._database.connect() as connection:
            others = [each for each in list_workers(connection) if not each.stopped and each.name != self._name]
        now = time.monotonic()
        earlier, self._heard = self._heard, {}
        for worker in others:
            beat, heard_at = earlier.get(worker.name, (None, now))
            heard_at = heard_at if beat == worker.seen_at else now
            if now - heard_at <= self._settings.takeover_seconds:
                self._heard[worker.name] = (worker.seen_at, heard_at)
            else:
                self._bury(worker.name)
        living = {each.name: each.films_at_once for each in others if each.name in self._heard}
        return living | {self._name: self._settings.parallel_films}

    def _bury(self, name: str) -> None:
        with self._database.begin() as connection:
            retire_worker(connection, name)
            if name not in (DAEMON, BATCH):
                message = f"{name} fell silent, and its films were taken over"
                note_event(connection, IncidentKind.WORKER_LOST, name, message, datetime.now(UTC))

    def _forgotten(self, workflows: list[WorkflowStatus]) -> set[str]:
        """Ours, but not running: DBOS could not write their end, as on a full disk."""
        now = time.monotonic()
        ours = {each.workflow_id for each in workflows if (each.status, each.executor_id) == ("PENDING", self._name)}
        self._unclaimed_since = {each: self._unclaimed_since.get(each, now) for each in ours - self.in_hand}
        return {each for each, since in self._unclaimed_since.items() if now - since > _FORGOTTEN_AFTER_S}


def _workflow_id(ticket: Ticket) -> str:
    return f"film-{ticket.film_id}-turn-{ticket.turn}"
