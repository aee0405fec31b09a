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


def group_pores(pores: list[Flaw]) -> list[tuple[str, list[Flaw]]]:
    """Each cluster, line or lone pore, with its ISO 6520 code."""
    groups = []
    for members in _neighbourhoods(pores):
        if len(members) >= _LEAST_GROUP:
            groups.append((ISO_PORE_LINE if _in_line(members) else ISO_PORE_CLUSTER, members))
        else:
            groups += [(ISO_ELONGATED_CAVITY if _elongated(pore) else Kind.PORE.iso_6520, [pore]) for pore in members]
    return groups


def _neighbourhoods(pores: list[Flaw]) -> list[list[Flaw]]:
    if not pores:
        return []
    centres = np.array([pore.proposal.points.mean(axis=0) for pore in pores]).round().astype(int)
    canvas = np.zeros(centres.max(axis=0)[::-1] + 1, np.uint8)
    for pore, (x, y) in zip(pores, centres.tolist(), strict=True):
        cv2.circle(canvas, (x, y), round((diameter(pore) + PORE_GROUP_GAP_MM / OUTLINE_MM_PER_PX) / 2), (1,), -1)
    labels = cv2.connectedComponents(canvas)[1]
    groups: dict[int, list[Flaw]] = {}
    for pore, (x, y) in zip(pores, centres.tolist(), strict=True):
        groups.setdefault(int(labels[y, x]), []).append(pore)
    return list(groups.values())


def _in_line(members: list[Flaw]) -> bool:
    centres = np.array([pore.proposal.points.mean(axis=0) for pore in members])
    centres -= centres.mean(axis=0)
    along, across = np.ptp(centres @ principal_axes(centres).T, axis=0)
    return bool(across < max(map(diameter, members)) and along > 4 * across)


def _elongated(pore: Flaw) -> bool:
    across = pore.proposal.axes[1]
    return bool(diameter(pore) > 3 * (np.ptp(across) + 1))
