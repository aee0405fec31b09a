"""Runs a weldwatch command as a user would, and measures it."""

import compileall
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from itertools import count

import psutil
import tomlkit
from daemon_rig import family, memory_mb

import weldwatch


def run_command(*arguments, settings=None, may_fail=False):
    """Seconds, processor seconds, and the peak memory in MB of all its processes together."""
    _compile_bytecode()
    environment = dict(os.environ)
    if settings:
        # From a file, as in an installation.
        values = {"time_zone": "UTC", "data": str(settings.data.resolve())}
        if settings.database_url:
            values["database_url"] = settings.database_url.get_secret_value()
        environment["WELDWATCH_CONFIG"] = str(config := settings.data / "benchmark.toml")
        config.write_text(tomlkit.dumps(values))
    command = [sys.executable, "-m", "weldwatch", *map(str, arguments)]
    started, used, peak = time.perf_counter(), _children_cpu(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
        # Popen.wait with a timeout only polls, and would add up to 50 ms.
        ending = threading.Thread(target=process.wait)
        ending.start()
        members = []
        for tick in count():
            with suppress(psutil.Error):
                # Looking for its children at every tick would take a twentieth of a core from it.
                members = members if tick % 5 else family(process)
                peak = max(peak, memory_mb(process, members))
            ending.join(0.05)
            if not ending.is_alive():
                break
        seconds = time.perf_counter() - started
        if process.returncode and not may_fail:
            log.seek(0)
            sys.exit(f"{command[3:9]} failed: {log.read()[-2000:]}")
    return seconds, _children_cpu() - used, peak


@cache
def _compile_bytecode():
    """As an installer does. Where Python writes none, each command would compile the package anew."""
    compileall.compile_dir(weldwatch.__path__[0], quiet=1)


def _children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
