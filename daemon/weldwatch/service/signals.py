"""Turns SIGTERM and Ctrl-C into an orderly stop that cannot take for ever."""

import logging
import os
import signal
import threading
import time

log = logging.getLogger(__name__)

_LONGEST_STOP_S = 25


def stop_on_signals(*, exit_code_if_stuck: int = 0) -> threading.Event:
    stop = threading.Event()

    def enforce() -> None:
        stop.set()
        time.sleep(_LONGEST_STOP_S)
        # Safe, as a kill is: whatever was not recorded is still in line.
        log.warning("stopped without waiting for a stuck task")
        os._exit(exit_code_if_stuck)

    for number in (signal.SIGTERM, signal.SIGINT):
        # In a thread, since the handler may have interrupted a holder of the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=enforce, daemon=True).start())
    return stop
