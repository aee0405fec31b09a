"""A line of lead letters as it was read, and the letters that look alike in lead."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, Self

from weldwatch.domain import Page
from weldwatch.welds.names import letters_and_digits

SURE, LIKELY = 0.9, 0.6
"""Confidences in one character."""
UNREAD = "?"
SAME_SHAPE = str.maketrans("OI", "01")
MISREAD_DIGITS = ("0U", "0D", "0Q", "5S", "8B", "2Z")
_ROUGH_SHAPE = str.maketrans({pair[1]: pair[0] for pair in MISREAD_DIGITS})


def shapes(text: str) -> str:
    """Letters and digits, with those that are cast alike in lead made one."""
    return letters_and_digits(text).translate(SAME_SHAPE)


def rough_shapes(text: str) -> str:
    """Its shapes, with letters that a digit is often misread as made that digit."""
    return text.translate(SAME_SHAPE).translate(_ROUGH_SHAPE)


class Letter(NamedTuple):
    text: str
    confidence: float
    place: int
    """In the line's text."""


@dataclass(frozen=True)
class Line:
    """A line of lettering, in which `?` stands for what could not be read."""

    text: str
    confidences: tuple[float, ...]

    @classmethod
    def all_on(cls, page: Page) -> list[Self]:
        """A line that reaches the film's edge may go on beyond it, so it gets a `?` at that end."""
        lines = []
        for each in page.lettering:
            turn = math.radians(each.angle_deg)
            x, y = _in_line_with_its_film(page, each.box.centre, turn)
            reach = (max(each.box[2:]) + min(each.box[2:]) / 2) / 2
            before, after = (
                not page.is_on_a_film((x + way * math.cos(turn), y + way * math.sin(turn))) for way in (-reach, reach)
            )
            text = UNREAD * before + each.text + UNREAD * after
            lines.append(cls(text, (0.0,) * before + each.confidences + (0.0,) * after))
        return lines

    @cached_property
    def letters(self) -> list[Letter]:
        return [
            Letter(text, 0.0 if text == UNREAD else confidence, place)
            for place, (text, confidence) in enumerate(zip(self.text, self.confidences, strict=True))
            if text.isalnum() or text == UNREAD
        ]

    @cached_property
    def shapes(self) -> str:
        return "".join(letter.text for letter in self.letters).translate(SAME_SHAPE)

    def next_to(self, letter: Letter | None, way: int) -> Letter | None:
        """What stands straight before or after a letter, with no space or sign between."""
        return next((each for each in self.letters if letter and each.place == letter.place + way), None)

    def sign_before(self, letter: Letter) -> str | None:
        """The plus or dash that was surely read before a letter."""
        before = self.text[: letter.place].rstrip()
        return before[-1] if before.endswith(("+", "-")) and self.confidences[len(before) - 1] >= SURE else None

    def is_sure_of(self, start: int, stop: int) -> bool:
        return all(letter.confidence >= SURE for letter in self.letters if start <= letter.place < stop)


def _in_line_with_its_film(page: Page, centre: tuple[float, float], turn: float) -> tuple[float, float]:
    """A line's centre. One that lies beside a small pipe is moved across onto it, since only the pipe is outlined."""
    if page.is_on_a_film(centre):
        return centre
    (x, y), (film_x, film_y) = centre, map(fmean, zip(*page.strips[page.strip_at(centre) - 1], strict=True))
    aside = (film_y - y) * math.cos(turn) - (film_x - x) * math.sin(turn)
    return x - aside * math.sin(turn), y + aside * math.cos(turn)
