"""Which films have an original in the archive, and which have lost it or never had one."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, insert, or_, select, update

from weldwatch.domain import FileState
from weldwatch.store.tables.ledger import films


def kept_originals(connection: Connection) -> list[tuple[str, str]]:
    """The path and SHA-256 of each inspected film whose original the archive should hold."""
    kept = (films.c.state == FileState.INSPECTED, films.c.sha256.is_not(None), films.c.pruned_at.is_(None))
    return [(path, sha256) for path, sha256 in connection.execute(select(films.c.path, films.c.sha256).where(*kept))]


def expired_originals(connection: Connection, copied_before: datetime) -> list[str]:
    """The SHA-256 of each original that can be pruned.

    A copy stays while any film with the same bytes is recent or waits for an inspection.
    """
    return list(connection.scalars(select(films.c.sha256).where(*_expired(copied_before)).distinct()))


def mark_pruned(connection: Connection, sha256: str, copied_before: datetime, now: datetime) -> bool:
    """Notes that an original is pruned. False if the copy is needed again by now."""
    expired = update(films).where(films.c.sha256 == sha256, *_expired(copied_before))
    return connection.execute(expired.values(pruned_at=now)).rowcount > 0


def holds_film_without(connection: Connection, part_of_name: str) -> bool:
    """Whether any film that was copied lacks this in its name."""
    other = select(films.c.id).where(~films.c.relative_path.contains(part_of_name), films.c.sha256.is_not(None))
    return connection.scalar(other.limit(1)) is not None


def add_film_without_original(
    connection: Connection,
    source: str,
    name: str,
    sha256: str,
    digitized_at: datetime,
    seen_at: datetime,
    backlog: bool,
) -> int:
    """Enters it as inspected, like a film whose pixels were pruned."""
    film_id: int = connection.execute(
        insert(films).returning(films.c.id),
        {
            "source": source,
            "path": f"{source}/{name}",
            "relative_path": name,
            "sha256": sha256,
            "state": FileState.INSPECTED,
            "backlog": backlog,
            "digitized_at": digitized_at,
            "first_seen_at": seen_at,
            "changed_at": seen_at,
            "pruned_at": seen_at,
        },
    ).scalar_one()
    return film_id


def _expired(copied_before: datetime) -> tuple[ColumnElement[bool], ...]:
    twin = films.alias("twin")
    needed = exists().where(
        twin.c.sha256 == films.c.sha256,
        or_(twin.c.copied_at >= copied_before, twin.c.due_at.is_not(None), twin.c.state == FileState.WAITING),
    )
    return films.c.copied_at < copied_before, films.c.pruned_at.is_(None), ~needed
