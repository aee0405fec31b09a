"""Boxes on a page, and the indication that a drawn box stands for."""

from weldwatch.domain import Box, Indication, Kind, Page


def inspected_box(page: Page) -> Box:
    """The box around all that was inspected, or the whole page if nothing was."""
    points = [point for polygon in page.inspected for point in polygon]
    xs, ys = zip(*(points or [(0, 0), (page.width, page.height)]), strict=True)
    return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def lies_on(box: Box, page: Page) -> bool:
    return 0 <= box.x < box.x + box.width <= page.width and 0 <= box.y < box.y + box.height <= page.height


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    width = min(first.x + first.width, second.x + second.width) - max(first.x, second.x)
    height = min(first.y + first.height, second.y + second.height) - max(first.y, second.y)
    if width <= 0 or height <= 0:
        return 0.0
    return width * height / (first.width * first.height + second.width * second.height - width * height)


def drawn_indication(number: int, kind: Kind, box: Box, page: Page) -> Indication:
    """Makes an indication of a box that a person drew.

    Its sizes are the box's. The seam is taken to run along the middle of the inspected region.
    """
    x, y, width, height = box
    seam = inspected_box(page)
    if seam.width >= seam.height:
        along, across = x - seam.x, y + height / 2 - (seam.y + seam.height / 2)
    else:
        along, across = y - seam.y, x + width / 2 - (seam.x + seam.width / 2)
    return Indication(
        number=number,
        page=page.number,
        kind=kind,
        iso_6520=kind.iso_6520,
        confidence=1.0,
        box=box,
        outlines=(((x, y), (x + width, y), (x + width, y + height), (x, y + height)),),
        length_px=max(width, height),
        width_px=min(width, height),
        area_px=width * height,
        along_px=max(along, 0),
        across_px=across,
        mm_per_px=page.scale.mm_per_px if page.scale else None,
    )
