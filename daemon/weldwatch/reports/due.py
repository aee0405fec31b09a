"""Writes every report that is due and missing, and revises those whose films have changed.

Nothing here depends on when, or how often, it is called. That is what gives each shift exactly one
report across clock changes, downtime and several machines.
"""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby

from weldwatch.domain import FileState
from weldwatch.reports.publishing import Publisher
from weldwatch.reports.subject import Subject
from weldwatch.shifts import ShiftCalendar, dates
from weldwatch.store.reports import (
    ReportRow,
    ScheduleState,
    advance_schedule,
    begin_schedule,
    latest_revision,
    scheduled_between,
)
from weldwatch.store.summaries import FilmSummary, dates_of_changes, fingerprint, summaries_in

GRACE = timedelta(seconds=45)
"""For a scan to notice a shift's last film."""
PATIENCE = timedelta(minutes=10)
"""How long a report waits for films that are seen but not yet inspected."""
REVISION_GAP = timedelta(minutes=15)
"""An inspector who works through a shift's films should cause a few revisions, not one for each."""
ADVICE_HORIZON = timedelta(days=7)
# Longer than a revision can be put off, and than a change can take to be committed.
_LOOK_BACK = REVISION_GAP + PATIENCE + timedelta(minutes=5)


def write_due_reports(publisher: Publisher, now: datetime, running_since: datetime) -> Iterator[ReportRow]:
    """Yields each report as it is written, so that the caller can stop between two."""
    with publisher.database.begin() as connection:
        state = begin_schedule(connection, now)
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
            if _unfinished(films) and now < max(end, running_since) + PATIENCE:
                return
            if report := publisher.publish(subject, now, since=state.since):
                yield report
        with publisher.database.begin() as connection:
            advance_schedule(connection, "written_until", end)


def _revise(publisher: Publisher, state: ScheduleState, now: datetime) -> Iterator[ReportRow]:
    with publisher.database.connect() as connection:
        changes_from = min(state.revised_until, now) - _LOOK_BACK
        dated = dates_of_changes(connection, changes_from, advice_from=now - ADVICE_HORIZON)
        written = scheduled_between(connection, dated[0], dated[-1]) if dated else []
    for report in written:
        untouched = bisect_left(dated, report.start) == bisect_left(dated, report.end)
        if untouched or (report.revision > 1 and now - report.written_at < REVISION_GAP):
            continue
        subject = Subject.of(report)
        with publisher.database.connect() as connection:
            films = summaries_in(connection, subject.period)
        arriving = any(now - film.changed_at < PATIENCE for film in _unfinished(films))
        if fingerprint(films) == report.fingerprint or arriving:
            continue
        if revision := publisher.publish(subject, now, replaces=report):
            yield revision
    with publisher.database.begin() as connection:
        advance_schedule(connection, "revised_until", now)


def _unfinished(films: list[FilmSummary]) -> list[FilmSummary]:
    return [film for film in films if film.state == FileState.WAITING and not film.backlog]
