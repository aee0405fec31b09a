"""A share's watcher, one step at a time: when a file is taken, and what counts as backlog or as moved."""

import errno
import os
import shutil
import threading
import time
import zipfile
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from sqlalchemy import exc, select, update

from support.installations import command_line
from support.lab import new_film
from support.scripted_daemon import CRACK_FOUND, STAMP
from weldwatch.archive.films import Archive
from weldwatch.domain import Inspection, Page, Status
from weldwatch.incidents import IncidentKind
from weldwatch.intake import copying, first_scan, floods
from weldwatch.intake import watcher as watcher_module
from weldwatch.intake.events import Events
from weldwatch.intake.watcher import ShareWatcher
from weldwatch.jobs import outcomes
from weldwatch.monitoring.alarms import Alarms
from weldwatch.monitoring.health import read_health
from weldwatch.reasons import Why
from weldwatch.service.notes import note_run
from weldwatch.service.startup import take_over
from weldwatch.store import jobs
from weldwatch.store.incidents import awaiting_alert, mark_alerted
from weldwatch.store.jobs import Priority
from weldwatch.store.shares import films_of_other_scales, save_shares, share_settings
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.welds import assessments
from weldwatch.store.workers import DAEMON
from weldwatch.welds.names import search_name

CLEAR = Inspection(status=Status.CLEAR, pages=(Page(width=9, height=9, status=Status.CLEAR),), model=STAMP)
CRACKED = replace(CLEAR, status=Status.SUSPECT, indications=(CRACK_FOUND,))
QUIET_S = 4
on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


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

    def settle(self):
        for _ in range(3):
            self.wait(QUIET_S)

    def lost(self):
        self.settle()
        return self.alarms.subjects(IncidentKind.SHARE_LOST)

    def alerts(self):
        """The messages that are due, which then count as sent."""
        with self.database.begin() as connection:
            due = awaiting_alert(connection)
            mark_alerted(connection, [each.id for each in due], datetime.now(UTC))
        return [each.message for each in due]

    def finish(self, result=CLEAR):
        self.settle()
        with self.database.begin() as connection:
            for job in jobs.jobs_to_enqueue(connection, 99):
                outcomes.record_result(connection, job, result, None)

    def films(self, *columns):
        with self.database.connect() as connection:
            return sorted(map(tuple, connection.execute(select(*films.c[columns]))))


@pytest.fixture
def watching(settings, database, monkeypatch):
    watching = Watching(settings, database)
    for module in (watcher_module, copying):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: watching.now, time=time.time))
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
    watching.settings = watching.settings.model_copy(update={"mm_per_px": 0.07})
    watching.start(tmp_path / after)
    watching.finish()
    with watching.database.connect() as connection:
        source = watching.films("path", "source")[0][1]
        assert share_settings(connection, source, watching.settings).mm_per_px == 0.07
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


@pytest.fixture
def share(watching, tmp_path):
    (tmp_path / "share").mkdir()
    watching.start(tmp_path / "share")
    return tmp_path / "share"


@on_sqlite
@pytest.mark.parametrize(("mount", "restart"), [("", False), ("", True), ("nas", False), ("nas", True)])
def test_a_dropped_mount_is_lost_despite_a_stray_file_and_its_backlog_waits(watching, tmp_path, mount, restart):
    share = tmp_path / "share"
    put(share / "local.jpg")
    put(share / mount / "L1/a.jpg", days_old=9)
    watching.start(share)
    (share / mount).rename(tmp_path / "server")
    put(share / mount / "stray.jpg")
    if restart:
        watching.start(share)
    assert watching.lost() == [str(share / mount)]
    assert {state for (state,) in watching.films("state")} == {"waiting"}
    (share / mount).rename(tmp_path / "mount point")
    (tmp_path / "server").rename(share / mount)
    assert watching.lost() == []
    watching.wait(60)
    watching.finish()
    assert watching.films("state") == [("inspected",)] * 3


def test_tidying_a_share_is_no_outage_and_a_replaced_folder_can_be_acknowledged(watching, share, monkeypatch, capsys):
    for folder in ("emptied", "deleted", "today", "replaced"):
        put(share / folder / "a.jpg")
    watching.finish()
    for folder, name in (("today", share / "monday"), ("replaced", share.with_name("elsewhere"))):
        (share / folder).rename(name)
        (share / folder).mkdir()
    (share / "emptied/a.jpg").unlink()
    shutil.rmtree(share / "deleted")
    assert watching.lost() == [str(share / "replaced")]
    if url := watching.settings.database_url:
        monkeypatch.setenv("WELDWATCH_DATABASE_URL", url.get_secret_value())
    weldwatch = command_line(monkeypatch, capsys)
    assert weldwatch("acknowledge", "--folder", share / "typo", "--data", watching.settings.data)[0] == 2
    assert weldwatch("acknowledge", "--folder", share / "replaced", "--data", watching.settings.data)[0] == 0
    assert watching.lost() == []


