"""Reports that someone asks for."""

from datetime import date, datetime, timedelta
from pathlib import Path

from weldwatch.archive.files import write_whole
from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.history.periods import read_period, read_span
from weldwatch.reports.agenda import read_agenda
from weldwatch.reports.content import gather
from weldwatch.reports.rendering import Renderer, to_pdf
from weldwatch.reports.subject import Subject
from weldwatch.store.database import Database


def requested_subject(
    settings: Settings,
    now: datetime,
    *,
    shift: str | None = None,
    day: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Subject:
    """Works out which shift or days a person asks for.

    Dates are as people type them, and stand for whole working days.
    """
    calendar = settings.calendar
    today = calendar.day_at(now)

    def days_of(typed: str) -> tuple[date, date]:
        period = (read_span if day else read_period)(typed, calendar, now, settings.date_order)
        last_moment = max(period.start, period.end - timedelta(microseconds=1))
        return calendar.day_at(period.start), calendar.day_at(last_moment)

    if (day or shift) and (since or until):
        raise InputError("give --date or --shift, or else --since and --until, but not both kinds")
    if until and not since:
        raise InputError("--until needs --since")
    if since:
        first, last = days_of(since)[0], days_of(until)[1] if until else today
    else:
        first, last = days_of(day) if day else (today, today)
    if first > today:
        raise InputError(f"{first} has not begun: the working day is now {today}")
    if first > last:
        raise InputError(f"the first day, {first}, is after the last, {last}")

    if shift and first != last:
        raise InputError("a report on a shift takes one day")
    if shift and day:
        chosen = calendar.shift(first, shift)
        if chosen.start > now:
            raise InputError(f"the '{chosen.name}' shift of {first} has not begun")
    elif shift:
        name = calendar.known_name(shift)
        recent = calendar.between(now - timedelta(days=15), now + timedelta(microseconds=1))
        chosen = [each for each in recent if each.name == name][-1]
    elif not (day or since) and (running := calendar.shift_at(now)):
        chosen = running
    else:
        return Subject.days(first, min(last, today), calendar)
    return Subject.shift(chosen, calendar).on_request()


def export_report(database: Database, settings: Settings, subject: Subject, now: datetime, path: Path) -> None:
    """Writes a report to this file alone, so it needs no right to write to the records."""
    with database.snapshot() as connection:
        report = gather(connection, settings, read_agenda(connection, subject), now)
    html = Renderer(settings).report(report, saved=False)
    write_whole(path, to_pdf(html) if path.suffix.lower() == ".pdf" else html.encode())
