"""Simulated records, and the mark on a data folder that holds them."""

import hashlib
from datetime import datetime

from weldwatch.config.storage import StorageSettings
from weldwatch.domain import Inspection
from weldwatch.records.assessing import record_inspection
from weldwatch.store.database import Connection
from weldwatch.store.originals import add_film_without_original, holds_film_without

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
    return holds_film_without(connection, NAME_MARK)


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
    """Records a film that has a result but no original, like one whose pixels were pruned."""
    seen_at = seen_at or digitized_at
    sha256 = hashlib.sha256(f"{name} {digitized_at}".encode()).hexdigest()
    film_id = add_film_without_original(connection, _SOURCE, name, sha256, digitized_at, seen_at, backlog)
    record_inspection(connection, film_id, sha256, inspection, pictures_key, seen_at)
    return film_id
