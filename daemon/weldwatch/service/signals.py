"""Takes signals from whoever started the process, and tells systemd how it is doing."""

import logging
import os
import signal
import socket
import threading
import time
from contextlib import suppress

log = logging.getLogger(__name__)

_LONGEST_STOP_S = 25


def stop_on_signals(*, exit_code_if_stuck: int = 0) -> threading.Event:
    """Turns SIGTERM and Ctrl-C into an orderly stop that cannot take for ever."""
    stop = threading.Event()

    def enforce() -> None:
        stop.set()
        time.sleep(_LONGEST_STOP_S)
        # Safe, as a kill is: whatever was not recorded is still queued.
        log.warning("stopped without waiting for a stuck task")
        os._exit(exit_code_if_stuck)

    for number in (signal.SIGTERM, signal.SIGINT):
        # In a thread, since the handler may have interrupted a holder of the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=enforce, daemon=True).start())
    return stop


def notify(message: str) -> None:
    """Sends systemd one line on the service's state. Does nothing when not under systemd."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.setblocking(False)
        channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
