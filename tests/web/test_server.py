import signal
import threading
from contextlib import suppress

from fastapi import FastAPI

from weldwatch.config.web import WebSettings
from weldwatch.web.server import WebServer


def test_the_server_has_stopped_when_it_is_left_after_ctrl_c():
    before, handler = set(threading.enumerate()), signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with WebServer(FastAPI(), WebSettings(web_port=0)) as server, suppress(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            server.wait()
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert "web" not in {thread.name for thread in set(threading.enumerate()) - before}
