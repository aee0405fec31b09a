"""The numbers on a film that could be marks of its belt."""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

from weldwatch.reading.lead import Lead
from weldwatch.reading.lie import Lie
from weldwatch.reading.plates import Plate
from weldwatch.reading.recogniser import Recogniser
from weldwatch.reading.rows import SURE, Row

STEP = 5
"""Nearly all belts count in fives."""
_LONGEST_BELT, _DAYS = 500, 31
# Which of the characters that follow each other may make a number. Three digits may have a stray one among them.
_PICKS = (0,), (0, 1), (0, 1, 2), (0, 2, 3), (0, 1, 3)
_LEAST_CONFIDENCE = 0.4
# In heights of a digit.
_WIDEST_PITCH, _LEAST_CLEARANCE, _OUT_OF_LINE = 1.9, 1.2, 0.3
_MOST_PLATES = 12


class Mark(NamedTuple):
    number: int
    x: float
    y: float
    height: float
    confidence: float
    clear_before: bool
    clear_after: bool
    """Whether no other letter is close by on that side."""
    pitch: float = 0.0
    """From one digit to the next, where it is known."""

    @property
    def weight(self) -> float:
        """What it adds to a run: one for each clear side and each digit that the run does not fix."""
        # Dates are full of small numbers.
        digits = len(str(self.number)) - 1 - 2 * (self.number <= _DAYS and not self.stands_alone)
        return (digits + self.clear_before + self.clear_after) * self.confidence

    @property
    def stands_alone(self) -> bool:
        return self.clear_before and self.clear_after and self.confidence > SURE

    def is_the_end_of(self, other: "Mark") -> bool:
        is_there = abs(self.x - other.x) < _WIDEST_PITCH * self.height and abs(self.y - other.y) < self.height
        return is_there and self.number < other.number < _LONGEST_BELT and str(other.number).endswith(str(self.number))


def marks_in(row: Row, lead: Lead) -> Iterator[Mark]:
    """Any digits that follow each other closely, if they stand alone or make a multiple of five."""
    letters, height = row.letters, row.height
    forwards = -height if row.lie.backwards else height
    gaps = [math.inf, *((b.x - a.x) / forwards for a, b in pairwise(letters)), math.inf]
    for start, picks in product(range(len(letters)), _PICKS):
        if (stop := start + picks[-1] + 1) > len(letters) or not letters[start].text.isdigit():
            continue
        own = [letters[start + pick] for pick in picks]
        text, first, last = "".join(each.text for each in own), own[0], own[-1]
        widest = max(((b.x - a.x) / forwards for a, b in pairwise(own)), default=0)
        confidence = min(each.confidence for each in own) * len(own) / (stop - start)
        if not text.isdigit() or text != str(int(text)) or widest > _WIDEST_PITCH or confidence < _LEAST_CONFIDENCE:
            continue
        clearance = max(1.5 * widest, _LEAST_CLEARANCE) if widest else _WIDEST_PITCH
        if int(text) % STEP and min(gaps[start], gaps[stop]) <= clearance:
            continue
        before, after = (
            gap > clearance and lead.has_room((end.x, end.y), way, clearance - 0.2)
            for gap, end, way in ((gaps[start], first, -forwards), (gaps[stop], last, forwards))
        )
        pitch = abs(last.x - first.x) / max(len(own) - 1, 1)
        mark = Mark(int(text), (first.x + last.x) / 2, (first.y + last.y) / 2, height, confidence, before, after, pitch)
        if _is_an_arrow_and_zero(mark, lead):
            mark = mark._replace(number=0, x=last.x, y=last.y, pitch=0)
        if mark.stands_alone or (mark.number % STEP == 0 and mark.number < _LONGEST_BELT):
            yield mark


def _is_an_arrow_and_zero(mark: Mark, lead: Lead) -> bool:
    """The arrow at a belt's 0 reads as a 1, but stands out of line with it."""
    if mark.number != 10 or not mark.stands_alone:
        return False
    near = [glyph.y for glyph in lead.glyphs if math.dist((glyph.x, glyph.y), (mark.x, mark.y)) < mark.height]
    return len(near) == 2 and abs(near[0] - near[1]) > _OUT_OF_LINE * mark.height


def marks_on(plates: list[Plate], lie: Lie, recogniser: Recogniser) -> Iterator[Mark]:
    for plate in plates[:_MOST_PLATES]:
        read = recogniser.read(lie.turned(plate.face))
        if (text := "".join(each.text for each in read)).isdigit():
            yield Mark(int(text), plate.x, plate.y, plate.height, min(each.confidence for each in read), True, True)
