"""Times history queries, the `query` command, a full CSV export and a weld log's import.

    python benchmarks/history.py [--films 200000] [--postgres URL] [--keep DIR]

The history is simulated. Each first page is checked against plain SQL on the views.
"""

import argparse
import csv
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from commands import run_command
from simulated_history import LAST_FILM, simulated_history
from sqlalchemy import text

from weldwatch.history import GroupBy, find_films, find_indications, group_indications, parse_filter
from weldwatch.store.database import opened

OF_WELDER = "film_id IN (SELECT film_id FROM v_film_welders WHERE welder = '{}')"
OF_STATUS = "film_id IN (SELECT film_id FROM v_films WHERE {})"
STANDING = "kind = '{}' AND review <> 'dismissed'"
NIGHT = "substr(CAST({at} AS TEXT), 12, 2) NOT BETWEEN '06' AND '21'"
# Those that find little or nothing are the slow ones: they cannot stop early.
FILTERS = {
    "": "1 = 1",
    "class=crack": STANDING.format("crack"),
    "class=crack min_confidence=0.97 review=unreviewed": (
        "kind = 'crack' AND confidence >= 0.97 AND review = 'unreviewed'"
    ),
    "class=crack advice=within": "kind = 'crack' AND advice = 'within'",
    "class=pore min_length=15": STANDING.format("pore") + " AND length_mm >= 15",
    "class=slag max_length=0.5": STANDING.format("slag") + " AND length_mm <= 0.5",
    "review=dismissed advice=within": "review = 'dismissed' AND advice = 'within'",
    "min_confidence=0.9999": "confidence >= 0.9999",
    "min_length=500": "length_mm >= 500",
    "advice=exceeds review=confirmed": "advice = 'exceeds' AND review = 'confirmed'",
    "welder=W-07": OF_WELDER.format("W-07"),
    "welder=W-02 class=crack": OF_WELDER.format("W-02") + " AND " + STANDING.format("crack"),
    "welder=nobody": OF_WELDER.format("nobody"),
    "joint=J-14": "joint = 'J-14'",
    "line=L-100": "line = 'L-100'",
    "line=L-100 joint=J-14": "line = 'L-100' AND joint = 'J-14'",
    "name=l-100/j-2": "path LIKE '%L-100/J-2%'",
    "name=missing": "path LIKE '%missing%'",
    "status=not_evaluable": OF_STATUS.format("status = 'not_evaluable'"),
    "disposition=reshoot": OF_STATUS.format("disposition = 'reshoot'"),
    "state=failed": OF_STATUS.format("state = 'failed'"),
    "until=2025-01-05": "digitized_at < '2025-01-06 06:00:00'",
    "shift=night class=crack": STANDING.format("crack") + f" AND {NIGHT}",
    "shift=night welder=nobody": OF_WELDER.format("nobody"),
}


def timed(work, repeats=3):
    """The median in milliseconds, and the result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times), result


def time_pages(connection, calendar):
    print(f"{'first page':52} {'query':>9} {'films':>9}  rows")
    at = "digitized_at" if connection.dialect.name == "sqlite" else "digitized_at AT TIME ZONE 'UTC'"
    for typed, sql in FILTERS.items():
        where = parse_filter(dict(pair.split("=") for pair in typed.split()), calendar, LAST_FILM)
        rows_ms, page = timed(lambda where=where: find_indications(connection, where, calendar=calendar))
        films_ms, _ = timed(lambda where=where: find_films(connection, where, calendar=calendar))
        print(f"  {typed or 'no filter':50} {rows_ms:6.0f} ms {films_ms:6.0f} ms  {len(page.rows)}", flush=True)
        plain = f"SELECT indication_id FROM v_indications WHERE {sql.format(at=at)}"
        expected = connection.scalars(text(f"{plain} ORDER BY digitized_at DESC, film_id DESC, number LIMIT 50"))
        if [row.id for row in page.rows] != expected.all():
            sys.exit(f"{typed}: the page differs from plain SQL")


def time_groups(connection, calendar):
    total = connection.scalar(text("SELECT count(*) FROM v_indications WHERE review <> 'dismissed'"))
    for by in (GroupBy.WELDER, GroupBy.CLASS, GroupBy.WEEK):
        figures = []
        for typed in ({"since": "30d"}, {}):
            where = parse_filter(typed, calendar, LAST_FILM + timedelta(seconds=1))
            ms, groups = timed(lambda where=where, by=by: group_indications(connection, where, by, calendar), 1)
            figures.append(ms)
        print(f"group by {by:43} {figures[0]:6.0f} ms for 30 days, {figures[1]:.0f} ms for all", flush=True)
        if by is not GroupBy.WELDER and sum(group.indications for group in groups) != total:
            sys.exit(f"the groups by {by} do not add up to {total}")


def time_commands(settings, folder, total):
    for arguments in (["query"], ["query", "--class", "crack", "--welder", "W-02"], ["films"]):
        seconds = statistics.median(run_command(*arguments, settings=settings)[0] for _ in range(3))
        print(f"{' '.join(arguments):52} {seconds:6.2f} s", flush=True)
    for rows in (total // 10, total):
        seconds, _, peak = run_command(
            "query", "--limit", rows % total, "--output", folder / "all.csv", settings=settings
        )
        print(f"{f'CSV export of {rows} rows':52} {seconds:6.1f} s  {peak:.0f} MB", flush=True)
        with (folder / "all.csv").open(encoding="utf-8-sig", newline="") as file:
            if len({row[0] for row in csv.reader(file)}) != rows + 1:
                sys.exit("the export has the wrong number of distinct rows")
    seconds, _, peak = run_command("welds", "import", settings.data / "simulated-weld-log.csv", settings=settings)
    print(f"{'welds import of the whole log, again':52} {seconds:6.1f} s  {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--films", type=int, default=200_000)
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make a database")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the history there, for the next run")
    parser.add_argument("--no-commands", action="store_true", help="time only the first pages and the groups")
    options = parser.parse_args()
    with simulated_history(options.films, options.postgres, options.keep) as settings:
        with opened(settings) as database, database.connect() as connection:
            films, total = (connection.scalar(text(f"SELECT count(*) FROM {t}")) for t in ("films", "findings"))
            print(f"{total} simulated indications on {films} films, in {database.dialect.name}")
            time_pages(connection, settings.calendar)
            time_groups(connection, settings.calendar)
        if options.no_commands:
            return
        with tempfile.TemporaryDirectory() as folder:
            time_commands(settings, Path(folder), total)


if __name__ == "__main__":
    main()
