"""Weld logs that are loaded from the page. One is held and previewed first, and put in force when that is confirmed."""

import hashlib
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from weldwatch.archive.files import put_in_place, safe_name, write_whole
from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.records.weld_logs import LogFile, LogImport, LogPreview, import_read_log, parse_file, preview_log
from weldwatch.store.database import Database
from weldwatch.welds.dates import DateOrder
from weldwatch.welds.sheets import MAX_FILE_BYTES

_FOLDER = "weld-logs"
_HELD_FOR_S = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class Upload:
    name: str
    """As the browser gave it. A later file of the same name replaces this one."""
    date_order: DateOrder | None
    sha256: str = ""


def hold_upload(database: Database, settings: Settings, upload: Upload, data: bytes) -> tuple[Upload, LogPreview]:
    """Reads a log and tells what it would change. Raises InputError if it is bad."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"the file is over {MAX_FILE_BYTES // 10**6} MB: split it into several files")
    upload = replace(upload, sha256=hashlib.sha256(data).hexdigest())
    with database.snapshot() as connection:
        preview = preview_log(connection, _read(settings, upload, data))
    held = _held(settings, upload)
    for each in held.parent.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - each.stat().st_mtime > _HELD_FOR_S:
                each.unlink()
    write_whole(held, data)
    return upload, preview


def import_upload(database: Database, settings: Settings, upload: Upload, by: str) -> LogImport:
    held = _held(settings, upload)
    try:
        data = held.read_bytes()
    except FileNotFoundError:
        raise InputError("this file was loaded already, or its preview is too old: choose it again") from None
    result = import_read_log(database, _read(settings, upload, data), settings, by)
    put_in_place(held, _place(settings, upload))
    return result


def _read(settings: Settings, upload: Upload, data: bytes) -> LogFile:
    place = _place(settings, upload)
    return parse_file(place, data, settings, upload.date_order or settings.date_order, called=place.name)


def _place(settings: Settings, upload: Upload) -> Path:
    return settings.data / _FOLDER / safe_name(PureWindowsPath(upload.name).name)


def _held(settings: Settings, upload: Upload) -> Path:
    if not re.fullmatch(r"[0-9a-f]{64}", upload.sha256):
        raise InputError("choose a file, and look at its preview first")
    return settings.data / _FOLDER / ".held" / upload.sha256
