"""Times reports on a large simulated history, on SQLite and, with --postgres, on PostgreSQL.

That history has no pictures. So one more report is timed, on 500 films that all have them.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

from commands import run_command
from simulated_history import LAST_FILM, simulated_history
from sqlalchemy import func, select, update

from weldwatch.archive.films import Archive
from weldwatch.domain import Pictures
from weldwatch.reports.request import export_report
from weldwatch.reports.subject import Subject
from weldwatch.store.database import opened
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections

SIZE_LIMIT = 10_000_000


def timed(action, runs):
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return median(seconds)


def check(database, subject, path):
    """The report must count exactly the films of its period."""
    within = films.c.digitized_at >= subject.period.start, films.c.digitized_at < subject.period.end
    with database.connect() as connection:
        expected = connection.scalar(select(func.count()).select_from(films).where(*within))
    seen = int(re.search(r"<b>([\d,]+)</b> seen", path.read_text())[1].replace(",", ""))
    if seen != expected or not seen or path.stat().st_size >= SIZE_LIMIT:
        sys.exit(f"{subject.title}: {seen} of {expected} films, in {path.stat().st_size} bytes")
    return seen


def measure(label, database, settings, subject, path, runs):
    seconds = timed(lambda: export_report(database, settings, subject, LAST_FILM, path), runs)
    print(f"  {label:28}{seconds:7.2f} s{check(database, subject, path):8,} films{path.stat().st_size / 1e6:6.1f} MB")


def on_history(settings, path, runs):
    calendar = settings.calendar
    shift = calendar.shift_at(LAST_FILM)
    subjects = {
        "shift": Subject.shift(shift, calendar),
        "nightly": Subject.nightly(shift.day, calendar),
        "30 days": Subject.days(shift.day - timedelta(days=29), shift.day, calendar),
    }
    command = "report", "--date", shift.day, "--shift", shift.name, "--output", path
    with opened(settings) as database:
        with database.connect() as connection:
            total = connection.scalar(select(func.count()).select_from(indications))
        print(f"{database.dialect.name}, {total:,} indications (median of {runs})")
        for label, subject in subjects.items():
            measure(label, database, settings, subject, path, runs)
        path.unlink()
        seconds = timed(lambda: run_command(*command, settings=settings), runs)
        print(f"  {'shift, the whole command':28}{seconds:7.2f} s{check(database, subjects['shift'], path):8,} films")


def with_pictures(path, runs):
    with simulated_history(films=500) as settings, opened(settings) as database:
        # Reports copy pictures without decoding them, so only the size matters.
        crops = dict.fromkeys(range(1, 60), os.urandom(12_000))
        key = Archive(settings.archive_folder).save_pictures(Pictures(overlays={1: os.urandom(90_000)}, crops=crops))
        with database.begin() as connection:
            connection.execute(update(inspections).values(pictures_key=key))
        day = settings.calendar.day_at(LAST_FILM)
        print("sqlite, with pictures")
        subject = Subject.days(day - timedelta(days=3), day, settings.calendar)
        measure("all films", database, settings, subject, path, runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--films", type=int, default=200_000, help="with 5 indications each")
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make a database")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the history for the next run")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        for server in dict.fromkeys([None, options.postgres]):
            with simulated_history(options.films, server, options.keep) as settings:
                on_history(settings, path, options.runs)
        with_pictures(path, options.runs)


if __name__ == "__main__":
    main()
