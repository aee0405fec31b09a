"""Listens for file system events. They only make a scan come sooner: a network share sends none for other machines."""

import logging
import os
import threading

from watchdog import events
from watchdog.observers import Observer

log = logging.getLogger(__name__)

# Not opening or reading, which the daemon does itself.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]


class Events(events.FileSystemEventHandler):
    def __init__(self, root: str) -> None:
        self._root = self._real_root = root
        self._done: threading.Event | None = None
        self._lock = threading.Lock()
        self._written: set[str] = set()
        self._new_names = False

    def listen(self) -> None:
        """Starts listening, unless it is already. It uses a thread, since setting up walks the whole tree."""
        if self._done is None:
            self._done = threading.Event()
            threading.Thread(target=self._observe, args=(self._done,), name="events", daemon=True).start()

    def stop(self) -> None:
        """Stops listening. An observer whose folder has vanished never recovers, so each return needs a new one."""
        if self._done:
            self._done.set()
        self._done = None

    def _observe(self, done: threading.Event) -> None:
        observer = Observer()
        try:
            # Given a link, watchdog watches the link itself.
            self._real_root = os.path.realpath(self._root)
            observer.schedule(self, self._real_root, recursive=True, event_filter=_WANTED)
            observer.start()
            done.wait()
            observer.stop()
        except OSError as error:
            log.warning("no file events, so only scans find films", extra={"cause": str(error)})

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        with self._lock:
            if isinstance(event, events.FileModifiedEvent):
                self._written.add(self._root + os.fsdecode(event.src_path).removeprefix(self._real_root))
            else:
                self._new_names = True

    def take_written(self) -> set[str]:
        with self._lock:
            written, self._written = self._written, set()
        return written

    def take_new_names(self) -> bool:
        with self._lock:
            new_names, self._new_names = self._new_names, False
        return new_names
