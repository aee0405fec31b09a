"""Times how soon a plain copy of many files is on record, and a crack that lands in their folder in mid-copy is found.

    python benchmarks/flood.py [--files 5000] [--postgres URL]

The daemon has its default timings. Its inspector is the tests' scripted one, slowed to 0.1 s a film.
"""

import argparse
import tempfile
import time
from pathlib import Path

from daemon_rig import Lab, cpu_seconds, new_film, numbered, scratch_database

from support.scripted_daemon import CRACK


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make a database")
    options = parser.parse_args()
    shot, cracked = new_film(), new_film(CRACK)
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_database(options.postgres) as url,
        Lab(Path(folder), quick=False, web=False, database_url=url) as lab,
    ):
        lab.switch("slow")
        lab.put("first.jpg")
        daemon = lab.start()
        lab.film("first.jpg")
        started, cpu_before = time.monotonic(), cpu_seconds(daemon)
        for number in range(options.files):
            lab.put(f"J-{2 * number}.jpg", numbered(shot, number))
            if number == options.files // 2:
                lab.put("J-101.jpg", cracked)
                landed = time.monotonic()
        goals = {
            "all on record": (started, lambda: sum(lab.health().counts.values()) == options.files + 2),
            "the crack found": (landed, lambda: lab.incidents("crack")),
            "all copied": (started, lambda: (now := lab.health()).in_line >= now.arrivals_waiting > 100),
        }
        while goals:
            time.sleep(0.5)
            for name in [name for name, (_, is_met) in goals.items() if is_met()]:
                seconds, cpu = time.monotonic() - goals.pop(name)[0], cpu_seconds(daemon) - cpu_before
                print(f"{name:16} after {seconds:5.1f} s, and {cpu:4.1f} s of the daemon's processor time", flush=True)


if __name__ == "__main__":
    main()
