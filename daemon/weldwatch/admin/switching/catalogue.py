"""Lists the models that this installation has, and finds one by what a person types."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weldwatch.archive.models import Choice, ModelArchive
from weldwatch.config import Settings
from weldwatch.errors import InputError, ModelError
from weldwatch.models.manifest import MANIFEST_FILE, Model, read_model

if TYPE_CHECKING:
    from weldwatch.store.results import ResultCount

SHIPPED = "shipped"
_SHORTEST_CHECKSUM = 6
_BLANK = dict.fromkeys(
    ("name", "sha256", "place", "in_use", "folder", "problem", "training", "results", "latest_results")
)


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
    """Lists the archive's models: damaged ones too, but none that is still being copied."""
    return [ListedModel.read(folder) for folder in ModelArchive(archive).folders() if (folder / MANIFEST_FILE).exists()]


def find_model(settings: Settings, typed: str) -> Model:
    """Finds a model by `shipped`, by its folder, or by the name or the start of the checksum of a listed one."""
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


def model_records(
    settings: Settings, choice: Choice | None, counts: "dict[str, ResultCount] | None"
) -> list[dict[str, Any]]:
    """Describes every model that is here or has made results. `choice` and `counts` are None if unreadable."""
    entries = [
        (SHIPPED, ListedModel.read(None)),
        *(("installed", each) for each in installed_models(settings.archive_folder)),
    ]
    if choice and choice.folder not in [entry.folder for _, entry in entries]:
        entries.append(("setting" if choice.is_pinned else "installed", ListedModel.read(choice.folder)))
    records: list[dict[str, Any]] = [
        _record(place, entry) | {"in_use": bool(choice and choice.folder == entry.folder)} for place, entry in entries
    ]
    present = {record["sha256"] for record in records}
    records += [
        _BLANK | {"name": count.name, "sha256": sha256, "place": "results only", "in_use": False}
        for sha256, count in (counts or {}).items()
        if sha256 not in present
    ]
    for record in records:
        if counts is not None and record["sha256"]:
            count = counts.get(record["sha256"])
            record |= {"results": count.results if count else 0, "latest_results": count.current if count else 0}
    return records


def _record(place: str, entry: ListedModel) -> dict[str, Any]:
    if not entry.model:
        name = entry.folder.name if entry.folder else SHIPPED
        return _BLANK | {"name": name, "place": place, "problem": entry.problem}
    return _BLANK | {
        "name": entry.model.stamp.name,
        "sha256": entry.model.stamp.sha256,
        "place": place,
        "folder": str(entry.model.folder),
        "training": entry.model.manifest.training.model_dump(mode="json"),
    }
