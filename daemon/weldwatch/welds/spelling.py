"""Lays a name over a line of lead letters, and says which of its characters the line bears out."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from weldwatch.welds.lead_lines import LIKELY, MISREAD_DIGITS, SAME_SHAPE, SURE, UNREAD, Letter, Line, shapes
from weldwatch.welds.names import is_suffix, letters_and_digits, name_key, unsigned

LONG_NAME = 8
"""A shorter name turns up by chance among a film's other lettering, so it must stand alone and be read whole."""
_CONFUSABLE = ("CGOQDU0", "G6", "MWNH", "EF", "PRB", "B8", "UVY", "KXR", "ITLJ1", "S5", "Z2")
_MISREAD_LETTERS = ("B8", "S5", "Z2", "G6")
_SIGNED_NUMBER = re.compile(r"(?<![\w?+/.-])\d++(?: ?[-+/] ?\d++)++(?![\w?+/.-])")
_MOST_UNCLEAR = 3
_DOUBT, _DIFFERENCE, _GAP = 5, 10, 11


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """A name, where it lies best on a line."""

    key: str
    """The name's key."""
    line: Line
    under: tuple[Letter | None, ...]
    """What was read in the place of each of its letters and digits."""
    extra: tuple[Letter, ...]
    """What was read between them."""
    cost: int

    @cached_property
    def name(self) -> str:
        return letters_and_digits(self.key)

    @cached_property
    def support(self) -> list[float]:
        """For each character, the confidence with which it was read."""
        pairs = zip(self.name, self.under, strict=True)
        return [_support(own, read) if read else 0.0 for own, read in pairs]

    @cached_property
    def places(self) -> frozenset[int]:
        """The characters of the line that it explains."""
        return frozenset(read.place for read, sure in zip(self.under, self.support, strict=True) if read and sure)

    @cached_property
    def span(self) -> tuple[int, int]:
        places = [read.place for read in self.under if read]
        return (places[0], places[-1] + 1) if places else (0, 0)

    @cached_property
    def differences(self) -> list[Letter]:
        """What was surely read, and is not in the name."""
        pairs = zip(self.name, self.under, strict=True)
        changed = [read for own, read in pairs if read and _cost(own, read) == _DIFFERENCE]
        return changed + [read for read in self.extra if read.confidence >= SURE and not self._is_spoilt_dash(read)]

    def _is_spoilt_dash(self, extra: Letter) -> bool:
        """Whether a stray letter stands just where a word of the name ends. A dash under an IQI's tag reads so."""
        before, after = (self.line.next_to(extra, way) for way in (-1, 1))
        if not (before and after and before in self.under and extra.text.isalpha() and len(self.extra) == 1):
            return False
        word_ends = accumulate(len(letters_and_digits(word)) for word in self.key.split("-"))
        return before.text.isalpha() and len(self.name) >= 2 * LONG_NAME and self.under.index(before) + 1 in word_ends

    @property
    def is_whole(self) -> bool:
        return min(self.support) >= LIKELY and not self.line.text.startswith(UNREAD, self.span[1])

    @cached_property
    def is_read(self) -> bool:
        """Whether the line spells the name. Of a long name, a few letters and lone digits may be hidden."""
        if self.differences or not self.stands_alone:
            return False
        if self.name.isdigit():
            words = (word for word in _SIGNED_NUMBER.finditer(self.line.text) if self.line.is_sure_of(*word.span()))
            return any(unsigned(name_key(word[0])) == unsigned(self.key) for word in words)
        if len(self.name) < LONG_NAME:
            return min(self.support) >= SURE
        seen = [sure >= LIKELY for sure in self.support]
        return sum(seen) >= 0.7 * len(seen) and all(all(seen[start:stop]) for start, stop in numbers_in(self.key))

    @property
    def is_of_another_joint(self) -> bool:
        """Whether most of a long name is there, but a number in its midst is surely another."""
        unclear = sum(
            not sure and read not in self.differences for read, sure in zip(self.under, self.support, strict=True)
        )
        if len(self.name) < LONG_NAME or len(self.places) < 2 * len(self.name) / 3 or unclear > _MOST_UNCLEAR:
            return False
        counting = (self.under[index] for start, stop in numbers_in(self.key) for index in range(start, stop))
        # Other lead often runs over a name's ends, and its digits then stand in the place of the name's.
        _, first, *_, last, _ = sorted(self.places)
        return any(read and read in self.differences and first < read.place < last for read in counting)

    @property
    def shows_a_letter(self) -> bool:
        return any(sure for own, sure in zip(self.name, self.support, strict=True) if own.isalpha())

    @cached_property
    def signs(self) -> list[tuple[bool, str | None]]:
        """For each number: whether it has a plus, and the sign that was read between it and what comes before."""
        firsts = (self.under[start] if start else None for start, _ in _digit_runs(self.key))
        read = (first and self.line.sign_before(first) for first in firsts)
        return [(bool(plus), sign or None) for plus, sign in zip(re.findall(r"(\+?)\d+", self.key), read, strict=True)]

    def with_its_pluses(self, name: str) -> str:
        """The name as the log writes it, but with each plus that was read."""
        signs = (sign for _, sign in self.signs)
        return re.sub(r"[-_ ]*(\d+)", lambda found: f"+{found[1]}" if next(signs, None) == "+" else found[0], name)

    @property
    def shows_its_plus(self) -> bool:
        return {read for has_plus, read in self.signs if has_plus} == {"+"}

    @property
    def shows_another_plus(self) -> bool:
        return (False, "+") in self.signs

    @property
    def shows_another_sign(self) -> bool:
        """A faint plus can pass for a dash, so that is enough to withhold a joint, but not to deny one."""
        return self.shows_another_plus or (True, "-") in self.signs

    @property
    def text(self) -> str:
        """What was read in its place."""
        return self.line.text[slice(*self.span)]

    @property
    def doubtful_digits(self) -> list[int]:
        pairs = enumerate(zip(self.name, self.support, strict=True))
        return [index for index, (own, sure) in pairs if own.isdigit() and sure < SURE]

    @property
    def stands_alone(self) -> bool:
        """Whether the name does not run on. A long one is often set hard against the date or the pipe's size."""
        text, (start, stop) = self.line.text, self.span
        after = re.split(r"[^\w?]", text[stop:])[0]
        if len(self.name) < LONG_NAME:
            has_its_numbers = [len(each) for each in re.findall(r"\d+", self.key)] == _runs_of_digits(self)
            return has_its_numbers and not re.search(r"[\w?]$", text[:start]) and (not after or is_suffix(after))
        # A letter straight after the last digit names another joint, as in 14A.
        ends = (self.under[0], -1, self.name[0]), (None if is_suffix(after) else self.under[-1], 1, self.name[-1])
        return not self._may_have_more_digits and not any(
            beside.confidence >= SURE and (beside.text.isdigit() == own.isdigit() or (way > 0 and own.isdigit()))
            for read, way, own in ends
            if (beside := self.line.next_to(read, way))
        )

    @property
    def _may_have_more_digits(self) -> bool:
        """Whether what touches one of its numbers may be part of it. A number padded with zeros is whole."""
        as_letters = {read: own for own, read in zip(self.name, self.under, strict=True) if own.isalpha()}
        counting, ends_word = numbers_in(self.key), map(bool, re.findall(r"\d+(-?)", self.key))
        for (start, stop), is_last in zip(_digit_runs(self.key), ends_word, strict=True):
            if self.name[start] == "0" and stop - start > 1:
                continue
            for beside in filter(None, map(self.line.next_to, (self.under[start], self.under[stop - 1]), (-1, 1))):
                if beside.place in self.places or as_letters.get(beside, "") + beside.text in _MISREAD_LETTERS:
                    continue
                is_after = beside == self.line.next_to(self.under[stop - 1], 1)
                # A name with two longer numbers does not count its joints by a lone digit.
                is_harmless = len(counting) > 1 or (beside in as_letters and not (is_last and is_after))
                if beside.text.isdigit() if beside.confidence >= SURE else (start, stop) in counting or not is_harmless:
                    return True
        return False


