"""A row for each process that inspects films, with its last heartbeat."""

import os
import socket
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select, update

from weldwatch.store.tables.ledger import workers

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


def mark_stopped(connection: Connection, name: str) -> None:
    connection.execute(update(workers).where(workers.c.name == name).values(stopped=True))


def delete_worker(connection: Connection, name: str) -> None:
    connection.execute(delete(workers).where(workers.c.name == name))


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
