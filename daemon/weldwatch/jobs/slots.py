"""Decides which films may be in the inspector together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class Turn:
    alone: bool
    lane: int = -1
    had_company: bool = False


class Turns:
    """First come, first served, so that a film that must be alone is not kept waiting for ever."""

    def __init__(self, lanes: int) -> None:
        self._lanes = set(range(lanes))
        self._changed = threading.Condition()
        self._waiting: list[Turn] = []
        self._inside: list[Turn] = []

    @contextmanager
    def take(self, *, alone: bool) -> Iterator[Turn]:
        turn = Turn(alone)
        with self._changed:
            self._waiting.append(turn)
            self._changed.wait_for(lambda: self._waiting[0] is turn and self._has_room_for(turn))
            turn.lane = min(self._lanes - {each.lane for each in self._inside})
            self._inside.append(self._waiting.pop(0))
            for each in self._inside:
                each.had_company |= len(self._inside) > 1
            self._changed.notify_all()
        try:
            yield turn
        finally:
            with self._changed:
                self._inside.remove(turn)
                self._changed.notify_all()

    def _has_room_for(self, turn: Turn) -> bool:
        if not self._inside:
            return True
        return len(self._inside) < len(self._lanes) and not any(each.alone for each in (turn, *self._inside))
