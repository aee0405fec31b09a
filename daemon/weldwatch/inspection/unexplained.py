"""The net for the unknown. It is a rule and no network, so it also catches what no simulator ever drew."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, blur, components, disc, hysteresis
from weldwatch.imaging.departure import BEAD_PX, spread
from weldwatch.inspection.bands import depth
from weldwatch.inspection.judging import Flaw
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.inspection.survey import Survey

# How far a place must depart from the rest of its seam: in the bead's own roughness, and in the seam's contrast.
_ROUGHNESSES, _SPOT_ROUGHNESSES, _CONTRASTS = 7.0, 28.0, 2.0
# Sound welds pile metal up more often than they lack it.
_LIGHT_ALLOWANCE = 1.6
_WIDEST_SPOT_PX = BEAD_PX // 3
# Wires, scratches and dust are thinner than this.
_THINNEST = np.ones((3, 3), np.uint8)
_LEAST_PIXELS = 12
_EXPLAINED = 0.25


def unexplained(survey: Survey, flaws: Sequence[Flaw]) -> Iterator[Flaw]:
    """Whatever stands out from the rest of the bead, dark or light, and is none of `flaws`."""
    known: Floats = np.zeros(survey.bead.shape, np.uint8)
    for flaw in flaws:
        known[tuple(survey.places(flaw.proposal.points).T[::-1])] = 1
    known = cv2.dilate(known, disc(2))
    inside = depth(survey.bead) > BEAD_PX / 8
    for excess in _excesses(survey):
        # Toes wander, so what departs only there is no flaw.
        count, labels = components(hysteresis(np.where(inside, excess, np.minimum(excess, 1)), 0.6, 1))
        for region in (labels == label for label in range(1, count)):
            is_new = np.count_nonzero(region) >= _LEAST_PIXELS and known[region].mean() < _EXPLAINED
            if is_new and len(points := survey.seam_points(region, 0.5)):
                peak = float(excess[region].max())
                yield Flaw(Kind.OTHER, peak**2 / (1 + peak**2), Proposal(Family.AREA, points, np.ones(len(points))))


def _excesses(survey: Survey) -> Iterator[Floats]:
    """For the dark and for the light, how far each pixel departs, as a multiple of what is allowed."""
    departure = survey.departure
    broad = blur(departure.from_usual, 0.5)
    # A bead that swells and sinks is still smooth from close by, so a spot is also compared with its surroundings.
    fine_roughness = spread((broad - blur(broad, _WIDEST_SPOT_PX / 4))[survey.bead])
    for darkness in -broad, broad / _LIGHT_ALLOWANCE:
        spots = cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, np.ones((_WIDEST_SPOT_PX | 1,) * 2, np.uint8))
        excess = np.maximum(
            darkness / max(_ROUGHNESSES * departure.roughness, _CONTRASTS * departure.contrast),
            spots / max(_SPOT_ROUGHNESSES * fine_roughness, _CONTRASTS * departure.contrast),
        )
        yield cv2.morphologyEx(excess, cv2.MORPH_OPEN, _THINNEST) * survey.bead
