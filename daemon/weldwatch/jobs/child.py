"""The code that runs inside the inspecting process. Only here are the networks loaded."""

import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from weldwatch.background import follow_parent
from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Inspection, ModelStamp, Pictures
from weldwatch.errors import ModelError, WeldwatchError, access_hint


class Inspects(Protocol):
    @property
    def device(self) -> str: ...

    @property
    def stamp(self) -> ModelStamp: ...

    def inspect(self, path: Path, hints: FilmHints) -> tuple[Inspection, Pictures]: ...


InspectorFactory = Callable[[InspectionSettings], Inspects]


class LoadedModel(NamedTuple):
    device: str
    stamp: ModelStamp


class Fault(NamedTuple):
    message: str
    trace: str
    of_model: bool


def load_inspector(settings: InspectionSettings) -> Inspects:
    from weldwatch.inspection.inspector import Inspector

    inspector = Inspector(settings)
    inspector.warm_up()
    return inspector


def serve(pipes: Sequence["Connection[Any, Any]"], factory: InspectorFactory, settings: InspectionSettings) -> None:
    """Inspects the films that come down the pipes, a thread each.

    The parent ends this process after any fault, since a GPU that has failed once may fail again.
    """
    _yield_to_parent()
    with suppress(ConnectionError):
        try:
            inspector = factory(settings)
        except Exception as error:
            pipes[0].send(_fault(error))
            return
        pipes[0].send(LoadedModel(inspector.device, inspector.stamp))
        busy: set[int] = set()
        threads = [threading.Thread(target=_serve_pipe, args=(pipe, inspector, busy)) for pipe in pipes]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


def _serve_pipe(pipe: "Connection[Any, Any]", inspector: Inspects, busy: set[int]) -> None:
    with suppress(EOFError, ConnectionError):
        while True:
            path, hints, seconds = pipe.recv()
            busy.add(pipe.fileno())
            # The parent keeps the time. This ends a hang that has outlived the parent.
            signal.alarm(int(seconds) + 60)
            answer: tuple[Inspection, Pictures] | Fault
            try:
                answer = inspector.inspect(path, hints)
            except Exception as error:
                answer = _fault(error)
            busy.discard(pipe.fileno())
            if not busy:
                signal.alarm(0)
            pipe.send(answer)


def _fault(error: Exception) -> Fault:
    first_line = str(error).strip().partition("\n")[0]
    named = first_line if isinstance(error, WeldwatchError) else f"{type(error).__name__}: {first_line}"
    return Fault(named.rstrip(": ")[:500] + access_hint(error), traceback.format_exc(), isinstance(error, ModelError))


def _yield_to_parent() -> None:
    """Leaves signals to the parent, dies with it, and goes first if memory runs out."""
    follow_parent()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
