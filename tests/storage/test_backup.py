import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from filelock import FileLock
from sqlalchemy import exc, func, insert, select

from support.databases import add_migration
from support.installations import ROWS, command_line, contents, fill
from weldwatch.admin import backup_places
from weldwatch.admin.backup import back_up, move_to_postgres, restore
from weldwatch.archive.films import Archive
from weldwatch.config import load_settings
from weldwatch.data_folder import hold_data_folder
from weldwatch.errors import InputError, StoreError
from weldwatch.records.simulated import is_simulated, mark_simulated
from weldwatch.service.startup import take_over
from weldwatch.store import transfer
from weldwatch.store.database import opened
from weldwatch.store.tables.ledger import films, incidents
from weldwatch.store.workers import DAEMON


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    settings = load_settings(data=folder / "old")
    fill(settings)
    back_up(settings, folder / "backup")
    return folder


@pytest.fixture
def old(template, tmp_path):
    """A SQLite installation."""
    return load_settings(data=shutil.copytree(template / "old", tmp_path / "old"))


@pytest.fixture
def saved(template, tmp_path):
    """A backup of it."""
    return shutil.copytree(template / "backup", tmp_path / "backup")


@pytest.fixture
def new(tmp_path):
    return load_settings(data=tmp_path / "new")


@pytest.fixture
def weldwatch(monkeypatch, capsys):
    return command_line(monkeypatch, capsys)


def add_incident(database, **values):
    with database.begin() as connection:
        row = connection.execute(select(incidents)).first()._asdict()
        del row["id"]
        return connection.scalar(insert(incidents).returning(incidents.c.id), row | values)


def test_a_backup_of_either_database_restores_to_the_same(settings, new, tmp_path):
    fill(settings)
    with hold_data_folder(settings):
        assert back_up(settings, tmp_path / "backup").missing == []
    restore(new, tmp_path / "backup")
    assert contents(new) == contents(settings)


def test_a_restored_database_of_either_kind_carries_on(old, saved, settings, monkeypatch):
    # One row at a time, so that a duplicate arrives before the film that it refers to.
    monkeypatch.setattr(transfer, "_BATCH_ROWS", 1)
    assert restore(settings, saved).files == len(ROWS) + 2
    assert contents(settings) == contents(old)
    with opened(settings) as database:
        assert add_incident(database) == max(ROWS) + 1


def test_what_is_written_during_a_backup_of_postgres_is_left_out_whole(postgres_url, new, tmp_path, monkeypatch):
    settings = load_settings(data=tmp_path / "data", database_url=postgres_url)
    fill(settings)
    before = contents(settings)
    batches = transfer._batches
    with opened(settings) as database, monkeypatch.context() as patch:

        def write_meanwhile(source, table):
            yield from batches(source, table)
            add_incident(database, id=100 + len(written))
            written.append(table)

        written = []
        patch.setattr(transfer, "_batches", write_meanwhile)
        back_up(settings, tmp_path / "backup")
    restore(new, tmp_path / "backup")
    assert written
    assert contents(new) == before


def test_the_next_backup_copies_only_what_is_new(old, saved, new):
    Archive(old.archive_folder).keep([b"another film"], 12)
    (old.archive_folder / "incoming" / "draft").write_bytes(b"half")
    with opened(old) as database:
        add_incident(database)
    assert back_up(old, saved).files == 1
    (old.archive_folder / "incoming" / "draft").unlink()
    restore(new, saved)
    assert contents(new) == contents(old)


def test_the_last_few_states_are_kept_and_each_can_be_restored(old, saved, new, monkeypatch):
    monkeypatch.setattr("weldwatch.admin.backup._STATES_KEPT", 2)
    for _ in range(2):
        before = contents(old)
        with opened(old) as database:
            add_incident(database)
        back_up(old, saved)
    assert len(list(saved.glob("records-*.sqlite"))) == 2
    (earlier,) = saved.glob("records-*.json")
    restore(new, earlier)
    assert contents(new) == before


