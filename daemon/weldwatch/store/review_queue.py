"""The films that wait for a person, worst first."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import BigInteger, ColumnElement, Connection, cast, false, func, select, true

from weldwatch.assessment.sampling import Lane, QueueEntry, is_to_be_read, mix_queue
from weldwatch.assessment.seriousness import CRACK_URGENCY
from weldwatch.domain import Status
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments


@dataclass(frozen=True, kw_only=True)
class QueueSize:
    suspect: int
    not_evaluable: int
    spot_checks: int
    """Films on which nothing was found."""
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
    """Suspect films by urgency, then those not evaluable, then those with nothing found."""
    end = offset + limit
    if lane:
        return _head(connection, lane, spot_check_share, end)[offset:]
    flagged = _head(connection, Lane.SUSPECT, spot_check_share, end)
    flagged += _head(connection, Lane.NOT_EVALUABLE, spot_check_share, end - len(flagged))
    done = connection.execute(select(func.count()).where(film_reviews.c.settled == true())).scalar_one()
    clear = _head(connection, Lane.SPOT_CHECK, spot_check_share, end)
    return mix_queue(flagged, clear, spot_check_share, done)[offset:end]


def lane_of(connection: Connection, film_id: int, spot_check_share: float) -> Lane | None:
    """Why a film is in the queue, or None if it is not."""
    film = select(assessments.c.film_id).where(assessments.c.film_id == film_id)
    return next((lane for lane in Lane if connection.scalar(film.where(*_waiting(lane, spot_check_share)))), None)


def _head(connection: Connection, lane: Lane, share: float, count: int) -> list[QueueEntry]:
    rows = connection.execute(
        select(*assessments.c["film_id", "urgency", "proposed_by"])
        .where(*_waiting(lane, share))
        .order_by(assessments.c.urgency.nulls_last(), assessments.c.digitized_at, assessments.c.film_id)
        .limit(count)
    )
    return [QueueEntry(row.film_id, lane, row.urgency == CRACK_URGENCY, row.proposed_by) for row in rows]


def _waiting(lane: Lane, share: float) -> list[ColumnElement[bool]]:
    unsettled = assessments.c.settled == false()
    if lane is not Lane.SPOT_CHECK:
        return [assessments.c.status == lane, unsettled]
    return [
        assessments.c.status == Status.CLEAR,
        is_to_be_read(cast(assessments.c.film_id, BigInteger), assessments.c.exposure.is_not(None), share),
        unsettled,
    ]
