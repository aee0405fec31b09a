"""The stretches of a seam that were not seen. A film that has one is never clear."""

from collections.abc import Iterator

import numpy as np

from weldwatch.imaging.arrays import Mask
from weldwatch.inspection.bands import runs
from weldwatch.inspection.seam import LEAST_COVER, Seam
from weldwatch.inspection.tracking import LONGEST_BRIDGE, Track
from weldwatch.reasons import Reason, Why

# In widths of the bead.
_LONGEST_COVER = 0.25


def unseen_stretches(seam: Seam) -> Iterator[Reason]:
    strip = seam.strip
    if strip.is_on_a_pipe:
        yield Why.SMALL_PIPE()
    for track in strip.tracks:
        band = track.band(len(strip.film)) & strip.film
        # A mark that may be a flaw is still inspected, but it may also be lead.
        covered = np.count_nonzero(band & (seam.covered | strip.markers), axis=0) > LEAST_COVER * track.width
        yield from _stretches(seam, track, Why.NOT_FOLLOWED, track.on_metal & ~track.followed, LONGEST_BRIDGE)
        yield from _stretches(seam, track, Why.STRETCH_COVERED, covered, _LONGEST_COVER)


def _stretches(seam: Seam, track: Track, why: Why, columns: Mask, longest: float) -> Iterator[Reason]:
    for start, stop in runs(columns):
        if stop - start > longest * track.usual_width:
            ends = [(column, track.centre[column]) for column in (start, stop - 1)]
            (x1, y1), (x2, y2) = sorted(seam.in_original(seam.strip.view, np.array(ends)).tolist())
            yield why(x1=x1, y1=y1, x2=x2, y2=y2)