def test_the_folder_of_a_disk_that_is_not_mounted_is_refused(old, tmp_path, monkeypatch):
    disk, is_mount = tmp_path / "backup disk", os.path.ismount
    disk.mkdir()
    with monkeypatch.context() as listed:
        listed.setattr(backup_places, "FSTAB", tmp_path / "fstab")
        (tmp_path / "fstab").write_text(f"# disks\nLABEL=b {tmp_path}/backup\\040disk ext4 nofail 0 0\n")
        with pytest.raises(InputError, match="nothing is mounted"):
            back_up(old, disk)
    with monkeypatch.context() as mounted:
        mounted.setattr(os.path, "ismount", lambda path: str(path) == str(disk) or is_mount(path))
        back_up(old, disk / "monday")
        shutil.rmtree(disk / "monday")
        with pytest.raises(InputError, match="held a backup before"):
            back_up(old, disk / "monday")
    with pytest.raises(InputError, match="nothing is mounted"):
        back_up(old, disk / "tuesday")
    assert list(disk.iterdir()) == []
    assert back_up(old, disk / "tuesday", new=True).files


def test_a_backup_that_fails_leaves_the_last_one_usable(old, saved, new):
    before = contents(old)
    with opened(old) as database:
        add_incident(database)
    # The very last step, the new manifest, finds the disk full.
    (saved / ".backup.json.part").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        back_up(old, saved)
    restore(new, saved)
    assert contents(new) == before


def test_a_corrupt_database_does_not_replace_the_backup(old, saved, new):
    before = contents(old)
    with closing(sqlite3.connect(old.sqlite_file)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'incidents'").fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    with old.sqlite_file.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    with pytest.raises(exc.DatabaseError, match="malformed"):
        back_up(old, saved)
    restore(new, saved)
    assert contents(new) == before


def test_records_of_a_start_that_came_too_early_are_set_aside_on_request(old, saved, new, weldwatch):
    with take_over(new.model_copy(update={"watch": (saved,)}), DAEMON):
        assert weldwatch("restore", saved, "--data", new.data)[2].endswith("(`systemctl stop weldwatch`)\n")
    (new.reports_folder / "2026").mkdir(parents=True)
    (new.reports_folder / "2026" / "night.html").write_text("no films")
    early = contents(new)
    assert "Add --set-aside" in weldwatch("restore", saved, "--data", new.data)[2]
    assert weldwatch("restore", saved, "--data", new.data, "--set-aside")[0] == 0
    assert contents(new) == contents(old)
    assert contents(load_settings(data=next(new.data.glob("set-aside-*")))) == early


def test_restore_never_overwrites(saved, settings):
    restore(settings, saved)
    with opened(settings) as database:
        add_incident(database)
    (settings.reports_folder / "2026" / "night.html").unlink()
    before = contents(settings)
    with pytest.raises(StoreError, match="already holds records"):
        restore(settings, saved)
    assert contents(settings) == before


def test_restore_waits_for_the_daemon_to_be_stopped(saved, new):
    with hold_data_folder(new), pytest.raises(StoreError, match="already running"):
        restore(new, saved)


def test_a_later_version_restores_through_its_migrations(saved, settings, tmp_path, monkeypatch):
    before = {file: file.read_bytes() for file in saved.glob("records-*")}
    add_migration(tmp_path, monkeypatch, "UPDATE films SET reason = 'migrated'")
    restore(settings, saved)
    with opened(settings) as database, database.connect() as connection:
        assert connection.scalar(select(func.count()).where(films.c.reason == "migrated")) == len(ROWS)
    assert {file: file.read_bytes() for file in saved.glob("records-*")} == before


def test_damaged_or_newer_records_are_not_restored(saved, new):
    [records] = saved.glob("records-*")
    with closing(sqlite3.connect(records, isolation_level=None)) as file:
        file.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="damaged"):
        restore(new, saved)
    manifest = json.loads((saved / "backup.json").read_text())
    manifest["records_sha256"] = hashlib.sha256(records.read_bytes()).hexdigest()
    (saved / "backup.json").write_text(json.dumps(manifest))
    with pytest.raises(StoreError, match="newer weldwatch"):
        restore(new, saved)
    assert not new.sqlite_file.exists()


def test_an_empty_installation_cannot_replace_the_backup(saved, new):
    with opened(new), pytest.raises(InputError, match="results that this installation lacks"):
        back_up(new, saved)


def test_wrong_places_are_refused(old, saved, tmp_path):
    watching = old.model_copy(update={"watch": (tmp_path / "share",)})
    for folder, reason in [
        (old.data / "backup", "lost with it"),
        (tmp_path / "share" / "backup", "watched share"),
        (tmp_path, "holds other files"),
        (tmp_path / "unmounted" / "backup", "mounted"),
    ]:
        with pytest.raises(InputError, match=reason):
            back_up(watching, folder)
    with FileLock(saved / "backup.lock"), pytest.raises(InputError, match="another backup"):
        back_up(old, saved)
    with pytest.raises(InputError, match="no finished backup"):
        restore(old, tmp_path)


