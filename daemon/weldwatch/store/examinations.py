"""Writes and finds the examination reports that were issued."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Select, func, insert, or_, select

from weldwatch.store.tables.joints import examination_reports, examined_films, examined_joints

_REPORTS = examination_reports.c


def report_name(number: int, revision: int) -> str:
    return f"RT-{number:05} rev {revision}"


def check_code(fingerprint: str) -> str:
    """The start of a report's fingerprint, short enough to be read out from a printout."""
    return "-".join(fingerprint[start : start + 4] for start in (0, 4, 8)).upper()


@dataclass(frozen=True, kw_only=True)
class IssuedReport:
    """One revision of an examination report."""

    number: int
    revision: int
    subject: str
    """The key of its joint or its lot."""
    title: str
    summary: str
    issued_by: str
    issued_at: datetime
    interpreter: str
    level: str
    certificate: str
    reason: str | None
    """Why it was revised."""
    fingerprint: str
    html_sha256: str
    pdf_sha256: str | None
    is_superseded: bool = False

    @property
    def name(self) -> str:
        return report_name(self.number, self.revision)

    @property
    def check_code(self) -> str:
        return check_code(self.fingerprint)

    @property
    def files(self) -> dict[str, str]:
        """The SHA-256 of each of its files, by the file's ending."""
        return {ending: sha256 for ending, sha256 in (("pdf", self.pdf_sha256), ("html", self.html_sha256)) if sha256}

    def file_name(self, ending: str) -> str:
        return f"{self.name.replace(' rev ', '-rev')}.{ending}"


def add_report(
    connection: Connection, report: IssuedReport, joints: Mapping[str, str], film_ids: Collection[int]
) -> None:
    """`joints` are the fingerprints of what it states of each, by the joint's key."""
    row = {name: value for name, value in asdict(report).items() if name in _REPORTS}
    report_id = connection.execute(insert(examination_reports).returning(_REPORTS.id), row).scalar_one()
    rows = [{"report_id": report_id, "key": key, "fingerprint": each} for key, each in joints.items()]
    connection.execute(insert(examined_joints), rows)
    connection.execute(insert(examined_films), [{"report_id": report_id, "film_id": each} for each in film_ids])


def next_issue(connection: Connection, subject: str) -> tuple[int, int]:
    """The number and the revision that a report on this joint or lot gets now."""
    for last in reports_on(connection, subject)[:1]:
        return last.number, last.revision + 1
    return (connection.scalar(select(func.max(_REPORTS.number))) or 0) + 1, 0


def reports_on(connection: Connection, subject: str) -> list[IssuedReport]:
    """Its revisions, the newest first."""
    return _reports(connection, _REPORTS.subject == subject)


def list_reports(
    connection: Connection, *, number: int | None = None, by: str | None = None, limit: int, offset: int = 0
) -> list[IssuedReport]:
    """The newest first."""
    asked = (column == value for column, value in ((_REPORTS.number, number), (_REPORTS.issued_by, by)) if value)
    return _reports(connection, *asked, limit=limit, offset=offset)


def report_numbered(connection: Connection, number: int, revision: int) -> IssuedReport | None:
    return next(iter(_reports(connection, _REPORTS.number == number, _REPORTS.revision == revision)), None)


def report_with_checksum(connection: Connection, sha256: str) -> IssuedReport | None:
    return next(iter(_reports(connection, or_(_REPORTS.html_sha256 == sha256, _REPORTS.pdf_sha256 == sha256))), None)


def reports_naming(connection: Connection, keys: Iterable[str]) -> dict[str, list[tuple[IssuedReport, str]]]:
    """For each joint, the reports that name it, newest first, with the fingerprint of what they state of it."""
    found: dict[str, list[tuple[IssuedReport, str]]] = {key: [] for key in keys}
    query = _query().add_columns(examined_joints.c.key, examined_joints.c.fingerprint.label("stated"))
    query = query.join(examined_joints).where(examined_joints.c.key.in_(list(found)))
    for *values, key, stated in connection.execute(query):
        found[key].append((_report(values), stated))
    return found


def report_files(connection: Connection) -> list[tuple[str, str]]:
    """The name and SHA-256 of every file that the archive must hold."""
    return [(each.file_name(ending), sha256) for each in _reports(connection) for ending, sha256 in each.files.items()]


def _query() -> Select[*tuple[object, ...]]:
    later = examination_reports.alias("later").c
    is_superseded = select(later.id).where(later.number == _REPORTS.number, later.revision > _REPORTS.revision).exists()
    stored = (_REPORTS[field.name] for field in fields(IssuedReport) if field.name in _REPORTS)
    return select(*stored, is_superseded).order_by(_REPORTS.id.desc())


def _reports(
    connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0
) -> list[IssuedReport]:
    return list(map(_report, connection.execute(_query().where(*conditions).limit(limit).offset(offset))))


def _report(values: Iterable[object]) -> IssuedReport:
    return IssuedReport(**{field.name: value for field, value in zip(fields(IssuedReport), values, strict=True)})  # type: ignore[arg-type]
