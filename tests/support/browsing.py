"""What an inspector does in a browser."""

from playwright.sync_api import expect

from weldwatch.records.users import one_time_link

PATIENCE_MS = 120_000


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
