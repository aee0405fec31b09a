"""Keeps the inspecting process alive, and within its time and memory."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import psutil

from weldwatch.config import Settings
from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Inspection, Pictures
from weldwatch.errors import ModelError, StoppingError
from weldwatch.jobs.child import Fault, LoadedModel, load_inspector, serve
from weldwatch.jobs.slots import Slot, Slots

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
class Reservation:
    """Room for one film in a process whose model has loaded."""

    model: LoadedModel
    inspect: Callable[[Path, FilmHints], tuple[Inspection, Pictures]]
    """Raises CrashError, ModelError if the model or its device failed, or SharedCrashError for either."""


class IsolatedInspector:
    """Inspects several films at once in a child process. Only a film that was alone is blamed for a crash."""

    def __init__(self, settings: Settings, stop: threading.Event) -> None:
        self._settings = settings
        self._stop = stop
        self._slots = Slots(settings.parallel_films)
        self._loading = threading.Lock()
        self._closed = False
        self._child = _Child(settings)
        self.model_folder = settings.model
        self.model: LoadedModel | None = None
        """From the last time that it loaded."""

    @contextmanager
    def reserve(self, *, alone: bool = False) -> Iterator[Reservation]:
        """Waits for a free slot and for the model. Raises ModelError if that does not load."""
        with self._slots.take(alone=alone) as slot:
            with self._loading:
                if self._stop.is_set():
                    raise StoppingError
                if self._child.is_spent:
                    self._child = _Child(self._settings)
                child = self._child
                if child.model is None:
                    try:
                        child.model = cast(LoadedModel, self._answer(child, 0, LOAD_TIMEOUT_S, is_film=False))
                    except CrashError as error:
                        raise ModelError(f"the inspector did not start: {error}") from None
                self.model = child.model
            yield Reservation(child.model, partial(self._inspect, child, slot))

    def close(self) -> None:
        self._closed = True
        self._child.kill()

    def _inspect(self, child: "_Child", slot: Slot, path: Path, hints: FilmHints) -> tuple[Inspection, Pictures]:
        seconds = self._settings.film_timeout_seconds
        with suppress(ConnectionError):
            child.pipes[slot.number].send((path, hints, seconds))
        try:
            return cast(tuple[Inspection, Pictures], self._answer(child, slot.number, seconds, is_film=True))
        except (CrashError, ModelError) as error:
            if slot.had_company:
                raise SharedCrashError(str(error)) from None
            raise

    def _answer(self, child: "_Child", pipe: int, seconds: float, *, is_film: bool) -> Any:
        """Waits for the child's next message. The wait for a film goes on during shutdown, until `close`."""
        deadline = time.monotonic() + seconds
        limit_gb = self._settings.film_memory_gb
        try:
            while not child.pipes[pipe].poll(_WATCH_EVERY_S):
                if self._stop.is_set() and not is_film:
                    raise StoppingError
                if time.monotonic() > deadline:
                    raise CrashError(f"it took longer than {seconds:g} s")
                if child.memory_gb() > limit_gb:
                    raise CrashError(f"it needed more than {limit_gb:g} GB of memory (film_memory_gb)")
            answer = child.pipes[pipe].recv()
        except (EOFError, OSError):
            if self._closed:
                raise StoppingError from None
            raise CrashError(child.cause_of_death()) from None
        except (CrashError, StoppingError):
            child.kill()
            raise
        if isinstance(answer, Fault):
            child.kill()
            log.log(logging.ERROR if is_film else logging.DEBUG, answer.message, extra={"trace": answer.trace})
            raise (ModelError if is_film and answer.of_model else CrashError)(answer.message)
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
        self.model: LoadedModel | None = None

    @property
    def is_spent(self) -> bool:
        """Whether a new one is needed. One that died while loading still has its reason to tell."""
        return self._killed or (self.model is not None and not self._process.is_alive())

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
