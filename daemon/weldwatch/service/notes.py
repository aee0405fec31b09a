"""Keeps the few notes that must not depend on the records, in the cache folder. The work goes on without them."""

import hashlib
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from weldwatch.archive.files import write_whole
from weldwatch.config.storage import StorageSettings

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def note_run(settings: StorageSettings) -> None:
    """Notes that the daemon runs on this data folder, to tell an emptied folder from a new one."""
    touch(_note("ran", settings))


def last_run(settings: StorageSettings) -> datetime | None:
    with suppress(OSError):
        return datetime.fromtimestamp(_note("ran", settings).stat().st_mtime, UTC)
    return None


def note_boot_time(settings: StorageSettings, booted_at: datetime) -> None:
    """Notes when the machine started, by a clock that is trusted, for the daemon's next start."""
    with suppress(OSError):
        write_whole(_note("booted", settings), f"{_BOOT_ID.read_text()}{booted_at.isoformat()}".encode())


def boot_time(settings: StorageSettings) -> datetime | None:
    """None if the machine has been started anew since the note."""
    with suppress(OSError, ValueError):
        return datetime.fromisoformat(_note("booted", settings).read_text().removeprefix(_BOOT_ID.read_text()))
    return None


def cache_folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - it never raises
    return Path(cache, "weldwatch")


def touch(note: Path) -> None:
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()


def _note(kind: str, settings: StorageSettings) -> Path:
    return cache_folder() / f"{kind}-{hashlib.sha256(bytes(settings.data.absolute())).hexdigest()[:16]}"
