"""The models that this installation has, and finding one by what a person types."""

from dataclasses import dataclass
from pathlib import Path

from weldwatch.archive.models import ModelArchive
from weldwatch.config import Settings
from weldwatch.errors import InputError, ModelError
from weldwatch.models.manifest import MANIFEST_FILE, Model, read_model

SHIPPED = "shipped"
_SHORTEST_CHECKSUM = 6


@dataclass(frozen=True)
class ListedModel:
    folder: Path | None
    """None for the shipped model."""
    model: Model | None
    problem: str | None = None

    @classmethod
    def read(cls, folder: Path | None) -> "ListedModel":
        try:
            return cls(folder, read_model(folder))
        except ModelError as error:
            return cls(folder, None, str(error))


def installed_models(archive: Path) -> list[ListedModel]:
    """Damaged ones too, but none that is still being copied."""
    return [ListedModel.read(folder) for folder in ModelArchive(archive).folders() if (folder / MANIFEST_FILE).exists()]


def find_model(settings: Settings, typed: str) -> Model:
    """`shipped`, a model's folder, or the name or the start of the checksum of one in the list."""
    if typed == SHIPPED:
        return read_model(None)
    folder = Path(typed).expanduser() if typed.startswith("~/") else Path(typed)
    if ("/" in typed and folder.is_dir()) or (folder / MANIFEST_FILE).exists():
        return read_model(folder)
    entries = [ListedModel.read(None), *installed_models(settings.archive_folder)]
    found = {each.model.stamp.sha256: each.model for each in entries if each.model and _answers_to(each.model, typed)}
    if len(found) > 1:
        checksums = ", ".join(sha256[:12] for sha256 in found)
        raise InputError(f"{len(found)} models answer to {typed!r}. Give one of their checksums: {checksums}")
    if not found:
        damaged = "".join(f"; {each.problem}" for each in entries if each.problem)
        raise InputError(
            f"{typed!r} is neither a folder made by `weldwatch train` nor a model in `weldwatch models list`{damaged}"
        )
    return next(iter(found.values()))


def _answers_to(model: Model, typed: str) -> bool:
    stamp = model.stamp
    return typed == stamp.name or (len(typed) >= _SHORTEST_CHECKSUM and stamp.sha256.startswith(typed))
