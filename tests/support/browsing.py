"""What an inspector does in a browser."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright

from support.databases import require
from weldwatch.records.users import one_time_link

PATIENCE_MS = 120_000
PATIENT_PAGE = """{
  const later = setTimeout, now = performance.now.bind(performance);
  window.setTimeout = (run, ms, ...rest) => later(run, ms >= 1000 ? 100 * ms : ms, ...rest);
  performance.now = () => now() / 100;
}"""
"""Stretches the page's own time limits, such as a notice's life, so that a busy machine outlasts none."""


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
    context.add_init_script(PATIENT_PAGE)
    return context


def enter(page, lab, path, name="inspector1"):
    link = one_time_link(lab.database, lab.settings, name, base_url=lab.url)
    # The scripts have run by then. The load would also wait for any tile that a test holds back.
    page.goto(f"{link}&next={path}", wait_until="domcontentloaded")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def wait_for_film(page, name):
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#frame.sharp")).to_be_visible()


def wait_for_frame(page):
    """The marks follow the view only when it is next drawn."""
    page.evaluate("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")


def on_screen(page, x, y):
    wait_for_frame(page)
    return page.locator("#marks").evaluate(
        "(svg, [x, y]) => (({x, y}) => [x, y])(new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()))", [x, y]
    )


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def click(page, x, y, **options):
    page.mouse.click(*on_screen(page, x, y), **options)


@contextmanager
def held(page, pattern):
    """Keeps the answers to these requests back until the block ends."""
    routes = []
    page.route(pattern, lambda route: routes.append(route) if routes is not None else route.continue_())
    yield
    waiting, routes = routes, None
    for route in waiting:
        route.continue_()
