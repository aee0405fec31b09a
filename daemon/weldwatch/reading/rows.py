"""Reads the rows of lead on a film, whichever way up the film lies."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from weldwatch.reading.lead import LIES, Glyph, Lead, Lie, Line
from weldwatch.reading.recogniser import UNKNOWN, Recogniser

_SAMPLE_PX, _SAMPLE_GLYPHS = 160, 7
# In sure characters.
_CLEAR_LEAD = 2.5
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
    lie = _lie_of(found, lines, recogniser)
    rows, columns = [], 0
    for glyphs, line in zip(found, lines, strict=True):
        # A film that is covered in writing, or in something like it, must not hold up the queue.
        columns += line.picture.shape[1]
        if columns <= _MOST_COLUMNS:
            rows.append(_with_the_unread(read_line(line, lie, recogniser), glyphs))
    return rows


def read_line(line: Line, lie: Lie, recogniser: Recogniser) -> Row:
    line, letters = line.turned(lie), []
    for text, confidence, column in recogniser.read(line.picture):
        # A column at a letter's edge may belong to the next, far off on the film.
        x, y = (float(np.median(each[max(column - 4, 0) : column + 5])) for each in (line.x, line.y))
        letters.append(Letter(text, confidence, x, y))
    return Row(letters, line.height, lie)


def _is_one_letter(glyph: Glyph) -> bool:
    return 0.3 < glyph.width / glyph.height < 0.95


def _lie_of(rows: list[list[Glyph]], lines: list[Line], recogniser: Recogniser) -> Lie:
    """Tries the cleanest stretch of a row each way, and then that of the next, until one way is clearly best."""
    scores = np.zeros(len(LIES))
    for glyphs, line in zip(rows[:3], lines, strict=False):
        clean = np.convolve([_is_one_letter(glyph) for glyph in glyphs], np.hanning(_SAMPLE_GLYPHS + 2))[4:-4]
        middle = int(np.searchsorted(line.x, glyphs[int(clean.argmax())].x))
        start = max(min(middle - _SAMPLE_PX // 2, len(line.x) - _SAMPLE_PX), 0)
        for index, lie in enumerate(LIES):
            read = recogniser.read(line.window(start, _SAMPLE_PX).turned(lie).picture)
            sure = {each.text for each in read if each.confidence > 0.99}
            # Turned writing can read well too, but not throughout, nor as so many different characters.
            if len(sure) >= 5 and min(each.confidence for each in read) > 0.98 and len(sure & set("234567")) >= 2:
                return lie
            scores[index] += sum(each.confidence**16 - 0.3 for each in read if each.text.isalnum())
        if np.diff(np.sort(scores))[-1] > _CLEAR_LEAD:
            break
    # Most films lie the right way up.
    return LIES[int(np.argmax(scores + np.array([0.5, 0, 0, 0])))]


def _with_the_unread(row: Row, glyphs: list[Glyph]) -> Row:
    """Marks each letter that the recogniser passed over, so that J-12 is never taken for J-1."""
    unread = [
        Letter(UNKNOWN, 0.0, glyph.x, glyph.y)
        for glyph in glyphs
        if glyph.height > 0.75 * row.height
        and glyph.width > 0.3 * row.height
        and all(abs(letter.x - glyph.x) > glyph.width / 2 + 0.3 * row.height for letter in row.letters)
    ]
    return replace(row, letters=sorted(row.letters + unread, key=lambda each: -each.x if row.lie.backwards else each.x))
