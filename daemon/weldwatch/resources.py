"""Finds the folders that the wheel carries inside the package and a checkout keeps at its top."""

from pathlib import Path
from typing import Literal


def resource_folder(name: Literal["migrations", "templates", "systemd"]) -> Path:
    package = Path(__file__).resolve().parent
    packaged = package / "_data" / name
    return packaged if packaged.is_dir() else package.parents[1] / name
