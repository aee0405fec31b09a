"""Simulated records, and the mark on a data folder that holds them."""

import hashlib
from datetime import datetime

from sqlalchemy import Connection, insert, select

from weldwatch.config.storage import StorageSettings
from weldwatch.domain import FileState, Inspection
from weldwatch.store.results import record_inspection
from weldwatch.store.tables.ledger import films

NAME_MARK = "simulated"
"""In the name of every simulated file."""
_FOLDER_MARK = "SIMULATED.txt"
_SOURCE = "/simulated-history"


def is_simulated(settings: StorageSettings) -> bool:
    return settings.database_url is None and (settings.data / _FOLDER_MARK).is_file()


def mark_simulated(settings: StorageSettings) -> None:
    (settings.data / _FOLDER_MARK).write_text(
        "Every film, weld, welder and review here is simulated. `weldwatch demo` replaces them all.\n"
    )


def holds_real_films(connection: Connection) -> bool:
    real = select(films.c.id).where(~films.c.relative_path.contains(NAME_MARK), films.c.sha256.is_not(None))
    return connection.scalar(real.limit(1)) is not None


def add_simulated_film(
    connection: Connection,
    name: str,
    inspection: Inspection,
    digitized_at: datetime,
    *,
    seen_at: datetime | None = None,
    pictures_key: str | None = None,
    backlog: bool = False,
) -> int:
    """A film that has a result but no original, like one whose pixels were pruned."""
    seen_at = seen_at or digitized_at
    sha256 = hashlib.sha256(f"{name} {digitized_at}".encode()).hexdigest()
    film_id: int = connection.execute(
        insert(films).returning(films.c.id),
        {
            "source": _SOURCE,
            "path": f"{_SOURCE}/{name}",
            "relative_path": name,
            "sha256": sha256,
            "state": FileState.INSPECTED,
            "backlog": backlog,
            "digitized_at": digitized_at,
            "first_seen_at": seen_at,
            "changed_at": seen_at,
            "pruned_at": seen_at,
        },
    ).scalar_one()
    record_inspection(connection, film_id, sha256, inspection, pictures_key, seen_at)
    return film_id
