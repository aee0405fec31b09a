"""Every model that this installation has or has had, as plain records."""

from typing import Any

from weldwatch.admin.switching.catalogue import SHIPPED, ListedModel, installed_models
from weldwatch.archive.models import Choice
from weldwatch.config import Settings
from weldwatch.store.results import ResultCount

_BLANK = dict.fromkeys(
    ("name", "sha256", "place", "in_use", "folder", "problem", "training", "results", "latest_results")
)


def model_records(
    settings: Settings, choice: Choice | None, counts: dict[str, ResultCount] | None
) -> list[dict[str, Any]]:
    """`choice` and `counts` are None where they could not be read."""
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
            count = counts.get(record["sha256"], ResultCount("", 0, 0))
            record |= {"results": count.results, "latest_results": count.current}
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
