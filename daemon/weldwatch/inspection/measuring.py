"""From judged flaws to indications, in the pixels of the original."""

import cv2
import numpy as np

from weldwatch.domain import Box, Indication, Kind, Polygon
from weldwatch.imaging.arrays import Floats, Mask
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.inspection.judging import Flaw
from weldwatch.inspection.pores import diameter, group_pores
from weldwatch.inspection.proposals import principal_axes
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.shape import mask_of, shape_at

# With no scale, a pore cannot be shown to be small. It counts when it is this sure, or plainly not small.
_CONFIDENT, _GUESS_MARGIN = 0.93, 1.8


def measure(seam: Seam, flaws: list[Flaw], mm_per_px: float | None, relevant_pore_mm: float) -> list[Indication]:
    """Groups and sizes flaws. The indications are not numbered yet."""
    groups = [(flaw.kind.iso_6520, [flaw]) for flaw in flaws if flaw.kind is not Kind.PORE]
    pores = {flaw: diameter(flaw) for flaw in flaws if flaw.kind is Kind.PORE}
    groups += group_pores(pores)
    return [_indication(seam, code, members, pores, mm_per_px, relevant_pore_mm) for code, members in groups]


def polygons(seam: Seam, mask: Mask, corner: Floats, tolerance: float) -> tuple[Polygon, ...]:
    """The outlines of a mask whose first pixel is at `corner` of the seam's view."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    outlines = (
        seam.in_original(seam.view, cv2.approxPolyDP(contour, tolerance, True)[:, 0] + corner) for contour in contours
    )
    return tuple(tuple((x, y) for x, y in outline.tolist()) for outline in outlines)


def _indication(
    seam: Seam, code: str, members: list[Flaw], pores: dict[Flaw, float], mm_per_px: float | None, relevant_mm: float
) -> Indication:
    kind, step = members[0].kind, seam.view.step
    points = np.concatenate([flaw.proposal.points for flaw in members])
    corner = points.min(axis=0)
    centred = points - points.mean(axis=0)
    along, across = principal_axes(centred) @ centred.T
    length, width = float(np.ptp(along)) + 1, float(np.ptp(across)) + 1
    confidence = max(flaw.confidence for flaw in members)
    largest_pore = None
    if members[0].proposal.is_line and kind is not Kind.PORE:
        width = min(width, members[0].proposal.width_px)
    elif kind is Kind.PORE:
        largest_pore = max(pores[each] for each in members) * step
        if len(members) == 1:
            length, width = largest_pore / step, min(width, largest_pore / step)
    relevant = True
    if kind.is_minor_when_small and len(members) == 1:
        if mm_per_px:
            relevant = round(length * step * mm_per_px, 2) >= relevant_mm
        else:
            # Doubtful pores are common on rough beads, and doubtful tungsten is not.
            margin = _GUESS_MARGIN if kind is Kind.PORE else 1
            relevant = confidence >= _CONFIDENT or length * OUTLINE_MM_PER_PX >= margin * relevant_mm
    rims = cv2.convexHull(points.astype(np.int32)) + 0.49 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    return Indication(
        number=0,
        kind=kind,
        iso_6520=code,
        confidence=round(min(confidence, 0.999), 3),
        relevant=relevant,
        box=Box(*cv2.boundingRect(seam.in_original(seam.view, rims.reshape(-1, 2)))),
        outlines=polygons(seam, mask_of(points), corner, 0.6),
        length_px=round(length * step, 2),
        width_px=round(width * step, 2),
        area_px=round(len(points) * step**2, 1),
        largest_pore_px=largest_pore and round(largest_pore, 2),
        along_px=round(float(corner[0]) * step, 1),
        across_px=round(seam.across(points)[0] * step, 1),
        mm_per_px=mm_per_px,
        shape=shape_at(points, seam.picture),
        # The shape of one member says nothing against a group of pores.
        first_kind=members[0].first_kind if len(members) == 1 else None,
        second_kind=members[0].second_kind if len(members) == 1 else None,
    )
