"""A share with many known files: the idle daemon's CPU, and the time from a film's last byte to its record.

The known files are one byte each and are entered in the ledger directly; a scan never reads them. The new
films are full size, and the model and the settings are the real ones. File events are switched off, as on
a network share, so only the scan can find a film.
"""

import argparse
import sys
import tempfile
import time
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from daemon_rig import Lab, cpu_seconds, memory_mb, numbered, scratch_database, simulated_shot
from sqlalchemy import insert

from weldwatch.intake.files import stat_of
from weldwatch.store.shares import mark_scanned, save_shares
from weldwatch.store.tables.ledger import films


def known_files(share, count, per_folder):
    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    for number in range(count):
        path = share / f"{number // per_folder:05}" / f"{number:06}.jpg"
        if number % per_folder == 0:
            path.parent.mkdir()
        path.write_bytes(b"x")
        yield {
            "source": str(share),
            "path": str(path),
            "relative_path": str(path.relative_to(share)),
            "size": 1,
            "sha256": f"{number:064x}",
            "signature": stat_of(str(path)).signature,
            "state": "inspected",
            "backlog": True,
            **dict.fromkeys(("digitized_at", "first_seen_at", "changed_at"), long_ago),
        }


def fill(lab, count, per_folder):
    rows = known_files(lab.share, count, per_folder)
    with lab.database.begin() as connection:
        save_shares(connection, lab.settings)
        mark_scanned(connection, str(lab.share), datetime.now(UTC))
        while some := list(islice(rows, 5000)):
            connection.execute(insert(films), some)


def latency(lab, daemon, content, number):
    lab.put(f"00000/new-{number}.jpg", numbered(content, number))
    written = time.monotonic()
    lab.until(lambda: len(daemon.events("inspected")) > number)
    return time.monotonic() - written


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=200_000)
    parser.add_argument("--per-folder", type=int, default=50)
    parser.add_argument("--idle-seconds", type=float, default=90)
    parser.add_argument("--arrivals", type=int, default=5)
    parser.add_argument("--postgres", metavar="URL")
    options = parser.parse_args()
    shot = simulated_shot(3)
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_database(options.postgres) as url,
        Lab(Path(folder), quick=False, database_url=url) as lab,
    ):
        lab.switch("no-events")
        lab.switch("real-model")
        fill(lab, options.files, options.per_folder)
        began = time.monotonic()
        daemon = lab.start()
        latency(lab, daemon, shot, 0)
        print(f"{options.files} known files: {time.monotonic() - began:.1f} s from the start to the first record")
        # Past the first report check and the second listing of every folder, which happen only once.
        time.sleep(min(20, options.idle_seconds))
        before = cpu_seconds(daemon)
        time.sleep(options.idle_seconds)
        load = (cpu_seconds(daemon) - before) / options.idle_seconds
        print(f"idle: {load:.1%} of a core, {memory_mb(daemon):.0f} MB in all processes")
        waits = []
        for number in range(1, options.arrivals + 1):
            time.sleep(lab.settings.scan_seconds * number / options.arrivals)
            waits.append(latency(lab, daemon, shot, number))
        print("last byte to record:", ", ".join(f"{wait:.1f} s" for wait in waits))
        seen = sum(lab.health().counts.values())
    sys.exit(seen != options.files + options.arrivals + 1 or load >= 0.05 or max(waits) > 15)


if __name__ == "__main__":
    main()
