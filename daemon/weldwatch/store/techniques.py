"""Writes and reads technique sheets. A change is a new row and a withdrawal an empty one, so earlier sheets stay."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from weldwatch.assessment.technique import Technique
from weldwatch.store.tables.joints import techniques
from weldwatch.store.tables.welds import assessments

_NEWEST = select(func.max(techniques.c.id)).group_by(techniques.c.project_key, techniques.c.line_key)
_IN_FORCE = (
    select(*techniques.c["id", "sheet", "entered_by", "entered_at"])
    .where(techniques.c.id.in_(_NEWEST), techniques.c.sheet != "")
    .order_by(techniques.c.project_key, techniques.c.line_key)
)


class TechniqueEntry(NamedTuple):
    id: int
    sheet: Technique
    entered_by: str
    entered_at: datetime


def technique_entries(connection: Connection) -> list[TechniqueEntry]:
    """The newest sheet of each job."""
    rows = connection.execute(_IN_FORCE)
    return [TechniqueEntry(key, Technique.model_validate_json(sheet), by, at) for key, sheet, by, at in rows]


def techniques_in_force(connection: Connection) -> list[Technique]:
    return [entry.sheet for entry in technique_entries(connection)]


def add_technique(connection: Connection, sheet: Technique, by: str, at: datetime) -> None:
    """Puts a sheet in force, and marks the films of its job as out of date."""
    _add(connection, sheet.job_key, sheet.model_dump_json(), by, at)


def withdraw_technique(connection: Connection, sheet: Technique, by: str, at: datetime) -> None:
    _add(connection, sheet.job_key, "", by, at)


def _add(connection: Connection, job_key: tuple[str, str], sheet: str, by: str, at: datetime) -> None:
    keys = dict(zip(("project_key", "line_key"), job_key, strict=True))
    connection.execute(insert(techniques).values(**keys, sheet=sheet, entered_by=by, entered_at=at))
    of_job = (assessments.c[name] == key for name, key in keys.items() if key)
    connection.execute(update(assessments).where(*of_job).values(stale=True))
