"""Turns a person's verdicts and drawings into the truth about each cell of a seam."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from weldwatch.domain import Box, Kind
from weldwatch.imaging.arrays import Floats, Mask, blur, disc
from weldwatch.imaging.cells import CELL_PX, folded
from weldwatch.imaging.relief import valleys
from weldwatch.inspection.seam import Seam
from weldwatch.store.reviewed_films import ReviewedIndication
from weldwatch.training.planting import Planted
from weldwatch.training.reviews import ReviewedPage
from weldwatch.training.scenes import SIMULATED_KINDS
from weldwatch.training.seams import cell_truth

# In the pixels of the seam's view.
_NARROWEST_VALLEY, _MARGIN = 41, 6
_DARK_ENOUGH = 0.45
# An accepted film may hold a small flaw that nobody marked, so it weighs less than a spot that a person looked at.
_ACCEPTED_WEIGHT, _DISMISSED_WEIGHT = 0.7, 3.0


@dataclass(frozen=True)
class Traced:
    indication: ReviewedIndication
    points: Floats
    """The flaw's pixels, as (x, y) in the seam's view."""
    depths: Floats


def trace(seam: Seam, indication: ReviewedIndication) -> Traced:
    """A drawn box is mostly sound metal, so only its darkest part counts."""
    outlines = [seam.view.from_source(each).round().astype(np.int32) for each in _outlines(indication)]
    low, high = np.concatenate(outlines).min(axis=0), np.concatenate(outlines).max(axis=0)
    width = max(_NARROWEST_VALLEY, int((high - low).min())) | 1
    corner, size = low - width, high - low + 2 * width
    picture = blur(seam.strip.levels(seam.view.window(*corner.tolist(), *size.tolist()), seam.original), 1.5)
    inside = np.zeros(picture.shape, np.uint8)
    for outline in outlines:
        cv2.fillPoly(inside, [outline - corner], (1,))
    depths = valleys(-picture if indication.kind is Kind.TUNGSTEN else picture, width)[inside > 0]
    least = max(np.median(depths), _DARK_ENOUGH * np.percentile(depths, 99)) if indication.is_loose else 0
    return Traced(indication, (np.argwhere(inside)[:, ::-1] + corner)[depths >= least], depths[depths >= least] + 0.01)


def known_to_be_sound(seam: Seam, page: ReviewedPage) -> Mask:
    """What was inspected of an accepted film, away from every call and verdict."""
    marked = [*map(_corners, page.flags), *(_corners(each.box) for each in page.indications)]
    sound: Mask = _filled(seam, page.accepted, at_once=True) & ~_grown(_filled(seam, marked)) & seam.inspected
    return sound


def seam_truth(seam: Seam, page: ReviewedPage, traced: Sequence[Traced], planted: Sequence[Planted]) -> Floats:
    """Like `cell_truth`, with no weight wherever nobody knows the truth."""
    weight = known_to_be_sound(seam, page) * np.float32(_ACCEPTED_WEIGHT)
    flaws = np.zeros(seam.picture.shape, np.uint8)
    for each in (each.indication for each in traced if each.indication.kind is None):
        weight[_grown(_filled(seam, _outlines(each)))] = _DISMISSED_WEIGHT
    confirmed = [each for each in traced if each.indication.kind]
    for each in (each.indication for each in confirmed):
        # A call that was dismissed beside a real flaw must not teach that the flaw is sound.
        weight[_grown(_filled(seam, _outlines(each)))] = each.kind in SIMULATED_KINDS and not each.is_loose
    # A pore or a crack keeps its name where it lies in a wider flaw.
    for flaw in sorted(confirmed, key=lambda flaw: (flaw.indication.kind is Kind.CRACK, -len(flaw.points))):
        if flaw.indication.kind in SIMULATED_KINDS:
            x, y = flaw.points[((flaw.points >= 0) & (flaw.points < flaws.shape[::-1])).all(axis=1)].T
            flaws[y, x], weight[y, x] = SIMULATED_KINDS.index(flaw.indication.kind) + 1, 1
    for virtual in planted:
        inside = _filled(seam, virtual.outlines)
        flaws[inside], weight[_grown(inside)] = SIMULATED_KINDS.index(virtual.kind) + 1, 1
    truth = cell_truth(flaws, np.arange(len(SIMULATED_KINDS) + 1))
    truth[..., -1] = (truth[..., -1] * folded(weight * seam.inspected, CELL_PX).max(axis=2)).clip(0, 255)
    return truth


def _outlines(indication: ReviewedIndication) -> Sequence[ArrayLike]:
    return indication.outlines or [_corners(indication.box)]


def _corners(box: Box) -> ArrayLike:
    x, y, width, height = box
    return (x, y), (x + width, y), (x + width, y + height), (x, y + height)


def _filled(seam: Seam, outlines: Iterable[ArrayLike], *, at_once: bool = False) -> Mask:
    """Outlines of the original, in the seam's view. Filled `at_once`, one inside another is a hole in it."""
    mask = np.zeros(seam.picture.shape, np.uint8)
    polygons = [seam.view.from_source(each).round().astype(np.int32) for each in outlines]
    for some in [polygons] if at_once and polygons else [[each] for each in polygons]:
        cv2.fillPoly(mask, some, (1,))
    return mask.view(bool)


def _grown(mask: Mask) -> Mask:
    return cv2.dilate(mask.view(np.uint8), disc(_MARGIN)) > 0
