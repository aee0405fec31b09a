"""Makes the data folder, and lets one daemon at a time use it."""

from collections.abc import Iterator
from contextlib import contextmanager

from weldwatch.config.storage import StorageSettings
from weldwatch.errors import StoreError


class DataFolderBusyError(StoreError):
    """A daemon holds the data folder."""


def make_data_folder(settings: StorageSettings) -> None:
    """Makes it closed to other users, since it holds password hashes and welders' records."""
    settings.data.mkdir(mode=0o750, parents=True, exist_ok=True)


@contextmanager
def hold_data_folder(settings: StorageSettings, *, otherwise: str | None = None) -> Iterator[None]:
    """Locks the folder. The kernel frees the lock when its holder dies, so none is ever stale."""
    from filelock import FileLock, Timeout

    make_data_folder(settings)
    lock = FileLock(settings.data / "daemon.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise DataFolderBusyError(
            f"weldwatch is already running on the data folder {settings.data}. "
            f"Stop it first (`systemctl stop weldwatch`){f', or {otherwise}' if otherwise else ''}"
        ) from None
    try:
        yield
    finally:
        lock.release()
