"""Prunes archived originals. Records, overlays and crops always stay."""

from datetime import datetime

from sqlalchemy import exists, or_, select, update

from weldwatch.domain import FileState
from weldwatch.store.archive import Archive
from weldwatch.store.database import Database
from weldwatch.store.tables.ledger import films


def prune_originals(database: Database, archive: Archive, copied_before: datetime, now: datetime) -> int:
    """A copy stays while any film with the same bytes is recent or in line. Returns how many went."""
    twin = films.alias("twin")
    needed = exists().where(
        twin.c.sha256 == films.c.sha256,
        or_(twin.c.copied_at >= copied_before, twin.c.due_at.is_not(None), twin.c.state == FileState.WAITING),
    )
    expired = (films.c.copied_at < copied_before, films.c.pruned_at.is_(None), ~needed)
    with database.connect() as connection:
        candidates = connection.scalars(select(films.c.sha256).where(*expired).distinct()).all()
    pruned = 0
    for sha256 in candidates:
        with database.begin() as connection:
            marked = connection.execute(update(films).where(films.c.sha256 == sha256, *expired).values(pruned_at=now))
            if marked.rowcount:
                archive.discard(sha256)
                pruned += 1
    return pruned
