"""Backs an installation up, restores it, and moves its records to PostgreSQL.

A backup is a folder: the records as one SQLite file, the archive, the reports, the site's files and a manifest.
The records file has the schema of its day, so a later weldwatch restores it through its own migrations.
"""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from weldwatch import __version__
from weldwatch.admin.backup_places import remember_place, require_mounted
from weldwatch.admin.site_files import save_site_files
from weldwatch.archive.files import copy_whole, mirror, sha256_of
from weldwatch.archive.films import Archive
from weldwatch.archive.models import MODELS_FOLDER
from weldwatch.config import Settings
from weldwatch.data_folder import hold_data_folder, make_data_folder
from weldwatch.errors import InputError, StoreError
from weldwatch.records.simulated import is_simulated, mark_simulated
from weldwatch.store.database import Connection, connected, opened, sqlite_url
from weldwatch.store.examinations import report_files
from weldwatch.store.originals import kept_originals
from weldwatch.store.results import inspected_at, newest_inspection
from weldwatch.store.schema import upgrade_schema
from weldwatch.store.transfer import copy_records, holds_records, require_sole_use, write_records

_MANIFEST = "backup.json"
_STATES_KEPT = 7
_SITE = "site"
_NOTICE = "WELDWATCH-BACKUP.txt"


class Manifest(BaseModel):
    """What a backup holds.

    Written last, so it always names a whole backup. Later versions must go on reading these fields.
    """

    made_at: AwareDatetime
    program_version: str
    records: str = Field(pattern=r"^records-\w+\.sqlite$")
    records_sha256: str
    newest_inspection: tuple[int, AwareDatetime] | None
    simulated: bool


@dataclass(frozen=True, kw_only=True)
class Copied:
    made_at: datetime
    rows: int
    files: int
    missing: list[str]
    """Issued reports, and the paths of inspected films, whose file was not there to copy, or had rotted."""
    unread: Sequence[str] = ()
    """The site's files that could not be backed up, with the cause."""
    site_folder: Path | None = None
    """Where the site's files were restored to."""
    set_aside: Path | None = None
    """Where the records that were in the way went."""


def back_up(settings: Settings, folder: Path, config: Path | None = None, *, new: bool = False) -> Copied:
    """Writes a backup, also while the daemon runs. In the folder of an earlier backup, only new files are copied.

    With `new`, it may begin one in a folder that looks like the mount point of a missing disk.
    """
    _check_place(settings, folder)
    if not new:
        require_mounted(settings, folder, holds_backup=(folder / _NOTICE).exists())
    with opened(settings, create=False) as database, _claimed(folder), _scratch(settings) as scratch:
        with database.connect() as connection:
            _check_same_history(connection, folder)
        made_at = datetime.now(UTC)
        # Records come first: whatever they name was in the archive before them.
        rows = write_records(database, scratch)
        files = mirror(
            settings.archive_folder, folder / "archive", replace=False, leave_out=["incoming", MODELS_FOLDER]
        )
        # Unlike a film, a model that was damaged can be mended.
        files += mirror(settings.archive_folder / MODELS_FOLDER, folder / "archive" / MODELS_FOLDER, replace=True)
        files += mirror(settings.reports_folder, folder / "reports", replace=True)
        unread = save_site_files(settings, config, folder / _SITE, scratch.with_name("settings.toml"))
        with connected(sqlite_url(scratch)) as copy, copy.connect() as connection:
            missing = _missing_originals(connection, folder / "archive")
            manifest = Manifest(
                made_at=made_at,
                program_version=__version__,
                records=f"records-{made_at:%Y%m%dT%H%M%S_%f}.sqlite",
                records_sha256=sha256_of(scratch),
                newest_inspection=newest_inspection(connection),
                simulated=is_simulated(settings),
            )
        _publish(scratch, manifest, folder)
    remember_place(settings, folder)
    return Copied(made_at=made_at, rows=rows, files=files, missing=missing, unread=unread)


def restore(settings: Settings, backup: Path, *, set_aside: bool = False) -> Copied:
    """Restores a backup into a database without records.

    `backup` is its folder, or the manifest of an earlier state in it. Files already there are kept.
    If cut short, it can be rerun.
    """
    folder, name = (backup.parent, backup.name) if backup.is_file() else (backup, _MANIFEST)
    manifest = _read_manifest(folder, name)
    if manifest.simulated and settings.database_url:
        raise InputError(f"the records in {folder} are simulated; they would pass for real ones there")
    restored = settings.data / "restored"
    with hold_data_folder(settings), _scratch(settings) as scratch:
        if not copy_whole(folder / manifest.records, scratch, manifest.records_sha256):
            raise InputError(f"{folder / manifest.records} is damaged: its checksum differs. Use another backup")
        with connected(sqlite_url(scratch)) as saved, saved.begin() as source:
            upgrade_schema(source)
            aside = _make_way(settings, set_aside)
            with opened(settings) as database:
                Archive(settings.archive_folder).prepare()
                files = mirror(folder / "archive", settings.archive_folder, replace=False)
                files += mirror(folder / "reports", settings.reports_folder, replace=False)
                # Not to their old places, which may be on a share, in use, or another machine's.
                files += mirror(folder / _SITE, restored, replace=False)
                if manifest.simulated:
                    mark_simulated(settings)
                rows = copy_records(source, database)
            missing = _missing_originals(source, settings.archive_folder)
    site_folder = restored if restored.exists() else None
    return Copied(
        made_at=manifest.made_at, rows=rows, files=files, missing=missing, site_folder=site_folder, set_aside=aside
    )


