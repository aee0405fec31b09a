"""Finds the films whose advice is tied together, since sums along a seam run from one film into the next."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, select

from weldwatch.store.batches import batches
from weldwatch.store.tables.welds import assessments
from weldwatch.store.welds.evidence import Evidence, gather_evidence
from weldwatch.welds.weld import WeldKey

# With more, the name is hardly that of one weld, and each new film would have all of them assessed again.
MOST_FLAWED_FILMS = 50

_JOINT = assessments.c["project_key", "line_key", "joint_key"]
# A clean film adds nothing to a sum, but one of a repair takes the place of the film before it.
_COUNTS = assessments.c.advice.is_not(None) | (assessments.c.is_repair & assessments.c.code.is_not(None))
_JOINTS_OF = select(*_JOINT).where(assessments.c.film_id.in_(bindparam("ids", expanding=True)), _COUNTS)
_FILMS_OF = select(assessments.c.film_id, *_JOINT).where(
    assessments.c.joint_key.in_(bindparam("joints", expanding=True)),
    assessments.c.line_key.in_(bindparam("lines", expanding=True)),
    _COUNTS,
)


def with_their_joints(connection: Connection, film_ids: Sequence[int]) -> list[tuple[Evidence, list[Evidence] | None]]:
    """These films, and the others of each joint that they show or showed. Each comes with its joint's films."""
    found: dict[int, Evidence] = {}
    members: dict[WeldKey, set[int]] = {}
    joints = {(project, line, joint) for project, line, joint in connection.execute(_JOINTS_OF, {"ids": film_ids})}
    wanted = set(film_ids)
    # A film that waits for a refresh may turn out to show another joint, whose films are then needed too.
    while wanted:
        found |= {each.film.id: each for ids in batches(wanted) for each in gather_evidence(connection, ids)}
        joints |= {each.joint for each in found.values() if each.joint and _counts(each)}
        members |= _stored_films(connection, [key for key in joints if key[2] and key not in members])
        wanted = {each for ids in members.values() if len(ids) <= MOST_FLAWED_FILMS for each in ids} - found.keys()

    crowded = {key for key, ids in members.items() if len(ids) > MOST_FLAWED_FILMS}
    by_joint: dict[WeldKey | None, list[Evidence]] = {}
    for each in found.values():
        if each.joint:
            by_joint.setdefault(each.joint, []).append(each)
    return [(each, None if each.joint in crowded else by_joint.get(each.joint, [])) for each in found.values()]


def _counts(evidence: Evidence) -> bool:
    return evidence.code is not None and bool(evidence.indications or evidence.identity.exposure)


def _stored_films(connection: Connection, joints: Collection[WeldKey]) -> dict[WeldKey, set[int]]:
    members: dict[WeldKey, set[int]] = {key: set() for key in joints}
    for batch in batches(joints):
        keys = {"lines": list({key[1] for key in batch}), "joints": list({key[2] for key in batch})}
        for film_id, project, line, joint in connection.execute(_FILMS_OF, keys):
            if (project, line, joint) in members:
                members[project, line, joint].add(film_id)
    return members
