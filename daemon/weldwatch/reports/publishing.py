"""Puts reports into the reports folder: whole or not at all, and each revision once."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from weldwatch.archive.files import write_whole
from weldwatch.config import Settings
from weldwatch.errors import SettingsError
from weldwatch.reports.agenda import read_agenda
from weldwatch.reports.content import Report, gather
from weldwatch.reports.rendering import Renderer, superseded_by, to_pdf, with_notice
from weldwatch.reports.subject import Subject
from weldwatch.reports.tasks import with_first_tasks
from weldwatch.store.database import Connection, Database
from weldwatch.store.report_mails import queue_mail
from weldwatch.store.reports import (
    ReportKind,
    ReportRow,
    add_report,
    late_films_of,
    latest_revision,
    list_reports,
    lock_reports,
)
from weldwatch.store.summaries import FilmSummary, mark_reported, summaries_of, unreported_summaries

INDEX = "index.html"
_TOO_OLD_TO_MAIL = timedelta(days=7)

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.database = database
        self.settings = settings
        self.renderer = Renderer(settings)

    def publish(
        self,
        subject: Subject,
        now: datetime,
        *,
        replaces: ReportRow | None = None,
        since: datetime | None = None,
        anew: bool = False,
    ) -> ReportRow | None:
        """Writes one revision of a report. Returns None if another process wrote this revision first.

        A nightly report also tells of earlier days' films that came or changed after `since`.
        With `anew`, a revision is gathered and mailed as if it were the first.
        """
        revised = None if anew else replaces
        with self.database.snapshot() as connection:
            late = _late_films(connection, subject, revised, since)
            agenda = read_agenda(connection, subject, late)
            report = gather(connection, self.settings, agenda, now)
        html = self._render(report, replaces)
        row = _row_for(report, replaces.revision + 1 if replaces else 1, agenda.fingerprint)
        row = replace(row, early=bool(revised and revised.early))
        path = self.settings.reports_folder / row.path
        pdf = _pdf_copy(html, subject) if self.settings.report_pdf else None

        # The file is in place before its row is committed. After a crash in between, it is written again.
        with self.database.begin() as connection:
            lock_reports(connection)
            if latest_revision(connection, subject.name) != replaces:
                return None
            report_id = add_report(connection, row, [film.id for film in late])
            if subject.kind is ReportKind.NIGHTLY and not revised:
                mark_reported(connection, [*agenda.own, *late])
                if report.late.total or now - subject.period.end < _TOO_OLD_TO_MAIL:
                    queue_mail(connection, report_id, self.settings.mail_to, now)
            if pdf:
                write_whole(path.with_suffix(".pdf"), pdf)
            write_whole(path, html.encode())
            written = latest_revision(connection, subject.name)
        if replaces:
            self._mark_superseded(replaces, row)
        log.info("wrote report %s", row.path)
        return written

    def publish_next(self, subject: Subject, now: datetime) -> Path:
        """Writes a report's next revision, and lists it in the index."""
        written = None
        while written is None:
            with self.database.connect() as connection:
                latest = latest_revision(connection, subject.name)
            written = self.publish(subject, now, replaces=latest)
        self.write_index(now)
        return self.settings.reports_folder / written.path

    def write_index(self, now: datetime) -> None:
        with self.database.begin() as connection:
            lock_reports(connection)
            reports = list_reports(connection)
            try:
                html = self.renderer.index(reports, now)
            except SettingsError as error:
                log.error("%s", error)
                html = self._shipped_renderer.index(reports, now)
            write_whole(self.settings.reports_folder / INDEX, html.encode())

    def _mark_superseded(self, earlier: ReportRow, successor: ReportRow) -> None:
        """For those who open the file itself. The pages need no mark, so the report is not held up for it."""
        path = self.settings.reports_folder / earlier.path
        with suppress(OSError):
            write_whole(path, with_notice(path.read_bytes(), superseded_by(successor)))

    def _render(self, report: Report, replaces: ReportRow | None) -> str:
        try:
            return self.renderer.report(report, replaces)
        except SettingsError as error:
            # A slip in a site's template must not keep a crack from being reported.
            log.error("%s", error)
            return self._shipped_renderer.report(report, replaces, f"Shown in the standard layout: {error}.")

    @cached_property
    def _shipped_renderer(self) -> Renderer:
        return Renderer(self.settings.model_copy(update={"report_templates": None}))


def _pdf_copy(html: str, subject: Subject) -> bytes | None:
    try:
        return to_pdf(html)
    except Exception as error:
        if subject.kind is ReportKind.REQUEST:
            raise
        # Otherwise this report, and all that come after it, would be held up for the sake of a copy.
        log.error("no PDF of %s: %s", subject.name, error)
        return None


def _late_films(
    connection: Connection, subject: Subject, replaces: ReportRow | None, since: datetime | None
) -> list[FilmSummary]:
    if replaces:
        return summaries_of(connection, late_films_of(connection, replaces.id))
    if since and subject.kind is ReportKind.NIGHTLY:
        return unreported_summaries(connection, dated_before=subject.period.start, since=since)
    return []


def _row_for(report: Report, revision: int, fingerprint: str) -> ReportRow:
    subject = report.subject
    lead = report.joints.sentence if subject.kind is ReportKind.NIGHTLY else None
    return ReportRow(
        name=subject.name,
        revision=revision,
        kind=subject.kind,
        title=subject.title,
        day=subject.day,
        start=subject.period.start,
        end=subject.period.end,
        path=subject.path(revision),
        written_at=report.written_at,
        fingerprint=fingerprint,
        headline=with_first_tasks(report.headline, report.tasks),
        summary=[*filter(None, [lead]), *map(str, report.tasks)],
        needs_action=report.needs_action,
        films=report.counts.seen,
    )
