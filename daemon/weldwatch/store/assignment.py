"""The films that wait for a person to say which joint they show, and the joints that may be offered for one."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select, union_all

from weldwatch.domain import Disposition, FileState
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments, welds

# With a join, SQLite would walk all inspected films.
_IS_INSPECTED = select(films.c.state == FileState.INSPECTED).where(films.c.id == assessments.c.film_id)
_CAN_BE_ASSIGNED = (
    select(assessments.c.film_id, assessments.c.identity_conflict.is_(None).label("later"))
    .outerjoin(film_reviews, film_reviews.c.film_id == assessments.c.film_id)
    .where(_IS_INSPECTED.scalar_subquery(), film_reviews.c.disposition.is_distinct_from(Disposition.RESHOOT))
)
_IN_CONFLICT = _CAN_BE_ASSIGNED.where(assessments.c.identity_conflict > "")
_WITHOUT_JOINT = _CAN_BE_ASSIGNED.where(assessments.c.joint_key == "")


def count_unassigned(connection: Connection) -> tuple[int, int]:
    """How many films have a conflict, and how many no joint."""
    in_conflict, without_joint = (
        connection.execute(select(func.count()).select_from(each.subquery())).scalar_one()
        for each in (_IN_CONFLICT, _WITHOUT_JOINT)
    )
    return in_conflict, without_joint


def list_unassigned(connection: Connection, *, limit: int, offset: int = 0) -> Sequence[int]:
    """Conflicts first, then the newest. A film that is to be shot again needs no joint."""
    both = union_all(_IN_CONFLICT, _WITHOUT_JOINT).subquery()
    ordered = select(both.c.film_id).order_by(both.c.later, both.c.film_id.desc())
    return connection.scalars(ordered.limit(limit).offset(offset)).all()


def joints_containing(connection: Connection, key: str, limit: int) -> Sequence[str]:
    """The keys of logged joints of which this is a part, the shortest first."""
    bare = func.replace(welds.c.joint_key, "-", "")
    query = select(welds.c.joint_key).where(bare.contains(key.replace("-", ""), autoescape=True))
    ordered = query.group_by(welds.c.joint_key).order_by(func.length(welds.c.joint_key), welds.c.joint_key)
    return connection.scalars(ordered.limit(limit)).all()
