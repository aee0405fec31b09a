"""Runs a single-pass function again and again in a thread of its own."""

import logging
import threading
from collections.abc import Callable

from weldwatch.store.database import DATABASE_OUTAGES, outage_message

log = logging.getLogger(__name__)

OUTAGE_PAUSE_S = 1
"""Between tries while the database or a disk is out. It never grows, so work resumes as soon as it can."""
_BUG_PAUSE_S = 15


def start_loop(
    name: str,
    step: Callable[[], object],
    every: float,
    stop: threading.Event,
    wake: threading.Event | None = None,
) -> threading.Thread:
    """Repeats `step` until `stop`, whatever it raises. The thread never holds up the exit, since a mount can hang."""

    def repeat() -> None:
        failing = False
        while not stop.is_set():
            if wake:
                wake.clear()
            try:
                step()
            except Exception as error:
                if not failing and not stop.is_set():
                    _log_failure(name, error)
                failing = True
                stop.wait(OUTAGE_PAUSE_S if isinstance(error, (*DATABASE_OUTAGES, OSError)) else _BUG_PAUSE_S)
            else:
                failing = False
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
