"""The processes that inspect films, and their heartbeats."""

import os
import socket
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, delete, insert, select, update

from weldwatch.store.tables.ledger import incidents, workers

DAEMON = "daemon"
BATCH = "batch"
"""`run --once` and `reinspect`. Like the daemon, it holds the data folder."""

_SILENCE = timedelta(seconds=60)


@dataclass(frozen=True, kw_only=True)
class WorkerRow:
    name: str
    host: str
    pid: int
    data: str
    device: str | None
    model: str | None
    started_at: datetime
    seen_at: datetime
    stopped: bool
    films_at_once: int = 1

    def is_alive(self, now: datetime) -> bool:
        if self.stopped or now - self.seen_at > _SILENCE:
            return False
        return self.host != socket.gethostname() or _exists(self.pid)


def save_worker(connection: Connection, worker: WorkerRow) -> None:
    if not connection.execute(update(workers).where(workers.c.name == worker.name), asdict(worker)).rowcount:
        connection.execute(insert(workers), asdict(worker))


def list_workers(connection: Connection) -> list[WorkerRow]:
    return [WorkerRow(**row) for row in connection.execute(select(workers).order_by(workers.c.name)).mappings()]


def retire_worker(connection: Connection, name: str) -> None:
    """Its own incidents end with it. The daemon's row stays, since it tells when the daemon last ran."""
    own = update(incidents).where(incidents.c.subject == name, incidents.c.ended_at.is_(None))
    connection.execute(own.values(ended_at=datetime.now(UTC)))
    if name in (DAEMON, BATCH):
        connection.execute(update(workers).where(workers.c.name == name).values(stopped=True))
    else:
        connection.execute(delete(workers).where(workers.c.name == name))


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
