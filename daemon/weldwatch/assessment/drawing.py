"""Sizes the flaws that people draw, split and join. Everything is in pixels of the upright original."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from weldwatch.assessment.evidence import RecordedIndication
from weldwatch.assessment.geometry import place_on_seam
from weldwatch.domain import Box, Drawing, FlawName, Form, Indication, Kind, Page, Polygon
from weldwatch.errors import InputError

Spot = tuple[float, float]

_CIRCLE_POINTS = 24


class Sketch(NamedTuple):
    """What a person drew: a line's ends, a circle's diameter, a box's opposite corners, or an outline's points."""

    form: Form
    points: Sequence[Spot]
    width: float = 1.0
    """Of a line."""

    @classmethod
    def of_box(cls, box: Box) -> Self:
        return cls(Form.BOX, ((box.x, box.y), (box.x + box.width, box.y + box.height)))


class Extent(NamedTuple):
    form: Form
    outlines: tuple[Polygon, ...]
    length: float
    width: float
    area: float


def extent_of(sketch: Sketch, page: Page) -> Extent:
    form, points, width = sketch
    if not all(0 <= x <= page.width and 0 <= y <= page.height for x, y in points) or width > page.height + page.width:
        raise InputError(f"draw the flaw inside the picture of {page.width} by {page.height} pixels")
    start, end = np.array([points[0], points[-1]], float)
    length, (wide, high) = math.dist(start, end), (end - start).tolist()
    if form is Form.OUTLINE:
        return _measured([_polygon(points, page)])
    if (min(wide, high) if form is Form.BOX else length) < 1:
        raise InputError("draw the flaw inside the picture, and at least a pixel large")
    if form is Form.BOX:
        corners = _polygon([start, (end[0], start[1]), end, (start[0], end[1])], page)
        return Extent(form, (corners,), max(wide, high), min(wide, high), wide * high)
    if form is Form.CIRCLE:
        angles = np.linspace(0, 2 * np.pi, _CIRCLE_POINTS, endpoint=False)
        rim = (start + end + length * np.column_stack([np.cos(angles), np.sin(angles)])) / 2
        return Extent(form, (_polygon(rim, page),), length, length, math.pi * length**2 / 4)
    side = np.array([-high, wide]) * width / length / 2
    corners = _polygon([start + side, end + side, end - side, start - side], page)
    return Extent(form, (corners,), max(length, width), min(length, width), length * width)


def split_at(indication: Indication, point: Spot) -> list[Extent]:
    """The two parts of an indication that is cut across its length at a point."""
    _check_outlined(indication)
    mask, corner = _mask(indication.outlines)
    along, across = _axes(mask)
    cut, reach = np.array(point, float) - corner, 2 * math.hypot(*mask.shape)
    # Moved onto the indication's own axis, so that the half planes cover all of it wherever the point lies.
    cut -= across * (cut @ across)
    parts = []
    for side in (along, -along):
        beyond = cut + reach * np.array([across, across + side, side - across, -across])
        part = cv2.fillConvexPoly(mask.copy(), beyond.round().astype(np.int32), (0,))
        contours, _ = cv2.findContours(part, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not contours or np.array_equal(part, mask):
            raise InputError(f"choose a point between the ends of indication {indication.number}")
        extent = _measured([tuple((x, y) for x, y in (each[:, 0] + corner).tolist()) for each in contours])
        parts.append(extent._replace(width=min(extent.width, indication.width_px)))
    return parts


def joined(indications: Sequence[Indication], kind: Kind) -> Extent:
    """One flaw from the first end to the last. Pores spread over a width, and a line stays as wide as its pieces."""
    for each in indications:
        _check_outlined(each)
    extent = _measured([outline for each in indications for outline in each.outlines])
    length = max(extent.length, *(each.length_px for each in indications))
    width = extent.width if kind is Kind.PORE else max(each.width_px for each in indications)
    return extent._replace(length=length, width=width)


def drawn_indication(
    number: int, name: FlawName, extent: Extent, page: Page, replaced: Sequence[RecordedIndication] = ()
) -> Indication:
    """Makes an indication of a person's flaw. It keeps what the machine said of those that it replaces."""
    points = np.concatenate(extent.outlines)
    (x, y), (width, height) = points.min(axis=0).tolist(), np.ptp(points, axis=0).tolist()
    box = Box(x, y, max(width, 1), max(height, 1))
    along, across = place_on_seam(box, page)
    for old in replaced[:1]:
        # The inspection knew the seam's course, so the old place is a better guide than the page.
        old_along, old_across = place_on_seam(old.indication.box, page)
        along, across = along + old.indication.along_px - old_along, across + old.indication.across_px - old_across
    pores = [each.indication.largest_pore_px for each in replaced]
    drawn = Indication(
        number=number,
        page=page.number,
        kind=name.kind,
        iso_6520=name.kind.iso_6520,
        confidence=1.0,
        box=box,
        outlines=extent.outlines,
        length_px=round(extent.length, 2),
        width_px=round(extent.width, 2),
        area_px=round(extent.area, 1),
        largest_pore_px=max(filter(None, pores)) if name.is_group and pores and all(pores) else None,
        along_px=max(along, 0),
        across_px=across,
        mm_per_px=page.scale.mm_per_px if page.scale else None,
        drawing=Drawing(form=extent.form),
    )
    return drawn.in_place_of([each.indication for each in replaced if not (each.verdict and each.verdict.drawn)])


def _check_outlined(indication: Indication) -> None:
    if indication.is_box:
        raise InputError(f"indication {indication.number} is only a box: redraw it first")


def _polygon(points: ArrayLike, page: Page) -> Polygon:
    return tuple((x, y) for x, y in np.clip(points, 0, (page.width, page.height)).round().astype(int).tolist())


def _mask(outlines: Sequence[Polygon]) -> tuple[cv2.typing.MatLike, NDArray[np.int32]]:
    """The pixels inside the outlines, and where the first of the mask lies."""
    polygons = [np.array(outline, np.int32) for outline in outlines]
    x, y, width, height = cv2.boundingRect(np.concatenate(polygons))
    mask = np.zeros((height, width), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [polygon], (1,), offset=(-x, -y))
    return mask, np.array([x, y], np.int32)


def _axes(mask: cv2.typing.MatLike) -> NDArray[np.float64]:
    """The directions of a shape's length and width."""
    moments = cv2.moments(mask, binaryImage=True)
    angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    return np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])


def _measured(outlines: Sequence[Polygon]) -> Extent:
    mask, _ = _mask(outlines)
    width, length = sorted(np.maximum(np.ptp(np.concatenate(outlines) @ _axes(mask).T, axis=0), 1).tolist())
    return Extent(Form.OUTLINE, tuple(outlines), length, width, min(cv2.countNonZero(mask), length * width))
