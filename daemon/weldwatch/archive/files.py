"""Writes and copies files so that each arrives whole or not at all."""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_NAMED_BY_CONTENT = re.compile(r"[0-9a-f]{64}")
_LONGEST_NAME = 60


def safe_name(name: str) -> str:
    """A file name made from a user's text, which every system takes."""
    name = re.sub(r"[^\w .()+-]", "_", name)[-_LONGEST_NAME:].strip(". ") or "_"
    return f"_{name}" if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.IGNORECASE) else name


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Writes a file whole or not at all.

    The temporary name is fixed, so that what a killed writer left is used up by the next.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        put_in_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def put_in_place(draft: Path, target: Path) -> None:
    """Moves a draft to its target, whole or not at all, even if the power fails."""
    _flush(draft)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(target)
    # Some network file systems cannot flush a folder.
    with suppress(OSError):
        _flush(target.parent)


def mirror(source: Path, target: Path, *, replace: bool, leave_out: Collection[str] = ()) -> int:
    """Copies a tree, and returns how many files that took. With `replace`, also those that differ in size or are newer.

    A file named by its SHA-256 is checked against it, and left out if it has rotted.
    """
    copied = 0
    for path in files_under(source, leave_out):
        copy = target / path.relative_to(source)
        # Retention may remove a file at any moment.
        with suppress(FileNotFoundError):
            if not copy.exists() or (replace and _has_changed(path, copy)):
                copied += copy_whole(path, copy, path.name if _NAMED_BY_CONTENT.fullmatch(path.name) else None)
    return copied


def copy_whole(source: Path, target: Path, sha256: str | None = None) -> bool:
    """Copies a file. Returns False, and leaves no copy, if the bytes do not have that checksum."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.part")
    try:
        shutil.copyfile(source, draft)
        if sha256 and sha256_of(draft) != sha256:
            return False
        put_in_place(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _has_changed(source: Path, copy: Path) -> bool:
    ours, theirs = source.stat(), copy.stat()
    return ours.st_size != theirs.st_size or ours.st_mtime > theirs.st_mtime


def files_under(root: Path, leave_out: Collection[str] = ()) -> Iterator[Path]:
    """Yields a tree's files. Hidden files are drafts. A folder that cannot be listed is an error, not an empty one."""
    with suppress(FileNotFoundError):
        for path in sorted(root.iterdir()):
            if not path.name.startswith(".") and path.name not in leave_out:
                yield from files_under(path) if path.is_dir() else [path]


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
