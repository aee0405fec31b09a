"""Each qualification of a model on the lab's films: its page, and what the films were like."""

from contextlib import suppress
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from weldwatch.archive.files import write_whole
from weldwatch.archive.models import MODELS_FOLDER


class Qualified(BaseModel, frozen=True):
    model_sha256: str
    at: AwareDatetime
    films: dict[str, list[float]]
    """By the names of `assessment.drift.MEASURES`."""


def keep_qualification(archive: Path, qualified: Qualified, page: str) -> Path:
    """Files a qualification, and returns its page's path."""
    path = _folder(archive) / f"{qualified.at:%Y%m%dT%H%M%S}Z-{qualified.model_sha256[:12]}.html"
    write_whole(path, page.encode())
    write_whole(path.with_suffix(".json"), qualified.model_dump_json().encode())
    return path


def latest_qualification(archive: Path, model_sha256: str) -> Qualified | None:
    """Finds the latest of a model, or with an empty checksum of any. One that cannot be read counts as not made."""
    for path in sorted(_folder(archive).glob(f"*Z-{model_sha256[:12]}*.json"), reverse=True):
        with suppress(OSError, ValidationError):
            return Qualified.model_validate_json(path.read_bytes())
    return None


def _folder(archive: Path) -> Path:
    return archive / MODELS_FOLDER / "qualifications"
