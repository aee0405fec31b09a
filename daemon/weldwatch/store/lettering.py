"""The logged joints as lead letters are matched to them, and the films whose letters a new joint may explain."""

from collections.abc import Collection
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import Connection, select

from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.welds import assessments, weld_logs, welds
from weldwatch.welds.lettering import JointIndex


def _state_of_logs(connection: Connection) -> object:
    logs = select(*weld_logs.c["id", "fingerprint", "imported_at", "retired"]).order_by(weld_logs.c.id)
    return connection.engine.url, *map(tuple, connection.execute(logs))


@cached(LRUCache(maxsize=1), key=_state_of_logs, lock=Lock())
def joint_index(connection: Connection) -> JointIndex:
    """It is kept until a log changes, since a large log takes a second to index."""
    return JointIndex(connection.scalars(select(welds.c.joint_key)))


def films_lettered_like(connection: Connection, joint_keys: Collection[str]) -> set[int]:
    """The films whose lead letters may spell one of these joints, with the other films of their pictures."""
    if not joint_keys:
        return set()
    index = JointIndex(joint_keys)
    lettered = select(assessments.c.film_id, assessments.c.lettering_key).where(
        assessments.c.lettering_key.is_not(None)
    )
    found = {film_id for film_id, key in connection.execute(lettered) if any(index.near(key))}
    further = connection.execute(select(films.c.id, films.c.part_of).where(films.c.part_of.is_not(None))).all()
    files = found | {first for film_id, first in further if film_id in found}
    return files | {film_id for film_id, first in further if first in files}
