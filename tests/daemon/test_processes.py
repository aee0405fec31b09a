"""Restarts, backlog, several shares and several processes."""

import json
import os
import time
from collections import Counter

import pytest

from support.lab import Lab, new_film
from weldwatch.monitoring.health import Level


@pytest.fixture(params=["sqlite", "postgresql"])
def lab(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    with Lab(tmp_path, database_url=url, takeover_seconds=3) as lab:
        yield lab


def test_kills_lose_and_repeat_nothing_and_a_dead_workers_films_are_taken_over(lab):
    lab.put("done.jpg")
    daemon = lab.start()
    lab.film("done.jpg")
    with lab.fault("hold"):
        names = [lab.put(f"{number}.jpg").name for number in range(5)]
        lab.until(lambda: len(lab.calls()) == 3 and len(lab.films()) == 6)
        daemon.kill()
    assert lab.health().level is Level.CRITICAL
    names.append(lab.put("while-down.jpg").name)
    # DBOS has one limit for all, which a smaller process that starts later must not lower.
    worker = lab.start("worker", WELDWATCH_FILMS_AT_ONCE="5")
    daemon = lab.start()
    assert not any(lab.film(name).backlog for name in names)
    assert len(lab.calls(lab.film("done.jpg").sha256)) == 1

    lab.switch(f"hold-{worker.pid}")
    with lab.fault(f"hold-{daemon.pid}"):
        before = len(lab.calls())
        names += [lab.put(f"later-{number}.jpg").name for number in range(12)]
        lab.until(lambda: Counter(call["daemon"] for call in lab.calls()[before:]) == {daemon.pid: 2, worker.pid: 5})
        worker.kill()
    lab.switch("dead-worker")
    assert {len(lab.results(lab.film(name))) for name in names} == {1}
    assert str(worker.pid) in lab.incidents("worker_lost")[-1].message
    assert daemon.terminate() == 0


def test_a_second_daemon_is_refused_and_status_tells_monitors(tmp_path):
    with Lab(tmp_path, damaged_wait_seconds=0) as lab:
        # A share that starts empty raises an alarm, whose end is recorded only a while after the first film.
        lab.put("marker.jpg")
        daemon = lab.start()
        assert "already running on the data folder" in lab.run("run", code=2).log
        lab.film("marker.jpg")
        status = json.loads(lab.run("status", "--json").output)
        assert (status["level"], status["device"], status["counts"]["inspected"]) == ("ok", "scripted", 1)

        assert "queued for the running daemon" in lab.run("reinspect", "--name", "marker").output
        lab.until(lambda: len(lab.results(lab.films()[0])) == 2)

        lab.put("bad.jpg", b"no picture")
        lab.until(lambda: lab.open_incidents("failures"))
        assert f"bad.jpg: {lab.film('bad.jpg', 'failed').reason}" in lab.run("status", code=1).output
        assert daemon.terminate() == 0
        assert lab.health().problems[0] == "The daemon is not running"
        assert all({"time", "level", "event"} <= json.loads(line).keys() for line in daemon.lines)


def test_backlog_waits_behind_new_arrivals_and_each_share_has_its_own_settings(tmp_path):
    other = tmp_path / "scanner"
    other.mkdir()
    own = {"path": str(other), "film_width_mm": 100, "polarity": "weld_dark", "name_patterns": ["{line}_{joint}"]}
    with Lab(tmp_path, mm_per_px=0.05, shares=[own]) as lab:
        long_ago = time.time() - 400 * 86400
        for number in range(30):
            os.utime(lab.put(f"2025/{number}.jpg"), (long_ago, long_ago + number))
        # Otherwise several old films can pass while a new one's thread waits for the database.
        lab.switch("slow")
        with lab.fault("hold"):
            lab.start()
            lab.until(lab.calls)
            assert lab.health().counts["waiting"] == 30
            lab.put("new.jpg")
            (other / "L4_J7.jpg").write_bytes(new_film())
            new = [lab.film(name, "waiting") for name in ("new.jpg", "L4_J7.jpg")]
            lab.until(lambda: all(lab.films(film.relative_path)[0].enqueued for film in new))
            assert sum(film.sha256 is not None for film in lab.films()) < 20, "old films stay on the share"
            (lab.share / "2025/29.jpg").unlink()
        lab.until(lambda: all(lab.calls(film.sha256) for film in new))
        lab.switch("slow", on=False)
        lab.film("2025/28.jpg")
        assert "removed from the share" in lab.film("2025/29.jpg", "failed").reason
        assert {film.sha256 for film in new} <= {call["sha256"] for call in lab.calls()[:12]}

        (general,), (special,) = (lab.calls(film.sha256) for film in new)
        assert (general["scale"]["mm_per_px"], general["polarity"]) == (0.05, "auto")
        assert (special["scale"], special["film_width_mm"], special["polarity"]) == (None, 100, "weld_dark")
        (row,) = json.loads(lab.run("films", "--joint", "J7", "--format", "json").output)
        assert row["path"] == str(other / "L4_J7.jpg")
