"""How many films this process inspects side by side."""

from weldwatch.config import Settings
from weldwatch.machine import usable_memory_gb

# From the peaks in docs/performance.md, rounded up.
_MODEL_GB = 0.7
_FILM_GB = 0.6
_SHARE_OF_MEMORY = 0.75
"""The rest is for the daemon, its pages and the system."""


def films_at_once(settings: Settings) -> int:
    """Not by what is free at this moment, or one busy minute at the start would slow the next months."""
    if settings.films_at_once:
        return settings.films_at_once
    room_gb = min(settings.film_memory_gb, usable_memory_gb() * _SHARE_OF_MEMORY) - _MODEL_GB
    return max(1, min(settings.parallel_films, int(room_gb / _FILM_GB)))
