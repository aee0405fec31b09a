"""Reads the rows of lead on a film, whichever way up the film lies."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from weldwatch.reading.lead import LIES, Glyph, Lead, Lie, Line
from weldwatch.reading.recogniser import UNKNOWN, Recogniser

# Confidences in one character.
SURE, _CERTAIN, _DOUBTED = 0.9, 0.99, 0.75
# Writing on its head can read well too, but hardly ever as these.
_ONLY_UPRIGHT = "45679AFGLNPQRTUVY"
# In certain characters.
_PLAIN, _PLAIN_AND_TELLING, _LEAST_LEAD, _LEAD_ON_ONE_LINE = 8, 3, 2, 5
_MOST_COLUMNS = 3000
# In heights of a letter.
_SHORT_ROW = 4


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
    found[2:] = filter(_may_be_writing, found[2:])
    lines = [lead.line(glyphs) for glyphs in found]
    # A film that is covered in writing, or in something like it, must not hold up the queue.
    lines = lines[: np.searchsorted(np.cumsum([len(line.x) for line in lines]), _MOST_COLUMNS) + 1]
    pieces = {piece: index for index, line in enumerate(lines) for piece in line.pieces()}
    cleanest = sorted(pieces, key=lambda piece: -_clean_letters(piece, found[pieces[piece]]))
    read_once = cache(partial(read_line, recogniser=recogniser))

    def read(lie: Lie, some: Iterable[Line]) -> list[Row]:
        return list(pool.map(read_once, some, repeat(lie)))

    lie, is_sure = _lie_of(cleanest, read)
    rows = [Row([], line.height, lie) for line in lines]
    for index, part in zip(pieces.values(), read(lie, pieces), strict=True):
        rows[index].letters.extend(part.letters)
    rows = [
        _with_the_unread(_wary_of_tags(_or_half_turned(row, line, glyphs, recogniser), glyphs), glyphs)
        for row, line, glyphs in zip(rows, lines, found, strict=False)
    ]
    return rows if is_sure else [_doubted(row) for row in rows]


def read_line(line: Line, lie: Lie, recogniser: Recogniser) -> Row:
    line = line.turned(lie)
    read = recogniser.read(line.picture)
    return Row([Letter(text, sure, float(line.x[at]), float(line.y[at])) for text, sure, at in read], line.height, lie)


def _may_be_writing(glyphs: list[Glyph]) -> bool:
    """A short row with not one clean letter is a step wedge, a glare or a bit of a label."""
    length = sum(glyph.width / glyph.height for glyph in glyphs)
    return length > _SHORT_ROW or any(glyph.is_one_letter or glyph.has_a_bar for glyph in glyphs)


def _clean_letters(line: Line, glyphs: list[Glyph]) -> int:
    return sum(glyph.is_one_letter and line.x[0] < glyph.x < line.x[-1] for glyph in glyphs)


def _lie_of(lines: list[Line], read: Callable[[Lie, list[Line]], list[Row]]) -> tuple[Lie, bool]:
    """Reads each way until one is plainly right. Gives that way, and whether it is sure."""
    if any(map(_is_plainly_right, read(Lie(), lines[:2]))):
        return Lie(), True
    # The first line nearly always settles it, so others are read every way only if it does not.
    for tried, least_lead in (lines[:1], _LEAD_ON_ONE_LINE), (lines[:3], _LEAST_LEAD):
        scores: dict[Lie, int] = {}
        untried = list(LIES)
        while untried:
            lie = untried.pop(0)
            if any(map(_is_plainly_right, rows := read(lie, tried))):
                return lie, True
            certain = [text for row in rows for text in row.read_with(_CERTAIN)]
            scores[lie] = len(certain) + sum(text in _ONLY_UPRIGHT for text in certain)
            if scores[lie] > 2 * len(tried):
                # Writing that only stands on its head is half legible. Writing that runs backwards is not.
                untried.sort(key=Lie(lie.backwards, not lie.head_down).__ne__)
        best, second, *_ = sorted(LIES, key=lambda lie: -scores[lie])
        if scores[best] - scores[second] >= least_lead:
            return best, True
    return Lie(), False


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
