"""Lost shares, full disks and lost databases: an alarm, one alert, and work resumes unaided."""

import resource
import shutil
import socket

import httpx
import psutil
import psycopg
import pytest
from sqlalchemy import make_url

from support.lab import Lab, Webhook, new_film
from support.scripted_daemon import CRACK
from weldwatch.monitoring.health import Level


@pytest.fixture(scope="module")
def hook():
    with Webhook() as hook:
        yield hook


@pytest.fixture(scope="module")
def lab(tmp_path_factory, hook):
    folder = tmp_path_factory.mktemp("outages")
    with Lab(folder, alert_urls=[hook.url], share_timeout_seconds=2, takeover_seconds=2, web=True) as lab:
        lab.put("old.jpg", new_film(CRACK))
        lab.daemon = lab.start()
        lab.url = lab.daemon.events("serving the pages")[0]["url"]
        lab.film("old.jpg")
        yield lab


@pytest.fixture
def well(lab, hook):
    lab.until(lambda: lab.health().level is Level.OK)
    lab.until(lambda: all(each.end_alerted_at for each in lab.incidents("share_lost")))
    hook.received.clear()


def healthz(lab):
    return httpx.get(f"{lab.url}/healthz", trust_env=False, timeout=60).status_code


@pytest.mark.usefixtures("well")
@pytest.mark.parametrize("looks_empty", [False, True])
def test_a_share_that_drops_and_returns_is_one_outage_and_nothing_is_inspected_twice(lab, hook, looks_empty):
    outages, calls = len(lab.incidents("share_lost")), len(lab.calls())
    assert healthz(lab) == 200
    away = lab.share.rename(lab.folder / "away")
    if looks_empty:
        lab.share.mkdir()
    lab.until(lambda: hook.about("Share lost"))
    assert healthz(lab) == 503
    # New inodes and change times, as after a move to another server.
    shutil.copytree(away, lab.folder / "back")
    shutil.rmtree(away)
    (lab.folder / "back").replace(lab.share)
    lab.pass_a_film()
    lab.until(lambda: hook.about("Over: share lost"))
    assert len(lab.incidents("share_lost")) == outages + 1
    assert len(hook.about("Share lost")) == 1
    assert len(lab.calls()) == calls + 1
    assert {film.state for film in lab.films()} == {"inspected"}


@pytest.mark.usefixtures("well")
def test_a_new_crack_is_alerted_once_even_if_the_first_try_is_refused(lab, hook):
    hook.refusing = True
    lab.put("J-9.jpg", new_film(CRACK))
    lab.until(lambda: hook.refused)
    hook.refusing = False
    lab.until(lambda: lab.incidents("crack")[0].alerted_at)
    (message,) = hook.about("Suspected crack")
    assert "J-9.jpg" in message
    assert len(lab.incidents("crack")) == 1, "the backlog's crack sends no alert"
    assert "secret-token" not in lab.daemon.log


@pytest.mark.usefixtures("well")
def test_a_disk_that_takes_no_more_pauses_work_and_leaves_nothing_half_written(lab, hook):
    process = psutil.Process(lab.daemon.pid)
    limits = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    lab.put("full.jpg")
    lab.until(lambda: hook.about("Archive unavailable") and hook.about("Database unavailable"))
    assert not lab.films("full.jpg")
    process.rlimit(resource.RLIMIT_FSIZE, limits)
    assert len(lab.results(lab.film("full.jpg"))) == 1
    lab.until(lambda: any(each.alerted_at for each in lab.incidents("archive_failing")))
    lab.until(lambda: lab.health().level is Level.OK)
    assert len(hook.about("Archive unavailable")) == 1
    assert not list((lab.settings.archive_folder / "incoming").iterdir())


@pytest.mark.usefixtures("well")
def test_pages_reports_and_shutdown_work_while_the_mount_hangs(lab, hook):
    with lab.fault("hung-share"):
        assert "has not answered" in lab.until(lambda: hook.about("Share lost"))[0]
        assert healthz(lab) == 503
        lab.run("report")
        assert list(lab.settings.reports_folder.rglob("*.html"))
        assert lab.daemon.terminate() == 0
    assert "stuck task" not in lab.daemon.log


def test_a_database_restart_pauses_work_and_is_alerted_without_the_database(tmp_path, postgres_url):
    name = make_url(postgres_url).database
    server = make_url(postgres_url).set(database="postgres").render_as_string(hide_password=False)
    with (
        Webhook() as hook,
        socket.create_server(("127.0.0.1", 0)) as taken,
        Lab(tmp_path, database_url=postgres_url, alert_urls=[hook.url], takeover_seconds=2) as lab,
        psycopg.connect(server, autocommit=True) as admin,
    ):
        lab.configure(web=True, web_port=taken.getsockname()[1])
        lab.start()
        with lab.fault("hold"):
            lab.put("during.jpg")
            lab.until(lab.calls)
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            cut_off = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
            lab.until(lambda: not admin.execute(cut_off, [name]).rowcount)
        lab.put("meanwhile.jpg")
        lab.until(lambda: hook.about("Database unavailable"))
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert [len(lab.results(lab.film(each))) for each in ("during.jpg", "meanwhile.jpg")] == [1, 1]
        lab.until(lambda: [each for each in lab.incidents("database_lost") if each.ended_at and each.alerted_at])
        assert len(hook.about("Database unavailable")) == 1
        assert len(lab.calls()) == 2
        assert lab.open_incidents("pages_down"), "a port that is taken is a warning, and stops nothing"