def numbers_in(key: str) -> list[tuple[int, int]]:
    """Where the numbers that count a name's joints lie among its letters and digits. A lone digit seldom does."""
    runs, length = _digit_runs(key), len(letters_and_digits(key))
    return [(start, stop) for start, stop in runs if stop - start > 1 or stop == length] or runs


def _digit_runs(key: str) -> list[tuple[int, int]]:
    starts = ((len(letters_and_digits(key[: found.start()])), found[0]) for found in re.finditer(r"\d+", key))
    return [(start, start + len(number)) for start, number in starts]


@lru_cache(maxsize=1024)
def spell(key: str, line: Line) -> Spelling:
    """Finds the cheapest way to lay the name on the line. Either may begin before the other, or end after it."""
    name, letters = letters_and_digits(key), line.letters
    costs = [[0] * (len(letters) + 1)]
    for own in name:
        above = costs[-1]
        row = [above[0] + _DOUBT]
        for column, read in enumerate(letters, 1):
            unread = _DOUBT if column == len(letters) else _GAP
            row.append(min(above[column - 1] + _cost(own, read), above[column] + unread, row[-1] + _extra_cost(read)))
        costs.append(row)

    cost = min(costs[-1])
    # In a tie the last place wins, so that a final character is laid on what stands there.
    index, column = len(name), len(letters) - costs[-1][::-1].index(cost)
    under: list[Letter | None] = []
    extra = []
    while index:
        here = costs[index][column]
        if column and here == costs[index - 1][column - 1] + _cost(name[index - 1], letters[column - 1]):
            under.append(letters[column - 1])
            index, column = index - 1, column - 1
        elif column and here == costs[index][column - 1] + _extra_cost(letters[column - 1]):
            extra.append(letters[column - 1])
            column -= 1
        else:
            under.append(None)
            index -= 1
    return Spelling(key=key, line=line, under=tuple(reversed(under)), extra=tuple(extra), cost=cost)


