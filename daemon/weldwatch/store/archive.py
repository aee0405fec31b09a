"""Copies of films under their SHA-256, and each inspection's pictures."""

import uuid
import zipfile
from pathlib import Path

from weldwatch.domain import Pictures


class Archive:
    def __init__(self, root: Path) -> None:
        self.root = root

    def original(self, sha256: str) -> Path:
        return self.root / "films" / sha256[:2] / sha256

    def save_pictures(self, pictures: Pictures) -> str:
        """Returns the key to record. One file holds them all, since a porous film has hundreds."""
        key = uuid.uuid4().hex
        path = self._pictures(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as bundle:
            for page, jpeg in pictures.overlays.items():
                bundle.writestr(f"overlay-{page}.jpg", jpeg)
            for number, jpeg in pictures.crops.items():
                bundle.writestr(f"crop-{number}.jpg", jpeg)
        return key

    def overlay(self, key: str, page: int = 1) -> bytes | None:
        return self._read(key, f"overlay-{page}.jpg")

    def crop(self, key: str, number: int) -> bytes | None:
        return self._read(key, f"crop-{number}.jpg")

    def _pictures(self, key: str) -> Path:
        return self.root / "pictures" / key[:2] / f"{key}.zip"

    def _read(self, key: str, name: str) -> bytes | None:
        try:
            with zipfile.ZipFile(self._pictures(key)) as bundle:
                return bundle.read(name)
        except (FileNotFoundError, KeyError):
            return None
