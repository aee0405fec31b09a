"""Decides how many films, and which, may be in the inspecting process together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from weldwatch.config import Settings
from weldwatch.machine import usable_memory_gb

# From the peaks in docs/performance.md, rounded up.
_MODEL_GB = 0.7
_FILM_GB = 0.6
_SHARE_OF_MEMORY = 0.75
"""The rest is for the daemon, its pages and the system."""


def films_at_once(settings: Settings) -> int:
    """The setting, or else as many as the cores and the memory allow.

    It does not go by what is free at this moment, or one busy minute at the start would slow the next months.
    """
    if settings.films_at_once:
        return settings.films_at_once
    room_gb = min(settings.film_memory_gb, usable_memory_gb() * _SHARE_OF_MEMORY) - _MODEL_GB
    return max(1, min(settings.parallel_films, int(room_gb / _FILM_GB)))


@dataclass(eq=False)
class Slot:
    """One film's place in the process."""

    alone: bool
    number: int = -1
    had_company: bool = False


class Slots:
    """Hands out slots in the order of asking, so that a film that must be alone is not kept waiting for ever."""

    def __init__(self, count: int) -> None:
        self._numbers = set(range(count))
        self._changed = threading.Condition()
        self._waiting: list[Slot] = []
        self._taken: list[Slot] = []

    @contextmanager
    def take(self, *, alone: bool) -> Iterator[Slot]:
        slot = Slot(alone)
        with self._changed:
            self._waiting.append(slot)
            self._changed.wait_for(lambda: self._waiting[0] is slot and self._has_room_for(slot))
            slot.number = min(self._numbers - {each.number for each in self._taken})
            self._taken.append(self._waiting.pop(0))
            for each in self._taken:
                each.had_company |= len(self._taken) > 1
            self._changed.notify_all()
        try:
            yield slot
        finally:
            with self._changed:
                self._taken.remove(slot)
                self._changed.notify_all()

    def _has_room_for(self, slot: Slot) -> bool:
        if not self._taken:
            return True
        return len(self._taken) < len(self._numbers) and not any(each.alone for each in (slot, *self._taken))
