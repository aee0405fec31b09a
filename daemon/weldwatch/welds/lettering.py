"""Finds the logged joints that a film's lead letters spell. A wrong joint is worse than none."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from string import digits

from weldwatch.welds.lead_lines import Line, rough_shapes, shapes
from weldwatch.welds.names import is_suffix, letters_and_digits, of_one_series, tidy_suffix, unsigned
from weldwatch.welds.spelling import LONG_NAME, Spelling, numbers_in, spell, with_other_digits

_LEAST_SHARED = 0.45
_CLOSELY_COMPARED, _FEWEST_DIGITS = 40, 5
_LONE_NUMBER = re.compile(r"(?<![\w?])[A-Z]?(\d+)(?![\w?])")


class JointIndex:
    """The keys of logged joints, by the numbers in them. A joint is only ever read with all of those."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.keys = set(keys)
        self._by_number: dict[str, list[tuple[str, str, list[str]]]] = {}
        for key in self.keys:
            name = rough_shapes(shapes(key))
            if (numbers := [name[start:stop] for start, stop in numbers_in(key)]) and _can_be_spelt(key):
                self._by_number.setdefault(max(reversed(numbers), key=len), []).append((key, name, numbers))
        self._widths = {len(number) for number in self._by_number}

    def near(self, text: str) -> Iterator[str]:
        """The joints that these letters and digits may spell."""
        text = rough_shapes(text)
        runs = re.findall(r"\d+", text)
        found = {run[at : at + width] for run in runs for width in self._widths for at in range(len(run) - width + 1)}
        for number in found & self._by_number.keys():
            for key, name, numbers in self._by_number[number]:
                if all(each in text for each in numbers) and _shared(name, text) >= _LEAST_SHARED:
                    yield key

    def most_like(self, lines: Sequence[Line], count: int) -> list[str]:
        """The joints that come closest to any of the lines, however badly those were read."""
        # Lead that could not be read, or a wide gap, may have broken the name in two.
        lines = [*lines, *(Line(f"{a.text} {b.text}", (*a.confidences, 1, *b.confidences)) for a, b in pairwise(lines))]
        text = " ".join(rough_shapes(line.shapes) for line in lines)
        shares = ((_shared(name, text), key) for own in self._by_number.values() for key, name, _ in own)
        close = [key for share, key in heapq.nlargest(_CLOSELY_COMPARED, shares) if share >= _LEAST_SHARED / 2]
        laid = (spell(key, line) for key in close for line in lines)
        # A short name's digits alone are on most belts.
        misfits = sorted((each.cost / len(each.name), each.key) for each in laid if each.shows_a_letter)
        return list(dict.fromkeys(key for _, key in misfits))[:count]


