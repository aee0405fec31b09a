"""Times every interface, on small and large simulated inputs, beside a baseline.

    python benchmarks/speed.py --keep DIR                                    # everything
    python benchmarks/speed.py --keep DIR baseline daemon --case typical.jpg  # the headline figure

Each line gives seconds, processor seconds and peak memory. Only the second means much on a busy machine.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import psutil
from commands import run_command
from daemon_rig import Lab, cpu_seconds, family, memory_mb
from film_cases import CASES, case_file, write_resized
from film_stages import COLUMNS, time_stages
from simulated_history import INDICATIONS_PER_FILM, LAST_FILM, simulated_history
from sqlalchemy import update

from weldwatch.config.inspection import Runtime
from weldwatch.models.labels import TILE_LABELS
from weldwatch.simulator import simulate_film
from weldwatch.store.database import opened
from weldwatch.store.joints import fill_joints
from weldwatch.store.tables.joints import joint_welders
from weldwatch.store.tables.joints import joints as joints_table
from weldwatch.store.tables.ledger import films as films_table

# Each copy of a weld has all earlier ones assessed again as its twins, which a lab's films rarely do.
_WELDS_A_CASE = 4


def show(label, seconds, cpu, peak_mb, note=""):
    print(f"  {label:44}{seconds:8.2f} s{cpu:8.2f} CPU-s{peak_mb:7.0f} MB  {note}", flush=True)


def baseline(bench):
    command = [sys.executable, Path(__file__).with_name("baseline.py"), case_file(bench.keep, "typical.jpg")]
    bench.baseline = float(subprocess.run(command, check=True, capture_output=True).stdout)
    print(f"  {bench.baseline:.1f} s a film")


def stages(bench):
    print(f"  {'processor seconds':24}" + "".join(f"{name:>12}" for name in (*COLUMNS, "outlines")))
    films = [*(case_file(bench.keep, case) for case in bench.case), *bench.film]
    for film, seconds, result in time_stages(films, bench.runtime):
        outlines = sum(len(each.outlines) for each in result.indications)
        print(
            f"  {film.name:24}" + "".join(f"{each:12.2f}" for each in seconds.values()) + f"{outlines:12}", flush=True
        )


def daemon(bench):
    """From the moment that a batch of files appears on the share to its last record. Each case has a new daemon."""
    cases = {case: [case_file(bench.keep, case, number) for number in range(_WELDS_A_CASE)] for case in bench.case}
    for name, films in (cases | {film.name: [film] for film in bench.film}).items():
        with (
            tempfile.TemporaryDirectory() as folder,
            Lab(Path(folder), real_model=True, runtime=bench.runtime, scan_seconds=0.5, web=True) as lab,
        ):
            process = lab.start()
            _deliver(lab, process, films, len(films), "warm-up")
            seconds, cpu, peak = _deliver(lab, process, films, bench.batch, name)
            faster = f"{bench.baseline / seconds:.0f} times the baseline" if bench.baseline else ""
            show(f"{name}, a film", seconds, cpu, peak, faster)


def _deliver(lab, process, films, count, name):
    staging = lab.folder / name
    staging.mkdir()
    for number, film in zip(range(count), cycle(films)):
        # Bytes after the picture's end give each file its own SHA-256.
        (staging / f"{number}{film.suffix}").write_bytes(film.read_bytes() + f"{name} {number}".encode())
    # Or the kernel would write these files out while the clock runs.
    os.sync()
    wanted, members, peak = len(process.events("inspected")) + count, family(process), 0
    started, used = time.perf_counter(), cpu_seconds(process)
    staging.rename(lab.share / name)
    while len(process.events("inspected")) < wanted:
        if process.popen.poll() is not None or process.events("failed") or time.perf_counter() - started > 900:
            sys.exit(f"the daemon did not inspect {name}:\n{process.log[-2000:]}")
        peak = max(peak, memory_mb(process, members))
        time.sleep(0.05)
    return (time.perf_counter() - started) / count, (cpu_seconds(process) - used) / count, peak


def commands(bench):
    typical = case_file(bench.keep, "typical.jpg")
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


def training(bench):
    folder = bench.folder / "training-tiles"
    _write_tiles(folder, 1000)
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


def _histories(bench):
    for films in bench.history // 10, bench.history:
        with simulated_history(films, keep=bench.keep) as settings:
            with opened(settings) as database, database.begin() as connection:
                # The history has no originals, and `backup` and `dossier` would rightly complain.
                connection.execute(
                    update(films_table).where(films_table.c.pruned_at.is_(None)).values(pruned_at=LAST_FILM)
                )
            yield films, settings


def _time_each(films, settings, commands, repeats=1):
    for label, arguments in commands.items():
        # With no daemon running, `status` exits with an error by design.
        runs = [run_command(*arguments, settings=settings, may_fail=label == "status") for _ in range(repeats)]
        show(f"{label}, {films:,} films", *statistics.median_low(runs))


def searches(bench):
    for films, settings in _histories(bench):
        quick = {"status": ["status"], "query": ["query", "--class", "crack", "--welder", "W-02"]}
        _time_each(films, settings, quick, repeats=5)
        export = {f"CSV of {films * INDICATIONS_PER_FILM:,} rows": ["query", "--output", bench.folder / "all.csv"]}
        _time_each(films, settings, export)


def records(bench):
    for films, settings in _histories(bench):
        shift, report = settings.calendar.shift_at(LAST_FILM), bench.folder / "shift.html"
        commands = {
            "report": ["report", "--date", shift.day, "--shift", shift.name, "--output", report],
            "welds import": ["welds", "import", settings.data / "simulated-weld-log.csv"],
            "backup of the records": ["backup", bench.folder / f"backup-{films}"],
        }
        _time_each(films, settings, commands)


def joints(bench):
    for films, settings in _histories(bench):
        joint, out = ["report", "--line", "L-100", "--joint", "J-7", "--output"], bench.folder
        commands = {
            "welds list": ["welds", "list", "--output", out / "welds.csv"],
            "report --joint": [*joint, out / "joint.html"],
            "report --joint, PDF": [*joint, out / "joint.pdf"],
            "dossier of one line": ["dossier", "--line", "L-100", "--output", out / "line.zip"],
        }
        _time_each(films, settings, commands)


def upgrade(bench):
    """Works out every joint's verdict, as the upgrade from 0.1.0 does."""
    for films, settings in _histories(bench):
        with opened(settings) as database, database.begin() as connection:
            for table in joint_welders, joints_table:
                connection.execute(table.delete())
            started, used = time.perf_counter(), time.process_time()
            fill_joints(connection)
            spent = time.perf_counter() - started, time.process_time() - used
            connection.rollback()
        show(f"every verdict, {films:,} films", *spent, psutil.Process().memory_info().rss / 1e6)


