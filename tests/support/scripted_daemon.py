"""The real command line, with faults that a test can switch on.

Its inspector decodes with the real decoder, and does what the picture's width tells it to.
Files in the folder LAB_CONTROL switch the other faults on and off.
"""

import errno
import json
import math
import os
import signal
import sys
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path

from weldwatch.domain import Box, Indication, Inspection, Kind, ModelStamp, Page, Pictures, Status
from weldwatch.errors import ModelError, UnreadableFilmError
from weldwatch.reasons import Why

CRACK, CRASH, HANG, BLOAT, BUG, KILL_DAEMON, UPSET_MODEL, STUCK_AT_FIRST = range(301, 309)
STAMP = ModelStamp(name="scripted", sha256="0" * 64, thresholds={})
CRACK_FOUND = Indication(
    number=1,
    kind=Kind.CRACK,
    iso_6520="100",
    confidence=0.9,
    box=Box(10, 10, 60, 4),
    outlines=(((10, 10), (70, 10), (70, 14)),),
    length_px=60,
    width_px=4,
    area_px=120,
    along_px=10,
    across_px=0,
    mm_per_px=None,
)


def control(name):
    return Path(os.environ["LAB_CONTROL"]) / name


def wait_while(name, at_most_s=math.inf):
    end = time.monotonic() + at_most_s
    while control(name).exists() and time.monotonic() < end:
        time.sleep(0.02)


class ScriptedInspector:
    device = "scripted"
    stamp = STAMP

    def __init__(self, settings):
        if control("no-model").exists():
            raise ModelError("the model is missing")
        if settings.model:
            from weldwatch.models.manifest import read_model

            self.stamp = read_model(settings.model).stamp

    def inspect(self, path, hints):
        from weldwatch.imaging.decode import read_pages

        with control("calls").open("a") as calls:
            print(json.dumps({"sha256": path.name, "daemon": os.getppid(), **asdict(hints)}), file=calls)
        wait_while("hold")
        wait_while(f"hold-{os.getppid()}")
        try:
            (height, width), *_ = [page.pixels.shape for page in read_pages(path)]
        except UnreadableFilmError as error:
            return Inspection.unread(Why.UNREADABLE(cause=str(error)), STAMP), Pictures()
        if control("bad-device").exists():
            raise ModelError("the device has too little free memory")
        wait_while("slow", at_most_s=1)
        if not control("cured").exists():
            misbehave(width, path.name)
        status = Status.SUSPECT if width == CRACK else Status.CLEAR
        page = Page(width=width, height=height, status=status, scale=hints.scale)
        found = (CRACK_FOUND,) if width == CRACK else ()
        return Inspection(status=status, pages=(page,), indications=found, model=self.stamp), Pictures()


def misbehave(width, sha256):
    if width == CRASH:
        os.kill(os.getpid(), signal.SIGKILL)
    elif width == HANG:
        control("hanging").unlink(missing_ok=True)
        control("hanging").symlink_to(f"/proc/{os.getpid()}")
        time.sleep(3600)
    elif width == STUCK_AT_FIRST and control("calls").read_text().count(sha256) == 1:
        time.sleep(3600)
    elif width == BLOAT:
        hoard = b"x" * 400_000_000
        time.sleep(len(hoard))
    elif width == BUG:
        raise ZeroDivisionError("a bug")
    elif width == UPSET_MODEL:
        raise ModelError("the values are not numbers")
    elif width == KILL_DAEMON:
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(3600)


class FaultClock:
    """Runs only during a fault, and then fast, so that a busy machine makes nothing else late."""

    def __init__(self, fault):
        self.fault, self.now = fault, 0

    def monotonic(self):
        self.now += 100 * control(self.fault).exists()
        return self.now


def inject_faults():
    from support import scripted_daemon
    from weldwatch.archive.films import Archive
    from weldwatch.intake import copying
    from weldwatch.intake.events import Events
    from weldwatch.intake.uncopied import Uncopied
    from weldwatch.intake.watcher import ShareWatcher
    from weldwatch.jobs import attempt, heartbeat, isolation, worker
    from weldwatch.service import daemon, startup

    isolation.load_inspector = scripted_daemon.ScriptedInspector
    isolation.time = FaultClock("hanging")
    # Or the other tests would leave it no share of the cores.
    isolation.NICENESS = 0
    heartbeat.time = FaultClock("dead-worker")
    worker.STALL_MARGIN_S = 0
    attempt.MODEL_RETRY_S = 0.2
    if control("hurry").exists():
        copying.GROWING_AFTER_S, startup.STEP_EVERY_S = 0.6, 0.05
    if control("two-starts").exists():
        attempt.MOST_STARTS = 2
    if control("no-events").exists():
        Events.listen = lambda self: None
    if control("eager-reports").exists():
        daemon.start_schedule = partial(daemon.start_schedule, every_s=0.3)
    scandir, open_path, save_pictures = os.scandir, Path.open, Archive.save_pictures
    note_busy, check_hung = Uncopied.note_busy, ShareWatcher.check_hung

    def hanging_scandir(path="."):
        if str(path).endswith("/share"):
            wait_while("hung-share")
        if str(path).endswith("/private") and control("locked").exists():
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        return scandir(path)

    def busy_open(path, *args, **options):
        if path.name.startswith("busy") and control("locked").exists():
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
        if path.name.startswith("cursed") and control("locked").exists():
            raise ValueError("a bug")
        return open_path(path, *args, **options)

    def patient_note(self, file, previous, reason):
        if control("patient").exists():
            return self._enter(file, previous, reason, None)
        return note_busy(self, file, previous, reason)

    def check_hung_in_a_fault(self):
        """The tests' short limit could also pass on a busy machine."""
        return (control("hung-share").exists() or control("real-mount").exists()) and check_hung(self)

    def stuck_save(self, pictures):
        wait_while("stuck")
        return save_pictures(self, pictures)

    os.scandir, Path.open, Archive.save_pictures = hanging_scandir, busy_open, stuck_save
    Uncopied.note_busy, ShareWatcher.check_hung = patient_note, check_hung_in_a_fault


if __name__ == "__main__":
    from support.spares import keep_spares
    from weldwatch.cli import main

    if sys.argv[1] in ("run", "worker", "reinspect"):
        keep_spares(20 if control("many-crashes").exists() else 4)
    inject_faults()
    main()
