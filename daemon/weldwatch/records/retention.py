"""Prunes archived originals. Records, overlays and crops always stay."""

from datetime import datetime

from weldwatch.archive.films import Archive
from weldwatch.store.database import Database
from weldwatch.store.originals import expired_originals, mark_pruned


def prune_originals(database: Database, archive: Archive, copied_before: datetime, now: datetime) -> int:
    """Deletes the originals that are no longer needed, and returns how many.

    One stays while its film is undecided or its joint is open, and for ever once an examination report names it.
    """
    with database.connect() as connection:
        candidates = expired_originals(connection, copied_before)
    pruned = 0
    for sha256 in candidates:
        with database.begin() as connection:
            if mark_pruned(connection, sha256, copied_before, now):
                archive.discard(sha256)
                pruned += 1
    return pruned
