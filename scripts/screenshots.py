"""Takes the manual's pictures, from a folder that `weldwatch demo` made."""

import argparse
import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from weldwatch.assessment.sampling import Lane
from weldwatch.config import load_settings
from weldwatch.records.simulated import is_simulated
from weldwatch.records.users import one_time_link
from weldwatch.store.database import opened
from weldwatch.store.reports import ReportKind, list_reports
from weldwatch.store.review_queue import list_queue
from weldwatch.web.app import create_app
from weldwatch.web.server import WebServer

# Each picture's address, and the size of the window.
PAGES = {
    "overview": ("/", 1200, 372),
    "queue": ("/queue", 1200, 502),
    "joint": ("/joint?name=J-903&line=L-300", 1200, 700),
    "agreement": ("/agreement", 1200, 503),
}


def save(page: Page, path: Path) -> None:
    """Writes a small JPEG with colour at full resolution, so that thin outlines stay sharp."""
    with Image.open(io.BytesIO(page.screenshot())) as picture:
        picture.convert("RGB").save(path, quality=80, subsampling=0, optimize=True)
    print(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", type=Path, help="the demo's data folder")
    parser.add_argument("--film", type=int, help="the film's ID. Default: the first in the review queue")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    options = parser.parse_args()

    settings = load_settings(data=options.demo, web_port=0)
    if not is_simulated(settings):
        sys.exit(f"{options.demo} is not a demo's folder, and only simulated films may be published")
    with (
        opened(settings) as database,
        WebServer(create_app(settings, database), settings) as server,
        sync_playwright() as playwright,
    ):
        with database.connect() as connection:
            report = next(row for row in list_reports(connection, kind=ReportKind.NIGHTLY) if row.needs_action)
            waiting = list_queue(connection, 0, limit=1, lane=Lane.SUSPECT)
        if not (options.film or waiting):
            sys.exit("no suspect film waits for review: name one with --film")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=server.url, viewport={"width": 1400, "height": 720})
        page.goto(one_time_link(database, settings, base_url=server.url))

        page.goto(f"/films/{options.film or waiting[0].film_id}")
        expect(page.locator("#frame.sharp")).to_be_visible(timeout=60_000)
        page.wait_for_load_state("networkidle")
        page.locator("#strip image").evaluate("image => image.decode()")
        save(page, options.out / "viewer.jpg")

        for name, (address, width, height) in (PAGES | {"report": (f"/reports/{report.path}", 1000, 850)}).items():
            page.set_viewport_size({"width": width, "height": height})
            if not page.goto(address, wait_until="networkidle").ok:
                sys.exit(f"{address} did not open")
            save(page, options.out / f"{name}.jpg")


if __name__ == "__main__":
    main()
