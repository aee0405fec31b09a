"""Records inspections, and keeps each film's assessment in step with them, its reviews, the weld log and the rules."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from weldwatch.assessment.carrying import carry_over
from weldwatch.assessment.evidence import Evidence
from weldwatch.assessment.film import FilmAssessment, assess
from weldwatch.assessment.judge import pore_limit
from weldwatch.assessment.parting import Place, is_to_be_parted, part, place_of
from weldwatch.domain import Inspection
from weldwatch.records.rules import rules_in_force
from weldwatch.records.same_welds import kin_of_each, kindred_films, record_fingerprints
from weldwatch.store import parts, reviews
from weldwatch.store.assessments import hold_assessments, save_assessments, stale_films
from weldwatch.store.database import Connection, Database, batches
from weldwatch.store.evidence import films_with_advice, joints_with_advice, read_recorded_films
from weldwatch.store.fingerprints import duplicated_films
from weldwatch.store.joints import refresh_joints
from weldwatch.store.lettering import joint_index
from weldwatch.store.results import add_indication, add_inspection, read_indications, read_original
from weldwatch.store.techniques import techniques_in_force
from weldwatch.store.welds import welds_by_joint
from weldwatch.welds.lettering import JointIndex
from weldwatch.welds.weld import WeldKey

# With more, the name is hardly that of one weld, and each new film would have all of them assessed again.
MOST_FLAWED_FILMS = 50
_FILMS_PER_TRANSACTION = 200
# SQLite does not queue writers, so one that never rests would starve the daemon and the pages.
_REST_AFTER_S, _REST_S = 1.0, 0.12


def assess_film(connection: Connection, film_id: int) -> FilmAssessment:
    """Assesses a film and its joint's other films.

    Call it in the transaction that changes its name, result or reviews.
    """
    return _assess(connection, [film_id])[film_id]


def assess_stale(database: Database, budget_s: float | None = None) -> int:
    """Assesses the films that a change of log or rules left out of date, newest first. Returns how many."""
    started = rested = time.monotonic()
    count = 0
    while True:
        with database.connect() as connection:
            film_ids = stale_films(connection, _FILMS_PER_TRANSACTION)
        if not film_ids:
            return count
        with database.begin() as connection:
            _assess(connection, film_ids)
        count += len(film_ids)
        if budget_s is not None and time.monotonic() - started >= budget_s:
            return count
        if time.monotonic() - rested > _REST_AFTER_S:
            time.sleep(_REST_S)
            rested = time.monotonic()


def pore_limit_mm(connection: Connection, film_id: int) -> float | None:
    """The limit for one pore in the film's joint, as far as it is known."""
    for evidence in gather_evidence(connection, [film_id]):
        if evidence.code and evidence.thickness_mm:
            return pore_limit(evidence.code, evidence.thickness_mm)
    return None


def gather_evidence(connection: Connection, film_ids: Sequence[int]) -> list[Evidence]:
    """Loads the films, and matches each to its logged weld and its acceptance table."""
    rules = rules_in_force(connection)
    recorded = read_recorded_films(connection, film_ids)
    is_lettered = any(page.lettering or page.lettering_beside for film in recorded for page in film.pages)
    logged = joint_index(connection) if is_lettered else JointIndex(())
    films = [(film, film.clues(rules, logged)) for film in recorded]
    log = welds_by_joint(connection, {key for _, clues in films for key in clues.joint_keys})
    sheets = techniques_in_force(connection)
    return [Evidence.of(film, clues, log, rules, sheets) for film, clues in films]


def with_their_joints(connection: Connection, film_ids: Sequence[int]) -> list[tuple[Evidence, list[Evidence] | None]]:
    """These films, and the others of each joint that they show or showed. Each comes with its joint's films."""
    found: dict[int, Evidence] = {}
    members: dict[WeldKey, set[int]] = {}
    joints = joints_with_advice(connection, film_ids)
    wanted = set(film_ids)
    # A film that is stale may turn out to show another joint, whose films are then needed too.
    while wanted:
        found |= {each.film.id: each for ids in batches(wanted) for each in gather_evidence(connection, ids)}
        joints |= {each.joint for each in found.values() if each.joint and _counts(each)}
        members |= films_with_advice(connection, [key for key in joints if key[2] and key not in members])
        wanted = {each for ids in members.values() if len(ids) <= MOST_FLAWED_FILMS for each in ids} - found.keys()

    kin = kin_of_each(connection, [each.filed for each in found.values()])
    found = {film_id: replace(each, kin=kin[film_id]) for film_id, each in found.items()}
    crowded = {key for key, ids in members.items() if len(ids) > MOST_FLAWED_FILMS}
    by_joint: dict[WeldKey | None, list[Evidence]] = {}
    for each in found.values():
        if each.joint:
            by_joint.setdefault(each.joint, []).append(each)
    return [(each, None if each.joint in crowded else by_joint.get(each.joint, [])) for each in found.values()]


