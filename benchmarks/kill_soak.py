"""kill -9 at random moments while films arrive and reports are written, then an audit.

By default a stand-in takes the model's place, since loading the model would fill much of each
short life. It decodes each film and waits 0.1 s. Everything else is the real daemon.
"""

import argparse
import hashlib
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from daemon_rig import Lab, family, new_film, scratch_database
from sqlalchemy import select

from weldwatch.archive.films import Archive
from weldwatch.store.reports import begin_schedule
from weldwatch.store.tables.reports import reports
from weldwatch.store.tables.results import inspections


def feed(lab, written, stop, chance, rate):
    """Some files come whole, some in two parts, some under a temporary name, and some twice."""
    content = new_film()
    while not stop.wait(chance.expovariate(rate)):
        way = chance.choice(["whole", "whole", "slowly", "renamed", "copy"])
        content = content if way == "copy" else new_film()
        name = f"{len(written) // 50}/{len(written)}.jpg"
        if way == "slowly":
            lab.put(name, content[: len(content) // 2])
            time.sleep(chance.uniform(0, 1.5))
        if way == "renamed":
            lab.put(f"{name}.part", content).rename(lab.share / name)
        else:
            lab.put(name, content)
        written[name] = hashlib.sha256(content).hexdigest()


def live_and_die(lab, chance, longest_life, start_up):
    """Returns how long the start took, if it got that far."""
    born, daemon = time.monotonic(), lab.spawn("run")
    if start_up and chance.random() < 0.2:
        time.sleep(chance.uniform(0.5, 1) * start_up)
    else:
        lab.until(lambda: daemon.events("ready") or daemon.popen.poll() is not None)
        start_up = time.monotonic() - born
        time.sleep(chance.uniform(0, longest_life))
    if daemon.popen.poll() is not None:
        sys.exit(f"the daemon ended by itself:\n{daemon.log}")
    for process in family(daemon)[: chance.choice([1, None])]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    daemon.finish()
    return start_up


def audit(lab, written):
    films = [film for film in lab.films() if not film.relative_path.endswith(".part")]
    finished = {film.relative_path: film.sha256 for film in films if film.state in ("inspected", "duplicate")}
    results = Counter(row.sha256 for row in lab.rows(select(inspections)))
    archive, folder = Archive(lab.settings.archive_folder), lab.settings.reports_folder
    recorded = lab.rows(select(reports))
    return len(recorded), {
        "lost": [name for name, sha in written.items() if finished.get(name) != sha or not results[sha]],
        "recorded twice": _repeated(Counter(film.relative_path for film in films)) + _repeated(results),
        "bad copies": [sha for sha in set(written.values()) if not archive.is_intact(sha)],
        "torn reports": [
            str(path)
            for path in {*folder.rglob("*.html"), *(folder / row.path for row in recorded)}
            if not path.exists() or not path.read_text().rstrip().endswith("</html>")
        ],
        "reports written twice": _repeated(Counter((row.kind, row.start_at, row.revision) for row in recorded)),
        "errors logged": [line for each in lab.processes for line in each.lines if '"level": "error"' in line],
    }


def _repeated(counts):
    return [key for key, count in counts.items() if count > 1]


def soak(server, options):
    label = "PostgreSQL" if server else "SQLite"
    chance, written, stop = random.Random(options.seed), {}, threading.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_database(server) as url,
        Lab(Path(folder), database_url=url) as lab,
    ):
        lab.switch("real-model" if options.real_model else "slow")
        lab.switch("eager-reports")
        with lab.database.begin() as connection:
            # Enough owed reports that most kills find one being written.
            begin_schedule(connection, datetime.now(UTC) - timedelta(days=2 * options.kills))
        feeder = threading.Thread(target=feed, args=(lab, written, stop, random.Random(options.seed + 1), options.rate))
        feeder.start()
        start_up = None
        try:
            for count in range(1, options.kills + 1):
                start_up = live_and_die(lab, chance, options.life, start_up)
                if count % 5 == 0:
                    print(f"{label}: {count} kills so far", file=sys.stderr)
        finally:
            stop.set()
            feeder.join()
        during = sum(film.state == "inspected" for film in lab.films())
        lab.run("run", "--once")
        report_count, faults = audit(lab, written)
    counts = ", ".join(f"{len(found)} {fault}" for fault, found in faults.items())
    print(
        f"{label}: {options.kills} kills, {len(written)} files "
        f"({during} inspected between kills), {report_count} reports: {counts}"
    )
    for fault, found in faults.items():
        for each in found[:5]:
            print(f"  {fault}: {each}")
    if report_count < options.kills:
        print("  too few reports were written for the kills to have met any")
    return report_count >= options.kills and not any(faults.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="for each database")
    parser.add_argument("--postgres", metavar="URL", help="a server to soak as well, at the same time")
    parser.add_argument("--life", type=float, default=1.5, help="the longest life once ready, in seconds")
    parser.add_argument("--rate", type=float, default=1.0, help="files a second")
    parser.add_argument("--real-model", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    servers = [None, options.postgres] if options.postgres else [None]
    with ProcessPoolExecutor() as pool:
        sys.exit(not all(list(pool.map(soak, servers, [options] * len(servers)))))


if __name__ == "__main__":
    main()
