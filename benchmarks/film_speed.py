"""Times one full-size film through the inspector and through `weldwatch inspect`, beside a baseline.

    python benchmarks/film_speed.py [--reference SCRIPT] [FILM...]

With no films it simulates 9280x6944 shots. SCRIPT takes a film and prints its seconds.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

from weldwatch.config import load_settings
from weldwatch.domain import FilmHints, Kind
from weldwatch.training.simulator import photograph, simulate_film

CASES = {
    "sound.jpg": (),
    "typical.jpg": (Kind.CRACK, Kind.PORE, Kind.SLAG),
    "typical.tif": (Kind.CRACK, Kind.PORE, Kind.SLAG),
    "typical.png": (Kind.CRACK, Kind.PORE, Kind.SLAG),
    "porous.jpg": (Kind.PORE,) * 120,
}


def simulated(folder):
    for name, flaws in CASES.items():
        shot = photograph(simulate_film(9001, flaws), 9002)
        cv2.imwrite(str(folder / name), shot.pixels, [cv2.IMWRITE_JPEG_QUALITY, 92] if name.endswith("jpg") else [])
        yield folder / name


def main(films, reference, repeats):
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "weldwatch", "inspect", films[1 % len(films)]], check=True, capture_output=True
    )
    cold, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"`weldwatch inspect` from a cold start: {cold:.1f} s, peak {peak / 1e6:.2f} GB")
    baseline = reference and float(
        subprocess.run([sys.executable, reference, films[0]], check=True, capture_output=True, text=True).stdout
    )
    if baseline:
        print(f"baseline: {baseline:.1f} s")

    from weldwatch.inspection.inspector import Inspector

    inspector = Inspector(load_settings())
    inspector.warm_up()
    for film in films:
        results = [inspector.inspect(film, FilmHints())[0] for _ in range(repeats)]
        seconds = statistics.median(result.seconds for result in results)
        outlines = sum(len(each.outlines) for each in results[0].indications)
        faster = f", {baseline / seconds:.0f} times the baseline" if baseline else ""
        print(f"{film.name}: {seconds:.2f} s (first {results[0].seconds:.2f}){faster}; {outlines} outlines")
    print(f"peak of this process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("films", type=Path, nargs="*")
    parser.add_argument("--reference", type=Path, metavar="SCRIPT")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.films or list(simulated(Path(scratch))), arguments.reference, arguments.repeats)