@dataclass(frozen=True)
class Lead:
    """All the lettering on one film."""

    lines: tuple[Line, ...] = ()
    logged: JointIndex = JointIndex(())

    @cached_property
    def joint_keys(self) -> set[str]:
        """The joints whose coming or going in the log can change what it spells, as far as they are known."""
        found = [each for own in self._spellings for each in own]
        return {each.key for each in found} | {key for each in found if each.is_read for key in _mistakable(each)}

    @cached_property
    def joints(self) -> list[str]:
        """The logged joints that it may spell. Only with exactly one is the film's joint known."""
        if len(self._best_keys) != 1:
            return self._best_keys
        [key] = self._best_keys
        # Two copies of the lettering that differ leave it open which was misread.
        is_open = self.read_instead_of(key) or any(each.is_read and each.shows_another_sign for each in self._laid(key))
        return [] if is_open else [key]

    @property
    def logged_but_for_a_plus(self) -> Spelling | None:
        """The one logged joint that it spells in all but a plus. That one lies on the other side of the stake."""
        read = [each for key in self._best_keys for each in self._laid(key) if each.is_read]
        is_plain = len(self._best_keys) == 1 and all(each.shows_another_plus for each in read)
        return read[0] if read and is_plain and not self._with_other_digits(read[0].key) else None

    @cached_property
    def _best_keys(self) -> list[str]:
        keys: set[str] = set()
        for spellings in self._spellings:
            read = [each for each in spellings if each.is_read]
            for each in read:
                if not any(_is_better(other, each) for other in read):
                    keys |= {each.key, *self.logged.keys.intersection(_mistakable(each))}
        return sorted(keys)

    def spells(self, key: str) -> bool:
        return any(each.is_read for each in self._laid(key))

    @property
    def numbers(self) -> list[str]:
        """The numbers that stand by themselves or after one letter, and were surely read, in reading order."""
        found = ((line, each) for line in self.lines for each in _LONE_NUMBER.finditer(line.text))
        return list(dict.fromkeys(each[1] for line, each in found if line.is_sure_of(*each.span())))

    def may_spell(self, key: str) -> bool:
        """Whether most of the name is there, and nothing speaks against the rest."""
        return any(
            not each.differences and len(each.places) >= 0.85 * len(each.name) and each.stands_alone
            for each in self._laid(key)
        )

    def read_instead_of(self, key: str) -> str | None:
        """What it says, where that is plainly this name with other digits, or with a plus."""
        return self._with_other_digits(key) or self.with_a_plus(key)

    def with_a_plus(self, key: str) -> str | None:
        return next((each.text for each in self._laid(key) if each.is_read and each.shows_another_plus), None)

    def _with_other_digits(self, key: str) -> str | None:
        if not _has_letter(key):
            return None
        others = (with_other_digits(key, line) for line in self.lines)
        changed = (each.text for each in self._laid(key) if each.is_of_another_joint)
        return next(filter(None, others), None) or next(changed, None)

    def read_apart_from(self, key: str) -> str | None:
        """Another joint that it spells beside this one, as where two films were taken for one."""
        if not self.spells(key):
            return None
        rest = Lead(self._without(key), self.logged)
        # A short name of another series may be a welder's stamp or a size.
        for other in rest.joints:
            is_a_name = of_one_series(key, other) or len(letters_and_digits(other)) >= LONG_NAME
            if other != key and is_a_name and rest.spells(other):
                return next(each.text for each in rest._laid(other) if each.is_read)
        # A short name with other digits may be a welder's stamp.
        return rest.read_instead_of(key) if len(letters_and_digits(key)) >= LONG_NAME else None

    def suffix_beside(self, key: str) -> str | None:
        """A repair's or a reshoot's suffix, after the name or standing by itself."""
        found = ((line, word) for line in self._without(key) for word in re.finditer(r"[\w?]+", line.text))
        words = [word[0] for line, word in found if line.is_sure_of(*word.span())]
        return tidy_suffix("".join(dict.fromkeys(filter(is_suffix, words))))

    def _without(self, key: str) -> tuple[Line, ...]:
        """Its lines, with spaces where they spell this name."""
        spans = {each.line: each.span for each in self._laid(key) if each.is_read}
        cuts = ((line, *spans.get(line, (0, 0))) for line in self.lines)
        return tuple(replace(line, text=line.text[:a] + " " * (b - a) + line.text[b:]) for line, a, b in cuts)

    def _laid(self, key: str) -> Iterator[Spelling]:
        name = shapes(key)
        return (spell(key, line) for line in self.lines if _can_be_spelt(key) and 2 * len(line.shapes) > len(name))

    @cached_property
    def _spellings(self) -> list[list[Spelling]]:
        return [[spell(key, line) for key in self.logged.near(line.shapes)] for line in self.lines]


def _has_letter(key: str) -> bool:
    return any(map(str.isalpha, key))


def _can_be_spelt(key: str) -> bool:
    """A bare number cannot be told from the belt's, the date or the pipe's size. One such as 031+001 can."""
    return _has_letter(key) or ("-" in key and len(letters_and_digits(key)) >= _FEWEST_DIGITS)


def _shared(name: str, text: str) -> float:
    """The share of a name's pairs of neighbouring characters that the text holds too."""
    return sum(name[at : at + 2] in text for at in range(len(name) - 1)) / max(len(name) - 1, 1)


def _is_better(one: Spelling, other: Spelling) -> bool:
    """Whether it explains more of the same line, or as much with nothing left to suppose."""
    if unsigned(one.key) == unsigned(other.key):
        return one.shows_its_plus and one.key.count("+") > other.key.count("+")
    return one.places > other.places or (one.places == other.places and one.is_whole and not other.is_whole)


def _mistakable(spelling: Spelling) -> Iterator[str]:
    """The names that differ from this one in a digit that was not read for sure."""
    key = spelling.key
    places = [place for place, character in enumerate(key) for _ in letters_and_digits(character)]
    for place in (places[index] for index in spelling.doubtful_digits):
        yield from (f"{key[:place]}{digit}{key[place + 1 :]}" for digit in digits)
