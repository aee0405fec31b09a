"""The queue with the real DBOS, and a stand-in for the inspection."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import psycopg
import pytest
from dbos import DBOS
from sqlalchemy import insert, make_url, text

from weldwatch.config import load_settings
from weldwatch.data_folder import make_data_folder
from weldwatch.errors import StoppingError
from weldwatch.jobs import heartbeat, queue
from weldwatch.jobs.engine import queue_engine
from weldwatch.jobs.heartbeat import Heartbeat
from weldwatch.jobs.queue import JobQueue
from weldwatch.store import jobs
from weldwatch.store.database import connected, database_url, opened
from weldwatch.store.jobs import Priority
from weldwatch.store.schema import upgrade_schema
from weldwatch.store.tables.ledger import films
from weldwatch.store.workers import list_workers

NOW = datetime.now(UTC)
FILE = {"source": "/s", "path": "/s/a.jpg", "relative_path": "a.jpg", "search_name": "a", "size": 1, "state": "waiting"}
FILE |= dict.fromkeys(("digitized_at", "first_seen_at", "changed_at"), NOW)


def add_job(database, sha256, priority=Priority.ARRIVAL, **values):
    with database.begin() as connection:
        connection.execute(insert(films), FILE | jobs.first_job(priority) | {"sha256": sha256} | values)


def finish(database, job_id):
    with database.begin() as connection:
        return jobs.close_job(connection, job_id, state="inspected")


def jobs_left(database):
    with database.connect() as connection:
        return jobs.count_jobs(connection)


@contextmanager
def launched(settings, database, run):
    """Gives a function that steps the queue until a condition holds. It runs one job at a time."""

    def step_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            job_queue.step()
            time.sleep(0.02)

    job_queue = JobQueue("daemon", settings.model_copy(update={"films_at_once": 1}), database, threading.Event(), run)
    job_queue.launch()
    try:
        yield step_until
    finally:
        job_queue.close()


@pytest.fixture(autouse=True)
def _no_spare_jobs(monkeypatch):
    monkeypatch.setattr(queue, "_SPARE_JOBS", 0)


def test_jobs_run_by_rank_and_one_that_is_stopped_or_left_undone_runs_again(settings, database, monkeypatch):
    def stop(job_id):
        ran.append(job_id.film_id)
        raise StoppingError

    def run(job_id):
        ran.append(job_id.film_id)
        if job_id == (3, 0):
            raise ZeroDivisionError
        finish(database, job_id)

    ran = []
    add_job(database, "a", Priority.LATE)
    add_job(database, "b", Priority.BACKLOG)
    add_job(database, "c", Priority.REINSPECTION)
    add_job(database, "d", due_at=NOW + timedelta(days=1))
    with launched(settings, database, stop) as step_until:
        step_until(lambda: ran)
        add_job(database, "e")
        step_until(lambda: len(DBOS.list_workflows()) == 5)
        assert ran == [1], "a stop must not run through the queue"
    offered, enqueue = [], queue._enqueue
    monkeypatch.setattr(queue, "_enqueue", lambda job: offered.append(job.id) or enqueue(job))
    with launched(settings, database, run) as step_until:
        step_until(lambda: jobs_left(database) == 1 and len(DBOS.list_workflows()) == 1)
    assert ran == [1, 5, 1, 2, 3, 3]
    assert offered == [(3, 1)], "a job that is offered again loses its turn while its row is locked"


def test_a_copy_waits_for_its_original_and_a_lost_queue_is_filled_from_the_ledger(settings, database, monkeypatch):
    def run(job_id):
        ran.append(job_id.film_id)
        go_on.wait()
        finish(database, job_id)

    monkeypatch.setattr(queue, "_SPARE_JOBS", 3)
    ran, go_on = [], threading.Event()
    for sha256 in ("same", "same", "other"):
        add_job(database, sha256, enqueued=True)
    with launched(settings, database, run) as step_until:
        try:
            step_until(lambda: 3 in ran and 1 in ran)
            assert 2 not in ran
        finally:
            go_on.set()
        step_until(lambda: not jobs_left(database))
    assert sorted(ran) == [1, 2, 3]


def test_a_job_that_dbos_claimed_and_could_not_start_is_not_lost(settings, database, monkeypatch):
    def fail_once(*_):
        monkeypatch.setattr("dbos._queue.execute_dequeued_workflow", start)
        raise OSError("the disk is full")

    from dbos._queue import execute_dequeued_workflow as start

    monkeypatch.setattr("dbos._queue.execute_dequeued_workflow", fail_once)
    monkeypatch.setattr(queue, "_DROPPED_AFTER_S", 0.5)
    ran = []
    add_job(database, "a")
    with launched(settings, database, lambda job_id: finish(database, job_id) and ran.append(job_id)) as step_until:
        step_until(lambda: ran)
    assert ran[0].job_number > 0


def test_work_that_the_first_release_left_waiting_is_done_once(settings):
    make_data_folder(settings)
    with connected(database_url(settings)) as released, released.begin() as connection:
        upgrade_schema(connection, "0006")
        row = FILE | {"backlog": False, "due_at": NOW, "turn": 4}
        statement = text(f"INSERT INTO films (sha256, {', '.join(row)}) VALUES (:sha256, :{', :'.join(row)})")
        row = {name: f"{value:%Y-%m-%d %H:%M:%S.%f}" if value is NOW else value for name, value in row.items()}
        connection.execute(statement, [row | {"sha256": "queued", "due_at": "1970-01-01 00:00:00.000000"}] * 2)
    done = []
    with (
        opened(settings) as database,
        launched(settings, database, lambda job_id: finish(database, job_id) and done.append(job_id)) as step_until,
    ):
        as_released = {"queue_name": "films", "workflow_name": "inspect_film", "app_version": "1"}
        DBOS.enqueue_workflow_with_options(as_released | {"workflow_id": "film-1-turn-4"}, 1, 4)
        step_until(lambda: len(done) == 2 and not DBOS.list_workflows())
    assert done == [(1, 5), (2, 5)]


def test_dbos_is_never_refused_a_connection_so_it_never_backs_off(postgres_url):
    name, stop = make_url(postgres_url).database, threading.Event()
    server = make_url(postgres_url).set(database="postgres").render_as_string(hide_password=False)
    engine = queue_engine(load_settings(database_url=postgres_url), stop)
    with psycopg.connect(server, autocommit=True) as admin, ThreadPoolExecutor() as pool:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        connecting = pool.submit(engine.connect)
        waited = not wait([connecting], 0.5).done
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        with connecting.result():
            assert waited
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            stop.set()
            with pytest.raises(StoppingError):
                engine.connect()
    engine.dispose()


def test_an_outage_does_not_count_as_another_workers_silence(settings, database, monkeypatch):
    def workers_after(seconds):
        clock.now += seconds
        own.retire_the_silent()
        with database.connect() as connection:
            return [each.name for each in list_workers(connection)]

    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(heartbeat, "time", clock)
    own, other = (Heartbeat(name, settings, database, NOW) for name in ("own", "other"))
    other.beat(None)
    assert [workers_after(seconds) for seconds in (5, 3600)] == [["other"]] * 2
    other.beat(None)
    assert [workers_after(5) for _ in range(7)] == [["other"]] * 6 + [[]]
