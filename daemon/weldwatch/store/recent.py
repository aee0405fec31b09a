"""Reads the latest films and verdicts, on which a model is qualified and by which drift is told."""

from datetime import datetime

from sqlalchemy import Connection, select

from weldwatch.domain import FileState, Page, Verdict
from weldwatch.store.results import pages_from
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import inspections
from weldwatch.store.tables.reviews import verdicts

_INSPECTED = films.join(inspections, (inspections.c.film_id == films.c.id) & inspections.c.current)


def latest_model(connection: Connection) -> str | None:
    """The checksum of the model that made the latest result."""
    sha256: str | None = connection.scalar(
        select(inspections.c.model_sha256).order_by(inspections.c.id.desc()).limit(1)
    )
    return sha256


def latest_films_with_a_weld(connection: Connection, limit: int) -> list[int]:
    """Of those whose original is still kept."""
    query = select(films.c.id).select_from(_INSPECTED).where(inspections.c.seam_length_px > 0)
    query = query.where(films.c.state == FileState.INSPECTED, films.c.pruned_at.is_(None))
    return list(connection.scalars(query.order_by(films.c.digitized_at.desc(), films.c.id.desc()).limit(limit)))


def pages_since(connection: Connection, since: datetime, limit: int) -> list[Page]:
    """The pages of the latest films that were digitized after a time."""
    query = select(inspections.c.pages).select_from(_INSPECTED).where(films.c.digitized_at > since)
    query = query.where(inspections.c.seam_length_px > 0).order_by(films.c.digitized_at.desc()).limit(limit)
    return [page for stored in connection.scalars(query) for page in pages_from(stored)]


def dismissals_around(connection: Connection, at: datetime, count: int) -> tuple[list[bool], list[bool]]:
    """Whether each flag was dismissed: the last ones before a time, and the latest since.

    Where too few came before it, the first ones after it make up the number.
    """
    when, order = verdicts.c.decided_at, (verdicts.c.decided_at, verdicts.c.indication_id)
    flags = select(verdicts.c.indication_id, verdicts.c.verdict).where(~verdicts.c.drawn)
    newest = flags.order_by(*(each.desc() for each in order)).limit(count)
    then = dict(connection.execute(newest.where(when <= at)).all())
    then |= connection.execute(flags.where(when > at).order_by(*order).limit(count - len(then))).all()
    now = [verdict for flag, verdict in connection.execute(newest.where(when > at)) if flag not in then]
    return [each == Verdict.DISMISSED for each in then.values()], [each == Verdict.DISMISSED for each in now]
