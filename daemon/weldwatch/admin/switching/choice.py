"""Which model is in use: the `model` setting, or else the latest `models use`, or else the shipped one."""

from dataclasses import dataclass
from pathlib import Path

from weldwatch.config import Settings
from weldwatch.store.model_shelf import ModelShelf, Switch


@dataclass(frozen=True)
class Choice:
    folder: Path | None
    """None for the shipped model."""
    switch: Switch | None = None
    """The one that chose it. None if the setting did, or nobody."""

    @property
    def is_pinned(self) -> bool:
        return self.folder is not None and self.switch is None

    def applied_to(self, settings: Settings) -> Settings:
        """For code that loads `settings.model`."""
        return settings.model_copy(update={"model": self.folder})

    def why(self, settings: Settings) -> str:
        if self.switch:
            return f"chosen by {self.switch.by} on {settings.calendar.local(self.switch.at):%Y-%m-%d %H:%M}"
        return "named by the setting model" if self.is_pinned else "the default"


def read_choice(settings: Settings) -> Choice:
    """Reads no weights, so it may be asked before every film."""
    if settings.model:
        return Choice(settings.model)
    shelf = ModelShelf(settings.archive_folder)
    switch = shelf.latest()
    return Choice(shelf.folder_of(switch), switch)


def model_label(name: str, sha256: str) -> str:
    """Two models can share a name."""
    return f"{name} ({sha256[:12]})"
