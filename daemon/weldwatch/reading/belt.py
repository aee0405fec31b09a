"""Picks the number belt out of a film's rows: numbers that count up in step with their places.

Other lead often lies over a belt, so any digits may be a mark, and only their agreement makes a belt.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from weldwatch.reading.rows import Row

_UNITS_MM = (10.0, 25.4)
_STEP = 5
# In heights of a digit.
_WIDEST_DIGIT_PITCH, _PLACE_SLACK, _STEP_LENGTHS = 1.9, 0.45, (3, 22)
# An IQI's pitch differs from make to make, but far less than an inch from a centimetre.
_WITNESS_SLACK = 1.25
# A mark weighs one for each digit and each clear side, so two that stand alone are just enough.
_ENOUGH, _WITNESS_WEIGHT = 7.5, 2.5
_MOST_CANDIDATES = 60


class Mark(NamedTuple):
    number: int
    x: float
    y: float
    height: float
    confidence: float
    clear_before: bool
    clear_after: bool
    """Whether no other letter is close by on that side."""

    @property
    def weight(self) -> float:
        return (len(str(self.number)) + self.clear_before + self.clear_after) * self.confidence

    @property
    def stands_alone(self) -> bool:
        return self.clear_before and self.clear_after and self.confidence > 0.9


@dataclass(frozen=True)
class FoundBelt:
    marks: list[Mark]
    """In counting order."""
    px_per_unit: float
    unit_mm: float | None
    is_in_fives: bool
    """Such a belt measures length. Another may only count the films."""


def find_belt(rows: list[Row], ends: tuple[float, float], rough_scales: list[float]) -> FoundBelt | None:
    """`ends` are the film's, along x. `rough_scales`, in mm a pixel and the best first, can bear out the unit."""
    marks = sorted((mark for row in rows for mark in _marks_in(row, ends)), key=lambda mark: -mark.weight)
    marks = marks[:_MOST_CANDIDATES]
    runs = set(_runs(marks, backwards=bool(rows) and rows[0].lie.backwards))
    runs_by_weight = sorted((run for run in runs if _is_no_accident(run, rough_scales)), key=_weight, reverse=True)
    if not runs_by_weight:
        return None
    run = runs_by_weight[0]
    whole = _with_the_wrap(run, marks)
    if any(not set(rival) & set(whole) and _weight(rival) > 0.8 * _weight(run) for rival in runs_by_weight):
        return None
    return FoundBelt(whole, abs(_px_per_unit(run)), _unit_mm(run, rough_scales), _is_in_fives(run))


Run = tuple[Mark, ...]
"""Marks on one line, counting up."""


def _weight(run: Run) -> float:
    return sum(mark.weight for mark in run)


def _px_per_unit(run: Run) -> float:
    """Negative where they count up to the left."""
    numbers, places = np.array([(mark.number, mark.x) for mark in run]).T
    numbers -= numbers.mean()
    return float(numbers @ places / (numbers @ numbers))


def _is_in_fives(run: Run) -> bool:
    return all(mark.number % _STEP == 0 for mark in run)


def _unit_mm(run: Run, rough_scales: list[float]) -> float | None:
    sizes = (abs(_px_per_unit(run)) * scale for scale in rough_scales)
    return next((unit for size in sizes for unit in _UNITS_MM if max(size / unit, unit / size) < _WITNESS_SLACK), None)


def _marks_in(row: Row, ends: tuple[float, float]) -> Iterator[Mark]:
    """Every one, two or three digits that follow each other closely."""
    letters = row.letters
    # What lies beyond the film's end is unknown: 30 may be what is left of 130.
    first, last = sorted((ends[0] + row.height, ends[1] - row.height), reverse=row.lie.backwards)
    gaps = np.diff([first, *(letter.x for letter in letters), last]) / row.height * (-1 if row.lie.backwards else 1)
    for start in range(len(letters)):
        for stop in range(start + 1, min(start + 3, len(letters)) + 1):
            own, inner = letters[start:stop], gaps[start + 1 : stop]
            text = "".join(letter.text for letter in own)
            if text.isdigit() and text == str(int(text)) and inner.max(initial=0) < _WIDEST_DIGIT_PITCH:
                clear = max(1.5 * inner.max(), 1.2) if len(inner) else _WIDEST_DIGIT_PITCH
                confidence = min(letter.confidence for letter in own)
                x, y = (own[0].x + own[-1].x) / 2, (own[0].y + own[-1].y) / 2
                mark = Mark(
                    int(text), x, y, row.height, confidence, bool(gaps[start] > clear), bool(gaps[stop] > clear)
                )
                if mark.stands_alone or (mark.number % _STEP == 0 and confidence > 0.4):
                    yield mark


def _runs(marks: list[Mark], *, backwards: bool) -> Iterator[Run]:
    """For each two marks that could be on one belt, all that agree with them."""
    for low, high in combinations(sorted(marks), 2):
        if high.number > low.number and abs(high.y - low.y) < low.height + 0.06 * abs(high.x - low.x):
            per_unit = (high.x - low.x) / (high.number - low.number)
            if per_unit * _STEP * (-1 if backwards else 1) > _STEP_LENGTHS[0] * low.height:
                run = _agreeing(marks, low, per_unit, (high.y - low.y) / (high.x - low.x))
                if len(run) > 1:
                    yield run


def _agreeing(marks: list[Mark], anchor: Mark, per_unit: float, slope: float) -> Run:
    """The marks, of which the first for each number counts, that lie where a belt through `anchor` has them."""
    agreeing = {
        mark.number: mark
        for mark in reversed(marks)
        if abs(mark.x - anchor.x - per_unit * (mark.number - anchor.number)) < _PLACE_SLACK * anchor.height
        and abs(mark.y - anchor.y - slope * (mark.x - anchor.x)) < anchor.height
    }
    return tuple(sorted(agreeing.values()))


def _is_no_accident(run: Run, rough_scales: list[float]) -> bool:
    """Whether there is more to a run than a date and a pipe's size can give by chance."""
    if not _is_in_fives(run):
        return len(run) >= 3 and all(mark.stands_alone for mark in run)
    # The last two digits of a belt in the hundreds agree with each other as well as the whole numbers do.
    starts_are_seen = run[-1].number >= 100 or 2 * sum(mark.clear_before for mark in run) >= len(run)
    witnessed = _unit_mm(run, rough_scales) is not None
    return (
        starts_are_seen
        and abs(_px_per_unit(run)) * _STEP < _STEP_LENGTHS[1] * run[0].height
        and _weight(run) + _WITNESS_WEIGHT * witnessed >= _ENOUGH
    )


def _with_the_wrap(run: Run, marks: list[Mark]) -> list[Mark]:
    """Adds the marks that lie on the other side of the belt's end."""
    per_unit, first, last = _px_per_unit(run), run[0], run[-1]
    step = _STEP if _is_in_fives(run) else min(np.diff([mark.number for mark in run]))
    alone = [mark for mark in marks if mark.stands_alone and mark not in run and mark.number % step == 0]
    for mark in alone:
        before, after = (last, mark) if (mark.x - last.x) / per_unit > 0 else (mark, first)
        to_zero = (after.x - before.x) / per_unit - after.number
        in_line = abs(after.y - before.y) < before.height and 0.8 < after.height / before.height < 1.25
        if in_line and after.number <= 2 * step < before.number and 0 < to_zero < 2.2 * step:
            others = _agreeing(alone, mark, per_unit, (last.y - first.y) / (last.x - first.x))
            return [*run, *others] if after is mark else [*others, *run]
    return list(run)
