"""One daemon to a data folder."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from weldwatch.config.storage import StorageSettings
from weldwatch.errors import StoreError
from weldwatch.store.database import make_data_folder


class DataFolderBusyError(StoreError):
    """A daemon holds the data folder."""


@contextmanager
def hold_data_folder(settings: StorageSettings, *, otherwise: str | None = None) -> Iterator[None]:
    """The kernel frees the lock when its holder dies, so there is never a stale one to remove."""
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