def move_to_postgres(settings: Settings) -> int:
    """Moves the records from SQLite in the data folder to `database_url`.

    The archive and the reports stay where they are.
    """
    if not settings.database_url:
        raise InputError("name the PostgreSQL database: give --to URL, or set database_url")
    local = settings.model_copy(update={"database_url": None})
    if is_simulated(local):
        raise InputError(f"the records in {settings.data} are simulated; they would pass for real ones there")
    with opened(local, create=False) as source, hold_data_folder(settings):
        require_sole_use(source)
        with source.begin() as connection, opened(settings) as target:
            rows = copy_records(connection, target)
            # A process that still has the old settings must not carry on a second history.
            settings.sqlite_file.rename(settings.moved_sqlite_file)
    return rows


def _make_way(settings: Settings, set_aside: bool) -> Path | None:
    """Even a daemon that saw no film has left records and reports, whose names the backup's may share."""
    with opened(settings) as database:
        with database.connect() as connection:
            if not holds_records(connection):
                return None
        refusal = f"{database.location} already holds records, and they are never overwritten"
        if settings.database_url:
            raise StoreError(f"{refusal}. Make an empty database with `createdb`, and name it in database_url")
        if not set_aside:
            raise StoreError(f"{refusal}. Add --set-aside to move them into a folder of their own, and restore")
        require_sole_use(database)
    aside = settings.data / f"set-aside-{datetime.now(UTC):%Y%m%dT%H%M%S}"
    aside.mkdir()
    # The records go last, so that a run that is cut short is refused again.
    for path in (*settings.data.glob("queue.sqlite*"), settings.reports_folder, settings.sqlite_file):
        if path.exists():
            path.rename(aside / path.name)
    return aside


def _check_place(settings: Settings, folder: Path) -> None:
    real = folder.resolve()
    for taken in (settings.data.resolve(), settings.archive_folder.resolve()):
        if real.is_relative_to(taken):
            raise InputError(f"{folder} is inside {taken}, and would be lost with it. Use another disk")
    if any(real.is_relative_to(share.source) for share in settings.watched):
        raise InputError(f"{folder} is on a watched share, where weldwatch never writes. Use another folder")
    if folder.exists() and not (folder / _NOTICE).exists():
        if any(entry.name != "lost+found" for entry in folder.iterdir()):
            raise InputError(f"{folder} holds other files. Give a new folder, or that of an earlier backup")
    elif not real.parent.is_dir():
        raise InputError(f"there is no folder {real.parent}. Is the backup disk mounted?")


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    # The records hold password hashes.
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except PermissionError as error:
        make = ["install", "-d", "-m", "0700", "-o", str(os.geteuid()), str(folder.absolute())]
        raise InputError(f"cannot make {folder}: {error.strerror}. As root, run `{shlex.join(make)}`") from None
    if not (folder / _NOTICE).exists():
        # Also a folder that was made for us. A network mount may have no modes, or another owner.
        with suppress(OSError):
            folder.chmod(0o700)
    (folder / _NOTICE).write_text("Written by `weldwatch backup`. `weldwatch restore FOLDER` reads it.\n")
    try:
        with FileLock(folder / "backup.lock", blocking=False):
            yield
    except Timeout:
        raise InputError(f"another backup into {folder} is running. Wait for it to end") from None


@contextmanager
def _scratch(settings: Settings) -> Iterator[Path]:
    """SQLite must not work on the backup's disk, which is often a network mount."""
    make_data_folder(settings)
    with TemporaryDirectory(prefix=".records-", dir=settings.data) as folder:
        yield Path(folder) / "records.sqlite"


def _read_manifest(folder: Path, name: str = _MANIFEST) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / name).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} holds no finished backup. Give a folder made by `weldwatch backup`") from None
    except ValidationError:
        raise InputError(f"{folder / name} is damaged. Use another folder") from None


def _check_same_history(connection: Connection, folder: Path) -> None:
    """After a lost disk, the nightly job must not replace the only backup with an empty history."""
    if (folder / _MANIFEST).exists() and (newest := _read_manifest(folder).newest_inspection):
        stored = inspected_at(connection, newest[0])
        if stored != newest[1]:
            raise InputError(
                f"{folder} holds results that this installation lacks, and was left as it is. "
                "Restore it, or back up into a new folder"
            )


def _missing_originals(connection: Connection, root: Path) -> list[str]:
    archive = Archive(root)
    films = [path for path, sha256 in kept_originals(connection) if not archive.original(sha256).exists()]
    return [name for name, sha256 in report_files(connection) if not archive.has_document(sha256)] + films


def _publish(records: Path, manifest: Manifest, folder: Path) -> None:
    if not copy_whole(records, folder / manifest.records, manifest.records_sha256):
        raise InputError(f"the records did not arrive intact in {folder}. Check its disk")
    if (folder / _MANIFEST).exists():
        copy_whole(folder / _MANIFEST, (folder / _read_manifest(folder).records).with_suffix(".json"))
    draft = records.with_name(_MANIFEST)
    draft.write_text(manifest.model_dump_json(indent=2))
    copy_whole(draft, folder / _MANIFEST)
    earlier = sorted(each.stem for each in folder.glob("records-*.json"))
    kept = {Path(manifest.records).stem, *earlier[1 - _STATES_KEPT :]}
    for file in folder.glob("*records-*"):
        if file.stem not in kept:
            file.unlink()
