"""Tells of the films that a new scale has not reached."""

from pathlib import Path

from weldwatch.config import Settings
from weldwatch.config.installed import command_for
from weldwatch.store.database import connected, database_url, read_revision
from weldwatch.store.scale_results import films_of_other_scales
from weldwatch.store.schema import known_revisions

_NAMES_SHOWN = 3


def rescaling_advice(settings: Settings, config: Path | None) -> str | None:
    """None if there are no such films. It makes no database, and upgrades none."""
    if not (settings.database_url or settings.sqlite_file.exists()):
        return None
    with connected(database_url(settings)) as database:
        if read_revision(database) != known_revisions()[-1]:
            return None
        with database.connect() as connection:
            paths = list(films_of_other_scales(connection, settings).values())
    if not paths:
        return None
    names = ", ".join(paths[:_NAMES_SHOWN]) + (", ..." if len(paths) > _NAMES_SHOWN else "")
    command = command_for("reinspect --other-scale", config, settings.data)
    return (
        f"films inspected with no scale or another one: {len(paths)} ({names}). "
        f"If they were taken with the present set-up, run `{command}`; --since limits it to the later ones"
    )
