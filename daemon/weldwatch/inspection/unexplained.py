"""The net for the unknown. It is a rule and no network, so it also catches what no simulator ever drew."""

from collections.abc import Iterator, Sequence
from itertools import chain

import cv2
import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Mask, blur, components, disc, hysteresis
from weldwatch.imaging.cells import CELL_PX
from weldwatch.imaging.departure import Departure, spread
from weldwatch.inspection.bands import depth
from weldwatch.inspection.evidence import off_middle
from weldwatch.inspection.judging import Flaw
from weldwatch.inspection.letters import is_a_letter
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.sharp_spots import LEAST_CELLS, sharp_spots, without_wires

# How far a place must depart from the rest of its seam: in the bead's own roughness, and in the seam's contrast.
_ROUGHNESSES, _SPOT_ROUGHNESSES, _CONTRASTS = 7.0, 28.0, 2.0
_TROUGH_CONTRASTS = 1.6
# Sound welds pile metal up more often than they lack it, and twice as high where two beads overlap.
_LIGHT_ALLOWANCE = 2.2
# Wires, scratches and dust are thinner than this.
_THINNEST = np.ones((3, 3), np.uint8)
_EXPLAINED = 0.25


def unexplained(seam: Seam, flaws: Sequence[Flaw]) -> Iterator[Flaw]:
    """Whatever stands out from the rest of the seam, dark or light, and is none of `flaws`."""
    departure = seam.departure
    inspected = seam.inspected[::CELL_PX, ::CELL_PX]
    bead = departure.bead & inspected
    known: Floats = np.zeros(bead.shape, np.uint8)
    for flaw in flaws:
        known[tuple((flaw.proposal.points // CELL_PX).T[::-1])] = 1
    known = cv2.dilate(known, disc(2))
    inside = depth(bead) > departure.bead_px / 8
    for region, excess in chain(_departing(departure, bead, inside), sharp_spots(seam, inspected, inside)):
        if known[region].mean() < _EXPLAINED:
            points = _pixels_of(region)
            known[region], proposal = 1, Proposal(Family.HOLE, points, np.ones(len(points)))
            if not is_a_letter(seam, proposal, off_middle(*seam.across(points))):
                yield Flaw(Kind.OTHER, excess**2 / (1 + excess**2), proposal)


def _departing(departure: Departure, bead: Mask, inside: Mask) -> Iterator[tuple[Mask, float]]:
    """The cells of each place on the bead that departs too far, and how far."""
    for excess in _excesses(departure, bead):
        # Toes wander, so it takes a sharp spot to show a flaw there.
        counted = np.where(inside, excess, np.minimum(excess, 1))
        count, labels = components(hysteresis(counted, 0.6, 1))
        for region in (labels == label for label in range(1, count)):
            if np.count_nonzero(region) >= LEAST_CELLS:
                yield region, float(counted[region].max())


def _excesses(departure: Departure, bead: Mask) -> Iterator[Floats]:
    """For what is dark, what is light and long grooves: how far each cell departs, as a multiple of what is allowed."""
    broad, widest_spot = blur(departure.from_usual, 0.5), round(departure.bead_px / 3) | 1
    # A bead that swells and sinks is still smooth from close by, so a spot is also compared with its surroundings.
    fine_roughness = spread((broad - blur(broad, widest_spot / 4))[bead])
    # The gap between two thick wires would pass for a dark spot.
    for darkness in -without_wires(broad), broad / _LIGHT_ALLOWANCE:
        spots = cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, np.ones((widest_spot,) * 2, np.uint8))
        excess = np.maximum(
            darkness / max(_ROUGHNESSES * departure.roughness, _CONTRASTS * departure.contrast),
            spots / max(_SPOT_ROUGHNESSES * fine_roughness, _CONTRASTS * departure.contrast),
        )
        yield cv2.morphologyEx(excess, cv2.MORPH_OPEN, _THINNEST) * bead
    # A groove that runs on and on departs from nothing along the seam, so it is compared with the metal on both sides.
    across, along = np.ones((round(departure.bead_px / 2) | 1, 1)), np.ones((1, round(departure.bead_px) | 1))
    troughs = cv2.morphologyEx(cv2.blur(departure.levels, (5, 1)), cv2.MORPH_BLACKHAT, across)
    yield cv2.morphologyEx(troughs, cv2.MORPH_OPEN, along) * bead / (_TROUGH_CONTRASTS * departure.contrast)


def _pixels_of(cells: Mask) -> Floats:
    within = np.argwhere(np.ones((CELL_PX, CELL_PX)))
    points: Floats = (np.argwhere(cells)[:, None, ::-1] * CELL_PX + within).reshape(-1, 2)
    return points