@on_sqlite
@pytest.mark.parametrize("database_too", [False, True])
def test_films_that_come_and_go_while_the_disk_is_full_are_on_record(watching, share, monkeypatch, database_too):
    paths = [put(share / name) for name in ("deleted.jpg", "kept.jpg", "overwritten.jpg")]
    watching.wait(1)
    with monkeypatch.context() as full:
        full.setattr(Archive, "keep", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        if database_too:
            full.setattr(watching.database, "begin", Mock(side_effect=exc.OperationalError("", {}, OSError())))
        watching.settle()
        assert watching.films("state") == ([] if database_too else [("waiting",)] * 3)
        paths[0].unlink()
        paths[2].write_bytes(new_film(400))
        for _ in range(6):
            with suppress(exc.OperationalError):
                watching.wait(QUIET_S)
    watching.finish()
    assert watching.films("relative_path", "state", "reason") == [
        ("deleted.jpg", "failed", "it was removed from the share before it could be copied"),
        ("kept.jpg", "inspected", None),
        ("overwritten.jpg", "failed", "it was overwritten before it could be copied"),
        ("overwritten.jpg", "inspected", None),
    ]
    assert watching.alarms.subjects(IncidentKind.ARCHIVE_FAILING) == []


@on_sqlite
def test_a_film_that_follows_a_plain_copy_of_old_ones_goes_before_them(watching, share, monkeypatch):
    monkeypatch.setattr(copying, "_MOST_IN_A_SPELL", 5)
    monkeypatch.setattr(floods, "_GAP_NS", 10**12)
    for number in range(60):
        (share / f"{number}.jpg").write_bytes(b"%d" % number)
    put(share / "new/J-1.jpg")
    watching.wait(1)
    watching.wait(QUIET_S)
    watching.wait(0)
    assert ("new/J-1.jpg", True) in [(name, bool(sha256)) for name, sha256 in watching.films("relative_path", "sha256")]
    assert len(watching.films("id")) == 61
    for _ in range(12):
        watching.wait(0)
    assert 0 < sum(priority == Priority.ARRIVAL for (priority,) in watching.films("priority")) <= 10


@on_sqlite
def test_of_a_flood_whose_folder_is_renamed_before_its_turn_only_a_deleted_film_fails(watching, share, monkeypatch):
    monkeypatch.setattr(floods, "_GAP_NS", 10**12)
    monkeypatch.setattr(floods, "_LARGEST_BATCH", 3)
    paths = [put(share / f"copying/{number}.jpg", days_old=number + 1) for number in range(9)]
    with monkeypatch.context() as patch:
        patch.setattr(copying, "_MOST_IN_A_SPELL", 0)
        watching.settle()
    paths[1].unlink()
    (share / "copying").rename(share / "done")
    watching.finish()
    watching.wait(60)
    states = watching.films("relative_path", "state")
    assert [name for name, state in states if state in ("failed", "waiting")] == ["copying/1.jpg"]
    assert [name for name, state in states if state == "inspected"] == [f"done/{n}.jpg" for n in range(9) if n != 1]


@pytest.mark.parametrize("keeps_dates", [True, False])
def test_films_that_are_moved_in_a_flood_keep_their_records(watching, share, monkeypatch, keeps_dates):
    monkeypatch.setattr(floods, "_GAP_NS", 10**12)
    monkeypatch.setattr(floods, "_LARGEST_BATCH", 3)
    paths = [put(share / f"a/{number}.jpg") for number in range(8)]
    watching.finish()
    before = watching.films("id", "sha256", "state")
    (share / "b").mkdir()
    for path in paths:
        shutil.move(path, share / "b") if keeps_dates else (shutil.copy(path, share / "b"), path.unlink())
    watching.finish()
    after = watching.films("id", "sha256", "state", "relative_path")
    assert [film[:3] for film in after if film[3].startswith("b/")] == [each for each in before if each[1]][-8:]
    assert {film[2] for film in after[len(before) :]} <= (set() if keeps_dates else {"ignored"})


@on_sqlite
def test_a_picture_that_is_hidden_packed_or_temporary_is_marked_for_as_long_as_it_is_there(watching, share):
    def marked():
        watching.settle()
        return [name for name, reason in watching.films("relative_path", "reason") if reason == Why.SET_ASIDE().text]

    part, hidden = put(share / "J-1.jpg.part"), put(share / ".J-2.jpg")
    (share / "._J-3.jpg").write_bytes(b"\0\5\26\7 a resource fork")
    for name, member in (("films.zip", "J-4.JPG"), ("papers.zip", "wps.docx")):
        with zipfile.ZipFile(share / name, "w") as packed:
            packed.writestr(member, b"x")
    assert marked() == [".J-2.jpg", "J-1.jpg.part", "films.zip"]
    part.rename(share / "J-1.jpg")
    assert marked() == [".J-2.jpg", "films.zip"]
    hidden.unlink()
    watching.start(share)
    assert marked() == ["films.zip"]


@pytest.mark.parametrize("restart", [False, True])
@on_sqlite
def test_a_crack_written_over_waiting_backlog_is_alerted(watching, tmp_path, monkeypatch, restart):
    monkeypatch.setattr(copying, "_BACKLOG_AHEAD", 0)
    path = put(tmp_path / "share/IMG_1.jpg", days_old=400)
    watching.start(path.parent)
    put(path)
    if restart:
        watching.start(path.parent)
    watching.finish(CRACKED)
    assert watching.films("state", "backlog") == [("failed", True), ("inspected", False)]
    assert watching.alerts() == [f"{path} (confidence 90%)"]


def test_a_first_part_that_is_completed_and_renamed_before_its_turn_is_one_film(watching, share):
    content = new_film()
    (share / "tmp1.jpg").write_bytes(content[:-2000])
    watching.settle()
    (share / "tmp1.jpg").rename(share / "J-7.jpg").write_bytes(content)
    watching.finish()
    assert watching.films("relative_path", "state") == [("J-7.jpg", "inspected")]


@pytest.mark.parametrize("copy_is_seen_first", [False, True])
def test_a_film_that_is_copied_and_deleted_takes_its_result_and_alert_along(watching, share, copy_is_seen_first):
    temporary = put(share / "tmp1.jpg")
    watching.finish(CRACKED)
    shutil.copy(temporary, share / "J-7.jpg")
    if copy_is_seen_first:
        watching.finish()
    temporary.unlink()
    watching.finish()
    assert [row for row in watching.films("relative_path", "state") if row[1] != "ignored"] == [
        ("J-7.jpg", "inspected")
    ]
    assert watching.alerts() == [f"{share}/J-7.jpg (confidence 90%)"]


@on_sqlite
@pytest.mark.parametrize(("hours_later", "slowly"), [(0, False), (0, True), (30, False), (30, True)])
def test_a_crack_follows_its_film_when_two_names_are_swapped(watching, share, hours_later, slowly):
    for name, result in (("J-1.jpg", CRACKED), ("J-2.jpg", CLEAR)):
        put(share / name)
        watching.finish(result)
    watching.alerts()
    with watching.database.begin() as connection:
        connection.execute(update(films).values(first_seen_at=datetime.now(UTC) - timedelta(hours=hours_later)))
    for old, new in (("J-1.jpg", "x.jpg"), ("J-2.jpg", "J-1.jpg"), ("x.jpg", "J-2.jpg")):
        (share / old).rename(share / new)
        if slowly:
            watching.finish()
    watching.finish()
    watching.start(share)
    watching.finish()
    named = [row for row in watching.films("id", "relative_path") if row[1] != "x.jpg"]
    assert named == [(1, "J-2.jpg"), (2, "J-1.jpg")]
    with watching.database.connect() as connection:
        assessed_as = connection.scalar(select(assessments.c.search_name).where(assessments.c.status == "suspect"))
    assert assessed_as == search_name("J-2.jpg")
    assert watching.alerts() == [f"{share}/J-2.jpg (confidence 90%), renamed from {share}/J-1.jpg"]


@on_sqlite
def test_an_emptied_data_folder_is_an_alarm_and_films_since_the_last_run_are_new(
    watching, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    put(tmp_path / "share/old.jpg", days_old=400)
    put(tmp_path / "share/meanwhile.jpg")
    note_run(watching.settings)
    with take_over(watching.settings.model_copy(update={"watch": (tmp_path / "share",)}), DAEMON):
        watching.start(tmp_path / "share")
        watching.finish(CRACKED)
    lost, crack = watching.alerts()
    assert "its records are gone" in lost
    assert "meanwhile.jpg" in crack
    assert read_health(watching.database).incidents
    command_line(monkeypatch, capsys)("acknowledge", "--new-history", "--data", watching.settings.data)
    assert not read_health(watching.database).incidents
