"""Refuses a backup's folder when its disk is not mounted, where the copy would share the fate of the records."""

import json
import os
from contextlib import suppress
from pathlib import Path

from weldwatch.archive.files import write_whole
from weldwatch.config.storage import StorageSettings
from weldwatch.errors import InputError

FSTAB = Path("/etc/fstab")


def require_mounted(settings: StorageSettings, folder: Path, *, holds_backup: bool) -> None:
    """Goes by the system's table of mounts, and by where this installation's earlier backups went."""
    if holds_backup:
        return
    real, earlier = folder.resolve(), _earlier_places(settings)
    fix = "Mount the backup disk. To begin a new backup here all the same, add --new"
    for mount in (*earlier.values(), *_listed_mounts()):
        if real.is_relative_to(mount) and not os.path.ismount(mount):
            raise InputError(f"nothing is mounted on {mount}. {fix}")
    if str(real) in earlier:
        raise InputError(f"{folder} held a backup before, and holds none now. {fix}")


def remember_place(settings: StorageSettings, folder: Path) -> None:
    real = folder.resolve()
    mount = next(filter(os.path.ismount, (real, *real.parents)))
    # A disk that was given up must not be asked for again.
    others = {
        place: each
        for place, each in _earlier_places(settings).items()
        if os.path.ismount(each) or not real.is_relative_to(each)
    }
    write_whole(_file(settings), json.dumps(others | {str(real): str(mount)}, indent=2).encode())


def _earlier_places(settings: StorageSettings) -> dict[str, str]:
    """The mount point of each folder that has had a backup."""
    with suppress(FileNotFoundError):
        return dict(json.loads(_file(settings).read_bytes()))
    return {}


def _listed_mounts() -> list[str]:
    with suppress(FileNotFoundError):
        rows = (line.partition("#")[0].split() for line in os.fsdecode(FSTAB.read_bytes()).splitlines())
        return [row[1].replace(r"\040", " ") for row in rows if len(row) > 1]
    return []


def _file(settings: StorageSettings) -> Path:
    return settings.data / "backup-places.json"
