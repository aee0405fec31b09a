"""Looks up real films, and disguised copies of each, among simulated fingerprints with the same statistics.

python benchmarks/same_weld.py FILM... [--copies 3] [--films 200000] [--database-url URL_OF_AN_EMPTY_DATABASE]
"""

import argparse
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np
from sqlalchemy import insert

from weldwatch.config import load_settings
from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import through_jpeg
from weldwatch.imaging.decode import read_pages
from weldwatch.inspection.fingerprint import fingerprint
from weldwatch.inspection.locate import locate
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.records.same_welds import find_twins, record_fingerprints
from weldwatch.store.database import batches, opened
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import fingerprints as stored_fingerprints
from weldwatch.welds.fingerprints import KEY_BITS, SPOTS_INDEXED, index_entries


def disguise(pixels, rng):
    """Another tone, turn, crop, size, mirroring and JPEG quality."""
    grey = np.clip(cv2.normalize(pixels, None, 0, 1, cv2.NORM_MINMAX, cv2.CV_32F), 0, 1) ** rng.uniform(0.6, 1.6)
    height, width = grey.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-2, 2), 1)
    grey = cv2.warpAffine(grey, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    kept = round(rng.uniform(0.5, 0.95) * width)
    start, size = rng.integers(width - kept), rng.uniform(0.55, 1.2)
    grey = cv2.resize(grey[:, start : start + kept], None, fx=size, fy=size, interpolation=cv2.INTER_AREA)
    mirrored = grey[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
    return through_jpeg(255 * mirrored, int(rng.uniform(60, 90))).astype(np.uint8)


def take_fingerprints(paths, copies, seed, settings):
    """Those of each film and then of its disguised copies, by name."""
    networks = Networks.of(read_model(settings.model), runtime=settings.runtime, require_gpu=False)
    rng, taken, seconds = np.random.default_rng(seed), {}, []
    for path in paths:
        pixels = next(iter(read_pages(path))).pixels
        taken[path.name] = [[] for _ in range(1 + copies)]
        for own, picture in zip(
            taken[path.name], [pixels, *(disguise(pixels, rng) for _ in range(copies))], strict=True
        ):
            for strip in locate(picture, networks, Polarity.AUTO):
                started = time.thread_time()
                own.append(fingerprint(picture, strip))
                seconds.append(time.thread_time() - started)
    print(f"a fingerprint takes {1000 * np.median(seconds):.0f} ms of CPU")
    return taken


def add_films(connection, ids):
    now = datetime.now(UTC)
    times = dict.fromkeys(("digitized_at", "first_seen_at", "changed_at"), now)
    for some in batches(ids, 5000):
        rows = [{"id": n, "source": "/", "path": f"/{n}", "relative_path": str(n), "state": "inspected"} for n in some]
        connection.execute(insert(films), [row | times for row in rows])


def add_simulated(connection, real, ids):
    """Their bits go together as the real ones' do, since that decides how crowded a key is."""
    patterns = np.array([pattern for each in real for pattern in index_entries(each).values()], np.int64)
    bits = np.unpackbits(patterns.view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
    values, vectors = np.linalg.eigh(np.sin(np.pi / 2 * np.corrcoef(bits.T)))
    mixing, rng = (vectors * np.sqrt(np.maximum(values, 0))).T.astype(np.float32), np.random.default_rng(1)
    made = []
    for some in batches(ids, 5000):
        waves = rng.standard_normal((len(some) * SPOTS_INDEXED, 64), np.float32) @ mixing
        made.append(np.packbits(waves > 0, axis=1, bitorder="little").view(np.int64).ravel())
        # Only the time that a comparison takes matters, so any real fingerprint's bytes, scrambled, will do.
        rows = [{"film_id": n, "number": 1, "spots": scrambled(real[n % len(real)], n)} for n in some]
        connection.execute(insert(stored_fingerprints), rows)
    patterns, owners = np.concatenate(made), np.repeat(ids, SPOTS_INDEXED)
    _, order = np.unique((patterns & (2**KEY_BITS - 1)) << 32 | owners, return_index=True)
    for some in np.array_split(order, 200):
        columns = (patterns[some] & (2**KEY_BITS - 1), owners[some], patterns[some])
        rows = list(zip(*(each.tolist() for each in columns), strict=True))
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("INSERT INTO fingerprint_keys VALUES (?, ?, ?)", rows)
        else:
            with connection.connection.cursor().copy("COPY fingerprint_keys FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def scrambled(real, seed):
    spots = np.frombuffer(real[1:], np.uint8).reshape(-1, 23).copy()
    spots[:, :8] = np.random.default_rng(seed).integers(256, size=(len(spots), 8))
    return real[:1] + spots.tobytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--copies", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="of the disguises")
    parser.add_argument("--films", type=int, default=200_000)
    parser.add_argument("--database-url")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(data=Path(folder), database_url=arguments.database_url)
        taken = take_fingerprints(arguments.paths, arguments.copies, arguments.seed, settings)
        taken = {name: prints for name, prints in taken.items() if prints[0]}
        names = dict(enumerate(taken, 1))
        with opened(settings) as database:
            with database.begin() as connection:
                add_films(connection, range(1, len(names) + arguments.films + 1))
                if arguments.films:
                    real = [each for own, *_ in taken.values() for each in own if each]
                    add_simulated(connection, real, range(len(names) + 1, len(names) + arguments.films + 1))
                for film_id, name in names.items():
                    for other in find_twins(connection, taken[name][0]):
                        print(f"{name} shows the same weld as {names.get(other, 'a simulated film')}")
                    record_fingerprints(connection, film_id, taken[name][0])
                connection.exec_driver_sql("ANALYZE")
            seconds, missed = [], []
            with database.connect() as connection:
                for film_id, name in names.items():
                    for copy in taken[name][1:]:
                        started = np.array([time.perf_counter(), time.process_time()])
                        twins = find_twins(connection, copy)
                        seconds.append((time.perf_counter(), time.process_time()) - started)
                        missed += [name + " (no weld found)" * (not copy)] * (film_id not in twins)
                        for other in twins.keys() - {film_id}:
                            print(f"a copy of {name} shows the same weld as {names.get(other, 'a simulated film')}")
    print(f"disguised copies found: {len(seconds) - len(missed)} of {len(seconds)}; missed: {', '.join(missed)}")
    for clock, own in zip(("on the clock", "of this process's CPU"), np.transpose(seconds), strict=True):
        print(f"lookup among {arguments.films:,}: median {np.median(own):.3f} s, longest {max(own):.3f} s {clock}")


if __name__ == "__main__":
    main()
