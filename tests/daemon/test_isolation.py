"""A file that crashes, hangs or exhausts the inspector costs only itself."""

import select
import signal
import socket

import psutil

from support.lab import Lab, new_film
from support.scripted_daemon import BLOAT, BUG, CRACK, CRASH, HANG, KILL_DAEMON, STUCK_AT_FIRST, UPSET_MODEL

POISON = {
    "crash.jpg": (CRASH, "it crashed (Killed)"),
    "hang.jpg": (HANG, "it took longer than 200 s"),
    "bloat.jpg": (BLOAT, "it needed more than 0.35 GB"),
    "bug.jpg": (BUG, "ZeroDivisionError: a bug"),
}


def test_each_bad_file_fails_alone_after_bounded_tries_and_can_be_tried_again(tmp_path):
    with Lab(tmp_path, film_tries=2, film_timeout_seconds=200, film_memory_gb=0.35) as lab:
        lab.switch("many-crashes")
        for name, (width, _) in POISON.items():
            lab.put(name, new_film(width))
            lab.put(f"beside-{name}")
        report = (lab.folder / lab.run("run", "--once").output.strip()).read_text()
        for name, (_, cause) in POISON.items():
            film = lab.film(name, "failed")
            assert film.status == "not_evaluable"
            assert f"after 2 tries: {cause}" in film.reason
            assert cause in report
            assert len(lab.calls(film.sha256)) in (2, 3), "a try in company does not count"
            assert lab.film(f"beside-{name}").crashes == 0

        lab.switch("cured")
        assert lab.run("reinspect", "--failed").output == "4 inspected\n"
        assert [result.status for result in lab.results(lab.film("crash.jpg"))] == ["not_evaluable", "clear"]
        assert len(lab.results(lab.film("beside-crash.jpg"))) == 1


def test_a_film_beside_one_that_crashes_is_not_blamed_and_each_is_then_tried_alone(tmp_path):
    with Lab(tmp_path, film_tries=1) as lab:
        lab.start()
        with lab.fault("hold"):
            lab.put("slow.jpg", new_film(STUCK_AT_FIRST))
            lab.put("crash.jpg", new_film(CRASH))
            lab.until(lambda: len(lab.calls()) == 2)
        assert "it crashed" in lab.film("crash.jpg", "failed").reason
        assert (lab.film("slow.jpg").status, lab.film("slow.jpg").crashes) == ("clear", 0)
        assert len(lab.calls()) == 4


def test_a_file_that_takes_the_whole_daemon_down_fails_after_bounded_restarts(tmp_path):
    with Lab(tmp_path) as lab:
        lab.switch("two-starts")
        lab.put("a.jpg", new_film(KILL_DAEMON))
        for _ in range(2):
            # This also waits for the child to follow its parent, since they share standard error.
            lab.run("run", "--once", code=-signal.SIGKILL)
        lab.put("b.jpg", new_film(CRACK))
        lab.put("empty.jpg", b"")
        assert "1 inspected, 2 failed" in lab.run("run", "--once").log
        assert lab.film("empty.jpg", "failed").reason == "the file is empty", "no later scan would come back to it"
        assert lab.film("a.jpg", "failed").reason == "the daemon died 2 times while inspecting it"


def test_no_film_is_blamed_for_an_inspector_that_cannot_start(tmp_path):
    with Lab(tmp_path, film_tries=1) as lab:
        daemon = lab.start()
        (child,) = lab.until(daemon.inspectors)
        with lab.fault("no-model"):
            child.kill()
            lab.until(lambda: child.status() == psutil.STATUS_ZOMBIE and child.num_threads() == 1)
            lab.put("a.jpg")
            assert "the model is missing" in lab.until(lambda: lab.open_incidents("inspector_down"))[0].message
            assert lab.film("a.jpg", "waiting").crashes == 0
        lab.put("b.jpg")
        lab.film("b.jpg")
        lab.until(lambda: not lab.open_incidents("inspector_down"))


def test_a_model_fault_is_the_films_only_once_the_model_has_served_another(tmp_path):
    with Lab(tmp_path, film_tries=1) as lab:
        lab.start()
        with lab.fault("bad-device"):
            lab.put("a.jpg")
            sha256 = lab.until(lambda: lab.film("a.jpg", "waiting").sha256)
            lab.until(lambda: lab.open_incidents("inspector_down") and len(lab.calls(sha256)) >= 2)
            assert "too little free memory" in lab.open_incidents("inspector_down")[0].message
        assert (lab.film("a.jpg").crashes, lab.film("a.jpg").starts) == (0, 1)
        lab.until(lambda: not lab.open_incidents("inspector_down"))

        lab.put("b.jpg", new_film(UPSET_MODEL))
        lab.until(lambda: lab.open_incidents("inspector_down"))
        lab.put("c.jpg")
        assert "the values are not numbers" in lab.film("b.jpg", "failed").reason
        lab.until(lambda: not lab.open_incidents("inspector_down"))


def test_the_watchdog_is_fed_only_while_work_advances(tmp_path):
    address = f"weldwatch-test-{tmp_path.name}-{psutil.Process().pid}"
    with Lab(tmp_path, film_timeout_seconds=2) as lab, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{address}")
        systemd.settimeout(480)
        daemon = lab.start(NOTIFY_SOCKET=f"@{address}")
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        with lab.fault("stuck"):
            lab.put("a.jpg")
            lab.until(lambda: lab.open_incidents("stalled"))
            while select.select([systemd], [], [], 0)[0]:
                systemd.recv(99)
            assert not select.select([systemd], [], [], 1)[0]
        assert systemd.recv(99) == b"WATCHDOG=1"
        lab.film("a.jpg")
        assert daemon.terminate() == 0
