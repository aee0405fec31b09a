"""How light and how grainy a weld is, so that a change in a lab's films can be seen."""

import numpy as np

from weldwatch.domain import Tone
from weldwatch.inspection.seam import Seam


def tone_of(seam: Seam) -> Tone:
    strip, bead = seam.strip, seam.bead[::8, ::8]
    level, grain = (float(np.median(each[::8, ::8][bead])) if bead.any() else 0 for each in (seam.picture, seam.grain))
    step, percent = (strip.white - strip.black) / 255, 100 / np.iinfo(seam.original.dtype).max
    return Tone(grey=round((strip.black + level * step) * percent, 3), grain=round(grain * abs(step) * percent, 5))
