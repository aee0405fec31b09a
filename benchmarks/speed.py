"""Times every interface, on small and large simulated inputs, beside a baseline.

    python benchmarks/speed.py [--reference SCRIPT] [--only PART]... [--film FILE]...

SCRIPT takes a film and prints its seconds. Run it on an idle machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from commands import run_command
from daemon_rig import Lab, memory_mb
from film_cases import write_cases, write_resized
from film_stages import COLUMNS, time_stages
from simulated_history import LAST_FILM, simulated_history
from sqlalchemy import update

from weldwatch.models.labels import TILE_LABELS
from weldwatch.simulator import simulate_film
from weldwatch.store.database import opened
from weldwatch.store.tables.ledger import films as films_table

_FILMS_A_CASE = 16


def show(label, seconds, peak_mb, note=""):
    print(f"  {label:44}{seconds:8.2f} s{peak_mb:7.0f} MB  {note}", flush=True)


def stages(bench):
    print(f"  {'seconds, one film at a time':32}" + "".join(f"{name:>9}" for name in COLUMNS) + "  outlines")
    for runtime, films in ("auto", bench.films), ("tensorflow", bench.films[:1]):
        for film, seconds, result in time_stages(films, runtime):
            outlines = sum(len(each.outlines) for each in result.indications)
            label = film.name + ", TensorFlow" * (runtime != "auto")
            print(f"  {label:32}" + "".join(f"{each:9.2f}" for each in seconds.values()) + f"{outlines:10}", flush=True)


def daemon(bench):
    """From the moment that a batch of files appears on the share to its last record."""
    for runtime, films in ("auto", bench.films), ("tensorflow", bench.films[:1]):
        with (
            tempfile.TemporaryDirectory() as folder,
            Lab(Path(folder), real_model=True, runtime=runtime, scan_seconds=0.5, web=True) as lab,
        ):
            process = lab.start()
            _deliver(lab, process, films[0], 4, "warm-up")
            for film in films:
                seconds, peak = _deliver(lab, process, film, _FILMS_A_CASE, film.name)
                faster = f"{bench.baseline / seconds:.0f} times the baseline" if bench.baseline else ""
                show(f"{film.name}{', TensorFlow' * (runtime != 'auto')}, a film", seconds, peak, faster)


def _deliver(lab, process, film, count, name):
    staging, content = lab.folder / name, film.read_bytes()
    staging.mkdir()
    for number in range(count):
        # Bytes after the picture's end give each file its own SHA-256.
        (staging / f"{number}{film.suffix}").write_bytes(content + f"{name} {number}".encode())
    wanted, peak, started = len(process.events("inspected")) + count, 0, time.perf_counter()
    staging.rename(lab.share / name)
    while len(process.events("inspected")) < wanted:
        if process.popen.poll() is not None or process.events("failed") or time.perf_counter() - started > 900:
            sys.exit(f"the daemon did not inspect {film.name}:\n{process.log[-2000:]}")
        peak = max(peak, memory_mb(process))
        time.sleep(0.1)
    return (time.perf_counter() - started) / count, peak


def commands(bench):
    typical = bench.films[0]
    show("--help", *run_command("--help"))
    show("inspect, 1 film", *run_command("inspect", typical))
    show("inspect, 10 films", *run_command("inspect", *[typical] * 10))
    for megapixels in 6, 400:
        show(f"inspect, {megapixels} megapixels", *run_command("inspect", write_resized(typical, megapixels)))
    show("demo", *run_command("demo", "--no-serve", "--data", bench.folder / "demo"))


def tiles(bench):
    for count in 100, 1000:
        folder = bench.folder / f"tiles-{count}"
        files = _write_tiles(folder, count)
        show(f"classify, {count} tiles", *run_command("classify", *files))
        show(f"evaluate, {count} tiles", *run_command("evaluate", folder))
    for steps in 2, 20:
        lengths = [f"--steps={each}" for each in ("classifier=0", "mining=2", f"mixed={steps}", "calibration=0")]
        show(f"train, {steps} steps", *run_command("train", folder, "--out", bench.folder / f"model-{steps}", *lengths))


def _write_tiles(folder, count):
    """Their labels mean nothing: only the time does."""
    pixels, rng, files = simulate_film(9011).pixels, np.random.default_rng(count), []
    for number in range(count):
        y, x = rng.integers(np.array(pixels.shape) - 80)
        files.append(folder / TILE_LABELS[number % 4] / f"simulated-{number % 7}_Img{number}.png")
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(files[-1]), pixels[y : y + 80, x : x + 80])
    return files


def records(bench):
    for films in bench.history // 10, bench.history:
        with simulated_history(films, keep=bench.keep) as settings:
            with opened(settings) as database, database.begin() as connection:
                # The history has no originals, and `backup` would rightly complain.
                connection.execute(update(films_table).values(pruned_at=LAST_FILM))
            shift, out = settings.calendar.shift_at(LAST_FILM), bench.folder
            for label, arguments in {
                "query": ["query", "--class", "crack", "--welder", "W-07"],
                "export": ["query", "--limit", films * 5, "--output", out / f"{films}.csv"],
                "report": ["report", "--date", shift.day, "--shift", shift.name, "--output", out / f"{films}.html"],
                "welds import": ["welds", "import", settings.data / "simulated-weld-log.csv"],
                "backup of the records": ["backup", out / f"backup-{films}"],
            }.items():
                show(f"{label}, {films:,} films", *run_command(*arguments, settings=settings))
            # With no daemon running, `status` exits with an error by design.
            show(f"status, {films:,} films", *run_command("status", settings=settings, may_fail=True))


def pages(bench):
    for films in bench.history // 10, bench.history:
        subprocess.run([sys.executable, Path(__file__).with_name("pages.py"), f"--films={films}"], check=True)


PARTS = {part.__name__: part for part in (stages, daemon, commands, tiles, records, pages)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reference", type=Path, metavar="SCRIPT")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--film", type=Path, action="append", default=[], help="time this film of your own too")
    parser.add_argument("--history", type=int, default=20_000, help="films in the larger history")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the histories there, for the next run")
    bench = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench.folder, bench.baseline = Path(folder), None
        needs_films = bench.reference or {"stages", "daemon", "commands"} & set(bench.only or PARTS)
        bench.films = [*write_cases(bench.folder), *bench.film] if needs_films else []
        if bench.reference:
            command = [sys.executable, bench.reference, bench.films[0]]
            bench.baseline = float(subprocess.run(command, check=True, capture_output=True).stdout)
            print(f"baseline: {bench.baseline:.1f} s a film")
        for name in bench.only or PARTS:
            print(name, flush=True)
            PARTS[name](bench)


if __name__ == "__main__":
    main()
