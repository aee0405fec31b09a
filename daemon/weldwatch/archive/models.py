"""The installed models, and which one is in use.

Both are files in the archive, the one folder that every worker shares and every backup copies.
"""

import getpass
import os
import re
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from weldwatch.archive.files import mirror, put_in_place
from weldwatch.config import Settings
from weldwatch.domain import ModelStamp
from weldwatch.errors import InputError, ModelError

MODELS_FOLDER = "models"
_SWITCH_FILE = re.compile(r"\d{6}-\w+\.json")


class Switch(BaseModel, frozen=True, defer_build=True):
    folder: str | None = Field(pattern=r"^\w[\w.-]*$")
    """Among the installed ones. None for the shipped model."""
    name: str
    sha256: str
    at: AwareDatetime
    by: str
    reason: str


class ModelArchive:
    """The archive's folder of models. Each switch adds a file of its own, so two at once need no lock."""

    def __init__(self, archive: Path) -> None:
        self._root = archive / MODELS_FOLDER
        # A backup copies in the order of names, so it never holds a choice without its model.
        self._choices, self._installed = self._root / "choices", self._root / "installed"

    def folders(self) -> list[Path]:
        return _listing(self._installed)

    def folder_of(self, switch: Switch | None) -> Path | None:
        """None for the shipped model."""
        return self._installed / switch.folder if switch and switch.folder else None

    def latest(self) -> Switch | None:
        files = self._switch_files()
        try:
            return Switch.model_validate_json(files[-1].read_bytes()) if files else None
        except ValidationError:
            raise ModelError(f"{files[-1]} is damaged. Choose the model again with `weldwatch models use`") from None

    def switches(self) -> list[Switch]:
        """The oldest first, without any whose file is damaged."""
        found = []
        for file in self._switch_files():
            with suppress(ValidationError):
                found.append(Switch.model_validate_json(file.read_bytes()))
        return found

    @contextmanager
    def draft_of(self, source: Path) -> Iterator[Path]:
        """A copy of the folder that nothing else sees, to be checked before it is kept."""
        if self._root.resolve().is_relative_to(source.resolve()):
            raise InputError(f"{source} holds the archive too. Give the model a folder of its own")
        with self._scratch() as draft:
            mirror(source, draft, replace=False)
            yield draft

    def keep(self, draft: Path, stamp: ModelStamp, *, last: str) -> Path:
        """Installs a checked draft, or mends its earlier copy. The folder is no model until the file `last` arrives."""
        plain_name = re.sub(r"[^A-Za-z0-9]+", "-", stamp.name).strip("-")[:40] or "model"
        folder = self._installed / f"{plain_name}-{stamp.sha256[:12]}"
        for file in sorted(filter(Path.is_file, draft.rglob("*")), key=lambda each: each == draft / last):
            put_in_place(file, folder / file.relative_to(draft))
        return folder

    def record(self, folder: Path | None, stamp: ModelStamp, reason: str) -> None:
        """Records a switch. They are ordered by number, so the machines' clocks need not agree."""
        switch = Switch(
            folder=folder.name if folder else None,
            name=stamp.name,
            sha256=stamp.sha256,
            at=datetime.now(UTC),
            by=f"{_person()}@{socket.gethostname()}",
            reason=reason,
        )
        number = max((int(file.name[:6]) for file in self._switch_files()), default=0) + 1
        with self._scratch() as scratch:
            draft = scratch / f"{number:06}-{uuid.uuid4().hex[:8]}.json"
            draft.write_text(switch.model_dump_json(indent=2) + "\n", encoding="utf-8")
            put_in_place(draft, self._choices / draft.name)

    def _switch_files(self) -> list[Path]:
        return [file for file in _listing(self._choices) if _SWITCH_FILE.fullmatch(file.name)]

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        self._root.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".draft-", dir=self._root) as folder:
            yield Path(folder)


def _listing(folder: Path) -> list[Path]:
    """Lists a folder, if it exists. One that cannot be read is an error, or the shipped model would stand in."""
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def _person() -> str:
    """Names who typed the command, also under sudo."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"


@dataclass(frozen=True)
class Choice:
    """The model in use: the one that the setting names, or else the latest `models use`, or else the shipped one."""

    folder: Path | None
    """None for the shipped model."""
    switch: Switch | None = None
    """The one that chose it. None if the setting did, or nobody."""

    @property
    def is_pinned(self) -> bool:
        return self.folder is not None and self.switch is None

    def applied_to(self, settings: Settings) -> Settings:
        """The settings with this model in `model`, for code that loads that."""
        return settings.model_copy(update={"model": self.folder})

    def why(self, settings: Settings) -> str:
        if self.switch:
            return f"chosen by {self.switch.by} on {settings.calendar.local(self.switch.at):%Y-%m-%d %H:%M}"
        return "named by the setting model" if self.is_pinned else "the default"


def read_choice(settings: Settings) -> Choice:
    """Finds the model in use. It reads no weights, so it may be asked before every film."""
    if settings.model:
        return Choice(settings.model)
    models = ModelArchive(settings.archive_folder)
    switch = models.latest()
    return Choice(models.folder_of(switch), switch)


def model_label(name: str, sha256: str) -> str:
    """Names a model with the start of its checksum, since two can share a name."""
    return f"{name} ({sha256[:12]})"
