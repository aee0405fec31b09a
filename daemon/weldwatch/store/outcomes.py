"""How a film leaves the line. Each function belongs inside one transaction."""

from datetime import UTC, datetime

from sqlalchemy import Connection, exists, select, update

from weldwatch.domain import FileState, Inspection, Kind, ModelStamp
from weldwatch.incidents import IncidentKind
from weldwatch.reasons import Why
from weldwatch.store.incidents import note_event
from weldwatch.store.line import QueuedFilm, spend
from weldwatch.store.results import record_inspection
from weldwatch.store.tables.ledger import films
from weldwatch.store.welds import refresh_film


def record_result(connection: Connection, film: QueuedFilm, inspection: Inspection, pictures_key: str | None) -> bool:
    """False if the result is not needed after all: the ticket is void, or a twin finished first."""
    if record_if_duplicate(connection, film):
        return False
    if not spend(connection, film.ticket, _leaving(FileState.INSPECTED, None)):
        return False
    record_inspection(connection, film.id, film.sha256, inspection, pictures_key, datetime.now(UTC))
    cracks = [each for each in inspection.indications if each.kind is Kind.CRACK and each.relevant]
    if cracks and not film.backlog:
        message = f"{film.path} (confidence {max(crack.confidence for crack in cracks):.0%})"
        note_event(connection, IncidentKind.CRACK, str(film.id), message, datetime.now(UTC))
    return True


def record_failure(connection: Connection, film: QueuedFilm, reason: str, model: ModelStamp) -> bool:
    """False if the ticket is void."""
    if film.state == FileState.INSPECTED:
        # The earlier result may hold a crack, which a failed second try must not hide.
        return spend(connection, film.ticket, {"due_at": None, "reason": f"not inspected again: {reason}"})
    if not spend(connection, film.ticket, _leaving(FileState.FAILED, reason)):
        return False
    record_inspection(connection, film.id, film.sha256, _unread(reason, model), None, datetime.now(UTC))
    return True


def record_uncopied(connection: Connection, film_id: int, reason: str, model: ModelStamp) -> None:
    """Fails a file that could not even be copied. Its result names no SHA-256."""
    waiting = update(films).where(films.c.id == film_id, films.c.state == FileState.WAITING)
    if connection.execute(waiting.values(_leaving(FileState.FAILED, reason))).rowcount:
        record_inspection(connection, film_id, "", _unread(reason, model), None, datetime.now(UTC))


def record_if_duplicate(connection: Connection, film: QueuedFilm) -> bool:
    """Only an inspected film is an original: two files that are all zeros so far are not the same film."""
    if film.state != FileState.WAITING:
        return False
    twins = connection.execute(
        select(films.c.id, films.c.path, films.c.state)
        .where(films.c.sha256 == film.sha256)
        .order_by(films.c.id)
        .with_for_update(key_share=True)
    ).all()
    original = next((twin for twin in twins if twin.state == FileState.INSPECTED), None)
    if original is None:
        return False
    if original.path == film.path and not _has_result_between(connection, film.path, original.id, film.id):
        spend(connection, film.ticket, _leaving(FileState.IGNORED, "written again with the same bytes"))
        return True
    values = _leaving(FileState.DUPLICATE, f"the same bytes as {original.path}")
    if spend(connection, film.ticket, values | {"duplicate_of": original.id}):
        refresh_film(connection, film.id)
    return True


def states_changed_since(connection: Connection, moment: datetime) -> dict[int, str]:
    rows = connection.execute(select(films.c.id, films.c.state).where(films.c.changed_at >= moment))
    return dict(sorted((film_id, state) for film_id, state in rows))


def _has_result_between(connection: Connection, path: str, first: int, last: int) -> bool:
    between = exists().where(
        films.c.path == path, films.c.id > first, films.c.id < last, films.c.state != FileState.IGNORED
    )
    return bool(connection.scalar(select(between)))


def _leaving(state: FileState, reason: str | None) -> dict[str, object]:
    return {"state": state, "reason": reason, "changed_at": datetime.now(UTC), "due_at": None}


def _unread(reason: str, model: ModelStamp) -> Inspection:
    return Inspection.unread(Why.UNREADABLE(cause=reason), model)
