"""Reads the rows of lead on a film, whichever way up the film lies."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise, product
from statistics import median
from typing import NamedTuple

import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.reading.lead import Glyph, Lead, Line
from weldwatch.reading.lie import LIES, Lie, plausible, votes
from weldwatch.reading.recogniser import UNKNOWN, Recogniser

# Confidences in one character.
SURE, _CERTAIN, _DOUBTED = 0.9, 0.99, 0.75
# Writing on its head can read well too, but hardly ever as these.
_ONLY_UPRIGHT = "45679AFGLNPQRTUVY"
# In certain characters.
_PLAIN, _PLAIN_AND_TELLING, _LEAST_LEAD = 8, 3, 3
# A film that is covered in writing, or in something like it, must not hold up the queue.
_MOST_COLUMNS, _TRIED_COLUMNS = 3000, 200
# In heights of a letter.
_SHORT_ROW, _SMALL_ROW = 4, 0.6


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
    shaped = [(glyphs, votes(lead.shapes(glyphs))) for glyphs in found]
    shaped[2:] = (each for each in shaped[2:] if _may_be_writing(*each, found[0]))
    lines = _as_far_as([lead.line(glyphs) for glyphs, _ in shaped], _MOST_COLUMNS)
    pieces = {piece: index for index, line in enumerate(lines) for piece in line.pieces()}
    start = cache(lambda line, lie: pool.submit(_read_piece, line, lie, recogniser))

    def read(wanted: list[tuple[Line, Lie]]) -> list[Row]:
        # The longest go first, so that the cores finish together.
        for each in sorted(wanted, key=lambda each: -len(each[0].x)):
            start(*each)
        return [start(*each).result() for each in wanted]

    cleanest = sorted(pieces, key=lambda piece: -_clean_letters(piece, shaped[pieces[piece]][0]))
    lie, is_sure = _lie_of(sum((own for _, own in shaped), np.zeros(len(LIES))), cleanest, read)
    rows = [Row([], line.height, lie) for line in lines]
    for index, part in zip(pieces.values(), read(list(product(pieces, [lie]))), strict=True):
        rows[index].letters.extend(part.letters)
    for index, (line, (glyphs, by_shape)) in enumerate(zip(lines, shaped, strict=False)):
        if lie.half_turned() in plausible(by_shape):
            rows[index] = _or_half_turned(rows[index], line, glyphs, recogniser, pool)
        rows[index] = _with_the_unread(_wary_of_tags(rows[index], glyphs), glyphs)
    return rows if is_sure else [_doubted(row) for row in rows]


def read_line(line: Line, lie: Lie, recogniser: Recogniser, pool: Executor) -> Row:
    parts = pool.map(lambda piece: _read_piece(piece, lie, recogniser), line.pieces()[:: -1 if lie.backwards else 1])
    return Row([letter for part in parts for letter in part.letters], line.height, lie)


def _read_piece(line: Line, lie: Lie, recogniser: Recogniser) -> Row:
    line = line.turned(lie)
    read = recogniser.read(line.picture)
    return Row([Letter(text, sure, float(line.x[at]), float(line.y[at])) for text, sure, at in read], line.height, lie)


def _may_be_writing(glyphs: list[Glyph], by_shape: Floats, fullest: list[Glyph]) -> bool:
    """A short or small row with no letters' shapes in it is a step wedge, a glare or a bit of a label."""
    if median(glyph.height for glyph in glyphs) < _SMALL_ROW * median(glyph.height for glyph in fullest):
        return bool(by_shape.max() > 1)
    length = sum(glyph.width / glyph.height for glyph in glyphs)
    return length > _SHORT_ROW or bool(by_shape.any()) or any(glyph.has_a_bar for glyph in glyphs)


def _as_far_as(lines: list[Line], columns: int) -> list[Line]:
    return lines[: np.searchsorted(np.cumsum([len(line.x) for line in lines]), columns) + 1]


def _clean_letters(line: Line, glyphs: list[Glyph]) -> int:
    return sum(glyph.is_one_letter and line.x[0] < glyph.x < line.x[-1] for glyph in glyphs)


def _lie_of(
    by_shape: Floats, lines: list[Line], read: Callable[[list[tuple[Line, Lie]]], list[Row]]
) -> tuple[Lie, bool]:
    """How the film lies, and whether that is sure. Where shapes leave it open, the first lines are read each way."""
    lies, likeliest = plausible(by_shape), LIES[by_shape.argmax()]
    if len(lies) > 1:
        if any(map(_is_plainly_right, read(list(product(lines[:2], [likeliest]))))):
            return likeliest, True
        scores = {lie: by_shape[LIES.index(lie)] for lie in lies}
        for row in read(list(product(_as_far_as(lines, _TRIED_COLUMNS), lies))):
            scores[row.lie] += sum(1 + (text in _ONLY_UPRIGHT) for text in row.read_with(_CERTAIN))
        lies = [lie for lie in lies if scores[lie] > max(scores.values()) - _LEAST_LEAD]
    return lies[0], len(lies) == 1


def _is_plainly_right(row: Row) -> bool:
    """On their heads, a 2 can pass for a 5 and a spoilt 6 for a 9, but not among clean letters."""
    certain = row.read_with(_CERTAIN)
    is_clean = len(certain) >= max(_PLAIN, 0.6 * len(row.read_with(0)))
    return is_clean and sum(text in _ONLY_UPRIGHT for text in certain) >= _PLAIN_AND_TELLING


def _or_half_turned(row: Row, line: Line, glyphs: list[Glyph], recogniser: Recogniser, pool: Executor) -> Row:
    """A belt may have been wound on upside down. Then its clean letters read badly one way, and well the other."""
    clean = sum(glyph.is_one_letter for glyph in glyphs)
    if clean < max(5, 0.7 * len(glyphs)) or len(row.read_with(SURE)) >= 0.7 * clean:
        return row
    turned = read_line(line, row.lie.half_turned(), recogniser, pool)
    least = max(0.8 * clean, len(row.read_with(_CERTAIN)) + _LEAST_LEAD)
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
