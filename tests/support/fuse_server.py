"""Shows a folder at a mount point, read-only. A look at `.hang` there blocks it while the file `hung` exists."""

import os
import sys
import time
from pathlib import Path

import mfusepy

served, mount_point = sys.argv[1:]


class Mirror(mfusepy.Operations):
    use_ns = True

    def getattr(self, path, fh=None):
        if path == "/.hang":
            (hung := Path(served).with_name("hung")).touch()
            deadline = time.monotonic() + 600
            while hung.exists() and time.monotonic() < deadline:
                time.sleep(0.02)
        status = os.lstat(served + path)
        times = {name: getattr(status, f"{name}_ns") for name in ("st_mtime", "st_ctime")}
        return {"st_mode": status.st_mode, "st_size": status.st_size, "st_nlink": status.st_nlink, **times}

    def readdir(self, path, fh):
        return [".", "..", *(each.name for each in Path(served + path).iterdir())]

    def read(self, path, size, offset, fh):
        return Path(served + path).read_bytes()[offset : offset + size]


mfusepy.FUSE(Mirror(), mount_point, foreground=True, nothreads=True, ro=True, attr_timeout=0, entry_timeout=0)
