"""Who has which film open, so that two inspectors who work the queue together are given different films."""

import threading
from collections.abc import Iterable

from cachetools import TTLCache

_OPEN_SECONDS = 10 * 60
_SKIPPED_SECONDS = 60 * 60


class OpenFilms:
    """Remembers who has which film open, and which they skipped.

    Only a courtesy. It is the film's revision that stops one person from undoing another.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: TTLCache[str, int] = TTLCache(1000, _OPEN_SECONDS)
        self._skipped: TTLCache[tuple[str, int], None] = TTLCache(10_000, _SKIPPED_SECONDS)

    def open(self, name: str, film_id: int) -> None:
        with self._lock:
            self._open[name] = film_id

    def skip(self, name: str, film_id: int) -> None:
        with self._lock:
            self._skipped[name, film_id] = None

    def start_afresh(self, name: str) -> None:
        with self._lock:
            for key in [key for key in self._skipped if key[0] == name]:
                self._skipped.pop(key, None)

    def others(self, name: str) -> dict[int, str]:
        """The films that other people have open, with their names."""
        with self._lock, self._open.timer:
            return {film_id: other for other, film_id in self._open.items() if other != name}

    def first_free(self, name: str, film_ids: Iterable[int]) -> int | None:
        taken = self.others(name)
        with self._lock:
            return next((each for each in film_ids if each not in taken and (name, each) not in self._skipped), None)
