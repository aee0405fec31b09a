"""Times the pages, as the real daemon serves them over a large simulated history while it inspects films.

The viewer is timed in Chromium, on full-size films that have not been opened before.
"""

import argparse
import itertools
import random
import socket
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import httpx
from daemon_rig import Lab, numbered
from film_cases import case_file
from simulated_history import simulated_history

from support.browsing import chromium
from weldwatch.domain import FileState
from weldwatch.history import HistoryFilter, find_films
from weldwatch.records.users import issue_secret, one_time_link
from weldwatch.store.tables.results import fingerprint_keys, fingerprints, twins
from weldwatch.store.users import Purpose

LIST_MS, FIRST_PICTURE_MS, TILE_MS = 200, 1000, 200
# Each copy of a weld has its twins assessed again, which takes the daemon several times as long as a lab's film does.
WELDS = 12
STARTED = datetime.now(UTC)
# Notes, from the start of the navigation, the frames in which each picture first shows.
STOPWATCH = """
window.shown = new Promise((resolve) => {
  let first = 0;
  requestAnimationFrame(function look() {
    const isSharp = document.querySelector("#frame.sharp");
    const picture = document.getElementById("first-picture");
    if (isSharp || (picture?.complete && picture.naturalWidth)) first ||= performance.now();
    isSharp ? resolve([first, performance.now()]) : requestAnimationFrame(look);
  });
  setTimeout(() => resolve(null), 120000);
});
// Otherwise each film would be decoded ahead, while the one before it is open.
const fetchAll = window.fetch;
window.fetch = (url, options) => url.startsWith("/queue/prefetch") || fetchAll(url, options);
"""
# Each with words that its answer must hold, so that a quick empty page does not pass.
LISTS = {
    "/": "Start reviewing",
    "/queue": "to decide",
    "/queue?lane=spot_check": "nothing found</span>",
    "/search": "Next page",
    "/search?show=films": "Next page",
    "/search?class=crack&review=unreviewed": "<b>Crack</b>",
    "/search?welder=W-07&advice=exceeds": ">W-07</a>",
    "/search?name=J-14": "J-14",
    "/joint?name=J-14&line=L-100": "J-14",
    "/welder?name=W-07": ">W-07</a>",
    "/welds": "All welders",
    "/welds?since=2026-01-01&until=2026-12-31": "All welders",
    "/joints": "Next page",
    "/joints?owed=repair": "Repair of",
    "/joints?welder=W-07&verdict=incomplete": ">W-07</a>",
    "/agreement": "By class",
    "/decisions": "by=inspector1",
    "/api/v1/indications?class=crack": '"crack"',
    "/api/v1/films": '"sha256"',
}
SUMMARIES = {"/agreement?months=12": "By class", "/search?show=welder&since=30d": "By welder"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--films", type=int, default=200_000, help="in the history, with 5 indications each")
    parser.add_argument("--views", type=int, default=5, help="full-size films to open")
    parser.add_argument("--repeats", type=int, default=15, help="requests for each list")
    parser.add_argument("--postgres", metavar="URL", help="a server to use instead of SQLite")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="use the history kept there; films are added to it")
    options = parser.parse_args()

    with (
        simulated_history(options.films, options.postgres, options.keep) as history,
        tempfile.TemporaryDirectory() as folder,
    ):
        url = history.database_url and history.database_url.get_secret_value()
        settings = {"data": str(history.data), "database_url": url, "time_zone": "UTC", "web_port": free_port()}
        shots = [case_file(options.keep or Path(folder), "typical.jpg", each).read_bytes() for each in range(WELDS)]
        with Lab(Path(folder), real_model=True, quick=False, **settings) as lab:
            forget_beads(lab)
            lab.start()
            with films_arriving(lab, shots):
                before = lab.until(lambda: len(found := inspected(lab)) >= options.views and found)
                link = one_time_link(lab.database, lab.settings, "inspector1")
                with lab.database.begin() as connection:
                    token = issue_secret(connection, "inspector1", Purpose.TOKEN, None)
                print(f"{options.films:,} films on {lab.database.dialect.name}; times in ms")
                print(f"{'':46}{'median':>8}{'slowest':>9}{'target':>8}")
                with httpx.Client(
                    base_url=lab.settings.base_url,
                    headers={"Authorization": f"Bearer {token}"},
                    trust_env=False,
                    timeout=120,
                ) as client:
                    time_lists(client, options.repeats)
                    time_viewer(link, lab.settings.base_url, before[: options.views])
                    time_tiles(client, before[options.views - 1])
                meanwhile = len(inspected(lab)) - len(before)
    print(f"films inspected meanwhile: {meanwhile}")
    if not meanwhile:
        sys.exit("no film was inspected during the timing")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def forget_beads(lab):
    """Those of earlier runs would be twins of this run's. The simulated history itself has none."""
    with lab.database.begin() as connection:
        for table in twins, fingerprint_keys, fingerprints:
            connection.execute(table.delete())


def inspected(lab):
    with lab.database.connect() as connection:
        where = HistoryFilter(name="arrival-*", states=(FileState.INSPECTED,), since=STARTED)
        return [film.id for film in find_films(connection, where, limit=1000).rows]


@contextmanager
def films_arriving(lab, shots):
    """Keeps a few films ahead of the daemon, so that it never rests."""
    stop = threading.Event()

    def deliver():
        for number, shot in enumerate(itertools.cycle(shots)):
            while number - len(inspected(lab)) >= 8:
                if stop.wait(1):
                    return
            lab.put(f"arrival-{number}.jpg", numbered(shot, f"{STARTED} {number}"))

    with ThreadPoolExecutor(1) as pool:
        delivering = pool.submit(deliver)
        try:
            yield
        finally:
            stop.set()
        delivering.result()


def timed(client, path, expected):
    start = time.perf_counter()
    answer = client.get(path)
    elapsed = 1000 * (time.perf_counter() - start)
    if answer.status_code != 200 or expected not in answer.content:
        sys.exit(f"{path} answered {answer.status_code}, without {expected!r}")
    return elapsed


def show(name, times, target=None):
    median = statistics.median(times)
    verdict = "  over" if target and median > target else ""
    print(f"{name:46}{median:8.0f}{max(times):9.0f}{target or '':>8}{verdict}", flush=True)


def time_lists(client, repeats):
    for path, words in (LISTS | SUMMARIES).items():
        show(path, [timed(client, path, words.encode()) for _ in range(repeats)], LIST_MS if path in LISTS else None)


def time_viewer(link, base_url, film_ids):
    times = []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        page.set_default_timeout(120_000)
        page.goto(link)
        page.add_init_script(STOPWATCH)
        for film_id in film_ids:
            page.goto(f"{base_url}/films/{film_id}")
            times.append(page.evaluate("window.shown") or sys.exit(f"film {film_id} never showed"))
    first, sharp = zip(*times, strict=True)
    show("viewer: first picture", first, FIRST_PICTURE_MS)
    show("viewer: sharp, from the original", sharp)


def time_tiles(client, film_id):
    dice = random.Random(0)
    tiles = [
        f"/films/{film_id}/pages/1/tiles/0/{dice.randrange(18)}/{dice.randrange(13)}?low=0&high=255" for _ in range(60)
    ]
    show("full-size tile, one at a time", [timed(client, tile, b"PNG") for tile in tiles], TILE_MS)
    with ThreadPoolExecutor(6) as pool:
        show("full-size tile, six at a time", list(pool.map(lambda tile: timed(client, tile, b"PNG"), tiles)), TILE_MS)


if __name__ == "__main__":
    main()
