"""Calls functions elsewhere: in a thread, so that a mount that hangs holds up nothing else, or in other processes."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_NOTICE_STOP_S = 0.1
_forked_work: Callable[[Any], Any]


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


def forked_map(work: Callable[[Any], T], items: Iterable[Any], processes: int) -> Iterator[T]:
    """Like `map`, in copies of this process, which must have no other thread. It runs only a little ahead."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(processes, get_context("fork"), _start_fork, (work,)) as pool:
        coming: deque[Future[T]] = deque()
        for item in items:
            coming.append(pool.submit(_work_in_fork, item))
            if len(coming) > 2 * processes:
                yield coming.popleft().result()
        yield from (each.result() for each in coming)


def follow_parent() -> None:
    """Makes a child process leave Ctrl-C to its parent, and die with it."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _start_fork(work: Callable[[Any], Any]) -> None:
    global _forked_work
    _forked_work = work
    follow_parent()


def _work_in_fork(item: Any) -> Any:
    return _forked_work(item)
