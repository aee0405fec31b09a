"""Runs a single-pass function again and again in a thread of its own."""

import logging
import threading
from collections.abc import Callable

from weldwatch.store.database import DATABASE_OUTAGES, outage_message

log = logging.getLogger(__name__)

_LONGEST_PAUSE_S = 15


def start_loop(
    name: str,
    step: Callable[[], object],
    every: float,
    stop: threading.Event,
    wake: threading.Event | None = None,
) -> threading.Thread:
    """No error ends the loop. Its thread never holds up the exit, since it may be stuck on a mount."""

    def repeat() -> None:
        pause = 0.0
        while not stop.is_set():
            if wake:
                wake.clear()
            try:
                step()
            except Exception as error:
                if not pause and not stop.is_set():
                    _log_failure(name, error)
                pause = min(max(pause * 2, 0.5), _LONGEST_PAUSE_S)
                stop.wait(pause)
            else:
                pause = 0.0
                (wake or stop).wait(every)

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    return thread


def _log_failure(name: str, error: Exception) -> None:
    if isinstance(error, DATABASE_OUTAGES):
        log.warning("paused", extra={"loop": name, "cause": outage_message(error)})
    elif isinstance(error, OSError):
        log.warning("paused", extra={"loop": name, "cause": str(error)})
    else:
        log.exception("paused after an unexpected error", extra={"loop": name})
