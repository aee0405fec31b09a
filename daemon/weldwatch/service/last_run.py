"""Notes outside the data folder when the daemon last ran on it, to tell an emptied folder from a new one."""

import hashlib
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from weldwatch.config.storage import StorageSettings


def note_run(settings: StorageSettings) -> None:
    touch(_note(settings))


def last_run(settings: StorageSettings) -> datetime | None:
    with suppress(OSError):
        return datetime.fromtimestamp(_note(settings).stat().st_mtime, UTC)
    return None


def cache_folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - it never raises
    return Path(cache, "weldwatch")


def touch(note: Path) -> None:
    """Dates a note in the cache folder. Where that cannot be written, the work goes on without it."""
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()


def _note(settings: StorageSettings) -> Path:
    return cache_folder() / f"ran-{hashlib.sha256(bytes(settings.data.absolute())).hexdigest()[:16]}"
