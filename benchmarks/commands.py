"""Runs a weldwatch command as a user would, and measures it."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil
from daemon_rig import memory_mb


def run_command(*arguments, settings=None, may_fail=False):
    """Seconds, and the peak memory in MB of all its processes together."""
    environment = dict(os.environ)
    if settings:
        environment |= {"WELDWATCH_TIME_ZONE": "UTC", "WELDWATCH_DATA": str(settings.data)}
        if settings.database_url:
            environment["WELDWATCH_DATABASE_URL"] = settings.database_url.get_secret_value()
    command = [sys.executable, "-m", "weldwatch", *map(str, arguments)]
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
        while process.returncode is None:
            with suppress(psutil.Error):
                peak = max(peak, memory_mb(process))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
        seconds = time.perf_counter() - started
        if process.returncode and not may_fail:
            log.seek(0)
            sys.exit(f"{command[3:9]} failed: {log.read()[-2000:]}")
    return seconds, peak
