"""The films that wait for a person, worst first."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Connection, cast, false, func, select, true

from weldwatch.domain import Kind, Status
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments

# One place in this many goes to a spot check, or a long backlog would keep them all waiting for ever.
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


@dataclass(frozen=True, kw_only=True)
class QueueSize:
    suspect: int
    not_evaluable: int
    spot_checks: int
    oldest: datetime | None
    """When the film that has waited longest was digitized."""

    @property
    def total(self) -> int:
        return self.suspect + self.not_evaluable + self.spot_checks


def queue_size(connection: Connection, spot_check_share: float) -> QueueSize:
    tally = select(func.count(), func.min(assessments.c.digitized_at))
    lanes = {lane: connection.execute(tally.where(*_waiting(lane, spot_check_share))).one() for lane in Lane}
    return QueueSize(
        suspect=lanes[Lane.SUSPECT][0],
        not_evaluable=lanes[Lane.NOT_EVALUABLE][0],
        spot_checks=lanes[Lane.SPOT_CHECK][0],
        oldest=min((oldest for _, oldest in lanes.values() if oldest), default=None),
    )


def list_queue(
    connection: Connection, spot_check_share: float, *, limit: int, offset: int = 0, lane: Lane | None = None
) -> list[QueueEntry]:
    """Suspect films by urgency, then those not evaluable, with spot checks mixed in after the last crack."""
    end = offset + limit
    if lane:
        return _head(connection, lane, spot_check_share, end)[offset:]
    flagged = deque(_head(connection, Lane.SUSPECT, spot_check_share, end))
    flagged += _head(connection, Lane.NOT_EVALUABLE, spot_check_share, end - len(flagged))
    spot_checks = deque(_head(connection, Lane.SPOT_CHECK, spot_check_share, end))
    # Counting from the films already done moves each spot check forward as the queue is worked.
    done = connection.execute(select(func.count()).where(film_reviews.c.settled == true())).scalar_one()
    mixed: list[QueueEntry] = []
    while (flagged or spot_checks) and len(mixed) < end:
        is_turn = (done + len(mixed) + 1) % SPOT_CHECK_EVERY == 0
        takes_spot_check = spot_checks and (not flagged or (is_turn and not flagged[0].is_crack))
        mixed.append((spot_checks if takes_spot_check else flagged).popleft())
    return mixed[offset:]


def lane_of(connection: Connection, film_id: int, spot_check_share: float) -> Lane | None:
    """None if the film is not in the queue."""
    film = select(assessments.c.film_id).where(assessments.c.film_id == film_id)
    return next((lane for lane in Lane if connection.scalar(film.where(*_waiting(lane, spot_check_share)))), None)


def _head(connection: Connection, lane: Lane, share: float, count: int) -> list[QueueEntry]:
    rows = connection.execute(
        select(assessments.c.film_id, assessments.c.worst_kind)
        .where(*_waiting(lane, share))
        .order_by(assessments.c.urgency.nulls_last(), assessments.c.digitized_at, assessments.c.film_id)
        .limit(count)
    )
    return [QueueEntry(row.film_id, lane, row.worst_kind == Kind.CRACK) for row in rows]


def _waiting(lane: Lane, share: float) -> list[ColumnElement[bool]]:
    unsettled = assessments.c.settled == false()
    if lane is not Lane.SPOT_CHECK:
        return [assessments.c.status == lane, unsettled]
    # A lot drawn from the ID has nothing to do with what the film shows, and is the same on every visit.
    lot = cast(assessments.c.film_id, BigInteger) * _GOLDEN_STEP % _LOTS
    return [assessments.c.status == Status.CLEAR, lot < round(share * _LOTS), unsettled]
