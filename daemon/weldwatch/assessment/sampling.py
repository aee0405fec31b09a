"""Which films wait for a person, and how spot checks of clear films are drawn and mixed in."""

from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

# One place in this many goes to a spot check, or a long queue would keep them all waiting for ever.
SPOT_CHECK_EVERY = 5
_LOTS = 2**32
_GOLDEN_STEP = 2_654_435_761


class Lane(StrEnum):
    """Why a film is in the queue."""

    SUSPECT = "suspect"
    NOT_EVALUABLE = "not_evaluable"
    SPOT_CHECK = "spot_check"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ")


class QueueEntry(NamedTuple):
    film_id: int
    lane: Lane
    is_crack: bool


def is_spot_check(film_id: Any, share: float) -> Any:
    """Whether a clear film is drawn for a spot check, from its ID as a number or a column.

    A lot drawn from the ID has nothing to do with the film, and never changes.
    """
    return film_id * _GOLDEN_STEP % _LOTS < round(share * _LOTS)


def mix_queue(flagged: Iterable[QueueEntry], spot_checks: Iterable[QueueEntry], done: int) -> list[QueueEntry]:
    """Mixes spot checks in among the flagged films, after the last crack.

    Counting from the films `done` moves them up as the queue is worked.
    """
    rest, checks = deque(flagged), deque(spot_checks)
    mixed: list[QueueEntry] = []
    while rest or checks:
        is_due = (done + len(mixed) + 1) % SPOT_CHECK_EVERY == 0
        takes_check = checks and (not rest or (is_due and not rest[0].is_crack))
        mixed.append((checks if takes_check else rest).popleft())
    return mixed
