"""Reads the rows of lead on a film, whichever way up the film lies."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from weldwatch.reading.lead import LIES, Glyph, Lead, Lie, Line
from weldwatch.reading.recogniser import UNKNOWN, Recogniser

# Confidences in one character.
SURE, _CERTAIN, _DOUBTED = 0.9, 0.99, 0.75
# Turned writing can read well too, but hardly ever as these.
_ONLY_UPRIGHT = "45679FGLQ"
# In certain characters.
_PLAIN, _PLAIN_AND_TELLING, _LEAST_LEAD, _LEAD_ON_ONE_LINE = 8, 3, 2, 5
_MOST_COLUMNS = 3000


class Letter(NamedTuple):
    text: str
    confidence: float
    x: float
    y: float

    def doubted(self) -> "Letter":
        return self._replace(confidence=min(self.confidence, _DOUBTED))


@dataclass(frozen=True)
class Row:
    letters: list[Letter]
    """In the order in which they are read."""
    height: float
    lie: Lie

    def read_with(self, confidence: float) -> list[str]:
        """The capitals and digits of which the recogniser is surer than this."""
        return [each.text for each in self.letters if each.confidence > confidence and each.text.isalnum()]

    def parts(self, gap: float) -> list["Row"]:
        """Split wherever two letters are further apart than `gap`."""
        cuts = [index + 1 for index, (a, b) in enumerate(pairwise(self.letters)) if abs(b.x - a.x) > gap]
        return [replace(self, letters=self.letters[a:b]) for a, b in pairwise([0, *cuts, len(self.letters)]) if a < b]


def read_rows(lead: Lead, recogniser: Recogniser, pool: Executor) -> list[Row]:
    """The fullest row comes first."""
    found = sorted(lead.rows(), key=lambda row: -sum(glyph.is_one_letter for glyph in row))
    lines = [lead.line(glyphs) for glyphs in found]
    # A film that is covered in writing, or in something like it, must not hold up the queue.
    lines = lines[: np.searchsorted(np.cumsum([len(line.x) for line in lines]), _MOST_COLUMNS) + 1]
    lie, rows, is_sure = _lie_of(lines[:2], recogniser, pool)
    rows += pool.map(lambda line: read_line(line, lie, recogniser), lines[2:])
    rows = [
        _with_the_unread(_wary_of_tags(_or_half_turned(row, line, glyphs, recogniser), glyphs), glyphs)
        for row, line, glyphs in zip(rows, lines, found, strict=False)
    ]
    return rows if is_sure else [_doubted(row) for row in rows]


def read_line(line: Line, lie: Lie, recogniser: Recogniser) -> Row:
    line = line.turned(lie)
    read = recogniser.read(line.picture)
    return Row([Letter(text, sure, float(line.x[at]), float(line.y[at])) for text, sure, at in read], line.height, lie)


def _lie_of(lines: list[Line], recogniser: Recogniser, pool: Executor) -> tuple[Lie, list[Row], bool]:
    """Reads lines each way until one is plainly right. Gives that way, its rows, and whether it is sure."""

    @cache
    def read(lie: Lie, index: int) -> Row:
        return read_line(lines[index], lie, recogniser)

    def rows(lie: Lie, count: int = len(lines)) -> list[Row]:
        return list(pool.map(partial(read, lie), range(count)))

    if any(map(_is_plainly_right, rows(Lie()))):
        return Lie(), rows(Lie()), True
    # The fullest line nearly always settles it, so the other is read every way only if it does not.
    for count in range(1, len(lines) + 1):
        scores: dict[Lie, int] = {}
        untried = list(LIES)
        while untried:
            lie = untried.pop(0)
            if any(map(_is_plainly_right, tried := rows(lie, count))):
                return lie, rows(lie), True
            certain = [text for row in tried for text in row.read_with(_CERTAIN)]
            scores[lie] = len(certain) + sum(text in _ONLY_UPRIGHT for text in certain)
            if scores[lie] > 2 * count:
                # Writing that only stands on its head is half legible. Writing that runs backwards is not.
                untried.sort(key=Lie(lie.backwards, not lie.head_down).__ne__)
        best, second, *_ = sorted(LIES, key=lambda lie: -scores[lie])
        if scores[best] - scores[second] >= (_LEAST_LEAD if count == len(lines) else _LEAD_ON_ONE_LINE):
            return best, rows(best), True
    return Lie(), rows(Lie()), False


def _is_plainly_right(row: Row) -> bool:
    """On their heads, a 2 can pass for a 5 and a spoilt 6 for a 9, but not among clean letters."""
    certain = row.read_with(_CERTAIN)
    is_clean = len(certain) >= max(_PLAIN, 0.6 * len(row.read_with(0)))
    return is_clean and sum(text in _ONLY_UPRIGHT for text in certain) >= _PLAIN_AND_TELLING


def _or_half_turned(row: Row, line: Line, glyphs: list[Glyph], recogniser: Recogniser) -> Row:
    """A belt may have been wound on upside down. Then its clean letters read badly one way, and well the other."""
    clean = sum(glyph.is_one_letter for glyph in glyphs)
    if clean < max(5, 0.7 * len(glyphs)) or len(row.read_with(SURE)) >= 0.7 * clean:
        return row
    turned = read_line(line, Lie(not row.lie.backwards, not row.lie.head_down), recogniser)
    least = max(0.8 * clean, len(row.read_with(_CERTAIN)) + _LEAST_LEAD + 1)
    return turned if len(turned.read_with(_CERTAIN)) >= least else row


def _doubted(row: Row) -> Row:
    """A row that may stand on its head, where a 2 is a 5."""
    return replace(row, letters=[each.doubted() for each in row.letters])


def _wary_of_tags(row: Row, glyphs: list[Glyph]) -> Row:
    """Where an IQI's tag lies over a name, the two can make a character that is in neither."""
    tags = [glyph for glyph in glyphs if glyph.has_a_bar]
    return replace(
        row,
        letters=[
            each.doubted() if any(abs(each.x - tag.x) < tag.width / 2 for tag in tags) else each for each in row.letters
        ],
    )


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
