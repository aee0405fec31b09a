"""Writes every report that is due and missing, and revises those that have become untrue.

Nothing here depends on when, or how often, it is called. That is what gives each shift exactly one
report across clock changes, downtime and several machines.
"""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby

from weldwatch.domain import FileState
from weldwatch.errors import SettingsError
from weldwatch.reports.agenda import has_same_films, is_outdated
from weldwatch.reports.publishing import Publisher
from weldwatch.reports.subject import Subject
from weldwatch.shifts import ShiftCalendar, dates
from weldwatch.store.database import Connection
from weldwatch.store.incidents import outages_between
from weldwatch.store.report_mails import bring_mails_forward
from weldwatch.store.reports import (
    ReportKind,
    ReportRow,
    ScheduleState,
    advance_schedule,
    begin_schedule,
    early_reports,
    latest_revision,
    list_reports,
    mark_early,
    rewind_schedule,
    scheduled_between,
    unmark_early,
)
from weldwatch.store.summaries import FilmSummary, dates_of_changes, summaries_in

GRACE = timedelta(seconds=45)
"""For a scan to notice a shift's last film."""
PATIENCE = timedelta(minutes=10)
"""How long a report waits for films that are seen but not yet inspected."""
REVISION_GAP = timedelta(minutes=15)
"""An inspector who works through a shift's films should cause a few revisions, not one for each."""
ADVICE_HORIZON = timedelta(days=7)
# Longer than a revision can be put off, and than a change can take to be committed.
_LOOK_BACK = REVISION_GAP + PATIENCE + timedelta(minutes=5)
# A report that was written less than this before its time is only revised.
_CLOCK_SLACK = timedelta(hours=1)
# Further back, the clock is more likely unset now than wrong before, and years of reports would follow it.
_LONGEST_REWIND = timedelta(days=31)
_MORNING = timedelta(hours=12)


def write_due_reports(publisher: Publisher, now: datetime, running_since: datetime) -> Iterator[ReportRow]:
    """Yields each report as it is written, so that the caller can stop between two."""
    with publisher.database.begin() as connection:
        state = begin_schedule(connection, now)
        if state.since - now > _LONGEST_REWIND:
            raise SettingsError(
                f"the clock is behind the first start on {state.since:%Y-%m-%d}. Check the server's date"
            )
        if state.written_until - now > _CLOCK_SLACK:
            mark_early(connection, now)
        if state.revised_until - now > GRACE:
            rewind_schedule(connection, now)
            bring_mails_forward(connection, now)
            state = begin_schedule(connection, now)
    yield from _write_again(publisher, state, now, running_since)
    yield from _write_missing(publisher, state, now, running_since)
    yield from _revise(publisher, state, now)


def subjects_ending(calendar: ShiftCalendar, after: datetime, until: datetime) -> list[Subject]:
    subjects = []
    for day in dates(calendar.day_at(after), calendar.day_at(until)):
        subjects += [Subject.shift(shift, calendar) for shift in calendar.shifts_on(day)]
        subjects.append(Subject.nightly(day, calendar))
    return [subject for subject in subjects if after < subject.period.end <= until]


def _write_missing(
    publisher: Publisher, state: ScheduleState, now: datetime, running_since: datetime
) -> Iterator[ReportRow]:
    due = subjects_ending(publisher.settings.calendar, state.written_until, now - GRACE)
    for end, subjects in groupby(due, key=lambda subject: subject.period.end):
        for subject in subjects:
            with publisher.database.connect() as connection:
                if latest_revision(connection, subject.name):
                    continue
                films = summaries_in(connection, subject.period)
            if _waits_for(films, end, now, running_since):
                return
            if report := publisher.publish(subject, now, since=state.since):
                yield report
        with publisher.database.begin() as connection:
            advance_schedule(connection, "written_until", end)


def _write_again(
    publisher: Publisher, state: ScheduleState, now: datetime, running_since: datetime
) -> Iterator[ReportRow]:
    """Writes the reports that came early once more, now that their periods have really ended."""
    with publisher.database.connect() as connection:
        early = early_reports(connection, now - GRACE)
    for report in early:
        subject = Subject.of(report)
        with publisher.database.connect() as connection:
            films = summaries_in(connection, subject.period)
        if _waits_for(films, report.end, now, running_since):
            return
        is_long_past = report.end <= report.written_at < now and now - report.end > _MORNING
        if is_long_past and has_same_films(report, films):
            # The clock has leapt forward again, so it was behind, and the report was on time.
            with publisher.database.begin() as connection:
                unmark_early(connection, report.id)
        elif written := publisher.publish(subject, now, replaces=report, since=state.since, anew=True):
            yield written


def _waits_for(films: list[FilmSummary], end: datetime, now: datetime, running_since: datetime) -> bool:
    return bool(_unfinished(films)) and (now < end + PATIENCE or abs(now - running_since) < PATIENCE)


def _revise(publisher: Publisher, state: ScheduleState, now: datetime) -> Iterator[ReportRow]:
    with publisher.database.connect() as connection:
        changes_from = min(state.revised_until, now) - _LOOK_BACK
        dated = dates_of_changes(connection, changes_from, advice_from=now - ADVICE_HORIZON)
        touched = [
            report
            for report in (scheduled_between(connection, dated[0], dated[-1]) if dated else [])
            if bisect_left(dated, report.start) < bisect_left(dated, report.end)
        ]
        # Checking these takes a look at all that is open, so once a minute is enough.
        is_new_minute = state.revised_until.replace(second=0, microsecond=0) != now.replace(second=0, microsecond=0)
        kept_current = _kept_current(connection, changes_from, now, bool(dated)) if is_new_minute else []
    for report in {each.id: each for each in (*touched, *kept_current)}.values():
        if report.revision > 1 and timedelta(0) <= now - report.written_at < REVISION_GAP:
            continue
        subject = Subject.of(report)
        with publisher.database.snapshot() as connection:
            films = summaries_in(connection, subject.period)
            if any(abs(now - film.changed_at) < PATIENCE for film in _unfinished(films)):
                continue
            if has_same_films(report, films) and not (report in kept_current and is_outdated(connection, report)):
                continue
        if revision := publisher.publish(subject, now, replaces=report):
            yield revision
    with publisher.database.begin() as connection:
        advance_schedule(connection, "revised_until", now)


def _kept_current(connection: Connection, since: datetime, now: datetime, films_changed: bool) -> list[ReportRow]:
    """The reports to revise even if their own films are as they were: the newest, and those of an outage now over.

    If all followed what they carry over, one decision would revise every report since its film.
    """
    outages = outages_between(connection, since, now)
    reports = [
        report
        for outage in outages
        if outage.ended_at
        for report in scheduled_between(connection, outage.started_at, outage.ended_at)
    ]
    if films_changed or outages:
        for kind in (ReportKind.SHIFT, ReportKind.NIGHTLY):
            reports += list_reports(connection, limit=1, kind=kind)
    return [report for report in reports if not report.early]


def _unfinished(films: list[FilmSummary]) -> list[FilmSummary]:
    return [film for film in films if film.state == FileState.WAITING and not film.backlog]
