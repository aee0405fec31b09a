"""The settings file of this machine's installation, which commands read unless told otherwise."""

import os
import shlex
from pathlib import Path

from weldwatch.config.sources import CONFIG_VARIABLE, VARIABLE_PREFIX

INSTALLED_CONFIG = Path("/etc/weldwatch/weldwatch.toml")


def installed_config() -> Path | None:
    """Finds the installed file, unless a variable says otherwise or this user may not look into its folder."""
    if CONFIG_VARIABLE in os.environ or os.environ.get(f"{VARIABLE_PREFIX}DATA"):
        return None
    return INSTALLED_CONFIG if os.access(INSTALLED_CONFIG, os.F_OK) else None


def command_for(words: str, config: Path | None, data: Path) -> str:
    """What to type so that a command reaches the same records."""
    if config == INSTALLED_CONFIG:
        return f"sudo weldwatch {words}"
    return f"weldwatch {words} {shlex.join(['--config', str(config)] if config else ['--data', str(data)])}"
