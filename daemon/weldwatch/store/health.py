"""How the installation is doing, read from the records alone."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any

from sqlalchemy import Connection, func, select

from weldwatch.domain import FileState
from weldwatch.store.database import Database
from weldwatch.store.incidents import OUTAGES, Incident, open_incidents
from weldwatch.store.line import line_length
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import inspections
from weldwatch.store.workers import BATCH, DAEMON, Worker, list_workers

_FAILURES_SHOWN = 10
_WAITING_ARRIVAL = (films.c.state == FileState.WAITING, films.c.backlog.is_(False))


class Level(IntEnum):
    """The values are the exit codes that monitors expect."""

    OK = 0
    WARNING = 1
    CRITICAL = 2

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, kw_only=True)
class Failure:
    id: int
    path: str
    reason: str
    changed_at: datetime


@dataclass(frozen=True, kw_only=True)
class Health:
    at: datetime
    counts: dict[FileState, int]
    arrivals_waiting: int
    """Waiting films that are not backlog."""
    in_line: int
    last_inspected_at: datetime | None
    workers: list[Worker]
    incidents: list[Incident]
    recent_failures: list[Failure]

    @property
    def running(self) -> bool:
        return any(worker.name == DAEMON for worker in self.live_workers)

    @property
    def live_workers(self) -> list[Worker]:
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
        """Not where films have only ever been inspected with `run --once`."""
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
        counts = {  # noqa: C416 - a Result has keys(), so dict() would take it for a mapping
            state: count
            for state, count in connection.execute(select(films.c.state, func.count()).group_by(films.c.state))
        }
        failures = connection.execute(
            select(films.c.id, films.c.path, films.c.reason, films.c.changed_at)
            .where(films.c.state == FileState.FAILED)
            .order_by(films.c.changed_at.desc())
            .limit(_FAILURES_SHOWN)
        ).mappings()
        return Health(
            at=datetime.now(UTC),
            recent_failures=[Failure(**row) for row in failures],
            counts={state: counts.get(state, 0) for state in FileState},
            arrivals_waiting=connection.execute(select(func.count()).where(*_WAITING_ARRIVAL)).scalar_one(),
            in_line=line_length(connection),
            last_inspected_at=connection.scalar(
                select(inspections.c.inspected_at).order_by(inspections.c.id.desc()).limit(1)
            ),
            workers=list_workers(connection),
            incidents=open_incidents(connection),
        )


def arrivals_waiting_since(connection: Connection, moment: datetime) -> int:
    """New films that were copied before this moment and still have no result."""
    query = select(func.count()).where(*_WAITING_ARRIVAL, films.c.copied_at < moment)
    return connection.execute(query).scalar_one()


def failures_since(connection: Connection, moment: datetime) -> list[str]:
    """Path and reason of each new film that has failed since, the newest first."""
    rows = connection.execute(
        select(films.c.path, films.c.reason)
        .where(films.c.state == FileState.FAILED, films.c.backlog.is_(False), films.c.changed_at >= moment)
        .order_by(films.c.changed_at.desc())
    )
    return [f"{path}: {reason}" for path, reason in rows]


def _plain(value: Worker | Incident | Failure) -> dict[str, Any]:
    return {name: field.isoformat() if isinstance(field, datetime) else field for name, field in asdict(value).items()}
