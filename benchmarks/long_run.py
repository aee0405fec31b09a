"""Many full-size films through one daemon with the real model: seconds a film, and memory over time.

Each file has its own SHA-256 and is inspected in full, but the pictures repeat every --pictures films,
because simulating one costs more than inspecting it. Finished files are deleted to spare the disk.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from daemon_rig import Lab, cpu_seconds, memory_mb, numbered, simulated_shot
from sqlalchemy import select

from weldwatch.archive.films import Archive
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import inspections

# More than the daemon gets through while a file is found and settles, so that it never runs dry.
_AHEAD = 30


def run(lab, daemon, shots, count):
    """Returns (films done, memory in MB), sampled twice a second."""
    archive, samples, removed, sent = Archive(lab.settings.archive_folder), [], set(), 0
    ended = select(films.c.path, films.c.sha256).where(films.c.state != "waiting")
    advanced_at = time.monotonic()
    while len(removed) < count:
        while sent < min(len(removed) + _AHEAD, count):
            lab.put(f"{sent:05}.jpg", numbered(shots[sent % len(shots)], sent))
            sent += 1
        time.sleep(0.5)
        for path, sha256 in lab.rows(ended):
            if path not in removed:
                removed.add(path)
                Path(path).unlink()
                archive.original(sha256).unlink()
                advanced_at = time.monotonic()
        if daemon.popen.poll() is not None or time.monotonic() - advanced_at > 300:
            sys.exit(f"the daemon stopped working:\n{daemon.log[-2000:]}")
        samples.append((len(removed), memory_mb(daemon)))
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--films", type=int, default=1000)
    parser.add_argument("--pictures", type=int, default=10)
    options = parser.parse_args()
    window = min(50, options.films // 3)
    shots = [simulated_shot(seed) for seed in range(options.pictures)]
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), real_model=True, quick=False) as lab:
        (lab.share / "so that the share is never empty").mkdir()
        daemon = lab.start()
        cpu_before = cpu_seconds(daemon)
        samples = run(lab, daemon, shots, options.films)
        cpu = cpu_seconds(daemon) - cpu_before
        results = lab.rows(select(inspections).order_by(inspections.c.id))
        states = {film.state for film in lab.films()}
        restarts = len(daemon.events("try failed"))

    steady = results[window:]
    seconds = (steady[-1].inspected_at - steady[0].inspected_at).total_seconds() / (len(steady) - 1)
    inside = statistics.mean(each.seconds for each in steady[1:])
    print(f"{len(results)} films of {statistics.mean(map(len, shots)) / 1e6:.1f} MB, {restarts} inspector restarts")
    print(f"{seconds:.3f} s a film, of which {inside:.3f} s in the inspector; {cpu / len(results):.2f} s of CPU")
    means = []
    for first in range(window, options.films - window + 1, window):
        if memory := [mb for done, mb in samples if first <= done < first + window]:
            means.append(statistics.mean(memory))
            print(f"films {first:5} to {first + window:5}: mean {means[-1]:5.0f} MB, peak {max(memory):5.0f} MB")
    growth = max(means) / means[0] - 1
    print(f"all processes together: peak {max(mb for _, mb in samples):.0f} MB, growth of the mean {growth:.1%}")
    sys.exit(states != {"inspected"} or len(results) != options.films or restarts > 0 or growth > 0.1)


if __name__ == "__main__":
    main()
