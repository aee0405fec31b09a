"""A real mount that can hang, return and drop, as a network share does. It shows another folder, read-only."""

import os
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
        command = [sys.executable, "-m", __name__, self._served, self._mount_point]
        self._server = subprocess.Popen(command, cwd=Path(__file__).parents[1], stderr=subprocess.PIPE, text=True)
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


def serve(served, mount_point):
    import mfusepy

    class Mirror(mfusepy.Operations):
        use_ns = True

        def getattr(self, path, fh=None):
            if path == "/.hang":
                (hung := Path(served).with_name("hung")).touch()
                _wait_for(lambda: not hung.exists())
            status = os.lstat(served + path)
            times = {name: getattr(status, f"{name}_ns") for name in ("st_mtime", "st_ctime")}
            return {"st_mode": status.st_mode, "st_size": status.st_size, "st_nlink": status.st_nlink, **times}

        def readdir(self, path, fh):
            return [".", "..", *(each.name for each in Path(served + path).iterdir())]

        def read(self, path, size, offset, fh):
            return Path(served + path).read_bytes()[offset : offset + size]

    mfusepy.FUSE(Mirror(), mount_point, foreground=True, nothreads=True, ro=True, attr_timeout=0, entry_timeout=0)


if __name__ == "__main__":
    serve(*sys.argv[1:])
