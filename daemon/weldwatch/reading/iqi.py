"""Decides which combs of wires are IQIs, how many of their wires are seen, and whether their pitch gives a scale."""

from dataclasses import dataclass

import numpy as np

from weldwatch.reading.film import LevelFilm
from weldwatch.reading.tags import Tag
from weldwatch.reading.wires import Comb, find_combs

# Nominally 5. This is what it measures against the number belts on real films.
_PITCH_MM = 4.9
# It takes plain lines to make an IQI, of which the thickest of three is far plainer than the last.
# In the place where a known IQI must have a wire, less will do.
_SEEN_STRENGTH, _PLAIN_STRENGTH, _THICKEST_STRENGTH = 4.2, 4.5, 8.0
_FEWEST_TAGGED = 2


@dataclass(frozen=True)
class WireSet:
    comb: Comb
    tag: Tag | None

    @property
    def is_an_iqi(self) -> bool:
        """With no tag, a few lines may be scratches, letters, the film's end or the edges of a cassette's shadow."""
        untagged = 3 if self.comb.is_in_place and self.comb.strengths[0] >= _THICKEST_STRENGTH else 4
        return _plain_wires(self.comb) >= (_FEWEST_TAGGED if self.tag else untagged)

    @property
    def seen(self) -> int:
        """How many wires show, up to the thinnest that does."""
        seen = int(np.max(np.flatnonzero(self.comb.strengths >= _SEEN_STRENGTH) + 1, initial=0))
        return min(seen, len(self.tag.names)) if self.tag else seen

    @property
    def mm_per_px(self) -> float | None:
        """The level film's scale, roughly. None for a set that is known to be spaced otherwise."""
        return _PITCH_MM / self.comb.pitch if not self.tag or self.tag.has_usual_pitch else None

    @property
    def gives_a_scale(self) -> bool:
        """Whether it is of the make that has 5 mm from one wire's axis to the next.

        Others leave 5 mm or more between the wires, so their pitch shrinks as the wires get thinner.
        The old DIN sets were spaced up to 6 mm apart, however evenly.
        """
        gaps = np.abs(np.diff(self.comb.x))
        if len(gaps) < 3 + (self.tag is None) or not self.mm_per_px or (self.tag and "DIN" in self.tag.text):
            return False
        shrinking = -np.polyfit(np.arange(len(gaps)), gaps, 1)[0]
        return bool(np.ptp(gaps[:4]) < 0.075 * gaps.mean() and shrinking < 0.008 * gaps.mean())


def likely_combs(film: LevelFilm) -> list[Comb]:
    """The combs that a tag would make IQIs."""
    return [comb for comb in find_combs(film) if _plain_wires(comb) >= _FEWEST_TAGGED]


def _plain_wires(comb: Comb) -> int:
    return int(np.cumprod(comb.strengths >= _PLAIN_STRENGTH).sum())
