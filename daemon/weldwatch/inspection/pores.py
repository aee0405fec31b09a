"""Sizes pores, and groups them as an inspector counts them."""

import cv2
import numpy as np

from weldwatch.domain import ISO_ELONGATED_CAVITY, ISO_PORE_CLUSTER, ISO_PORE_LINE, PORE_GROUP_GAP_MM, Kind
from weldwatch.imaging.arrays import Floats, Mask
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.inspection.judging import Flaw
from weldwatch.inspection.proposals import principal_axes
from weldwatch.inspection.shape import mask_of

_LEAST_GROUP = 4


def diameter(pore: Flaw) -> float:
    """The long axis of its body, in the seam's pixels. A tail under half as wide as the body does not count."""
    points = pore.proposal.points
    inset = _distance_to_outside(np.pad(mask_of(points), 1))
    reach = inset.max() / 2
    x, y = (points - points.min(axis=0) + 1).T
    body = points[_distance_to_outside(inset <= reach)[y, x] <= reach]
    return float(np.ptp(body @ principal_axes(body - body.mean(axis=0))[0])) + 1


def _distance_to_outside(mask: Mask) -> Floats:
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5)


def group_pores(pores: dict[Flaw, float]) -> list[tuple[str, list[Flaw]]]:
    """Each cluster, line or lone pore, with its ISO 6520 code. `pores` gives each one's diameter."""
    groups = []
    for members in _neighbourhoods(pores):
        if len(members) >= _LEAST_GROUP:
            is_line = _in_line(members, max(pores[each] for each in members))
            groups.append((ISO_PORE_LINE if is_line else ISO_PORE_CLUSTER, members))
        else:
            groups += [(_lone_code(pore, pores[pore]), [pore]) for pore in members]
    return groups


def _neighbourhoods(pores: dict[Flaw, float]) -> list[list[Flaw]]:
    if not pores:
        return []
    centres = np.array([pore.proposal.points.mean(axis=0) for pore in pores]).round().astype(int)
    canvas = np.zeros(centres.max(axis=0)[::-1] + 1, np.uint8)
    for pore, (x, y) in zip(pores, centres.tolist(), strict=True):
        cv2.circle(canvas, (x, y), round((pores[pore] + PORE_GROUP_GAP_MM / OUTLINE_MM_PER_PX) / 2), (1,), -1)
    labels = cv2.connectedComponents(canvas)[1]
    groups: dict[int, list[Flaw]] = {}
    for pore, (x, y) in zip(pores, centres.tolist(), strict=True):
        groups.setdefault(int(labels[y, x]), []).append(pore)
    return list(groups.values())


def _in_line(members: list[Flaw], largest: float) -> bool:
    centres = np.array([pore.proposal.points.mean(axis=0) for pore in members])
    centres -= centres.mean(axis=0)
    along, across = np.ptp(centres @ principal_axes(centres).T, axis=0)
    return bool(across < largest and along > 4 * across)


def _lone_code(pore: Flaw, length: float) -> str:
    is_elongated = length > 3 * (np.ptp(pore.proposal.axes[1]) + 1)
    return ISO_ELONGATED_CAVITY if is_elongated else Kind.PORE.iso_6520
