"""What the daemon's benchmarks share. They drive the same real processes as its tests."""

import struct
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil
import psycopg
from sqlalchemy import make_url

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.film_files import jpeg
from support.lab import Lab, new_film
from weldwatch.domain import Kind
from weldwatch.simulator import photograph, simulate_film

__all__ = ["Lab", "new_film"]

_FLAWS = ([], [Kind.PORE, Kind.PORE], [], [Kind.CRACK], [Kind.LACK_OF_PENETRATION, Kind.PORE])


def simulated_shot(seed):
    """A camera's JPEG of a simulated film."""
    film = simulate_film(seed, _FLAWS[seed % len(_FLAWS)])
    return jpeg(photograph(film, seed).pixels, quality=92)


def numbered(shot, number):
    """The same picture in a file with another SHA-256, so that it is inspected and not a duplicate."""
    comment = f"simulated film {number}".encode()
    return shot[:2] + b"\xff\xfe" + struct.pack(">H", len(comment) + 2) + comment + shot[2:]


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(process):
    return sum(sum(each.cpu_times()[:2]) for each in family(process))


def memory_mb(process, members=None):
    """Give the `members` of its family where the time matters, since finding them reads every process."""
    return sum(each.memory_info().rss for each in members or family(process)) / 1e6


@contextmanager
def scratch_database(server):
    """The URL of a new database on this PostgreSQL server, or None for SQLite."""
    if not server:
        yield None
        return
    name = f"weldwatch_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
