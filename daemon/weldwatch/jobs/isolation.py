"""Keeps the inspecting process alive, and within its time and memory."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import psutil

from weldwatch.config import Settings
from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Inspection, Pictures
from weldwatch.errors import ModelError, StoppingError
from weldwatch.jobs.child import Fault, Ready, load_inspector, serve
from weldwatch.jobs.slots import Turn, Turns

log = logging.getLogger(__name__)

LOAD_TIMEOUT_S = 300
NICENESS = 10
"""The inspector yields to this process, which serves the pages that people wait for."""
_WATCH_EVERY_S = 0.1


class CrashError(Exception):
    """The process died, hung, outgrew its memory or raised an error. The message says which."""


class SharedCrashError(Exception):
    """It failed with several films inside, so none can be blamed until it has been tried alone."""


@dataclass(frozen=True)
class Place:
    """A film's lane in a process whose model has loaded."""

    ready: Ready
    turn: Turn
    child: "_Child"


class IsolatedInspector:
    """Several films at once. Only a film that was alone is blamed for a crash."""

    def __init__(self, settings: Settings, stop: threading.Event) -> None:
        self._settings = settings
        self._stop = stop
        self._turns = Turns(settings.parallel_films)
        self._loading = threading.Lock()
        self._closed = False
        self._child = _Child(settings)
        self.ready: Ready | None = None
        """From the last time that the model loaded."""

    @contextmanager
    def reserve(self, *, alone: bool = False) -> Iterator[Place]:
        """Waits for its turn and for the model. Raises ModelError if that does not load."""
        with self._turns.take(alone=alone) as turn:
            with self._loading:
                if self._stop.is_set():
                    raise StoppingError
                if self._child.is_spent:
                    self._child = _Child(self._settings)
                child = self._child
                if child.ready is None:
                    try:
                        child.ready = cast(Ready, self._answer(child, 0, LOAD_TIMEOUT_S, patient=False))
                    except CrashError as error:
                        raise ModelError(f"the inspector did not start: {error}") from None
                self.ready = child.ready
            yield Place(child.ready, turn, child)

    def inspect(self, place: Place, path: Path, hints: FilmHints) -> tuple[Inspection, Pictures]:
        """Raises CrashError, ModelError if the model or its device failed, or SharedCrashError for either."""
        seconds, lane = self._settings.film_timeout_seconds, place.turn.lane
        with suppress(ConnectionError):
            place.child.pipes[lane].send((path, hints, seconds))
        try:
            return cast(tuple[Inspection, Pictures], self._answer(place.child, lane, seconds, patient=True))
        except (CrashError, ModelError) as error:
            if place.turn.had_company:
                raise SharedCrashError(str(error)) from None
            raise

    def close(self) -> None:
        self._closed = True
        self._child.kill()

    def _answer(self, child: "_Child", lane: int, seconds: float, *, patient: bool) -> Any:
        """A patient wait goes on during shutdown, until `close`."""
        deadline = time.monotonic() + seconds
        limit_gb = self._settings.film_memory_gb
        try:
            while not child.pipes[lane].poll(_WATCH_EVERY_S):
                if self._stop.is_set() and not patient:
                    raise StoppingError
                if time.monotonic() > deadline:
                    raise CrashError(f"it took longer than {seconds:g} s")
                if child.memory_gb() > limit_gb:
                    raise CrashError(f"it needed more than {limit_gb:g} GB of memory (film_memory_gb)")
            answer = child.pipes[lane].recv()
        except (EOFError, OSError):
            if self._closed:
                raise StoppingError from None
            raise CrashError(child.cause_of_death()) from None
        except (CrashError, StoppingError):
            child.kill()
            raise
        if isinstance(answer, Fault):
            child.kill()
            log.log(logging.ERROR if patient else logging.DEBUG, answer.message, extra={"trace": answer.trace})
            raise (ModelError if patient and answer.of_model else CrashError)(answer.message)
        return answer


class _Child:
    def __init__(self, settings: Settings) -> None:
        # The new process enters this one's folder, which after sudo may be closed to this user.
        if not os.access(Path.cwd(), os.X_OK):
            os.chdir("/")
        # A fork of a process with threads can hang.
        context = multiprocessing.get_context("spawn")
        self.pipes, theirs = zip(*(context.Pipe() for _ in range(settings.parallel_films)), strict=True)
        needed = InspectionSettings(**settings.model_dump(include=set(InspectionSettings.model_fields)))
        self._process = context.Process(target=serve, args=(theirs, load_inspector, needed), name="inspector")
        self._process.start()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid or 0, os.nice(0) + NICENESS)
        for pipe in theirs:
            pipe.close()
        self._reaping = threading.Lock()
        self._killed = False
        self.ready: Ready | None = None

    @property
    def is_spent(self) -> bool:
        """One that died while loading still has its reason to tell."""
        return self._killed or (self.ready is not None and not self._process.is_alive())

    def memory_gb(self) -> float:
        try:
            return psutil.Process(self._process.pid).memory_info().rss / 1e9
        except psutil.Error:
            return 0.0

    def kill(self) -> None:
        self._killed = True
        self._process.kill()
        self._reap()

    def cause_of_death(self) -> str:
        code = self._reap()
        self.kill()
        return f"it crashed ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})"

    def _reap(self) -> int:
        with self._reaping:
            self._process.join(5)
            return self._process.exitcode or 0
