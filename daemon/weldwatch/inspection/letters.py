"""Tells tungsten from a lead letter that reaches into the inspected region, where the locator has missed it."""

import numpy as np

from weldwatch.imaging.arrays import components
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.inspection.seam import Seam

# Tungsten falls into the pool, and letters are laid beside the weld.
_NEAR_A_TOE = 0.5
_LEAST_LETTER_MM = 5.0
_AROUND_PX = 160
_LEAST_GRAINS = 4


def is_a_letter(seam: Seam, proposal: Proposal, off_middle: float) -> bool:
    """Whether it is part of a light shape near a toe that is as large as a letter, or leaves the inspected region."""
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
    labels = components(lighter > height / 2)[1]
    shape = np.isin(labels, np.setdiff1d(labels[own], [0]))
    is_large = np.ptp(np.argwhere(shape), axis=0).max() * OUTLINE_MM_PER_PX > _LEAST_LETTER_MM
    is_dense = proposal.family is Family.TUNGSTEN
    return bool((is_dense and is_large) or not seam.inspected[around][shape].all())
