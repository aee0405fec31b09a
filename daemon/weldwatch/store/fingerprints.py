"""Writes and finds beads' fingerprints, and the films that they have shown to share a bead."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import BindParameter, Connection, Integer, any_, bindparam, delete, func, insert, select, tuple_
from sqlalchemy.dialects.postgresql import ARRAY

from weldwatch.assessment.kinship import Filed, Twin
from weldwatch.store.database import batches
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import fingerprint_keys, fingerprints, twins
from weldwatch.store.tables.welds import assessments

# One film that is saved over and over fills its keys. That must not slow every later lookup.
_MOST_ENTRIES = 30_000
_FILED = (assessments.c.film_id, *assessments.c[Filed._fields[1:]])
_IDS: BindParameter[list[int]] = bindparam("ids", expanding=True)
_TWINS = (
    select(*twins.c["film_id", "own_share", "other_share"], twins.c.other_id, *_FILED[1:])
    .outerjoin_from(twins, assessments, assessments.c.film_id == twins.c.other_id)
    .where(twins.c.film_id.in_(_IDS))
)
_ORIGINAL = films.alias("original").c
_LOGGED_DUPLICATES = (
    select(films.c.duplicate_of, *_FILED)
    .join_from(films, assessments)
    .where(films.c.duplicate_of.is_not(None), assessments.c.joint_key != "", assessments.c.unmatched.is_(None))
)
_ORIGINALS_OF = _LOGGED_DUPLICATES.where(films.c.id.in_(_IDS))
# By their bytes, which have an index.
_DUPLICATES_OF = _LOGGED_DUPLICATES.where(films.c.sha256.in_(select(_ORIGINAL.sha256).where(_ORIGINAL.id.in_(_IDS))))
_OWN = assessments.alias("own").c
_REPAIRS = select(assessments.c.film_id).where(
    _OWN.film_id.in_(_IDS),
    _OWN.joint_key != "",
    assessments.c.joint_key == _OWN.joint_key,
    assessments.c.line_key == _OWN.line_key,
    assessments.c.is_repair,
)


def read_fingerprints(connection: Connection, film_ids: Iterable[int]) -> dict[int, list[bytes]]:
    found: dict[int, list[bytes]] = {}
    query = select(fingerprints.c.film_id, fingerprints.c.spots).where(fingerprints.c.film_id.in_(_IDS))
    for ids in batches(film_ids):
        for film_id, spots in connection.execute(query, {"ids": ids}):
            found.setdefault(film_id, []).append(spots)
    return found


def latest_fingerprints(connection: Connection, count: int) -> Sequence[tuple[int, bytes]]:
    latest = select(fingerprints.c.film_id, fingerprints.c.spots).order_by(fingerprints.c.film_id.desc()).limit(count)
    return [(film_id, spots) for film_id, spots in connection.execute(latest)]


def add_fingerprints(connection: Connection, film_id: int, own: Sequence[bytes], entries: Mapping[int, int]) -> None:
    """`entries` are patterns by their keys."""
    if entries:
        rows = [{"film_id": film_id, "number": number, "spots": spots} for number, spots in enumerate(own, 1)]
        connection.execute(insert(fingerprints), rows)
        keys = [{"key": key, "film_id": film_id, "pattern": pattern} for key, pattern in entries.items()]
        connection.execute(insert(fingerprint_keys), keys)


def delete_fingerprints(connection: Connection, film_id: int, keys: Iterable[int]) -> list[int]:
    """Takes a film out of the index, and returns the films that were its twins."""
    for some in batches(keys):
        own = (fingerprint_keys.c.key.in_(some), fingerprint_keys.c.film_id == film_id)
        connection.execute(delete(fingerprint_keys).where(*own))
    connection.execute(delete(fingerprints).where(fingerprints.c.film_id == film_id))
    others = list(connection.scalars(delete(twins).where(twins.c.film_id == film_id).returning(twins.c.other_id)))
    for some in batches(others):
        connection.execute(delete(twins).where(twins.c.film_id.in_(some), twins.c.other_id == film_id))
    return others


def entries_at(connection: Connection, keys: Sequence[int]) -> Sequence[tuple[int, int]]:
    """The film and the pattern of each entry under these keys. They go as one value, being thousands."""
    if connection.dialect.name == "postgresql":
        is_asked = fingerprint_keys.c.key == any_(bindparam("keys", keys, ARRAY(Integer)))
    else:
        is_asked = fingerprint_keys.c.key.in_(select(func.json_each(json.dumps(keys)).table_valued("value")))
    query = select(fingerprint_keys.c.film_id, fingerprint_keys.c.pattern).where(is_asked).limit(_MOST_ENTRIES)
    return [(film_id, pattern) for film_id, pattern in connection.execute(query).all()]


def add_twins(connection: Connection, film_id: int, shares: Mapping[int, tuple[float, float]]) -> None:
    """`shares` has, for each twin, how much of this film's length and of its own the two have in common."""
    rows = [
        dict(zip(twins.c.keys(), row, strict=True))
        for other_id, (own, theirs) in shares.items()
        for row in ((film_id, other_id, own, theirs), (other_id, film_id, theirs, own))
    ]
    if rows:
        connection.execute(insert(twins), rows)


def twins_of(connection: Connection, film_ids: Iterable[int]) -> dict[int, list[Twin]]:
    """Each film's twins, as they were filed when they were last assessed."""
    found: dict[int, list[Twin]] = {}
    for ids in batches(film_ids):
        for film_id, own_share, other_share, *filed in connection.execute(_TWINS, {"ids": ids}):
            found.setdefault(film_id, []).append(Twin(Filed._make(filed), own_share, other_share))
    return found


def duplicates_of(connection: Connection, film_ids: Iterable[int]) -> dict[int, list[Filed]]:
    """Each film's duplicates that name a logged joint. They are never inspected, so they have no fingerprint."""
    found: dict[int, list[Filed]] = {}
    for ids in batches(film_ids):
        for film_id, *filed in connection.execute(_DUPLICATES_OF, {"ids": ids}):
            found.setdefault(film_id, []).append(Filed._make(filed))
    return found


def duplicated_films(connection: Connection, film_ids: Iterable[int]) -> set[int]:
    """The films that have one of these among their `duplicates_of`."""
    return {each for ids in batches(film_ids) for each in connection.scalars(_ORIGINALS_OF, {"ids": ids})}


def filed_films(connection: Connection, film_ids: Collection[int]) -> list[Filed]:
    return list(map(Filed._make, connection.execute(select(*_FILED).where(assessments.c.film_id.in_(film_ids)))))


def films_of_joints(connection: Connection, joints: Collection[tuple[str, str]]) -> list[Filed]:
    """Every film of these joints, which are pairs of a joint's key and its line's."""
    query = select(*_FILED).where(assessments.c.inspection_id.is_not(None))
    pair = tuple_(assessments.c.joint_key, assessments.c.line_key)
    return [
        Filed._make(row)
        for some in batches(joints)
        for row in connection.execute(
            query.where(assessments.c.joint_key.in_({key for key, _ in some}), pair.in_(some))
        )
    ]


def repair_films_beside(connection: Connection, film_ids: Iterable[int]) -> set[int]:
    """The repairs' films of the joints that these films showed when they were last assessed."""
    return {each for ids in batches(film_ids) for each in connection.scalars(_REPAIRS, {"ids": ids})}
