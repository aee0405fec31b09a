"""Records how a try at a film ended. Each function belongs inside one transaction, and ignores a void job."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from weldwatch.assessment.parting import Place
from weldwatch.domain import FileState, Inspection, Kind, ModelStamp
from weldwatch.incidents import IncidentKind
from weldwatch.reasons import Reason, Why
from weldwatch.records.assessing import assess_film, record_inspection
from weldwatch.store import ledger
from weldwatch.store.database import Connection
from weldwatch.store.incidents import note_event
from weldwatch.store.jobs import Job, because, close_job, replace_job


def record_result(
    connection: Connection,
    job: Job,
    inspection: Inspection,
    pictures_key: str | None,
    keys_by_place: Mapping[Place | None, str] | None = None,
) -> bool:
    """False if the result is not needed after all: the job is void, or a film of the same bytes finished first."""
    if record_if_duplicate(connection, job) or not _finish(connection, job, FileState.INSPECTED, None):
        return False
    results = record_inspection(
        connection, job.film_id, job.sha256, inspection, pictures_key, datetime.now(UTC), keys_by_place
    )
    for film_id, result in results.items():
        cracks = [each for each in result.indications if each.kind is Kind.CRACK and each.relevant]
        if cracks and not job.backlog:
            message = f"{job.path} (confidence {max(crack.confidence for crack in cracks):.0%})"
            note_event(connection, IncidentKind.CRACK, str(film_id), message, datetime.now(UTC))
    return True


def record_failure(connection: Connection, job: Job, reason: Reason, model: ModelStamp) -> bool:
    """False if the job is void."""
    if job.state == FileState.INSPECTED:
        # The earlier result may hold a crack, which a failed second try must not hide.
        return close_job(connection, job.id, **because(Why.NOT_INSPECTED_AGAIN(cause=reason.text)))
    if not _finish(connection, job, FileState.FAILED, reason):
        return False
    unread = Inspection.unread(reason, model)
    record_inspection(connection, job.film_id, job.sha256, unread, None, datetime.now(UTC))
    return True


def record_not_a_film(connection: Connection, job: Job, reason: Reason) -> None:
    """Ignores a file that only the decoder could tell from a film."""
    _finish(connection, job, FileState.IGNORED, reason)


def record_if_duplicate(connection: Connection, job: Job) -> bool:
    """True if an inspected film has the same bytes. Two files that are all zeros so far are not the same film."""
    if job.state != FileState.WAITING:
        return False
    same_bytes = ledger.lock_entries_of(connection, job.sha256)
    original = next((each for each in same_bytes if each.state == FileState.INSPECTED), None)
    if original is None:
        return False
    if original.path == job.path and not ledger.has_film_between(connection, job.path, original.id, job.film_id):
        _finish(connection, job, FileState.IGNORED, Why.WRITTEN_AGAIN())
    elif _finish(connection, job, FileState.DUPLICATE, Why.SAME_BYTES(path=original.path), duplicate_of=original.id):
        assess_film(connection, job.film_id)
    return True


def retry_after_crash(connection: Connection, job: Job) -> None:
    """Counts the crash. The next try comes after the other films of its rank."""
    replace_job(connection, job.id, crashes=job.crashes + 1, priority=job.priority + 1)


def retry_when_complete(connection: Connection, job: Job, reason: Reason, wait: timedelta) -> None:
    """Gives an unreadable file time to complete."""
    now = datetime.now(UTC)
    replace_job(
        connection, job.id, due_at=now + wait, changed_at=now, **because(Why.MAYBE_INCOMPLETE(cause=reason.text))
    )


def retry_after_model_fault(connection: Connection, job: Job, wait: timedelta) -> None:
    """Lets other films go first for a while. This start does not count."""
    replace_job(connection, job.id, due_at=datetime.now(UTC) + wait, starts=job.starts)


def _finish(connection: Connection, job: Job, state: FileState, reason: Reason | None, **also: object) -> bool:
    return close_job(connection, job.id, state=state, changed_at=datetime.now(UTC), **because(reason), **also)