def with_other_digits(key: str, line: Line) -> str | None:
    """The line's own words, where they are plainly this name with other digits."""
    name = shapes(key)
    for found in _series_of(key).finditer(line.text.translate(SAME_SHAPE)):
        read = [letter for letter in line.letters if found.start() <= letter.place < found.end()]
        text = "".join(letter.text for letter in read).translate(SAME_SHAPE)
        if len(name) < LONG_NAME:
            is_plain = text != name and line.is_sure_of(*found.span())
        else:
            changed = [letter for own, letter in zip(name, read, strict=True) if own.isdigit() and _cost(own, letter)]
            is_plain = any(letter.confidence >= SURE for letter in changed) and text.count(UNREAD) <= 1
        if is_plain:
            return line.text[slice(*found.span())]
    return None


@lru_cache(maxsize=1024)
def _series_of(key: str) -> re.Pattern[str]:
    """Matches a name's shapes with any digits. In a long name, numbers keep their widths and letters may be hidden."""
    gap = r"[^\w?]*"
    if len(shapes(key)) >= LONG_NAME:
        steps = (r"\d" if each.isdigit() else f"[{shapes(each)}?]" for each in letters_and_digits(key))
        return re.compile(rf"(?<!\w){gap.join(steps)}(?![\d?])")
    runs = re.findall(r"\d+|[^\W\d]", key)
    steps = (r"\d+(?!\d)" if each.isdigit() else re.escape(shapes(each)) for each in runs)
    return re.compile(rf"(?<![\w?]){gap.join(steps)}(?=(?:R[WS\d]\w*)?(?![\w?]))")


def _support(own: str, read: Letter) -> float:
    if own + read.text in MISREAD_DIGITS:
        return min(read.confidence, LIKELY)
    return 0.0 if _cost(own, read) else read.confidence


def _cost(own: str, read: Letter) -> int:
    if own.translate(SAME_SHAPE) == read.text.translate(SAME_SHAPE):
        return 0
    if read.confidence < SURE or (own.isdigit() and not read.text.isdigit()):
        return _DOUBT
    return _DOUBT if any(own in group and read.text in group for group in _CONFUSABLE) else _DIFFERENCE


def _extra_cost(read: Letter) -> int:
    return _DIFFERENCE if read.confidence >= SURE else _DOUBT + 1


def _runs_of_digits(spelling: Spelling) -> list[int]:
    """The length of each number as it stands on the line, where a space or a sign may part it."""
    digits = {read.place for own, read in zip(spelling.name, spelling.under, strict=True) if read and own.isdigit()}
    return [len(run) for run in "".join("#" if place in digits else " " for place in range(*spelling.span)).split()]
