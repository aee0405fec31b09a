"""One try at one film: from its ticket to its record."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Concatenate, ParamSpec, TypeVar

from weldwatch.config import Settings
from weldwatch.domain import FileState, FilmHints, Inspection, ModelStamp, Pictures
from weldwatch.errors import ModelError, StoppingError
from weldwatch.incidents import IncidentKind
from weldwatch.inspection.hints import film_hints
from weldwatch.jobs.isolation import CrashError, IsolatedInspector, SharedCrashError
from weldwatch.monitoring.alarms import Alarms
from weldwatch.store import line, outcomes
from weldwatch.store.archive import Archive
from weldwatch.store.database import DATABASE_OUTAGES, Connection, Database
from weldwatch.store.line import QueuedFilm, Ticket
from weldwatch.store.shares import share_settings
from weldwatch.store.welds import pore_limit_mm

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

MOST_STARTS = 12
"""Far more than `film_tries`, since a power cut or a kill interrupts innocent films too."""
MODEL_RETRY_S = 30
_LONGEST_PAUSE_S = 15


class FilmJob:
    """Several tickets run at once, so that films are recorded while others are inspected."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        database: Database,
        archive: Archive,
        inspector: IsolatedInspector,
        alarms: Alarms,
        stop: threading.Event,
    ) -> None:
        self._name = name
        self._settings = settings
        self._database = database
        self._archive = archive
        self._inspector = inspector
        self._alarms = alarms
        self._stop = stop
        self._inspected = 0
        self._inspected_at_fault: dict[int, int] = {}
        self.advanced_at = time.monotonic()

    def run(self, ticket: Ticket) -> None:
        """If it returns with nothing recorded, the film is still in line and is handed out again."""
        self.advanced_at = time.monotonic()
        try:
            if film := self._patiently(lambda: self._film_to_inspect(ticket)):
                self._try(film)
        except StoppingError:
            return
        except ModelError as error:
            self._alarms.set(IncidentKind.INSPECTOR_DOWN, self._name, str(error))
            self._stop.wait(_LONGEST_PAUSE_S)
        self.advanced_at = time.monotonic()

    def _film_to_inspect(self, ticket: Ticket) -> QueuedFilm | None:
        with self._database.begin() as connection:
            film = line.queued_film(connection, ticket)
            if film is None or not outcomes.record_if_duplicate(connection, film):
                return film
        log.info("same bytes as an earlier film", extra={"film": film.id, "path": film.path})
        return None

    def _try(self, film: QueuedFilm) -> None:
        try:
            result = self._inspect(film)
            if result is None:
                return
            inspection, pictures = result
            if inspection.pages:
                self._record(film, inspection, pictures)
            else:
                self._doubt(film, inspection)
        except (StoppingError, ModelError):
            raise
        except CrashError as error:
            self._blame(film, str(error))
        except Exception as error:
            log.exception("could not record a film", extra={"film": film.id, "path": film.path})
            self._blame(film, f"its result could not be recorded ({type(error).__name__})")

    def _inspect(self, film: QueuedFilm) -> tuple[Inspection, Pictures] | None:
        # A film that has started before may be what ended that try.
        with self._inspector.reserve(alone=film.starts > 0 or film.id in self._inspected_at_fault) as place:
            if film.starts >= MOST_STARTS:
                self._fail(film, f"the daemon died {film.starts} times while inspecting it", place.ready.stamp)
                return None
            hints = self._write(self._start, film)
            if hints is None:
                return None
            self.advanced_at = time.monotonic()
            try:
                result = self._inspector.inspect(place, self._archive.original(film.sha256), hints)
            except StoppingError:
                self._write(line.count_start, film.ticket, -1)
                raise
            except SharedCrashError as error:
                log.warning("to be tried alone", extra={"film": film.id, "path": film.path, "cause": str(error)})
                return None
            except ModelError as error:
                self._model_failed(film, str(error))
                return None
            self._inspected += bool(result[0].pages)
            self._inspected_at_fault.pop(film.id, None)
            self._alarms.set(IncidentKind.INSPECTOR_DOWN, self._name, None)
            return result

    def _model_failed(self, film: QueuedFilm, cause: str) -> None:
        """The film is to blame only if the model has served another since it last failed on this one."""
        if self._inspected > self._inspected_at_fault.get(film.id, self._inspected):
            raise CrashError(cause)
        self._inspected_at_fault[film.id] = self._inspected
        self._alarms.set(IncidentKind.INSPECTOR_DOWN, self._name, cause)
        self._write(line.excuse, film.ticket, timedelta(seconds=MODEL_RETRY_S))

    def _start(self, connection: Connection, film: QueuedFilm) -> FilmHints | None:
        if not line.count_start(connection, film.ticket):
            return None
        hints = film_hints(share_settings(connection, film.source, self._settings))
        return replace(hints, pore_limit_mm=pore_limit_mm(connection, film.id))

    def _record(self, film: QueuedFilm, inspection: Inspection, pictures: Pictures) -> None:
        key = self._patiently(lambda: self._archive.save_pictures(pictures))

        if self._write(outcomes.record_result, film, inspection, key):
            facts = {"status": inspection.status, "seconds": round(inspection.seconds, 2)}
            log.info("inspected", extra={"film": film.id, "path": film.path, **facts})

    def _doubt(self, film: QueuedFilm, inspection: Inspection) -> None:
        """An unreadable file gets time to complete. It fails if it is still the same afterwards."""
        intact = self._patiently(lambda: self._archive.is_intact(film.sha256))
        reason = (inspection.reason or "unreadable") if intact else "its archived copy is missing or damaged"
        wait = timedelta(seconds=self._settings.damaged_wait_seconds)
        if not intact:
            self._write(line.distrust_copy, film.ticket)
        if wait and film.state == FileState.WAITING and film.reason is None:
            self._write(line.defer, film.ticket, f"may be incomplete: {reason}", wait)
        else:
            self._fail(film, reason, inspection.model)

    def _blame(self, film: QueuedFilm, cause: str) -> None:
        tries = film.crashes + 1
        log.warning("try failed", extra={"film": film.id, "path": film.path, "try": tries, "cause": cause})
        if tries >= self._settings.film_tries and self._inspector.ready:
            count = "1 try" if tries == 1 else f"{tries} tries"
            self._fail(film, f"inspection failed after {count}: {cause}", self._inspector.ready.stamp)
        else:
            self._write(line.count_crash, film.ticket)

    def _fail(self, film: QueuedFilm, reason: str, model: ModelStamp) -> None:
        if self._write(outcomes.record_failure, film, reason, model):
            log.warning("failed", extra={"film": film.id, "path": film.path, "reason": reason})

    def _write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def transaction() -> T:
            with self._database.begin() as connection:
                return change(connection, *args, **kwargs)

        return self._patiently(transaction)

    def _patiently(self, action: Callable[[], T]) -> T:
        """Waits out a full disk or a lost database, which must never count against a film."""
        pause = 0.25
        while True:
            try:
                result = action()
            except DATABASE_OUTAGES:
                pass  # The heartbeat raises the alarm.
            except OSError as error:
                self._alarms.set(IncidentKind.ARCHIVE_FAILING, self._name, self._archive.describe(error))
            else:
                if pause > 0.25:
                    self._alarms.set(IncidentKind.ARCHIVE_FAILING, self._name, None)
                return result
            if self._stop.wait(pause):
                raise StoppingError
            pause = min(pause * 2, _LONGEST_PAUSE_S)
