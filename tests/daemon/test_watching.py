"""A share's watcher, one step at a time: when a file is taken, and what counts as backlog or as moved."""

import os
import shutil
import threading
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from sqlalchemy import select

from support.lab import new_film
from support.scripted_daemon import STAMP
from weldwatch.archive.films import Archive
from weldwatch.domain import Inspection, Page, Status
from weldwatch.incidents import IncidentKind
from weldwatch.intake import first_scan
from weldwatch.intake import watcher as watcher_module
from weldwatch.intake.events import Events
from weldwatch.intake.watcher import ShareWatcher
from weldwatch.jobs import outcomes
from weldwatch.monitoring.alarms import Alarms
from weldwatch.store import jobs
from weldwatch.store.scale_results import films_of_other_scales
from weldwatch.store.shares import save_shares
from weldwatch.store.tables.ledger import films

CLEAR = Inspection(status=Status.CLEAR, pages=(Page(width=9, height=9, status=Status.CLEAR),), model=STAMP)
QUIET_S = 4


class Watching:
    """On a clock that only the test moves."""

    def __init__(self, settings, database):
        self.settings, self.database, self.now = settings, database, 0.0

    def start(self, folder, scan_seconds=1):
        options = {"watch": (folder,), "settle_seconds": QUIET_S, "scan_seconds": scan_seconds}
        settings = self.settings.model_copy(update=options)
        with self.database.begin() as connection:
            save_shares(connection, settings)
        self.alarms = Alarms(self.database)
        parts = settings, self.database, Archive(settings.archive_folder), self.alarms, threading.Event()
        self.watcher = ShareWatcher(settings.watched[0], *parts, model=lambda: STAMP, on_file=lambda: None)
        self.wait(0)

    def wait(self, seconds):
        self.now += seconds
        self.watcher.step()

    def finish(self):
        for _ in range(3):
            self.wait(QUIET_S)
        with self.database.begin() as connection:
            for job in jobs.jobs_to_enqueue(connection, 99):
                outcomes.record_result(connection, job, CLEAR, None)

    def films(self, *columns):
        with self.database.connect() as connection:
            return sorted(map(tuple, connection.execute(select(*films.c[columns]))))


@pytest.fixture
def watching(settings, database, monkeypatch):
    watching = Watching(settings, database)
    monkeypatch.setattr(watcher_module, "time", SimpleNamespace(monotonic=lambda: watching.now, time=time.time))
    monkeypatch.setattr(Events, "listen", lambda _: None)
    return watching


