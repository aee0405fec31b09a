"""The mark on a data folder whose records are simulated."""

from weldwatch.config.storage import StorageSettings

_MARK = "SIMULATED.txt"


def is_simulated(settings: StorageSettings) -> bool:
    return settings.database_url is None and (settings.data / _MARK).is_file()


def mark_simulated(settings: StorageSettings) -> None:
    (settings.data / _MARK).write_text(
        "Every film, weld, welder and review here is simulated. `weldwatch demo` replaces them all.\n"
    )
