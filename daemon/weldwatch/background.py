"""Calls a function in a thread of its own, so that a mount that hangs holds up nothing else."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

T = TypeVar("T")

_NOTICE_STOP_S = 0.1


class BackgroundCall(Generic[T]):
    """A call that may never return. It starts at once, and does not hold up the exit as an executor's would."""

    def __init__(self, name: str, work: Callable[[], T]) -> None:
        self._future: Future[T] = Future()
        self._started = time.monotonic()
        threading.Thread(target=self._run, args=(work,), name=name, daemon=True).start()

    def ends_within(self, seconds: float, stop: threading.Event | None = None) -> bool:
        """The seconds count from its start, so asking again does not wait again."""
        while not self._future.done():
            left = self._started + seconds - time.monotonic()
            if left <= 0 or (stop and stop.is_set()):
                return False
            wait([self._future], min(left, _NOTICE_STOP_S))
        return True

    def result(self) -> T:
        """Raises what the work raised."""
        return self._future.result()

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._future.set_result(work())
        except Exception as error:
            self._future.set_exception(error)
