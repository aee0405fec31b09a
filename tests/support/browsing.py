"""What an inspector does in a browser."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright

from support.databases import require
from weldwatch.records.users import one_time_link

PATIENCE_MS = 120_000


@contextmanager
def chromium():
    # The shell is the same engine without the windows and toolbars, which cost more than the pages.
    executable = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    require(executable, "chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])) as browser,
    ):
        yield browser


def new_context(browser, url, **options):
    context = browser.new_context(base_url=url, **options)
    context.set_default_timeout(PATIENCE_MS)
    return context


def enter(page, lab, path, name="inspector1"):
    page.goto(f"{one_time_link(lab.database, lab.settings, name, base_url=lab.url)}&next={path}")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def wait_for_film(page, name):
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#frame.sharp")).to_be_visible()


def on_screen(page, x, y):
    return page.locator("#marks").evaluate(
        "(svg, [x, y]) => (({x, y}) => [x, y])(new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()))", [x, y]
    )


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def click(page, x, y):
    page.mouse.click(*on_screen(page, x, y))
