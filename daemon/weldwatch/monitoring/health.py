"""Judges the installation's health from the records alone."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any

from weldwatch.domain import FileState
from weldwatch.incidents import OUTAGES, Incident
from weldwatch.store.database import Database
from weldwatch.store.incidents import open_incidents
from weldwatch.store.jobs import count_jobs
from weldwatch.store.ledger_counts import Failure, arrivals_waiting, files_by_state, last_inspected_at, latest_failures
from weldwatch.store.workers import BATCH, DAEMON, WorkerRow, list_workers

_FAILURES_SHOWN = 10


class Level(IntEnum):
    """The values are the exit codes that monitors expect."""

    OK = 0
    WARNING = 1
    CRITICAL = 2

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, kw_only=True)
class Health:
    at: datetime
    counts: dict[FileState, int]
    arrivals_waiting: int
    """Waiting films that are not backlog."""
    in_line: int
    last_inspected_at: datetime | None
    workers: list[WorkerRow]
    incidents: list[Incident]
    recent_failures: list[Failure]

    @property
    def running(self) -> bool:
        return any(worker.name == DAEMON for worker in self.live_workers)

    @property
    def live_workers(self) -> list[WorkerRow]:
        return [worker for worker in self.workers if worker.is_alive(self.at)]

    @property
    def device(self) -> str | None:
        """The daemon's, or that of the last run if none is running."""
        known = (worker for worker in self.workers if worker.device and worker.name in (DAEMON, BATCH))
        newest = max(known, key=lambda worker: worker.seen_at, default=None)
        return newest.device if newest else None

    @property
    def problems(self) -> list[str]:
        """The worst first."""
        ranked = sorted(self.incidents, key=lambda incident: incident.kind not in OUTAGES)
        found = [f"{incident.kind.label}: {incident.message}" for incident in ranked]
        return ["The daemon is not running", *found] if self._daemon_is_missed else found

    @property
    def level(self) -> Level:
        if self._daemon_is_missed or any(incident.kind in OUTAGES for incident in self.incidents):
            return Level.CRITICAL
        return Level.WARNING if self.incidents else Level.OK

    @property
    def _daemon_is_missed(self) -> bool:
        """Whether a daemon should be running and is not. None is owed where only `run --once` has ever run."""
        names = {worker.name for worker in self.workers}
        return not self.running and (DAEMON in names or BATCH not in names)

    def as_json(self) -> dict[str, Any]:
        return {
            "level": self.level.label,
            "running": self.running,
            "device": self.device,
            "problems": self.problems,
            "seen": sum(self.counts.values()),
            "counts": {state.value: count for state, count in self.counts.items()},
            "arrivals_waiting": self.arrivals_waiting,
            "in_line": self.in_line,
            "last_inspected_at": self.last_inspected_at and self.last_inspected_at.isoformat(),
            "workers": [_plain(worker) | {"alive": worker.is_alive(self.at)} for worker in self.workers],
            "incidents": [_plain(incident) for incident in self.incidents],
            "recent_failures": [_plain(failure) for failure in self.recent_failures],
        }


def read_health(database: Database) -> Health:
    with database.snapshot() as connection:
        return Health(
            at=datetime.now(UTC),
            counts=files_by_state(connection),
            arrivals_waiting=arrivals_waiting(connection),
            in_line=count_jobs(connection),
            last_inspected_at=last_inspected_at(connection),
            workers=list_workers(connection),
            incidents=open_incidents(connection),
            recent_failures=latest_failures(connection, _FAILURES_SHOWN),
        )


def _plain(value: WorkerRow | Incident | Failure) -> dict[str, Any]:
    return {name: field.isoformat() if isinstance(field, datetime) else field for name, field in asdict(value).items()}
