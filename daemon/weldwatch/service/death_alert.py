"""Tells people that the daemon has died. It needs no database, and only the settings on alerts."""

import hashlib
import socket
import time
from contextlib import suppress
from pathlib import Path

from weldwatch.config import Settings, load_settings
from weldwatch.config.sources import file_source
from weldwatch.errors import SettingsError, WeldwatchError
from weldwatch.incidents import IncidentKind
from weldwatch.service.notes import cache_folder, touch
from weldwatch.service.targets import alert_targets

# systemd restarts a daemon that cannot start every few seconds.
_QUIET_S = 3600
_NEEDED = ("alert_", "smtp_", "mail_from", "site_name")


def alert_death(config: Path | None) -> list[str]:
    """Sends the alert to each target that has not had it within the hour. Returns why any of them failed."""
    text = (
        f"weldwatch on {socket.gethostname()} has died or cannot start, so films are not being inspected. "
        "systemd keeps restarting it. See `weldwatch status` and `journalctl -u weldwatch`"
    )
    failures = []
    for target in alert_targets(_alert_settings(config)):
        sent = cache_folder() / f"died-{hashlib.sha256(target.name.encode()).hexdigest()[:16]}"
        if IncidentKind.DOWNTIME in target.kinds and not _is_recent(sent):
            try:
                target.send(IncidentKind.DOWNTIME.label, text)
            except WeldwatchError as error:
                failures.append(f"{target.name}: {error}")
            else:
                touch(sent)
    return failures


def _alert_settings(config: Path | None) -> Settings:
    """Leaves out the other settings, since a slip in one of them may be what stopped the daemon."""
    values = file_source(config).values if config else {}
    needed = {
        name: value for name, value in values.items() if name in Settings.model_fields and name.startswith(_NEEDED)
    }
    with suppress(SettingsError):
        return load_settings(config)
    return load_settings(None, **needed)


def _is_recent(note: Path) -> bool:
    with suppress(OSError):
        return abs(time.time() - note.stat().st_mtime) < _QUIET_S
    return False
