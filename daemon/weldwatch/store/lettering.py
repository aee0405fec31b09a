"""The logged joints as lead letters are matched to them, and the films whose letters a new joint may explain."""

from collections.abc import Collection
from functools import cache
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import Connection, select

from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.welds import assessments, weld_logs
from weldwatch.store.welds import logged_joint_keys
from weldwatch.welds.lettering import JointIndex


def _state_of_logs(connection: Connection) -> object:
    logs = select(*weld_logs.c["id", "fingerprint", "imported_at", "retired"]).order_by(weld_logs.c.id)
    return connection.engine.url, *map(tuple, connection.execute(logs))


@cached(LRUCache(maxsize=1), key=_state_of_logs, lock=Lock())
def joint_index(connection: Connection) -> JointIndex:
    """It is kept until a log changes, since a large log takes a second to index."""
    return JointIndex(logged_joint_keys(connection))


class LetteringSearch:
    """Finds the films whose lead letters may spell one of these joints.

    It remembers each text. So a search before the records are locked leaves little for the one that counts.
    """

    def __init__(self, joint_keys: Collection[str]) -> None:
        self.joint_keys = set(joint_keys)
        index = JointIndex(joint_keys)
        self._may_spell = cache(lambda text: any(index.near(text)))

    def films(self, connection: Connection) -> set[int]:
        """With the other films of their files."""
        if not self.joint_keys:
            return set()
        lettered = select(*assessments.c["film_id", "lettering_key"]).where(assessments.c.lettering_key.is_not(None))
        found = {film_id for film_id, text in connection.execute(lettered).all() if self._may_spell(text)}
        further = connection.execute(select(films.c.id, films.c.part_of).where(films.c.part_of.is_not(None))).all()
        files = found | {first for film_id, first in further if film_id in found}
        return files | {film_id for film_id, first in further if first in files}


def search_ahead(connection: Connection, joint_keys: Collection[str]) -> LetteringSearch:
    """Searches for those of the joints that are not logged yet."""
    search = LetteringSearch(set(joint_keys) - logged_joint_keys(connection))
    search.films(connection)
    return search