def record_inspection(
    connection: Connection,
    film_id: int,
    sha256: str,
    inspection: Inspection,
    pictures_key: str | None,
    at: datetime,
    keys_by_place: Mapping[Place | None, str] | None = None,
) -> dict[int, Inspection]:
    """Saves a file's result, passes earlier verdicts on to it and assesses it, in the caller's transaction.

    Returns the result of each film in the file, by ID. Where there are several, each has its own pictures.
    """
    results = _result_of_each_film(connection, film_id, inspection, at)
    for each, result in results.items():
        key = (keys_by_place or {}).get(place_of(result), pictures_key)
        _carry_decisions(connection, each, add_inspection(connection, each, sha256, result, key, at), result)
    hold_assessments(connection)
    concerned = list(results)
    for each, result in results.items():
        concerned += record_fingerprints(connection, each, [own for page in result.pages for own in page.fingerprints])
    _assess(connection, concerned)
    return results


def _result_of_each_film(
    connection: Connection, film_id: int, inspection: Inspection, at: datetime
) -> dict[int, Inspection]:
    reviews.hold_film(connection, film_id)
    logged = partial(joint_index, connection)
    if further := parts.further_films(connection, film_id):
        originals = {each: read_original(connection, each) for each in (film_id, *further)}
        known, new = part(inspection, {key: each.pages[0] for key, each in originals.items() if each and each.pages})
        parts.mark_further_films_changed(connection, film_id, at)
    # What a person has decided of a whole file cannot be shared out among its films.
    elif is_to_be_parted(inspection, logged) and not reviews.reviewed_among(connection, [film_id]):
        first, *new = part(inspection, {}).new
        known = {film_id: first}
    else:
        return {film_id: inspection}
    return known | {parts.add_further_film(connection, film_id, at): each for each in new}


def _carry_decisions(connection: Connection, film_id: int, inspection_id: int, inspection: Inspection) -> None:
    reviews.hold_film(connection, film_id)
    trail = reviews.list_decisions(connection, film_id=film_id)[::-1]
    if not trail:
        return
    earlier = {each: read_indications(connection, each) for each in {decision.inspection_id for decision in trail}}
    carried = carry_over(trail, earlier, read_indications(connection, inspection_id), inspection.pages)
    reviews.withdraw(connection, carried.replaced)
    kept = {add_indication(connection, inspection_id, flaw): verdict for flaw, verdict in carried.kept}
    reviews.replace_verdicts(connection, film_id, carried.found_again | kept)
    if carried.has_news:
        reviews.mark_flagged_since(connection, film_id)


def _counts(evidence: Evidence) -> bool:
    return evidence.code is not None and bool(evidence.film.indications or evidence.identity.exposure)


def _assess(connection: Connection, film_ids: Sequence[int]) -> dict[int, FilmAssessment]:
    hold_assessments(connection)
    former_kin, originals = kindred_films(connection, film_ids), duplicated_films(connection, film_ids)
    results = _assess_with_joints(connection, film_ids)
    # An original sees its duplicates only as they are stored, so it follows them even if it was just assessed.
    originals |= duplicated_films(connection, results)
    if kin := ((former_kin | kindred_films(connection, results)) - results.keys()) | originals:
        results |= _assess_with_joints(connection, list(kin))
    return results


def _assess_with_joints(connection: Connection, film_ids: Sequence[int]) -> dict[int, FilmAssessment]:
    results = {own.film.id: assess(own, others) for own, others in with_their_joints(connection, film_ids)}
    refresh_joints(connection, save_assessments(connection, results.values(), datetime.now(UTC)))
    return results