def put(path, days_old=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(new_film())
    os.utime(path, (time.time() - days_old * 86400,) * 2)
    return path


def test_a_file_is_taken_only_after_it_has_stayed_the_same_for_the_settle_time(watching, tmp_path):
    (tmp_path / "share").mkdir()
    watching.start(tmp_path / "share", scan_seconds=100)
    path = put(tmp_path / "share/a.jpg")
    watching.wait(100)
    watching.wait(QUIET_S - 1)
    # No scan sees this, so only the last look before the copy can.
    path.write_bytes(path.read_bytes() + b"more")
    watching.wait(1)
    watching.wait(QUIET_S - 1)
    assert watching.films("size") == []
    watching.wait(1)
    assert watching.films("size") == [(path.stat().st_size,)]


@pytest.mark.parametrize("restart", [False, True])
def test_years_of_films_on_a_share_that_is_mounted_late_are_backlog(watching, tmp_path, restart):
    put(tmp_path / "nas/old.jpg", days_old=400)
    put(tmp_path / "nas/today.jpg")
    (tmp_path / "share").mkdir()
    watching.start(tmp_path / "share")
    assert watching.alarms.subjects(IncidentKind.SHARE_EMPTY) == [str(tmp_path / "share")]
    (tmp_path / "nas").replace(tmp_path / "share")
    if restart:
        watching.start(tmp_path / "share")
    watching.finish()
    assert watching.alarms.subjects(IncidentKind.SHARE_EMPTY) == []
    assert watching.films("relative_path", "backlog", "state") == [
        ("old.jpg", True, "inspected"),
        ("today.jpg", False, "inspected"),
    ]


def test_the_first_film_on_a_new_share_is_an_arrival_whatever_its_date(watching, tmp_path):
    (tmp_path / "share").mkdir()
    watching.start(tmp_path / "share")
    put(tmp_path / "share/unset clock.jpg", days_old=4000)
    watching.start(tmp_path / "share")
    watching.finish()
    assert watching.films("backlog") == [(False,)]


def test_records_follow_a_share_to_another_mount_point_and_back(watching, tmp_path):
    first, second = tmp_path / "films", tmp_path / "nas"
    put(first / "L1/a.jpg", days_old=400)
    watching.start(first)
    watching.finish()
    put(first / "L1/a.jpg")
    watching.finish()
    shutil.copytree(first, second / "rt")
    shutil.rmtree(first)
    put(second / "rt/meanwhile.jpg")
    watching.start(second)
    watching.finish()
    assert watching.films("id", "relative_path", "state", "backlog") == [
        (1, "rt/L1/a.jpg", "inspected", True),
        (2, "rt/L1/a.jpg", "inspected", False),
        (3, "rt/meanwhile.jpg", "inspected", False),
    ]
    (second / "rt").rename(first)
    watching.start(first)
    watching.finish()
    assert watching.films("path") == [(str(first / name),) for name in ("L1/a.jpg", "L1/a.jpg", "meanwhile.jpg")]


def test_backlog_that_was_not_copied_yet_moves_with_its_share(watching, tmp_path):
    put(tmp_path / "films/a.jpg", days_old=400)
    watching.start(tmp_path / "films")
    watching.start((tmp_path / "films").rename(tmp_path / "nas"))
    watching.finish()
    assert watching.films("path", "state", "backlog") == [(str(tmp_path / "nas/a.jpg"), "inspected", True)]


def test_a_copy_in_another_folder_is_still_a_duplicate(watching, tmp_path):
    put(tmp_path / "line1/J1.jpg")
    watching.start(tmp_path / "line1")
    watching.finish()
    watching.start(shutil.copytree(tmp_path / "line1", tmp_path / "line2"))
    watching.finish()
    assert watching.films("id", "state") == [(1, "inspected"), (2, "duplicate")]


@pytest.mark.parametrize(("before", "after"), [("films", "films/L1"), ("films/L1", "films")])
def test_a_film_that_came_while_the_watch_moved_up_or_down_is_an_arrival(watching, tmp_path, before, after):
    put(tmp_path / "films/L1/a.jpg", days_old=400)
    put(tmp_path / "films/L2/b.jpg")
    watching.start(tmp_path / before)
    watching.finish()
    put(tmp_path / "films/L1/meanwhile.jpg")
    watching.start(tmp_path / after)
    watching.finish()
    assert [backlog for _, backlog in watching.films("path", "backlog")] == [True, False, True]


@pytest.mark.parametrize(("width", "outdated"), [(100, 0), (70, 1)])
def test_a_share_that_moves_has_not_changed_its_scale(watching, tmp_path, width, outdated):
    put(tmp_path / "films/a.jpg")
    watching.settings = watching.settings.model_copy(update={"film_width_mm": 100})
    watching.start(tmp_path / "films")
    watching.finish()
    watching.settings = watching.settings.model_copy(update={"film_width_mm": width, "watch": (tmp_path / "nas",)})
    watching.start((tmp_path / "films").rename(tmp_path / "nas"))
    with watching.database.connect() as connection:
        assert len(films_of_other_scales(connection, watching.settings)) == outdated


@pytest.mark.parametrize("watched", ["nas", "nas/rt", "nas/rt/L1"])
def test_a_moved_file_is_not_compared_with_all_its_namesakes(watching, tmp_path, monkeypatch, watched):
    for joint in range(20):
        put(tmp_path / f"films/L1/J{joint}/a.jpg", days_old=400)
    watching.start(tmp_path / "films")
    compared = Mock(wraps=first_scan._is_dated_alike)
    monkeypatch.setattr(first_scan, "_is_dated_alike", compared)
    os.renames(tmp_path / "films", tmp_path / "nas/rt")
    watching.start(tmp_path / watched)
    assert compared.call_count == len(watching.films("id")) == 20
