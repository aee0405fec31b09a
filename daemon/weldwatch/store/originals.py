"""Which films have an original in the archive, and which have lost it or never had one."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, insert, or_, select, update

from weldwatch.assessment.standing import Standing
from weldwatch.domain import Disposition, FileState, Status
from weldwatch.store.assessments import STANDING, standing_in
from weldwatch.store.database import batches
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

    A copy stays while any film with the same bytes is recent or waits for an inspection.
    """
    return list(connection.scalars(select(films.c.sha256).where(*_expired(copied_before)).distinct()))


def unpruned_films(connection: Connection) -> list[int]:
    return list(connection.scalars(select(films.c.id).where(films.c.pruned_at.is_(None))))


def unsettled_films(connection: Connection) -> dict[int, Standing]:
    """The films that wait for a decision, and those whose repair or reshoot was ordered."""
    flagged = or_(assessments.c.status != Status.CLEAR, assessments.c.reason.is_not(None))
    given = film_reviews.c.disposition
    query = (
        select(assessments.c.film_id, *STANDING)
        .outerjoin(film_reviews, film_reviews.c.film_id == assessments.c.film_id)
        .where(or_(~assessments.c.settled & (flagged | given.is_not(None)), given != Disposition.ACCEPT))
    )
    return {row.film_id: standing_in(row) for row in connection.execute(query)}


def originals_of_joints(connection: Connection, film_ids: Collection[int]) -> set[str | None]:
    """The SHA-256 of each of these films, and of every other film of their joints."""
    this, other = assessments.c, assessments.alias("other").c
    same_joint = (other[key] == this[key] for key in ("joint_key", "line_key", "project_key"))
    joined = select(films.c.sha256).where(films.c.id == other.film_id, this.joint_key != "", *same_joint)
    found: set[str | None] = set()
    for ids in batches(film_ids):
        found.update(connection.scalars(select(films.c.sha256).where(films.c.id.in_(ids))))
        found.update(connection.scalars(joined.where(this.film_id.in_(ids))))
    return found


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
