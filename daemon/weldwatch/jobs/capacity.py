"""How many films this process inspects side by side."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from weldwatch.config import Settings

# From the peaks in docs/performance.md, rounded up.
_MODEL_GB = 0.7
_FILM_GB = 0.6
_SHARE_OF_MEMORY = 0.75
"""The rest is for the daemon, its pages and the system."""
_CGROUP = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")


def films_at_once(settings: Settings) -> int:
    """Not by what is free at this moment, or one busy minute at the start would slow the next months."""
    if settings.films_at_once:
        return settings.films_at_once
    machine_gb = min([psutil.virtual_memory().total, *_cgroup_limits()]) / 1e9
    room_gb = min(settings.film_memory_gb, machine_gb * _SHARE_OF_MEMORY) - _MODEL_GB
    return max(1, min(settings.lanes, int(room_gb / _FILM_GB)))


def _cgroup_limits() -> Iterator[int]:
    """A container's limit is at the top. A unit's MemoryMax is on its own group, or on a slice above it."""
    files = [_CGROUP / "memory.max", _CGROUP / "memory/memory.limit_in_bytes"]
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            if line.startswith("0::/"):
                group = Path(line.removeprefix("0::/"))
                files += [_CGROUP / folder / "memory.max" for folder in (group, *group.parents)]
    for file in files:
        # No limit is written as "max".
        with suppress(OSError, ValueError):
            yield int(file.read_text())
