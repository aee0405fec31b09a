"""Number belts as they lie on their pipe: their unit, where they end, and where two of them overlap."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from weldwatch.assessment.geometry import inspected_box
from weldwatch.domain import Belt, Page, Scale, ScaleSource
from weldwatch.welds.weld import Weld

_CM, _INCH = 10.0, 25.4
_USUAL_STEP = 5
# A belt lies on the cap and the coating, and a logged diameter may be nominal.
_LOOSEST = 1.15


def on_its_pipe(page: Page, weld: Weld) -> Page:
    """The page with belts that wrap at 0 and, if it had no scale, with that of a belt whose unit is now known."""
    if not (page.belts and weld.diameter and weld.length_mm):
        return page
    belts = tuple(_laid_round(belt, weld.length_mm, page.scale) for belt in page.belts)
    scales = (Scale(mm_per_px=b.unit_mm / b.px_per_unit, source=ScaleSource.BELT) for b in belts if b.unit_mm)
    return replace(page, belts=belts, scale=page.scale or next(scales, None))


def shown_twice_mm(pages: Sequence[Page]) -> float:
    """By how much the pages of one file overlap, as far as their belts tell."""
    pieces = []
    for page in pages if pages[1:] else ():
        if len(page.strips) <= 1 and page.belts and page.seam_length_px and (unit_mm := page.belts[0].unit_mm):
            belt = page.belts[0]
            start, end = belt.span(inspected_box(page))
            spans = [(start, belt.ends_at), (0, end)] if end < start and belt.ends_at else [(start, end)]
            pieces += [(low * unit_mm, high * unit_mm) for low, high in spans]
    twice, reached = 0.0, float("-inf")
    for start, end in sorted(pieces):
        twice += max(0, min(end, reached) - start)
        reached = max(reached, end)
    return twice


def _laid_round(belt: Belt, length_mm: float, scale: Scale | None) -> Belt:
    unit_mm = belt.unit_mm or (_unit_by_scale(belt, scale) if scale else _unit_by_pipe(belt, length_mm))
    if not unit_mm:
        return belt
    around = length_mm / unit_mm
    # A belt that runs on past the logged circumference is read as it is marked.
    is_past = any(mark.number >= around for mark in belt.marks)
    return replace(belt, unit_mm=unit_mm, circumference=None if is_past else around)


def _unit_by_scale(belt: Belt, scale: Scale) -> float | None:
    return next((unit for unit in (_CM, _INCH) if _are_close(belt.px_per_unit * scale.mm_per_px, unit)), None)


def _unit_by_pipe(belt: Belt, length_mm: float) -> float | None:
    """By the belt's end if that shows. Otherwise only centimetres can be proved, by a number too high for inches."""
    if belt.wraps_at:
        return next((unit for unit in (_CM, _INCH) if _are_close(belt.wraps_at * unit, length_mm)), None)
    numbers = [mark.number for mark in belt.marks]
    # A belt in millimetres has high numbers too, but is never marked so closely.
    is_close_set = any(high - low == _USUAL_STEP for low, high in pairwise(numbers))
    return _CM if is_close_set and max(numbers) * _CM <= length_mm * _LOOSEST < max(numbers) * _INCH else None


def _are_close(one: float, other: float) -> bool:
    return 1 / _LOOSEST <= one / other <= _LOOSEST
