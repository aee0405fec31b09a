"""Copies of films and issued reports under their SHA-256, and each inspection's pictures."""

import errno
import hashlib
import os
import shutil
import time
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from weldwatch.archive.files import put_in_place
from weldwatch.domain import Pictures
from weldwatch.errors import access_hint

# Copying stops this far from a full disk, so that records and reports can still be written.
RESERVE_BYTES = 256 * 2**20
_ABANDONED_AFTER_S = 3600


class Archive:
    """The folder of originals and pictures. A file appears here whole, and on disk, before any record names it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._incoming = root / "incoming"
        self._prepared = False

    def prepare(self) -> None:
        """Makes the archive's folder.

        Only once: if the archive's mount drops later, writing must fail, not fill the mount point.
        """
        if not self._prepared:
            self._incoming.mkdir(parents=True, exist_ok=True)
            self._prepared = True

    def is_in_use(self) -> bool:
        return self._incoming.is_dir()

    def original(self, sha256: str) -> Path:
        return self.root / "films" / sha256[:2] / sha256

    def keep(self, chunks: Iterable[bytes], size: int, only: str | None = None) -> str:
        """Stores a film's bytes, and returns their SHA-256. With `only`, bytes with any other are not kept."""
        digest = hashlib.sha256()
        with self._draft() as draft:
            if shutil.disk_usage(self._incoming).free < size + RESERVE_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.root))
            with draft.open("wb") as copy:
                for chunk in chunks:
                    digest.update(chunk)
                    copy.write(chunk)
            if only in (None, digest.hexdigest()):
                put_in_place(draft, self.original(digest.hexdigest()))
        return digest.hexdigest()

    def is_intact(self, sha256: str) -> bool:
        """Whether the copy is there and has its checksum. Raises OSError when the fault lies with the whole archive."""
        self._incoming.stat()
        try:
            with self.original(sha256).open("rb") as copy:
                return hashlib.file_digest(copy, "sha256").hexdigest() == sha256
        except FileNotFoundError:
            return False

    def describe(self, error: OSError) -> str:
        return f"{self.root} cannot be used: {error.strerror}{access_hint(error)}. Work is paused until it can"

    def discard(self, sha256: str) -> None:
        self._incoming.stat()
        self.original(sha256).unlink(missing_ok=True)

    def discard_drafts(self) -> None:
        """Removes what killed processes left half-written."""
        for draft in self._incoming.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                    draft.unlink()

    def save_pictures(self, pictures: Pictures) -> str:
        """Stores an inspection's pictures, and returns the key to record.

        One file holds them all, since a porous film has hundreds.
        """
        key = uuid.uuid4().hex
        with self._draft() as draft:
            with zipfile.ZipFile(draft, "w") as bundle:
                for page, jpeg in pictures.overlays.items():
                    bundle.writestr(f"overlay-{page}.jpg", jpeg)
                for number, jpeg in pictures.crops.items():
                    bundle.writestr(f"crop-{number}.jpg", jpeg)
            put_in_place(draft, self._pictures(key))
        return key

    def overlay(self, key: str, page: int = 1) -> bytes | None:
        return self._read(key, f"overlay-{page}.jpg")

    def crop(self, key: str, number: int) -> bytes | None:
        return self._read(key, f"crop-{number}.jpg")

    def keep_document(self, content: bytes) -> str:
        """Stores an issued report, and returns its SHA-256."""
        sha256 = hashlib.sha256(content).hexdigest()
        with self._draft() as draft:
            draft.write_bytes(content)
            put_in_place(draft, self._document(sha256))
        return sha256

    def document(self, sha256: str) -> bytes | None:
        """None if it is missing, or no longer has its checksum."""
        try:
            content = self._document(sha256).read_bytes()
        except FileNotFoundError:
            return None
        return content if hashlib.sha256(content).hexdigest() == sha256 else None

    def has_document(self, sha256: str) -> bool:
        return self._document(sha256).exists()

    def _document(self, sha256: str) -> Path:
        return self.root / "documents" / sha256[:2] / sha256

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        self.prepare()
        draft = self._incoming / uuid.uuid4().hex
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def _pictures(self, key: str) -> Path:
        return self.root / "pictures" / key[:2] / f"{key}.zip"

    def _read(self, key: str, name: str) -> bytes | None:
        try:
            with zipfile.ZipFile(self._pictures(key)) as bundle:
                return bundle.read(name)
        except (FileNotFoundError, KeyError):
            return None
