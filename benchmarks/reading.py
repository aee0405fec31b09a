"""Times the reading of each film's lead, as the film lies and turned or mirrored the three other ways."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from weldwatch.config import load_settings
from weldwatch.domain import FilmHints, Polarity
from weldwatch.imaging.decode import read_pages
from weldwatch.inspection.inspector import Inspector
from weldwatch.inspection.panels import locate_each_film

FLIPS = {"as it lies": (), "upside down": (0, 1), "mirrored": (1,), "flipped": (0,)}


def seconds(inspector, pixels, repeats):
    """The median wall and processor time. The first reading is left out: it plans the network for new line lengths."""
    strips, runs = locate_each_film(pixels, inspector._networks, Polarity.AUTO), []
    for _ in range(repeats + 1):
        wall, processor = time.perf_counter(), time.process_time()
        inspector._reader.read(pixels, strips, FilmHints())
        runs.append((time.perf_counter() - wall, time.process_time() - processor))
    return [statistics.median(each) for each in zip(*runs[1:], strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    # As in the daemon.
    threadpool_limits(1, "blas")
    inspector = Inspector(load_settings())
    inspector.warm_up()
    print("Wall (processor) seconds:", ", ".join(FLIPS))
    times = []
    for film in arguments.films:
        pixels = next(read_pages(film)).pixels
        row = [seconds(inspector, np.flip(pixels, axes).copy(), arguments.repeats) for axes in FLIPS.values()]
        print(film.name, *(f"{wall:.3f} ({processor:.3f})" for wall, processor in row), sep="  ", flush=True)
        times += row
    for name, summary in ("median", np.median(times, axis=0)), ("longest", np.max(times, axis=0)):
        print(f"{name}  {summary[0]:.3f} ({summary[1]:.3f})")


if __name__ == "__main__":
    main()
