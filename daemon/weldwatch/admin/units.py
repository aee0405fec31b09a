"""The shipped systemd units, with this installation's paths."""

import re
import shlex
import sys
from pathlib import Path

from weldwatch.config.installed import INSTALLED_CONFIG
from weldwatch.config.storage import StorageSettings
from weldwatch.resources import resource_folder

STATE_FOLDER = Path("/var/lib/weldwatch")
UNIT_FOLDER = Path("/etc/systemd/system")
_SERVICES = ("weldwatch.service", "weldwatch-worker.service")
_FAILURE_UNIT = "weldwatch-failure.service"
_SHIPPED_PROGRAM = "/opt/weldwatch/bin/weldwatch"


def unit_files(config: Path, settings: StorageSettings, *, gpu: bool) -> dict[Path, str]:
    """The units' texts, by their paths within systemd's folder."""
    shipped = resource_folder("systemd")
    folders = [settings.data, *([settings.archive] if settings.archive else [])]
    # The archive may be on the network. The daemon must start without it, and report that.
    writable = " ".join(_quoted(f"-{folder.absolute()}") for folder in folders)
    paths = {
        _SHIPPED_PROGRAM: f"{_quoted(sys.executable)} -P -m weldwatch",
        str(INSTALLED_CONFIG): _argument(config),
        f"ReadWritePaths={STATE_FOLDER}": f"ReadWritePaths={writable}",
        f"RequiresMountsFor={STATE_FOLDER}": f"RequiresMountsFor={_quoted(str(settings.data.absolute()))}",
    }
    files = {}
    for name in (*_SERVICES, _FAILURE_UNIT):
        text = (shipped / name).read_text()
        for old, new in paths.items():
            text = text.replace(old, new)
        files[Path(name)] = text
        if gpu and name in _SERVICES:
            files[Path(f"{name}.d/gpu.conf")] = (shipped / "gpu.conf").read_text()
    return files


def installed_units(config: Path) -> dict[Path, list[Path]]:
    """Each unit that runs on this settings file, with the folders that it may write to."""
    units = {}
    for unit in filter(Path.is_file, (UNIT_FOLDER / name for name in _SERVICES)):
        text = "\n".join(file.read_text() for file in (unit, *sorted(UNIT_FOLDER.glob(f"{unit.name}.d/*.conf"))))
        if f"--config {_argument(config)}" in text:
            words = shlex.split(" ".join(re.findall(r"^ReadWritePaths=(.*)", text, re.MULTILINE)))
            units[unit] = [STATE_FOLDER, *(Path(word.lstrip("-+").replace("%%", "%")) for word in words)]
    return units


def _argument(config: Path) -> str:
    return _quoted(str(config.absolute())).replace("$", "$$")


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"' if " " in escaped or "'" in escaped or "\\" in escaped else escaped
