"""Looks each new bead up among all others, and tells each film's assessment what that found."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from weldwatch.assessment.kinship import Filed, Kin, Twin, kin_of, originals_of, twins_to_differ_from
from weldwatch.store import fingerprints as stored
from weldwatch.store.database import Connection
from weldwatch.store.reviews import rejected_among
from weldwatch.welds import fingerprints
from weldwatch.welds.names import name_key, repair_of

_MOST_COMPARED = 16
_LATEST_FILMS = 128


def record_fingerprints(connection: Connection, film_id: int, own: Sequence[bytes]) -> list[int]:
    """Replaces a film's fingerprints, and finds its twins anew. Returns the films that were its twins before.

    Call it under `hold_assessments`, or two copies that arrive together would miss each other.
    """
    earlier = stored.read_fingerprints(connection, [film_id]).get(film_id)
    former_twins = stored.delete_fingerprints(connection, film_id, _entries(earlier)) if earlier else []
    own = [each for each in own if each]
    stored.add_twins(connection, film_id, find_twins(connection, own))
    stored.add_fingerprints(connection, film_id, own, _entries(own))
    return former_twins


def find_twins(connection: Connection, own: Sequence[bytes]) -> dict[int, tuple[float, float]]:
    """The films that show some of these beads, each with the share of these and of its own that they have in common."""
    if not own:
        return {}
    # The index can miss a poor copy. Most come soon after their originals, so the latest films are all looked at.
    latest = [
        (film_id, pattern)
        for film_id, spots in stored.latest_fingerprints(connection, _LATEST_FILMS)
        for pattern in fingerprints.index_entries(spots).values()
    ]
    likely: set[int] = set()
    for each in own:
        for entries in (stored.entries_at(connection, fingerprints.keys_to_try(each)), latest):
            likely.update(fingerprints.likeliest(each, entries, _MOST_COMPARED))
    shares = _compare(connection, own, likely)
    their_twins = {twin.film.id for twins in stored.twins_of(connection, shares).values() for twin in twins}
    return shares | _compare(connection, own, sorted(their_twins - likely)[:_MOST_COMPARED])


def _compare(connection: Connection, own: Sequence[bytes], film_ids: Iterable[int]) -> dict[int, tuple[float, float]]:
    shares = {}
    for film_id, theirs in stored.read_fingerprints(connection, film_ids).items():
        grid = [[fingerprints.overlap(a, b) for b in theirs] for a in own]
        if any(each.is_same_weld for row in grid for each in row):
            shares[film_id] = (
                fmean(max(each.own_share * each.is_same_weld for each in row) for row in grid),
                fmean(max(each.other_share * each.is_same_weld for each in row) for row in zip(*grid, strict=True)),
            )
    return shares


def kindred_films(connection: Connection, film_ids: Collection[int]) -> set[int]:
    """The films whose `Kin` depends on how these are filed."""
    twins = {twin.film.id for own in stored.twins_of(connection, film_ids).values() for twin in own}
    return twins | stored.repair_films_beside(connection, film_ids)


def kin_of_each(connection: Connection, films: Sequence[Filed]) -> dict[int, Kin]:
    """Other films count as they were filed when they were last assessed."""
    fresh = {film.id: film for film in films}
    twins = _twins_of(connection, fresh)
    repairs = [film for film in films if film.joint and repair_of(film.exposure)]
    joints = {(name_key(film.joint), name_key(film.line)) for film in repairs}
    others = {film.id: film for film in stored.films_of_joints(connection, joints)} | fresh
    originals = {film.id: found for film in repairs if (found := originals_of(film, others.values()))}
    rejected = rejected_among(connection, {twin.film.id for film in repairs for twin in twins[film.id]})
    earlier = {film.id: ids for film in repairs if (ids := twins_to_differ_from(film, twins[film.id], rejected))}
    compared = {each for film_id, ids in (*originals.items(), *earlier.items()) for each in (film_id, *ids)}
    prints = stored.read_fingerprints(connection, compared)
    return {
        film.id: kin_of(
            film,
            twins[film.id],
            {
                other: is_alike
                for other in originals.get(film.id, ())
                if (is_alike := fingerprints.are_alike(prints.get(film.id, ()), prints.get(other, ()))) is not None
            },
            any(
                fingerprints.is_unchanged(prints.get(film.id, ()), prints.get(each, ()))
                for each in earlier.get(film.id, ())
            ),
        )
        for film in films
    }


def _twins_of(connection: Connection, fresh: Mapping[int, Filed]) -> dict[int, list[Twin]]:
    """A duplicate counts too if it names another joint. One that only lies in another folder is a plain copy."""
    seen, duplicates = stored.twins_of(connection, fresh), stored.duplicates_of(connection, fresh)
    return {
        film_id: [
            *(twin._replace(film=fresh.get(twin.film.id, twin.film)) for twin in seen.get(film_id, ())),
            *(Twin(each, 1, 1) for each in duplicates.get(film_id, ()) if name_key(each.joint) != name_key(film.joint)),
        ]
        for film_id, film in fresh.items()
    }


def _entries(own: Iterable[bytes]) -> dict[int, int]:
    return {key: pattern for each in own for key, pattern in fingerprints.index_entries(each).items()}
