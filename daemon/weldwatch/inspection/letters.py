"""Tells tungsten from a lead letter that reaches into the inspected region, where the locator has missed it."""

import cv2
import numpy as np

from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.inspection.seam import Seam

# Tungsten falls into the pool, and letters are laid beside the weld.
_NEAR_A_TOE, _ON_THE_BEAD = 0.5, 0.75
_LEAST_LETTER_MM = 5.0
_AROUND_PX = 200
_LEAST_GRAINS, _AS_LIGHT = 4, 0.9


def is_a_letter(seam: Seam, proposal: Proposal, off_middle: float) -> bool:
    """Whether it is part of a light shape near a toe that is lead.

    Such a shape leaves the inspected region, or stands between two letters as a hyphen does. Or it is as tall as a
    letter, and does not lie by itself on the bead as a lump of metal would.
    """
    if proposal.family not in (Family.TUNGSTEN, Family.HOLE) or off_middle <= _NEAR_A_TOE:
        return False
    x, y = proposal.points.T
    around = np.s_[:, max(x.min() - _AROUND_PX, 0) : x.max() + _AROUND_PX]
    # The bead and a thicker wall are light too, but they go on along the seam.
    lighter = seam.picture[around] - np.median(seam.picture[around], axis=1, keepdims=True)
    own = y, x - around[1].start
    height = np.median(lighter[own])
    if height < _LEAST_GRAINS * np.median(seam.grain[y, x]):
        return False
    _, labels, stats, centres = cv2.connectedComponentsWithStats((lighter > height / 2).astype(np.uint8))
    is_tall = stats[:, cv2.CC_STAT_HEIGHT] * OUTLINE_MM_PER_PX > _LEAST_LETTER_MM
    shapes = np.setdiff1d(labels[own], [0])
    whole = np.isin(labels, shapes)
    if not seam.inspected[around][whole].all():
        return True
    rows = whole.any(axis=1)
    as_light = np.setdiff1d(labels[rows][lighter[rows] > _AS_LIGHT * height], shapes)
    if is_tall[shapes].any():
        return bool(as_light.size or seam.bead[around][whole].mean() < _ON_THE_BEAD)
    sides = np.sign(centres[as_light[is_tall[as_light]], 0] - own[1].mean())
    return {-1, 1} <= set(sides.tolist())
