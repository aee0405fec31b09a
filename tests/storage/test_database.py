import fcntl
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

from support.databases import add_migration
from support.forks import Fork
from weldwatch.config import load_settings
from weldwatch.errors import StoreError
from weldwatch.jobs.engine import queue_engine
from weldwatch.resources import resource_folder
from weldwatch.store.database import connected, database_url, open_database, opened, read_revision
from weldwatch.store.schema import known_revisions
from weldwatch.store.tables import metadata

OPEN = """
import fcntl, sys
from weldwatch.config import load_settings
from weldwatch.store.database import open_database
settings = load_settings(data=sys.argv[1], database_url=sys.argv[2] or None)
print(flush=True)
with open(sys.argv[3]) as gate:
    fcntl.flock(gate, fcntl.LOCK_SH)
open_database(settings)
print("alembic" in sys.modules)
"""


def test_the_migrations_give_the_declared_schema(database):
    with database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []


def test_file_names_give_the_order_of_the_migrations():
    scripts = ScriptDirectory(resource_folder("migrations")).walk_revisions()
    assert [script.revision for script in scripts][::-1] == known_revisions()


def test_several_processes_may_start_at_once_and_a_later_one_needs_no_alembic(settings, tmp_path):
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    command = ["-c", OPEN, settings.data, url, tmp_path / "gate"]
    with (tmp_path / "gate").open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        racers = [Fork(*command) for _ in range(3)]
        for racer in racers:
            racer.stdout.readline()
    assert [racer.finish() for racer in racers] == [(0, "")] * 3
    assert subprocess.check_output([sys.executable, *command]).split() == [b"False"]


def test_a_migration_that_fails_leaves_the_old_schema(settings, database, tmp_path, monkeypatch):
    before = read_revision(database)
    add_migration(tmp_path, monkeypatch, "CREATE TABLE half (x INTEGER)", "DROP TABLE no_such_table")
    with pytest.raises(StoreError, match="left as it was"):
        open_database(settings)
    assert read_revision(database) == before
    assert not inspect(database).has_table("half")


def test_a_newer_database_is_refused(settings, database):
    with database.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match=r"newer weldwatch.*Upgrade"):
        open_database(settings)
    with database.connect() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def test_not_a_byte_of_a_newer_sqlite_file_changes(tmp_path):
    settings = load_settings(data=tmp_path)
    with closing(sqlite3.connect(settings.sqlite_file)) as newer:
        newer.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    before = settings.sqlite_file.read_bytes()
    with pytest.raises(StoreError, match="newer"):
        open_database(settings)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_a_reader_creates_nothing(settings):
    with pytest.raises(StoreError, match="no records"):
        open_database(settings, create=False)
    assert not settings.data.exists()
    if settings.database_url:
        with connected(database_url(settings)) as database:
            assert inspect(database).get_table_names() == []


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "fuse.sshfs"])
def test_sqlite_on_a_network_mount_is_refused(tmp_path, monkeypatch, kind):
    mounts = [("/", "ext4"), (tmp_path / r"qc\040nas", "autofs"), (tmp_path / r"qc\040nas", kind)]
    table = tmp_path / "mountinfo"
    table.write_text("".join(f"36 35 0:50 / {point} rw shared:1 - {name} nas:/qc rw\n" for point, name in mounts))
    monkeypatch.setattr("weldwatch.machine._MOUNTS", table)
    (tmp_path / "link").symlink_to(tmp_path / "qc nas")
    with pytest.raises(StoreError, match=r"network mount.*local folder.*database_url"):
        open_database(load_settings(data=tmp_path / "link" / "data"))
    assert not (tmp_path / "qc nas").exists()
    with opened(load_settings(data=tmp_path / "qc nasal", archive=tmp_path / "qc nas")) as database:
        assert read_revision(database)


def test_a_file_that_is_no_database_is_named(tmp_path):
    shutil.copy(__file__, tmp_path / "weldwatch.sqlite")
    with pytest.raises(StoreError, match=r"weldwatch.sqlite.*not a database.*weldwatch restore"):
        open_database(load_settings(data=tmp_path))


def test_sqlite_writers_that_read_first_lose_no_update(tmp_path):
    start = threading.Barrier(4)

    def count(database):
        start.wait()
        for _ in range(40):
            with database.begin() as connection:
                value = connection.scalar(text("SELECT n FROM counter"))
                connection.execute(text("UPDATE counter SET n = :n"), {"n": value + 1})

    with opened(load_settings(data=tmp_path)) as database:
        with database.begin() as connection:
            connection.execute(text("CREATE TABLE counter AS SELECT 0 AS n"))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(count, [database] * 4))
        with database.connect() as connection:
            assert connection.scalar(text("SELECT n FROM counter")) == 160


def test_a_snapshot_stands_still_and_holds_up_no_writer(database):
    read = text("SELECT n FROM counter")
    with database.begin() as writer:
        writer.execute(text("CREATE TABLE counter AS SELECT 0 AS n"))
    with database.snapshot() as reader:
        assert reader.scalar(read) == 0
        with database.begin() as writer:
            writer.execute(text("UPDATE counter SET n = 1"))
        assert reader.scalar(read) == 0
    with database.connect() as reader:
        assert reader.scalar(read) == 1


def test_sqlite_records_are_closed_to_other_users_and_flushed_at_each_commit(tmp_path):
    with opened(load_settings(data=tmp_path / "data")) as database, database.connect() as connection:
        pragmas = [connection.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous")]
    assert pragmas == ["wal", 2]
    assert (tmp_path / "data").stat().st_mode & 0o007 == 0


def test_postgresql_and_its_clients_give_each_other_up_within_a_minute(postgres_url):
    settings = load_settings(database_url=postgres_url)
    queue = queue_engine(settings, threading.Event())
    with connected(database_url(settings)) as records:
        for engine, idle_limit in ((records, "0"), (queue, "1min")):
            with engine.connect() as connection:
                connection.execute(text("SELECT 1"))
                connection.rollback()
                assert connection.scalar(text("SHOW idle_in_transaction_session_timeout")) == idle_limit
                # Over a Unix socket the values read as 0, but their source still shows.
                own = connection.scalars(text("SELECT name FROM pg_settings WHERE source = 'session'"))
                assert {"tcp_keepalives_idle", "tcp_user_timeout"} <= set(own)
                assert connection.connection.driver_connection.info.get_parameters()["tcp_user_timeout"] == "60000"
    queue.dispose()


def test_a_servers_own_date_style_and_isolation_do_not_apply(postgres_url, tmp_path):
    settings = load_settings(data=tmp_path, database_url=postgres_url)
    with connected(database_url(settings)) as database, database.begin() as connection:
        for default in "DateStyle = German", "default_transaction_isolation = 'repeatable read'":
            connection.exec_driver_sql(f"ALTER DATABASE {database.url.database} SET {default}")
    with opened(settings) as database:
        with database.snapshot() as connection:
            assert connection.scalar(text("SHOW transaction_isolation")) == "repeatable read"
        with database.begin() as connection:
            assert connection.scalar(text("SELECT timestamptz '2026-03-02 12:00Z'")).month == 3
            assert connection.scalar(text("SHOW transaction_isolation")) == "read committed"
