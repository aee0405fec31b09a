"""A real mount that can hang, return and drop, as a network share does. It shows another folder, read-only."""

import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.databases import require

_PATIENCE_S = 180


class FuseShare:
    def __init__(self, served, mount_point):
        self._served, self._mount_point = served, mount_point
        self._hung = served.with_name("hung")
        self._server = self._abandoned = None

    def mount(self):
        require(shutil.which("fusermount3"), "fuse3")
        command = [sys.executable, Path(__file__).with_name("fuse_server.py"), self._served, self._mount_point]
        self._server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        _wait_for(lambda: self._mount_point.is_mount() or self._server.poll() is not None)
        if not self._mount_point.is_mount():
            pytest.skip(f"FUSE cannot be mounted here: {self._server.communicate()[1].strip()[-200:]}")

    def unmount(self):
        if self._server and self._server.poll() is None:
            subprocess.run(["fusermount3", "-uz", self._mount_point], check=True)
        for server in filter(None, (self._server, self._abandoned)):
            server.kill()
            server.wait()

    def mount_anew(self):
        """Takes the mount away but leaves its server running, so that the calls which wait on it go on waiting."""
        subprocess.run(["fusermount3", "-uz", self._mount_point], check=True)
        self._abandoned = self._server
        self.mount()

    @contextmanager
    def hanging(self):
        """Ties up the server's only thread, so that all other calls wait in the kernel, as on a hard mount."""
        caller = subprocess.Popen(["test", "-e", self._mount_point / ".hang"])
        _wait_for(self._hung.exists)
        try:
            yield
        finally:
            self._hung.unlink()
            caller.wait(_PATIENCE_S)


def _wait_for(condition):
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
