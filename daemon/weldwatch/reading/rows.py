"""Reads the rows of lead on a film, whichever way up the film lies."""

from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from weldwatch.reading.lead import LIES, Glyph, Lead, Lie, Line
from weldwatch.reading.recogniser import UNKNOWN, Recogniser

# Turned writing can read well too, but hardly ever as these.
_ONLY_UPRIGHT = "45679FGLQ"
_LEAST_LEAD = 2
_DOUBTED = 0.75
_MOST_COLUMNS = 3000


class Letter(NamedTuple):
    text: str
    confidence: float
    x: float
    y: float


@dataclass(frozen=True)
class Row:
    letters: list[Letter]
    """In the order in which they are read."""
    height: float
    lie: Lie

    def parts(self, gap: float) -> list["Row"]:
        """Split wherever two letters are further apart than `gap`."""
        cuts = [index + 1 for index, (a, b) in enumerate(pairwise(self.letters)) if abs(b.x - a.x) > gap]
        return [replace(self, letters=self.letters[a:b]) for a, b in pairwise([0, *cuts, len(self.letters)]) if a < b]


def read_rows(lead: Lead, recogniser: Recogniser) -> list[Row]:
    found = sorted(lead.rows(), key=lambda row: -sum(map(_is_one_letter, row)))
    lines = [lead.line(glyphs) for glyphs in found]
    # A film that is covered in writing, or in something like it, must not hold up the queue.
    lines = lines[: np.searchsorted(np.cumsum([len(line.x) for line in lines]), _MOST_COLUMNS) + 1]
    lie, rows, is_sure = _lie_of(lines[:2], recogniser)
    rows += [read_line(line, lie, recogniser) for line in lines[len(rows) :]]
    rows = [_with_the_unread(row, glyphs) for row, glyphs in zip(rows, found, strict=False)]
    return rows if is_sure else [_doubted(row) for row in rows]


def read_line(line: Line, lie: Lie, recogniser: Recogniser) -> Row:
    line = line.turned(lie)
    read = recogniser.read(line.picture)
    return Row([Letter(text, sure, float(line.x[at]), float(line.y[at])) for text, sure, at in read], line.height, lie)


def _is_one_letter(glyph: Glyph) -> bool:
    return 0.3 < glyph.width / glyph.height < 0.95


def _lie_of(lines: list[Line], recogniser: Recogniser) -> tuple[Lie, list[Row], bool]:
    """Reads lines each way until one is plainly right. Gives that way, the rows read so far, and whether it is sure."""
    rows: dict[Lie, list[Row]] = {lie: [] for lie in LIES}
    scores = dict.fromkeys(LIES, 0)
    for line, lie in product(lines, LIES):
        rows[lie].append(read_line(line, lie, recogniser))
        sure = [
            each.text for row in rows[lie] for each in row.letters if each.confidence > 0.99 and each.text.isalnum()
        ]
        telling = sum(text in _ONLY_UPRIGHT for text in sure)
        if telling >= 3 and len(sure) >= 8:
            return lie, rows[lie], True
        scores[lie] = len(sure) + telling
    best, second, *_ = sorted(LIES, key=lambda lie: -scores[lie])
    if scores[best] - scores[second] >= _LEAST_LEAD:
        return best, rows[best], True
    return Lie(), rows[Lie()], False


def _doubted(row: Row) -> Row:
    """On its head, a 2 is a 5."""
    return replace(row, letters=[each._replace(confidence=min(each.confidence, _DOUBTED)) for each in row.letters])


def _with_the_unread(row: Row, glyphs: list[Glyph]) -> Row:
    """Marks each letter that the recogniser passed over, so that J-12 is never taken for J-1."""
    unread = [
        Letter(UNKNOWN, 0.0, glyph.x, glyph.y)
        for glyph in glyphs
        if glyph.height > 0.75 * row.height
        and (glyph.width > 0.3 * row.height or glyph.height < 1.15 * row.height)
        and all(abs(letter.x - glyph.x) > glyph.width / 2 + 0.3 * row.height for letter in row.letters)
    ]
    return replace(row, letters=sorted(row.letters + unread, key=lambda each: -each.x if row.lie.backwards else each.x))
