"""Keeps a worker's inspecting process on the model in use, and changes it between films."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from weldwatch.archive.models import read_choice
from weldwatch.config import Settings
from weldwatch.errors import ModelError, StoppingError
from weldwatch.incidents import IncidentKind
from weldwatch.jobs.child import LoadedModel
from weldwatch.jobs.isolation import IsolatedInspector, Reservation
from weldwatch.models.manifest import Model, read_model
from weldwatch.monitoring.alarms import Alarms

log = logging.getLogger(__name__)


class Inspectors:
    """One inspector, or more during a switch: films in hand finish with the old model, and later ones get the new."""

    def __init__(self, name: str, settings: Settings, alarms: Alarms, stop: threading.Event) -> None:
        self._name, self._settings, self._alarms, self._stop = name, settings, alarms, stop
        # The setting is the one way past the checks of `models use`. `load` reports a model that cannot be read.
        if pinned := _readable_model(settings.model):
            refuse_unless_calibrated(pinned)
        self._lock = threading.Lock()
        self._newest = IsolatedInspector(read_choice(settings).applied_to(settings), stop)
        self._users = Counter({self._newest: 0})
        self._tried: IsolatedInspector | None = None
        self._model_before: LoadedModel | None = None

    @property
    def model(self) -> LoadedModel | None:
        """The last one that loaded."""
        return self._newest.model or self._model_before

    def load(self) -> None:
        """Waits for the model. Raises ModelError if it does not load, and StoppingError if told to stop meanwhile."""
        with self._use_newest() as inspector:
            self._tried = inspector
            with inspector.reserve() as reserved:
                log.info("inspector ready", extra={"device": reserved.model.device, "model": reserved.model.stamp.name})

    @contextmanager
    def reserve(self, *, alone: bool) -> Iterator[Reservation]:
        """Waits for room in the process of the model that is in use now. Raises as `load` does."""
        # `step` reports a choice that cannot be read.
        with suppress(OSError, ModelError):
            self._follow_switch()
        with self._use_newest() as inspector, inspector.reserve(alone=alone) as reserved:
            yield reserved

    def step(self) -> None:
        """Follows a switch while no films arrive, so that a model that does not load shows at once."""
        self._follow_switch()
        inspector, problem = self._newest, None
        if inspector is self._tried:
            return
        try:
            self.load()
        except StoppingError:
            return
        except ModelError as error:
            problem = f"{error}. `weldwatch models use --previous` goes back"
        if inspector is self._newest:
            self._alarms.set(IncidentKind.INSPECTOR_DOWN, self._name, problem)

    def close(self) -> None:
        with self._lock:
            for inspector in self._users:
                inspector.close()

    @contextmanager
    def _use_newest(self) -> Iterator[IsolatedInspector]:
        with self._lock:
            inspector = self._newest
            self._users[inspector] += 1
        try:
            yield inspector
        finally:
            with self._lock:
                self._users[inspector] -= 1
                self._close_unused()

    def _follow_switch(self) -> None:
        before = self._newest
        choice = read_choice(self._settings)
        # Switches are never taken back, so finding none means that the archive's mount has dropped.
        if choice.switch is None or choice.folder == before.model_folder:
            return
        with self._lock:
            # If another thread has switched meanwhile, it may have read a later choice.
            if before is self._newest and not self._stop.is_set():
                log.info("switching the model", extra={"model": choice.switch.name, "by": choice.switch.by})
                self._model_before = self.model
                self._newest = IsolatedInspector(choice.applied_to(self._settings), self._stop)
                self._users[self._newest] = 0
                self._close_unused()

    def _close_unused(self) -> None:
        for inspector, users in list(self._users.items()):
            if not users and inspector is not self._newest:
                inspector.close()
                del self._users[inspector]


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
