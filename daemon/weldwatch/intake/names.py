"""Which files are films, and how their names are written in the records."""

import mimetypes
import os
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

from weldwatch.imaging.formats.signatures import HEAD_BYTES, is_picture
from weldwatch.reasons import Reason, Why

_SYSTEM_NAMES = frozenset(
    {
        "#recycle",
        "#snapshot",
        "$recycle.bin",
        "@eadir",
        "@recently-snapshot",
        "@recycle",
        "__macosx",
        "desktop.ini",
        "dicomdir",
        "ehthumbs.db",
        "lost+found",
        "recycler",
        "system volume information",
        "thumbs.db",
        "~snapshot",
    }
)
_TEMPORARY_SUFFIXES = frozenset({".crdownload", ".filepart", ".part", ".partial", ".temp", ".tmp"})
# A film saved only in one of these forms is inspected, or fails where people see it.
_OTHER_PICTURE_SUFFIXES = frozenset(
    {".arw", ".avif", ".cr2", ".cr3", ".dng", ".gif", ".heic", ".heif", ".jp2", ".jxl", ".nef", ".orf"}
    | {".raf", ".rw2", ".webp", ".jfif", ".jpe", ".dicom", ".dic"}
)
_ESCAPE = rb"\\x([0-9a-f]{2})"


def path_as_text(path: str) -> str:
    r"""Writes bytes that are not UTF-8 as \xNN. `text_as_path` undoes it."""
    return re.sub(_ESCAPE, rb"\\x5cx\1", os.fsencode(path)).decode("utf-8", "backslashreplace")


def text_as_path(text: str) -> str:
    return os.fsdecode(re.sub(_ESCAPE, lambda match: bytes([int(match[1], 16)]), text.encode()))


def is_system_name(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def reason_to_ignore(path: Path, film_suffixes: Collection[str]) -> Reason | None:
    """None for what may be a film."""
    suffix = path.suffix.lower()
    if is_system_name(path.name):
        return Why.SET_ASIDE() if is_picture(_head(path)) else Why.SYSTEM_FILE()
    if suffix in _TEMPORARY_SUFFIXES:
        return Why.SET_ASIDE() if is_picture(_head(path)) else Why.TEMPORARY_FILE()
    if suffix == ".zip" and _packs_films(path, film_suffixes):
        return Why.SET_ASIDE()
    if suffix in film_suffixes:
        return None
    if suffix in _OTHER_PICTURE_SUFFIXES:
        twins = (path.with_suffix(form) for each in sorted(film_suffixes) for form in (each, each.upper()))
        twin = next(filter(os.path.exists, twins), None)
        return Why.OTHER_FORM(name=path_as_text(twin.name)) if twin else None
    return None if _may_be_picture(path) else Why.NOT_AN_IMAGE()


def _may_be_picture(path: Path) -> bool:
    """Goes by the content. While that is locked or still zeros, only a name of another known type rules a film out."""
    head = _head(path)
    if head and not any(head):
        return mimetypes.guess_type(f"file{path.suffix}")[0] in (None, "application/pdf")
    return is_picture(head)


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b"\0"


def _packs_films(path: Path, film_suffixes: Collection[str]) -> bool:
    try:
        with zipfile.ZipFile(path) as packed:
            return any(Path(name).suffix.lower() in film_suffixes for name in packed.namelist())
    except (OSError, zipfile.BadZipFile):
        return False
