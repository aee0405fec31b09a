"""Notes outside the data folder when the daemon last ran on it, to tell an emptied folder from a new one."""

import hashlib
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from weldwatch.config.storage import StorageSettings


def note_run(settings: StorageSettings) -> None:
    # A daemon with no cache folder must still inspect.
    with suppress(OSError):
        _note(settings).parent.mkdir(parents=True, exist_ok=True)
        _note(settings).touch()


def last_run(settings: StorageSettings) -> datetime | None:
    with suppress(OSError):
        return datetime.fromtimestamp(_note(settings).stat().st_mtime, UTC)
    return None


def _note(settings: StorageSettings) -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - it never raises
    return Path(cache, "weldwatch", f"ran-{hashlib.sha256(bytes(settings.data.absolute())).hexdigest()[:16]}")
