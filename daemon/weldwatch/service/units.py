"""The shipped systemd units, with this installation's paths."""

import sys
from pathlib import Path

from weldwatch.config.storage import StorageSettings
from weldwatch.resources import resource_folder

STATE_FOLDER = Path("/var/lib/weldwatch")
_SERVICES = ("weldwatch.service", "weldwatch-worker.service")
_SHIPPED_PROGRAM = "/opt/weldwatch/bin/weldwatch"
_SHIPPED_CONFIG = "/etc/weldwatch/weldwatch.toml"


def unit_files(config: Path, settings: StorageSettings, *, gpu: bool) -> dict[Path, str]:
    """Their texts, by their paths within systemd's folder."""
    shipped = resource_folder("systemd")
    folders = [settings.data, *([settings.archive] if settings.archive else [])]
    # The archive may be on the network. The daemon must start without it, and report that.
    writable = " ".join(_quoted(f"-{folder.absolute()}") for folder in folders)
    paths = {
        _SHIPPED_PROGRAM: f"{_quoted(sys.executable)} -P -m weldwatch",
        _SHIPPED_CONFIG: _quoted(str(config.absolute())).replace("$", "$$"),
        f"ReadWritePaths={STATE_FOLDER}": f"ReadWritePaths={writable}",
        f"RequiresMountsFor={STATE_FOLDER}": f"RequiresMountsFor={_quoted(str(settings.data.absolute()))}",
    }
    files = {}
    for name in _SERVICES:
        text = (shipped / name).read_text()
        for old, new in paths.items():
            text = text.replace(old, new)
        files[Path(name)] = text
        if gpu:
            files[Path(f"{name}.d/gpu.conf")] = (shipped / "gpu.conf").read_text()
    return files


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"' if " " in escaped or "'" in escaped or "\\" in escaped else escaped