def pages(bench):
    for films in bench.history // 10, bench.history:
        subprocess.run([sys.executable, Path(__file__).with_name("pages.py"), f"--films={films}"], check=True)


PARTS = {
    part.__name__: part
    for part in (baseline, stages, daemon, commands, tiles, training, searches, records, joints, upgrade, pages)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}. Default: all")
    parser.add_argument("--case", choices=CASES, action="append", help="for stages and daemon. Default: all")
    parser.add_argument("--film", type=Path, action="append", default=[], help="a film of your own, for the same")
    parser.add_argument("--runtime", choices=list(map(str, Runtime)), default="auto", help="for the same")
    parser.add_argument("--batch", type=int, default=16, help="files that land at once")
    parser.add_argument("--baseline", type=float, metavar="SECONDS", help="from an earlier run on this machine")
    parser.add_argument("--history", type=int, default=20_000, help="films in the larger history")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the films and histories there, for the next run")
    bench = parser.parse_args()
    if unknown := set(bench.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    bench.case = bench.case or ([] if bench.film else list(CASES))
    with tempfile.TemporaryDirectory() as folder:
        bench.folder = Path(folder)
        bench.keep = bench.keep or bench.folder
        for name in bench.parts or PARTS:
            print(name, flush=True)
            PARTS[name](bench)


if __name__ == "__main__":
    main()
