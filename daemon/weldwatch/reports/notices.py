"""Tells the reader of a written report that it has been overtaken."""

import re
from pathlib import PurePosixPath

from markupsafe import Markup

from weldwatch.reports.agenda import Agenda, read_agenda
from weldwatch.reports.subject import Subject
from weldwatch.store.database import Connection
from weldwatch.store.reports import ReportKind, ReportRow, late_films_of
from weldwatch.store.summaries import summaries_of

# It brings its own style, since it goes into reports of any age and any site's layout.
_NOTICE = Markup(
    '<p id="overtaken" role="alert" style="position: sticky; top: 0; margin: 0; padding: .7rem 1rem; '
    'background: #ffe08a; color: #16202b; text-align: center"><b>{}</b> <a href="{}">{}</a></p>'
)
_PLACE = re.compile(rb'(<body[^>]*>)(?:<p id="overtaken".*?</p>)?')


def superseded_by(revision: ReportRow) -> Markup:
    name = PurePosixPath(revision.path).name
    return _NOTICE.format("This report has been superseded.", name, f"Open revision {revision.revision}")


def changed_since(address: str) -> Markup:
    return _NOTICE.format("Things have changed since this was written.", address, "See it as it stands now")


def with_notice(page: bytes, notice: Markup) -> bytes:
    """Puts a notice at the top of a report, in place of any that it has."""
    marked, count = _PLACE.subn(lambda found: found[1] + notice.encode(), page, count=1)
    return marked if count else page + notice.encode()


def agenda_now(connection: Connection, report: ReportRow) -> Agenda:
    """What a written report would ask for now."""
    return read_agenda(connection, Subject.of(report), summaries_of(connection, late_films_of(connection, report.id)))


def is_outdated(connection: Connection, report: ReportRow) -> bool:
    """A batch never is, since the records do not hold which films it had."""
    return report.kind is not ReportKind.BATCH and agenda_now(connection, report).fingerprint != report.fingerprint
