"""One stage of a long job, and how it tells of its progress."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Report = Callable[[str, int, int, float | None], None]
"""Called with a stage's name, the steps done, the steps in all, and the recent loss."""


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    steps: int
    learning_rate: float
    seed: int
    folder: Path
    report: Report

    @property
    def checkpoint(self) -> Path:
        return self.folder / f"{self.name}.safetensors"
