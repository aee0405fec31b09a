import gc
import logging
import os
import signal
import socket
import time

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from xdist.scheduler import LoadFileScheduling

from weldwatch.machine import reuse_freed_memory

# The workers keep every core busy, so a pool's threads would only spin while they wait for one another.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
# The tests start hundreds of processes, and each would otherwise compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["TZ"] = "UTC"
time.tzset()
# Until the tests are collected, since imports make many objects and no garbage.
gc.disable()
reuse_freed_memory()

pytest_plugins = ["support.databases", "support.networks"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow], max_examples=60
)
settings.load_profile("seeded")
# Hypothesis mixes in the literals of every module of ours that is loaded, and that depends on a worker's earlier tests.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", lambda: providers._local_constants)

# Each of these groups goes to one worker. While two workers wait on daemons, the other two keep the cores busy.
# Only one imports TensorFlow, and only one starts the pages' browser.
_GROUPS = (
    tuple(f"tests/daemon/test_{name}.py" for name in ("arrivals", "hung_logs", "isolation", "outages", "real_mount")),
    ("tests/daemon/",),
    ("tests/training/", "tests/models/", "tests/switching/", "tests/qualifying/"),
    ("tests/web/",),
)
# The rest goes file by file. The long ones come first, so that the run ends on short ones.
_LONG = (
    "tests/inspection/test_real_films.py",
    "tests/inspection/test_films.py",
    "tests/reports/test_demo.py",
    "tests/inspection/",
    "tests/storage/",
    "tests/reports/",
    "tests/history/",
)


class _Scheduling(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return next((group[0] for group in _GROUPS if nodeid.startswith(group)), super()._split_scope(nodeid))


def pytest_xdist_make_scheduler(config, log):
    return _Scheduling(config, log)


def pytest_collection_modifyitems(items):
    order = (*_GROUPS, *_LONG, "")
    items.sort(key=lambda item: next(place for place, start in enumerate(order) if item.nodeid.startswith(start)))


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


@pytest.fixture
def port():
    """On loopback. It refuses connections until a server binds it, and no other test is given it meanwhile."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture(autouse=True)
def _commands_leave_the_process_as_it_was():
    levels = {logger: logger.level for logger in (logging.root, logging.getLogger("weldwatch"))}
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for logger, level in levels.items():
        logger.setLevel(level)
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(autouse=True, scope="session")
def _no_settings_from_the_shell():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("WELDWATCH_")]:
            patch.delenv(name)
        # Nor from an installation on this machine, also in the processes that tests start.
        patch.setenv("WELDWATCH_CONFIG", "")
        yield
