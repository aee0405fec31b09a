"""Records what people say of a whole joint or job."""

from collections.abc import Collection
from datetime import UTC, datetime

from weldwatch.assessment.decisions import ConflictError, ReasonNeededError, says_something
from weldwatch.assessment.technique import Technique
from weldwatch.assessment.verdict import films_of_present_weld
from weldwatch.errors import InputError
from weldwatch.records.assessing import assess_stale
from weldwatch.store import reviews
from weldwatch.store.assessments import hold_assessments
from weldwatch.store.database import Connection, Database
from weldwatch.store.joint_records import JointRecord, add_coverage_statement, read_joints
from weldwatch.store.joints import refresh_joints
from weldwatch.store.results import current_inspection
from weldwatch.store.techniques import add_technique, technique_entries, withdraw_technique
from weldwatch.welds.weld import WeldKey

# The daemon does the rest.
_ASSESSING_S = 5.0


def films_to_vouch_for(record: JointRecord) -> set[int]:
    """The films that a statement of coverage would rest on."""
    return {film.id for film in films_of_present_weld(record.films) if film.is_usable}


def state_coverage(connection: Connection, key: WeldKey, film_ids: Collection[int], by: str, reason: str) -> None:
    """Notes a person's word that these films show the whole weld. With none, it takes the last such word back."""
    hold_assessments(connection)
    record = next(iter(read_joints(connection, [key])), None)
    if record is None or not (film_ids or record.statement):
        raise InputError("this joint has no film to speak for, and no statement to take back")
    if film_ids and set(film_ids) != films_to_vouch_for(record):
        raise ConflictError("this joint's films have changed while you had it open. Nothing was saved: look again")
    if not says_something(reason):
        raise ReasonNeededError("give the reason, which the examination report will print")
    now, reason = datetime.now(UTC), reason.strip()
    add_coverage_statement(connection, key, film_ids, by, now, reason)
    for film_id in film_ids or (record.statement.film_ids if record.statement else ()):
        if inspection_id := current_inspection(connection, film_id):
            signature = reviews.Signature(
                film_id=film_id, inspection_id=inspection_id, decided_by=by, decided_at=now, reason=reason
            )
            reviews.add_coverage(connection, signature, record.joint if film_ids else None)
    refresh_joints(connection, [key])


def enter_technique(database: Database, sheet: Technique, by: str) -> None:
    """Puts a technique sheet in force, and checks its job's films against it."""
    with database.begin() as connection:
        hold_assessments(connection)
        add_technique(connection, sheet, by, datetime.now(UTC))
    assess_stale(database, _ASSESSING_S)


def take_back_technique(database: Database, entry_id: int, by: str) -> None:
    """Withdraws a technique sheet, so that its job goes by its project's or the lab's."""
    with database.begin() as connection:
        hold_assessments(connection)
        sheet = next((each.sheet for each in technique_entries(connection) if each.id == entry_id), None)
        if sheet is None:
            raise ConflictError("this sheet has been changed or withdrawn meanwhile: look again")
        withdraw_technique(connection, sheet, by, datetime.now(UTC))
    assess_stale(database, _ASSESSING_S)
