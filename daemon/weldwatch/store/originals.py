"""Which films have an original in the archive, and which have lost it or never had one."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, insert, or_, select, update

from weldwatch.domain import Disposition, FileState
from weldwatch.store.joints import JOINT_OF_FILM
from weldwatch.store.tables.joints import examined_films, joints
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments


def kept_originals(connection: Connection) -> list[tuple[str, str]]:
    """The path and SHA-256 of each inspected film whose original the archive should hold."""
    kept = (films.c.state == FileState.INSPECTED, films.c.sha256.is_not(None), films.c.pruned_at.is_(None))
    files = select(films.c.path, films.c.sha256).where(*kept, films.c.part_of.is_(None))
    return [(path, sha256) for path, sha256 in connection.execute(files)]


def expired_originals(connection: Connection, copied_before: datetime) -> list[str]:
    """The SHA-256 of each original that can be pruned.

    A copy stays while any film with the same bytes is recent, undecided, in an open joint or in an issued report.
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
    is_recent = or_(twin.c.copied_at >= copied_before, twin.c.due_at.is_not(None))
    is_undecided = or_(
        twin.c.state.in_((FileState.WAITING, FileState.FAILED)),
        assessments.c.status.is_not(None) & ~assessments.c.settled,
        # With no joint, nothing can show that its repair or reshoot is done.
        joints.c.key.is_(None) & (film_reviews.c.disposition != Disposition.ACCEPT),
    )
    is_reported = exists().where(examined_films.c.film_id == twin.c.id).correlate(twin)
    needed = (
        select(twin.c.id)
        .outerjoin_from(twin, assessments, assessments.c.film_id == twin.c.id)
        .outerjoin(film_reviews, film_reviews.c.film_id == twin.c.id)
        .outerjoin(joints, JOINT_OF_FILM)
        .where(twin.c.sha256 == films.c.sha256, or_(is_recent, is_undecided, joints.c.owes != 0, is_reported))
    )
    return films.c.copied_at < copied_before, films.c.pruned_at.is_(None), ~needed.exists()
