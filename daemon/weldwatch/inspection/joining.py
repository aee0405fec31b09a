"""Decides which pieces of outline are one flaw."""

from collections.abc import Sequence

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, components, disc
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX

_TOUCHING_MM = 1.2
# A line that comes and goes along the seam is one flaw across gaps up to this.
_GAP_ALONG_MM = 10.0
_GAP_ACROSS_MM = 0.5
# Likewise for a transverse crack, which steps sideways: across the seam, and along it.
_TRANSVERSE_GAP_MM = (3.0, 1.2)


def join(pieces: Sequence[Floats], sure: Sequence[bool], *, along_seam: bool) -> list[list[int]]:
    """The positions in `pieces` of each flaw's members.

    Pieces join when they nearly touch. With `along_seam`, they also join when they lie on one line, along the seam or
    across it, and are alike in strength. Doubtful pieces thus add up to a faint line, but do not lengthen a sure flaw
    or dilute it.
    """
    groups = _join(pieces, range(len(pieces)), [along_seam and each for each in sure])
    kept = [group for group in groups if any(sure[index] for index in group)]
    doubtful = [index for group in groups if group not in kept for index in group]
    return kept + _join(pieces, doubtful, [along_seam] * len(pieces))


def _join(pieces: Sequence[Floats], chosen: Sequence[int], reaches_far: Sequence[bool]) -> list[list[int]]:
    far = [index for index in chosen if reaches_far[index] and _runs_along(pieces[index], 2)]
    gap = np.ones((round(_GAP_ACROSS_MM / OUTLINE_MM_PER_PX), round(_GAP_ALONG_MM / OUTLINE_MM_PER_PX)), np.uint8)
    across = [index for index in chosen if reaches_far[index] and _runs_along(pieces[index][:, ::-1], 1.2)]
    across_gap = np.ones(np.round(np.array(_TRANSVERSE_GAP_MM) / OUTLINE_MM_PER_PX).astype(int), np.uint8)
    group_of = {index: index for index in chosen}
    for members, reach in (chosen, disc(_TOUCHING_MM / 2 / OUTLINE_MM_PER_PX)), (far, gap), (across, across_gap):
        if len(members) < 2:
            continue
        points = np.concatenate([pieces[index] for index in members])
        corner = points.min(axis=0)
        canvas = np.zeros(points.max(axis=0)[::-1] - corner[::-1] + 1, np.uint8)
        canvas[tuple((points - corner).T[::-1])] = 1
        _, labels = components(cv2.dilate(canvas, reach))
        first: dict[int, int] = {}
        for index in members:
            x, y = pieces[index][0] - corner
            old, new = group_of[index], group_of[first.setdefault(int(labels[y, x]), index)]
            group_of = {each: new if group == old else group for each, group in group_of.items()}
    groups: dict[int, list[int]] = {}
    for index, group in group_of.items():
        groups.setdefault(group, []).append(index)
    return list(groups.values())


def _runs_along(points: Floats, times: float) -> bool:
    return bool(np.ptp(points[:, 0]) > times * np.ptp(points[:, 1]))
