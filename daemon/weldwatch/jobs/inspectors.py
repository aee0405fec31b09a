"""Lets a running process change its model between films."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from weldwatch.archive.models import Choice, read_choice
from weldwatch.config import Settings
from weldwatch.errors import ModelError, StoppingError
from weldwatch.incidents import IncidentKind
from weldwatch.jobs.attempt import FilmJob
from weldwatch.jobs.child import Ready
from weldwatch.jobs.isolation import IsolatedInspector
from weldwatch.models.manifest import Model, read_model
from weldwatch.monitoring.alarms import Alarms
from weldwatch.store.archive import Archive
from weldwatch.store.database import Database
from weldwatch.store.line import Ticket

log = logging.getLogger(__name__)


@dataclass
class _Bench:
    """One model's inspecting process."""

    folder: Path | None
    inspector: IsolatedInspector
    job: FilmJob
    holders: int = 0
    tried: bool = False


class ModelFollower:
    """Films in hand finish with the old model, whose process then ends. Every later one waits for the new."""

    def __init__(
        self, name: str, settings: Settings, database: Database, archive: Archive, alarms: Alarms, stop: threading.Event
    ) -> None:
        self._name, self._settings, self._database = name, settings, database
        self._archive, self._alarms, self._stop = archive, alarms, stop
        # The setting is the one way past the checks of `models use`. `load` reports a model that cannot be read.
        if pinned := _readable_model(settings.model):
            refuse_unless_calibrated(pinned)
        self._lock = threading.Lock()
        self._ready_before: Ready | None = None
        self._benches = [self._new_bench(read_choice(settings))]

    @property
    def ready(self) -> Ready | None:
        """From the last model that loaded."""
        return self._benches[-1].inspector.ready or self._ready_before

    @property
    def advanced_at(self) -> float:
        return self._benches[-1].job.advanced_at

    def load(self) -> None:
        """Raises ModelError if the model does not load, and StoppingError if told to stop meanwhile."""
        with self._newest() as bench:
            bench.tried = True
            with bench.inspector.reserve() as place:
                ready = place.ready
                log.info("inspector ready", extra={"device": ready.device, "model": ready.stamp.name})

    def run(self, ticket: Ticket) -> None:
        # `step` reports a choice that cannot be read.
        with suppress(OSError, ModelError):
            self._follow()
        with self._newest() as bench:
            bench.job.run(ticket)

    def step(self) -> None:
        """Follows a switch while no films arrive, so that a model that does not load shows at once."""
        self._follow()
        bench = self._benches[-1]
        if bench.tried:
            return
        problem = None
        try:
            self.load()
        except StoppingError:
            return
        except ModelError as error:
            problem = f"{error}. `weldwatch models use --previous` goes back"
        if bench is self._benches[-1]:
            self._alarms.set(IncidentKind.INSPECTOR_DOWN, self._name, problem)

    def close(self) -> None:
        with self._lock:
            for bench in self._benches:
                bench.inspector.close()

    @contextmanager
    def _newest(self) -> Iterator[_Bench]:
        """It is not ended while held."""
        with self._lock:
            bench = self._benches[-1]
            bench.holders += 1
        try:
            yield bench
        finally:
            with self._lock:
                bench.holders -= 1
                self._retire()

    def _follow(self) -> None:
        before = self._benches[-1]
        choice = read_choice(self._settings)
        # Switches are never taken back, so finding none means that the archive's mount has dropped.
        if choice.switch is None or choice.folder == before.folder:
            return
        with self._lock:
            # If another thread has switched meanwhile, it may have read a later choice.
            if before is self._benches[-1] and not self._stop.is_set():
                log.info("switching the model", extra={"model": choice.switch.name, "by": choice.switch.by})
                self._ready_before = self.ready
                self._benches = [*self._benches, self._new_bench(choice)]
                self._retire()

    def _retire(self) -> None:
        *older, newest = self._benches
        for bench in older:
            if not bench.holders:
                bench.inspector.close()
        self._benches = [*(bench for bench in older if bench.holders), newest]

    def _new_bench(self, choice: Choice) -> _Bench:
        inspector = IsolatedInspector(choice.applied_to(self._settings), self._stop)
        job = FilmJob(self._name, self._settings, self._database, self._archive, inspector, self._alarms, self._stop)
        return _Bench(choice.folder, inspector, job)


def refuse_unless_calibrated(model: Model) -> None:
    if model.manifest.tile_std is not None:
        raise ModelError(
            f"{model.stamp.name} was made by the paper's recipe, which is for measuring tiles: its confidences on "
            "films were fitted for another classifier, so it may not screen them. Train with another --recipe"
        )


def _readable_model(folder: Path | None) -> Model | None:
    try:
        return read_model(folder) if folder else None
    except ModelError:
        return None