def test_a_rotted_original_is_named_and_the_rest_is_saved(old, new, tmp_path, weldwatch):
    Archive(old.archive_folder).original(hashlib.sha256(b"film 5").hexdigest()).write_bytes(b"film 6")
    for arguments in (("backup", "--data", old.data), ("restore", "--data", new.data)):
        code, output, errors = weldwatch(*arguments, tmp_path / "fresh")
        assert code == 1
        assert "4 new files" in output
        assert errors.startswith("weldwatch: 1 of")
        assert "ü'5" in errors


def test_the_sites_own_files_come_back_without_secrets_and_overwrite_nothing(old, new, tmp_path, weldwatch):
    site, backup = tmp_path / "etc", tmp_path / "fresh"
    (site / "tables").mkdir(parents=True)
    backup.mkdir(mode=0o755)
    for name in ("log.csv", "shift.html", "tables/own.toml", "tables/withdrawn.toml"):
        (site / name).write_text(name)
    config = site / "lab.toml"
    config.write_text(
        f"data = '{old.data}'\nweld_logs = ['log.csv']\nacceptance_tables = 'tables'\nreport_templates = '.'\n"
        "alert_urls = ['json://localhost/hunter2']  # was hunter1\nsmtp_password = 'hunter3'\n"
        "[[shares]]\npath = '/mnt/scanner'\nfilm_width_mm = 100\n"
    )
    for name in ("secrets.env", "lab.toml~", "lab.old.toml"):
        (site / name).write_text("hunter4")
    assert weldwatch("backup", backup, "--config", config)[0] == 0
    (site / "tables/withdrawn.toml").unlink()
    assert weldwatch("backup", backup, "--config", config)[0] == 0
    assert backup.stat().st_mode & 0o077 == 0
    assert not any(b"hunter" in file.read_bytes() for file in backup.rglob("*") if file.is_file())

    (site / "shift.html").write_text("newer")
    assert str(new.data / "restored") in weldwatch("restore", backup, "--data", new.data)[1]
    back = new.data / "restored" / site.relative_to("/")
    names = {str(file.relative_to(back)) for file in back.rglob("*.*")}
    assert names == {"lab.toml", "log.csv", "shift.html", "tables/own.toml"}
    assert [(each / "shift.html").read_text() for each in (site, back)] == ["newer", "shift.html"]
    restored = load_settings(back / "lab.toml")
    assert (restored.shares, restored.weld_logs) == (load_settings(config).shares, (back / "log.csv",))
    assert "set them again: alert_urls, smtp_password" in (back / "lab.toml").read_text()


def test_a_weld_log_that_is_away_is_named_and_its_last_copy_kept(old, saved, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("joint")
    settings = old.model_copy(update={"weld_logs": (log,)})
    back_up(settings, saved)
    log.unlink()
    assert back_up(settings, saved).unread == [f"{log}: No such file or directory"]
    assert [file.read_text() for file in saved.rglob("log.csv")] == ["joint"]


def test_simulated_records_stay_marked(old, saved, new):
    mark_simulated(old)
    back_up(old, saved)
    restore(new, saved)
    assert is_simulated(new)


def test_migrate_moves_everything_and_retires_the_old_file(old, postgres_url, weldwatch):
    before = contents(old)
    assert weldwatch("migrate", "--data", old.data, "--to", postgres_url)[0] == 0
    assert contents(load_settings(data=old.data, database_url=postgres_url)) == before
    with pytest.raises(StoreError, match="moved to PostgreSQL"), opened(old):
        pass
    old.moved_sqlite_file.rename(old.sqlite_file)
    assert contents(old) == before


def test_migrate_changes_nothing_unless_it_can_finish(old, postgres_url):
    target = load_settings(data=old.data, database_url=postgres_url)
    with hold_data_folder(old), pytest.raises(StoreError, match="already running"):
        move_to_postgres(target)
    with opened(old) as database:
        with pytest.raises(StoreError, match="another program"):
            move_to_postgres(target)
        add_incident(database, kind="longer than PostgreSQL's column allows")
    before = contents(old)
    with pytest.raises(StoreError, match=r"no records were copied.*too long"):
        move_to_postgres(target)
    assert contents(old) == before
    with opened(target) as database, database.connect() as connection:
        assert connection.scalar(select(func.count()).select_from(films)) == 0
