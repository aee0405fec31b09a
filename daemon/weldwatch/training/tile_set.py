"""Labelled tiles, from class folders or zip files of them."""

import csv
import hashlib
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

import cv2
import numpy as np
from numpy.typing import NDArray

from weldwatch.errors import InputError
from weldwatch.imaging.arrays import Mask, Pixels, to_bytes
from weldwatch.imaging.decode import FILM_SUFFIXES
from weldwatch.imaging.tiles import as_tile
from weldwatch.models.labels import TILE_LABELS

_RIAWELC_FOLDERS = ("difetto1", "difetto2", "difetto4", "nodifetto")
_LABEL_OF_FOLDER = {name: index for names in (TILE_LABELS, _RIAWELC_FOLDERS) for index, name in enumerate(names)}


@dataclass(frozen=True)
class TileSet:
    tiles: Pixels
    labels: NDArray[np.int64]
    """Positions in TILE_LABELS."""
    films: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.labels)

    def only(self, films: Collection[str]) -> "TileSet":
        return self.where(np.isin(self.films, list(films)))

    def without(self, films: Collection[str]) -> "TileSet":
        return self.where(~np.isin(self.films, list(films)))

    def film_names(self) -> list[str]:
        return sorted(set(self.films.tolist()))

    def fingerprints(self) -> NDArray[np.uint64]:
        """A number for each tile, which is equal for tiles with the same pixels, whatever their names."""
        digests = b"".join(hashlib.blake2b(tile.tobytes(), digest_size=8).digest() for tile in self.tiles)
        return np.frombuffer(digests, "<u8")

    def where(self, keep: Mask) -> "TileSet":
        """The tiles that a mask or a list of positions picks."""
        return TileSet(self.tiles[keep], self.labels[keep], self.films[keep])


def read_tiles(folder: Path) -> TileSet:
    """Reads a folder of tiles.

    A tile's class is the folder that holds it, and its film is its name before `_Img`. Copies count once.
    """
    rows: dict[bytes, tuple[Pixels, int, str]] = {}
    for path, content in _labelled_files(folder):
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH) if content else None
        if pixels is None:
            raise InputError(f"{path} is not a readable image")
        row = (
            to_bytes(as_tile(pixels)),
            _LABEL_OF_FOLDER[path.parent.name.lower()],
            path.stem.split("_Img")[0],
        )
        rows.setdefault(hashlib.sha256(content).digest(), row)
    if not rows:
        raise InputError(f"{folder} has no tiles in folders named {', '.join(TILE_LABELS)}, or as RIAWELC names them")
    tiles, labels, films = zip(*rows.values(), strict=True)
    return TileSet(np.stack(tiles), np.array(labels), np.array(films))


def kept_out_films(folder: Path) -> set[str]:
    """The films that the folder's `films.csv`, if it has one, reserves for testing."""
    return {film for film, kept in film_column(folder, "kept_out_of_shipped_model").items() if kept.lower() == "yes"}


def film_column(folder: Path, column: str) -> dict[str, str]:
    """A column of `films.csv`, by film. It is empty when the folder has no such file."""
    listing = folder / "films.csv"
    if not listing.exists():
        return {}
    rows = csv.DictReader(listing.read_text(encoding="utf-8-sig").splitlines(), restval="")
    if not {"film", column} <= set(rows.fieldnames or ()):
        raise InputError(f"{listing} needs the comma-separated columns film and {column}")
    return {row["film"].strip(): row[column].strip() for row in rows}


def _labelled_files(folder: Path) -> Iterator[tuple[PurePath, bytes]]:
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as bundle:
                for name in sorted(bundle.namelist()):
                    if _is_tile(PurePath(name)):
                        yield path / name, bundle.read(name)
        elif _is_tile(path):
            yield path, path.read_bytes()


def _is_tile(path: PurePath) -> bool:
    labelled = path.parent.name.lower() in _LABEL_OF_FOLDER
    return labelled and path.suffix.lower() in FILM_SUFFIXES and not path.name.startswith(".")
