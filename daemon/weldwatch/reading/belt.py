"""Picks the number belt out of a film's rows: numbers that count up in step with their places.

Other lead often lies over a belt, so any digits may be a mark, and only their agreement makes a belt.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import combinations
from statistics import linear_regression

import numpy as np

from weldwatch.reading.lead import Lead, Line
from weldwatch.reading.lie import Lie
from weldwatch.reading.marks import STEP, Mark, marks_in, marks_on
from weldwatch.reading.recogniser import Recogniser
from weldwatch.reading.rows import SURE, read_line

_UNITS_MM = (10.0, 25.4)
# In heights of a digit.
_USUAL_SLIP, _PLACE_SLACK, _STEP_LENGTHS = 0.15, 0.45, (3.5, 30)
# An IQI's pitch differs from make to make, but far less than an inch from a centimetre.
_WITNESS_SLACK, _CLOSE_WITNESS = 1.25, 1.06
# Two marks that stand alone weigh just enough. Others need a scale to agree with them, or a third mark.
_ENOUGH, _WITNESS_WEIGHT, _UNREAD_WEIGHT = 5.5, 2.5, 0.3
_HALF_WAY = 2.54**0.5
_LIKE_PITCH, _LIKE_BELT = 1.5, 0.1
# In heights of a digit. The recogniser places each only to about a third of one.
_PITCH_SLACK = 0.4
_MOST_CANDIDATES, _PROBED_STEPS = 60, 3


@dataclass(frozen=True)
class FoundBelt:
    marks: list[Mark]
    """In counting order."""
    px_per_unit: float
    unit_mm: float | None
    is_in_fives: bool
    """Such a belt measures length. Another may only count the films."""
    jumps: bool = False
    """Further along, other marks count from somewhere else. So there are two films, and these marks fit only one."""

    def nearest_unit_mm(self, mm_per_px: float) -> float | None:
        """The unit that comes closest at a scale which may be far out. It is good for a warning, and for no more."""
        return _unit_mm(self.px_per_unit, [mm_per_px], _HALF_WAY) if self.is_in_fives else None


def find_belt(
    marks: list[Mark], lie: Lie, lead: Lead, recogniser: Recogniser, rough_scales: list[float], pool: Executor
) -> FoundBelt | None:
    """`rough_scales`, in mm a pixel and the best first, can bear out the unit."""
    if found := _belt_among(marks, lie, rough_scales):
        return found
    if line := _where_marks_would_be(marks, lead, rough_scales):
        marks = [*marks, *marks_in(read_line(line, lie, recogniser, pool), lead)]
    return _belt_among(marks, lie, rough_scales) or _belt_among(
        list(marks_on(lead.plates(), lie, recogniser)), lie, rough_scales
    )


def _where_marks_would_be(marks: list[Mark], lead: Lead, rough_scales: list[float]) -> Line | None:
    """The places of the marks around the likeliest one, cut free of the other lead that drew its row aside."""
    marks = [mark for mark in marks if mark.number % STEP == 0 and mark.weight > 1.9]
    if not marks or not rough_scales:
        return None
    anchor = max(marks, key=lambda mark: mark.weight)
    steps = np.arange(-_PROBED_STEPS, _PROBED_STEPS + 1) * STEP * _UNITS_MM[0] / rough_scales[0]
    places = [(anchor.x + step, anchor.y) for step in steps.tolist() if 0 < anchor.x + step < lead.length]
    line = lead.spots(places, anchor.height, 1.9 * anchor.height)
    # The anchor alone has been read already.
    return line if len(line.x) and np.ptp(line.x) > 4 * anchor.height else None


def _belt_among(marks: list[Mark], lie: Lie, rough_scales: list[float]) -> FoundBelt | None:
    marks = sorted(marks, key=lambda mark: -mark.weight)[:_MOST_CANDIDATES]
    runs = sorted(set(_runs(marks, backwards=lie.backwards)), key=lambda run: _misfit(run) - _weight(run))

    def is_a_belt(run: Run) -> bool:
        return _is_no_accident(run, rough_scales) and _has_whole_numbers(run, marks)

    if not (run := next(filter(is_a_belt, runs), None)):
        return None
    whole = _with_the_wrap(run, marks)
    rivals = [each for each in runs if set(whole).isdisjoint(each) and is_a_belt(each)]
    jumps = any(_jumps(run, rival) for rival in rivals)
    if not jumps and any(_weight(rival) > 0.8 * _weight(run) for rival in rivals):
        return None
    per_unit = abs(_px_per_unit(run))
    return FoundBelt(whole, per_unit, _unit_mm(per_unit, rough_scales), _is_in_fives(run), jumps)


Run = tuple[Mark, ...]
"""Marks on one line, counting up."""


def _weight(run: Run) -> float:
    return sum(mark.weight for mark in run)


def _misfit(run: Run) -> float:
    """What marks that are out of step take from its weight. Other lead near a mark can spell its number too."""
    slope, zero = linear_regression([mark.number for mark in run], [mark.x for mark in run])
    return sum(((mark.x - zero - slope * mark.number) / (_USUAL_SLIP * mark.height)) ** 2 for mark in run) / len(run)


def _px_per_unit(run: Run) -> float:
    """Negative where they count up to the left."""
    return linear_regression([mark.number for mark in run], [mark.x for mark in run]).slope


def _is_in_fives(run: Run) -> bool:
    return all(mark.number % STEP == 0 for mark in run)


def _unit_mm(px_per_unit: float, rough_scales: list[float], slack: float = _WITNESS_SLACK) -> float | None:
    sizes = (abs(px_per_unit) * scale for scale in rough_scales)
    return next((unit for size in sizes for unit in _UNITS_MM if max(size / unit, unit / size) < slack), None)


def _runs(marks: list[Mark], *, backwards: bool) -> Iterator[Run]:
    """For each two marks that could be on one belt, all that agree with them."""
    settled: set[tuple[Mark, Mark]] = set()
    for low, high in combinations(sorted(marks), 2):
        if (low, high) in settled:
            continue
        if high.number > low.number and abs(high.y - low.y) < low.height + 0.06 * abs(high.x - low.x):
            per_unit = (high.x - low.x) / (high.number - low.number)
            if abs(per_unit) * STEP > _STEP_LENGTHS[0] * low.height:
                run = _agreeing(marks, low, per_unit, (high.y - low.y) / (high.x - low.x))
                # A belt counts up the way that the film reads, unless it was laid the other way round.
                if len(run) > 1 and ((per_unit < 0) == backwards or sum(mark.stands_alone for mark in run) > 2):
                    settled.update(combinations(run, 2))
                    yield run


def _agreeing(marks: list[Mark], anchor: Mark, per_unit: float, slope: float) -> Run:
    """The marks, of which the first for each number counts, that lie where a belt through `anchor` has them."""
    zero, slack = anchor.x - per_unit * anchor.number, _PLACE_SLACK * anchor.height
    agreeing = {
        mark.number: mark
        for mark in reversed(marks)
        if -slack < mark.x - zero - per_unit * mark.number < slack
        and abs(mark.y - anchor.y - slope * (mark.x - anchor.x)) < anchor.height
    }
    return tuple(sorted(agreeing.values()))


def _is_no_accident(run: Run, rough_scales: list[float]) -> bool:
    """Whether there is more to a run than a date and a pipe's size can give by chance."""
    if not _is_in_fives(run):
        return len(run) >= 3 and all(mark.stands_alone for mark in run)
    per_unit = _px_per_unit(run)
    if len(run) == 2:
        narrow, wide = sorted(mark.pitch for mark in run)
        if wide - _PITCH_SLACK * run[0].height > _LIKE_PITCH * narrow > 0 or all(
            mark.confidence < SURE for mark in run
        ):
            return False
        if rough_scales and not _unit_mm(per_unit, rough_scales, _HALF_WAY):
            return False
    is_short = abs(per_unit) * STEP < _STEP_LENGTHS[1] * run[0].height
    witnessed = _unit_mm(per_unit, rough_scales, _CLOSE_WITNESS) is not None
    # Where marks should be and none was read, the run is that much likelier to be chance.
    unread = (run[-1].number - run[0].number) / STEP + 1 - len(run)
    evidence = _weight(run) - min(_UNREAD_WEIGHT * unread, 2) + _WITNESS_WEIGHT * witnessed
    return is_short and evidence >= _ENOUGH


