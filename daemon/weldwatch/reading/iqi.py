"""Decides which combs of wires are IQIs, how many of their wires are seen, and whether their pitch gives a scale."""

from dataclasses import dataclass

import numpy as np

from weldwatch.reading.lead import Lead
from weldwatch.reading.recogniser import Recogniser
from weldwatch.reading.rows import Row
from weldwatch.reading.tags import Tag, tag_of
from weldwatch.reading.wires import Comb

# Nominally 5. This is what it measures against the number belts on real films.
_PITCH_MM = 4.9
# The thickest of three wires that show is far plainer than the last.
_SEEN_STRENGTH, _THICKEST_STRENGTH = 4.5, 8.0


@dataclass(frozen=True)
class WireSet:
    comb: Comb
    tag: Tag | None

    @property
    def seen(self) -> int:
        """How many wires show, up to the first that does not."""
        plain = int(np.cumprod(self.comb.strengths >= _SEEN_STRENGTH).sum())
        return min(plain, len(self.tag.names)) if self.tag else plain

    @property
    def mm_per_px(self) -> float | None:
        """The level film's scale, roughly. None for a set that is known to be spaced otherwise."""
        return _PITCH_MM / self.comb.pitch if not self.tag or self.tag.has_usual_pitch else None

    @property
    def gives_a_scale(self) -> bool:
        """Whether it is of the make that has 5 mm from one wire's axis to the next.

        Others leave 5 mm or more between the wires, so their pitch shrinks as the wires get thinner.
        """
        gaps = np.abs(np.diff(self.comb.x))
        if len(gaps) < 3 + (self.tag is None) or not self.mm_per_px:
            return False
        shrinking = -np.polyfit(np.arange(len(gaps)), gaps, 1)[0]
        return bool(np.ptp(gaps[:4]) < 0.075 * gaps.mean() and shrinking < 0.008 * gaps.mean())


def wire_sets(combs: list[Comb], rows: list[Row], lead: Lead, recogniser: Recogniser) -> list[WireSet]:
    """The combs that are IQIs."""
    sets = (WireSet(comb, tag_of(comb, rows, lead, recogniser)) for comb in combs)
    return [each for each in sets if each.seen >= _fewest_wires(each)]


def _fewest_wires(wires: WireSet) -> int:
    """With no tag, a few lines may be scratches, letters, the film's end or the edges of a cassette's shadow."""
    if wires.tag:
        return 2
    return 3 if wires.comb.is_in_place and wires.comb.strengths[0] >= _THICKEST_STRENGTH else 4
