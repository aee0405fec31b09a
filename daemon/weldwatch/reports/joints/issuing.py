"""Drafts, issues and fetches examination reports. An issued one is a pair of files that never change."""

from dataclasses import dataclass
from datetime import UTC, datetime

import jinja2

from weldwatch.archive.films import Archive
from weldwatch.assessment.decisions import ConflictError, ReasonNeededError, says_something
from weldwatch.config import Settings
from weldwatch.errors import InputError, SettingsError, StoreError
from weldwatch.records.assessing import assess_stale
from weldwatch.reports.joints.examination import Examination, read_examination
from weldwatch.reports.joints.templates import document_templates
from weldwatch.reports.rendering import require_pdf, to_pdf
from weldwatch.store.assessments import has_stale_films, hold_assessments
from weldwatch.store.database import Connection, Database
from weldwatch.store.examinations import IssuedReport, add_report, next_issue, report_name, report_with_checksum

LEVELS = ("II", "III")
"""A Level I may not interpret."""
_CATCHING_UP_S = 10.0
_TRIES = 3


@dataclass(frozen=True, kw_only=True)
class Signer:
    user: str
    name: str
    level: str
    certificate: str

    def __post_init__(self) -> None:
        if not (says_something(self.name) and self.certificate.strip()):
            raise InputError("give your full name and your certificate")
        if self.level not in LEVELS:
            raise InputError(f"a report is signed by a Level {' or '.join(LEVELS)}")


@dataclass(frozen=True, kw_only=True)
class Issue:
    """What a report says of itself."""

    name: str
    signer: Signer
    at: datetime
    reason: str | None


def render(templates: jinja2.Environment, examination: Examination, issue: Issue | None = None) -> str:
    """The report as HTML. With no `issue` it is a draft, which has no number and no signature."""
    return templates.get_template("examination.html").render(examination=examination, issue=issue)


def issue_report(
    database: Database, settings: Settings, subject: str, signer: Signer, *, seen: str, reason: str = ""
) -> IssuedReport:
    """Signs the report, or its next revision. `seen` is that of the examination which the signer had before them."""
    assess_stale(database, _CATCHING_UP_S)
    archive, templates = Archive(settings.archive_folder), document_templates(settings)
    for _ in range(_TRIES):
        # A PDF takes seconds, and no writer should wait for that.
        with database.snapshot() as connection:
            examination = _ready_to_sign(connection, subject, seen)
            number, revision = next_issue(connection, subject)
        if revision and not says_something(reason):
            raise ReasonNeededError(f"say why {examination.issued[0].name} is revised")
        issue = Issue(
            name=report_name(number, revision), signer=signer, at=datetime.now(UTC), reason=reason.strip() or None
        )
        html = render(templates, examination, issue)
        report = IssuedReport(
            number=number,
            revision=revision,
            subject=subject,
            title=examination.title,
            summary=examination.summary,
            issued_by=signer.user,
            issued_at=issue.at,
            interpreter=signer.name,
            level=signer.level,
            certificate=signer.certificate,
            reason=issue.reason,
            fingerprint=examination.fingerprint,
            html_sha256=archive.keep_document(html.encode()),
            pdf_sha256=archive.keep_document(to_pdf(html)) if can_print() else None,
        )
        with database.begin() as connection:
            hold_assessments(connection)
            _ready_to_sign(connection, subject, seen)
            if next_issue(connection, subject) == (number, revision):
                stated = {joint.key: joint.fingerprint for joint in examination.joints}
                add_report(connection, report, stated, [f.row.id for joint in examination.joints for f in joint.films])
                return report
    raise ConflictError("others are issuing reports just now. Nothing was signed: try again")


def issued_file(archive: Archive, report: IssuedReport, ending: str) -> bytes:
    """The file as it was issued. Raises StoreError rather than hand out one that has changed."""
    if ending not in report.files:
        raise InputError(f"{report.name} was issued without the pdf extra, and so as HTML alone")
    content = archive.document(report.files[ending])
    if content is None:
        raise StoreError(
            f"{report.file_name(ending)} is missing from the archive, or damaged. Restore it from a backup"
        )
    return content


def check_file(connection: Connection, sha256: str) -> tuple[bool, str]:
    """Whether the file with this checksum is an issued report that still stands, and the finding in words."""
    report = report_with_checksum(connection, sha256)
    if report is None:
        return False, "This file was not issued here, or it has been changed since."
    found = f"This is {report.name}, unchanged: {report.title}, signed by {report.interpreter}."
    if report.is_superseded:
        return False, f"{found} A later revision replaces it."
    try:
        is_true = read_examination(connection, report.subject).standing_report is not None
    except InputError:
        is_true = False
    return is_true, found if is_true else f"{found} The records have changed since, so it needs a revision."


def can_print() -> bool:
    try:
        require_pdf()
    except SettingsError:
        return False
    return True


def _ready_to_sign(connection: Connection, subject: str, seen: str) -> Examination:
    examination = read_examination(connection, subject)
    if has_stale_films(connection, [film.row.id for joint in examination.joints for film in joint.films]):
        raise ConflictError("these films are still being checked against a new log or table: try again shortly")
    if examination.seen != seen:
        raise ConflictError("the records have changed while you had this open. Nothing was signed: look again")
    if examination.obstacle:
        raise InputError(f"it cannot be signed yet: {examination.obstacle}")
    return examination
