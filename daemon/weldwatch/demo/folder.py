"""The demo's data folder. Nothing but an earlier demo is ever removed from it."""

import shutil
from pathlib import Path

from weldwatch.config import Settings
from weldwatch.data_folder import hold_data_folder
from weldwatch.errors import InputError, StoreError
from weldwatch.records.simulated import NAME_MARK, holds_real_films, is_simulated, mark_simulated
from weldwatch.store.database import opened


def share_of(settings: Settings) -> Path:
    return settings.data / "share"


def prepare_folder(settings: Settings) -> None:
    folder = settings.data
    if folder.exists() and not is_simulated(settings) and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use, and not by a demo: give --data a new or empty folder")
    with hold_data_folder(settings):
        if _holds_real_work(settings):
            raise InputError(f"{folder} holds films that are not simulated: give --data a new or empty folder")
        mark_simulated(settings)
        for made in (share_of(settings), settings.archive_folder, settings.reports_folder):
            if made.exists():
                shutil.rmtree(made)
        for name in (settings.sqlite_file.name, "queue.sqlite"):
            for suffix in ("", "-wal", "-shm"):
                (folder / f"{name}{suffix}").unlink(missing_ok=True)


def _holds_real_work(settings: Settings) -> bool:
    if any(path.is_file() and NAME_MARK not in path.name for path in share_of(settings).rglob("*")):
        return True
    if not settings.sqlite_file.exists():
        return False
    try:
        with opened(settings) as database, database.connect() as connection:
            return holds_real_films(connection)
    except StoreError as error:
        raise InputError(f"{error}. For a demo, remove {settings.data} or give --data a new folder") from None