def _has_whole_numbers(run: Run, marks: list[Mark]) -> bool:
    """The last digits of a belt in the hundreds agree with each other as well as its whole numbers do."""
    if run[-1].number >= 100:
        return True
    longer = sum(any(mark.is_the_end_of(other) for other in marks) for mark in run)
    return sum(mark.clear_before and mark.confidence > 0.8 for mark in run) > max(2 * longer, len(run) / 3)


def _jumps(one: Run, other: Run) -> bool:
    """Whether two runs follow each other along the seam, and cannot be parts of one belt."""
    per_unit = _px_per_unit(one)
    before, after = sorted((one, other), key=lambda run: run[0].x / per_unit)
    apart = (after[0].x - before[-1].x) / per_unit
    if min(len(one), len(other)) < 3 or apart < 0 or abs(abs(_px_per_unit(other) / per_unit) - 1) > _LIKE_BELT:
        return False
    # A belt that is longer than the pipe lies over its own first marks.
    may_wrap = after[0].number < apart + 2 * STEP
    # The hundreds may be hidden on one run.
    return not may_wrap and abs((after[0].number - before[-1].number - apart + 50) % 100 - 50) > STEP / 2


def _with_the_wrap(run: Run, marks: list[Mark]) -> list[Mark]:
    """Adds the marks that lie on the other side of the belt's end."""
    per_unit, first, last = _px_per_unit(run), run[0], run[-1]
    step = STEP if _is_in_fives(run) else min(np.diff([mark.number for mark in run]))
    alone = [mark for mark in marks if mark.stands_alone and mark not in run and mark.number % step == 0]
    for mark in alone:
        before, after = (last, mark) if (mark.x - last.x) / per_unit > 0 else (mark, first)
        to_zero = (after.x - before.x) / per_unit - after.number
        in_line = abs(after.y - before.y) < before.height and 0.8 < after.height / before.height < 1.25
        if in_line and after.number <= 2 * step < before.number and 0 < to_zero < 2.2 * step:
            others = _agreeing(alone, mark, per_unit, (last.y - first.y) / (last.x - first.x))
            # A lone number may be the film's own, or a 0 with an arrow before it.
            if len(others) > 1 or (mark.number == 0 if after is mark else mark.number > 4 * step):
                return [*run, *others] if after is mark else [*others, *run]
    return list(run)
