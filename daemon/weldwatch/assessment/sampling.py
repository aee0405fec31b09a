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
    """Nothing was found. Unless the lab has chosen spot checks, every such film is here."""

    @property
    def label(self) -> str:
        return "nothing found" if self is Lane.SPOT_CHECK else self.value.replace("_", " ")


class QueueEntry(NamedTuple):
    film_id: int
    lane: Lane
    is_crack: bool
    proposed_by: str | None


def is_to_be_read(film_id: Any, is_follow_up: Any, share: float) -> Any:
    """Whether a person is to read a film on which nothing was found. It takes values or columns.

    A repair or a reshoot always is. Otherwise a lot is drawn from the ID, which never changes and has nothing to do
    with the film.
    """
    return share == 1 or is_follow_up | (film_id * _GOLDEN_STEP % _LOTS < round(share * _LOTS))


def mix_queue(flagged: Iterable[QueueEntry], clear: Iterable[QueueEntry], share: float, done: int) -> list[QueueEntry]:
    """Puts the clear films last. If they are only spot checks, it mixes them in after the last crack instead.

    Counting from the films `done` moves them up as the queue is worked.
    """
    if share == 1:
        return [*flagged, *clear]
    rest, checks = deque(flagged), deque(clear)
    mixed: list[QueueEntry] = []
    while rest or checks:
        is_due = (done + len(mixed) + 1) % SPOT_CHECK_EVERY == 0
        takes_check = checks and (not rest or (is_due and not rest[0].is_crack))
        mixed.append((checks if takes_check else rest).popleft())
    return mixed
