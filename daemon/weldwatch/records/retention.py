"""Prunes archived originals. Records, overlays and crops always stay."""

from datetime import datetime

from weldwatch.archive.films import Archive
from weldwatch.assessment.standing import is_repaired, is_reshot
from weldwatch.store.database import Connection, Database
from weldwatch.store.originals import (
    expired_originals,
    mark_pruned,
    originals_of_joints,
    unpruned_films,
    unsettled_films,
)
from weldwatch.store.review_queue import unread_among
from weldwatch.store.summaries import followed_up


def prune_originals(
    database: Database, archive: Archive, copied_before: datetime, now: datetime, spot_check_share: float
) -> int:
    """Deletes the originals that are no longer needed, and returns how many."""
    with database.connect() as connection:
        candidates = set(expired_originals(connection, copied_before))
        if candidates:
            candidates -= originals_of_joints(connection, _open_films(connection, spot_check_share))
    pruned = 0
    for sha256 in candidates:
        with database.begin() as connection:
            if mark_pruned(connection, sha256, copied_before, now):
                archive.discard(sha256)
                pruned += 1
    return pruned


def _open_films(connection: Connection, spot_check_share: float) -> set[int]:
    """The films that keep their joints open: undecided, or with a repair or a reshoot still to come."""
    films = unsettled_films(connection)
    repairs = [film_id for film_id, standing in films.items() if standing.decided and standing.is_rejected]
    reshoots = [film_id for film_id, standing in films.items() if standing.decided and standing.needs_reshoot]
    done = followed_up(connection, repairs, is_repaired) | followed_up(connection, reshoots, is_reshot)
    return (films.keys() - done) | unread_among(connection, unpruned_films(connection), spot_check_share)
