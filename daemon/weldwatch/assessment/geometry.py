"""Boxes on a page."""

from collections.abc import Iterable

from weldwatch.domain import Box, Page, Polygon


def inspected_box(page: Page) -> Box:
    """The box around all that was inspected, or the whole page if nothing was."""
    return _around(page.inspected, page)


def film_box(page: Page) -> Box:
    """The box around the films in a picture, or the whole page if none was found."""
    return _around(page.strips, page)


def _around(polygons: Iterable[Polygon], page: Page) -> Box:
    points = [(max(x, 0), max(y, 0)) for polygon in polygons for x, y in polygon]
    xs, ys = zip(*(points or [(0, 0), (page.width, page.height)]), strict=True)
    return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    width = min(first.x + first.width, second.x + second.width) - max(first.x, second.x)
    height = min(first.y + first.height, second.y + second.height) - max(first.y, second.y)
    if width <= 0 or height <= 0:
        return 0.0
    return width * height / (first.width * first.height + second.width * second.height - width * height)


def place_on_seam(box: Box, page: Page) -> tuple[float, float]:
    """Where a box starts along the seam, and its centre across it.

    The seam is taken to run along the middle of the inspected region.
    """
    seam = inspected_box(page)
    if seam.width >= seam.height:
        return box.x - seam.x, box.centre[1] - seam.centre[1]
    return box.y - seam.y, box.centre[0] - seam.centre[0]
