"""Ctrl-C in a command that inspects films on other threads."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def second_interrupt_kills() -> Iterator[None]:
    """The first waits for the films in hand. Python cannot exit cleanly under them, so the second does not try."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    before = signal.getsignal(signal.SIGINT)
    if before is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, before)
