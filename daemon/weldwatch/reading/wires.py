"""Finds the wires of an IQI: thin light lines across the seam, evenly spaced, and each fainter than the last.

Sizes are in pixels of a level film, which is 600 wide.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.reading.film import LevelFilm

MOST_WIRES = 7
_BIN_PX = 8
_BLOCK_BINS = 12
_SLANTS = np.linspace(-0.27, 0.27, 19)
_PITCHES_PX = (18, 110)
_MOST_SEEDS = 12
_SEED_STRENGTH, _LEAST_STRENGTH = 5.0, 3.8
_MOST_GRAINS = 4.0


@dataclass(frozen=True)
class Comb:
    x: Floats
    """Where each wire crosses the row `middle`, the thickest first."""
    strengths: Floats
    """How plain each is, in standard deviations of what bare film gives along a line as long."""
    middle: float
    reach: float
    """Half of the wires' length."""
    slant: float
    """How far a wire moves to the right for each row down."""
    is_in_place: bool = False
    """It lies as an IQI should: across the bead, and clear of the film's ends."""

    @cached_property
    def pitch(self) -> float:
        return abs(float(np.polyfit(np.arange(len(self.x)), self.x, 1)[0])) / float(np.hypot(1, self.slant))

    @property
    def ends(self) -> Floats:
        """Each wire's upper and lower end."""
        return np.array([[(x + self.slant * dy, self.middle + dy) for dy in (-self.reach, self.reach)] for x in self.x])


def find_combs(film: LevelFilm) -> list[Comb]:
    """Each run of two or more wires, the plainest first."""
    if film.view.height < 2 * _BLOCK_BINS * _BIN_PX:
        return []
    relief, ridges = _ridges(film)
    strength, slants, middles = _seeds(ridges)
    combs: list[Comb] = []
    for _ in range(_MOST_SEEDS):
        x = int(strength.argmax())
        if strength[x] < _SEED_STRENGTH:
            break
        strength[max(x - 14, 0) : x + 15] = 0
        comb = _comb_through(relief, ridges, x + slants[x] * (middles[x] - len(ridges) / 2), middles[x], slants[x])
        if comb and not any(other.x.min() - 20 < comb.x.max() and comb.x.min() < other.x.max() + 20 for other in combs):
            combs.append(replace(comb, is_in_place=_is_in_place(comb, film)))
            strength[max(int(comb.x.min() - comb.pitch), 0) : int(comb.x.max() + comb.pitch)] = 0
    return combs


def _is_in_place(comb: Comb, film: LevelFilm) -> bool:
    first, last = round(comb.x.min() - comb.pitch), round(comb.x.max() + comb.pitch)
    if first < 0 or last >= film.view.width or not film.film[round(comb.middle), [first, last]].all():
        return False
    return bool(film.bead[max(round(comb.middle - comb.reach), 0) : round(comb.middle + comb.reach), first:last].any())


def _ridges(film: LevelFilm) -> tuple[Floats, Floats]:
    """How far each place stands above its neighbours along the seam, in grey and in grains. Rows are binned."""
    bins = film.view.height // _BIN_PX
    binned = film.picture[: bins * _BIN_PX].reshape(bins, _BIN_PX, -1).mean(axis=1)
    middles = np.s_[_BIN_PX // 2 : bins * _BIN_PX : _BIN_PX]
    on_film = film.film[middles] * film.in_frame[middles]
    fine, broad = (cv2.GaussianBlur(binned, (side, 1), sigma) for side, sigma in ((7, 1.0), (21, 3.2)))
    relief = fine - broad
    size = np.abs(relief)
    rough = cv2.blur(size, (61, 3))
    # Measured again without what stands out, or a thick wire would hide the next.
    grain = 1.4 * cv2.blur(np.minimum(size, 2 * rough), (61, 3)) + 0.03
    # With a ceiling, a letter's stroke cannot make up for being short.
    return relief, _MOST_GRAINS * np.tanh(relief / (_MOST_GRAINS * grain)) * on_film


def _seeds(ridges: Floats) -> tuple[Floats, Floats, Floats]:
    """For each column of the middle row: the best line's strength, its slant in pixels a bin, and its best bin."""
    bins, width = ridges.shape
    blocks = bins // _BLOCK_BINS
    first = (bins - blocks * _BLOCK_BINS) // 2
    rows = first + np.arange(blocks * _BLOCK_BINS).reshape(blocks, _BLOCK_BINS)
    # Shifts by whole pixels are quick, and exact enough for a seed.
    shifts = np.rint(_SLANTS[:, None, None] * _BIN_PX * (rows - bins / 2)).astype(int)
    reach = int(np.abs(shifts).max())
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(ridges, ((0, 0), (reach, reach))), width, axis=1)
    sums = np.array([shifted[rows, reach + shift].sum(axis=1) for shift in shifts])
    # A letter fills one block at most, and a wire two.
    lines = np.minimum(sums[:, 1:], sums[:, :-1]).reshape(-1, width) * (2 / _BLOCK_BINS) ** 0.5
    slant, block = np.divmod(lines.argmax(axis=0), blocks - 1)
    return lines.max(axis=0), _SLANTS[slant] * _BIN_PX, first + (block + 1) * _BLOCK_BINS


def _sheared(ridges: Floats, x: float, top: int, slant: float, size: tuple[int, int]) -> Floats:
    """A window whose columns follow a slant, from `x` in the bin `top`."""
    matrix = np.array([[1, slant, x], [0, 1, top]], float)
    return cv2.warpAffine(ridges, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def _comb_through(relief: Floats, ridges: Floats, x: float, middle: int, slant: float) -> Comb | None:
    x, top, bottom, slant = _traced(ridges, x, middle, slant)
    length, side = bottom - top, (MOST_WIRES - 1) * _PITCHES_PX[1]
    if length < 1.3 * _BLOCK_BINS:
        return None
    # Wires in a soft sleeve are not quite parallel.
    slants = slant + np.array([-4, -2, 0, 2, 4]) / length
    starts = x - side - slants * (length - 1) / 2
    windows = (
        _sheared(ridges, start, top, each, (2 * side + 1, length)) for start, each in zip(starts, slants, strict=True)
    )
    profiles = np.array([window.sum(axis=0) for window in windows]) / length**0.5
    near = profiles[2, side - 250 : side + 250]
    profiles /= max(1.48 * float(np.median(np.abs(near[near != 0]))), 1.0)
    profile = (profiles - 0.25 * np.abs(np.arange(-2, 3))[:, None]).max(axis=0)

    def height(place: int) -> float:
        best = profiles[:, place].argmax()
        wire = np.sort(_sheared(relief, starts[best] + place, top, slants[best], (1, length)), axis=0)
        return float(wire[length // 5 : -(length // 5)].mean())

    peaks = np.flatnonzero((profile == cv2.dilate(profile[None], np.ones((1, 9)))[0]) & (profile > _LEAST_STRENGTH))
    peaks = peaks[(peaks > 0) & (peaks < 2 * side)]
    if len(peaks) < 2 or abs((seed := int(peaks[np.abs(peaks - side).argmin()])) - side) > 4:
        return None
    heights = {peak: height(peak) for peak in peaks.tolist()}
    runs = (_run(seed, other, heights) for other in heights if _PITCHES_PX[0] <= abs(other - seed) <= _PITCHES_PX[1])
    places = np.array(max(runs, key=lambda run: sum(min(profile[each], 10) for each in run), default=[]), int)
    if len(places) < 2:
        return None
    before, at, after = profile[places - 1], profile[places], profile[places + 1]
    exact = places + (after - before) / (2 * (2 * at - before - after) + 1e-6)
    return Comb(x - side + exact, at, (top + bottom) / 2 * _BIN_PX - 0.5, length / 2 * _BIN_PX, slant / _BIN_PX)


def _traced(ridges: Floats, x: float, middle: int, slant: float) -> tuple[float, int, int, float]:
    """The line near a seed: its middle's x, its first bin, the bin after its last, and its slant."""
    slants = slant + np.linspace(-0.2, 0.2, 11)
    lines = np.stack([_sheared(ridges, x - 3 - each * middle, 0, each, (7, len(ridges))) for each in slants])
    level = lines[:, middle - _BLOCK_BINS : middle + _BLOCK_BINS].mean(axis=1).max()
    gains = np.cumsum(np.pad(lines - 0.4 * level, ((0, 0), (1, 0), (0, 0))), axis=1)
    above, below = gains[:, : middle + 1], gains[:, middle:]
    index, column = np.unravel_index(np.argmax(below.max(axis=1) - above.min(axis=1)), (len(slants), 7))
    top, bottom = int(above[index, :, column].argmin()), middle + int(below[index, :, column].argmax())
    return x - 3 + column + slants[index] * ((top + bottom - 1) / 2 - middle), top, bottom, slants[index]


def _run(seed: int, second: int, heights: dict[int, float]) -> list[int]:
    """The evenly spaced peaks that go on from two, as far as each is fainter than the last. None unless they fade."""
    run = sorted((seed, second), key=lambda place: -heights[place])
    for thinner in False, True:
        run.reverse()
        while len(run) < MOST_WIRES:
            step = run[-1] - run[-2]
            place = min(heights, key=lambda each: abs(each - run[-1] - step))
            # A bent wire seems fainter than it is, so the one before it counts too.
            last, before = heights[run[-1]], heights[run[-2]]
            fits = heights[place] < max(1.3 * last, 0.9 * before) if thinner else heights[place] > 0.9 * last
            if abs(place - run[-1] - step) > 0.2 * abs(step) or not fits:
                break
            run.append(place)
    # Every other wire of a set is evenly spaced too.
    if all(any(abs(place - (a + b) / 2) < 0.07 * abs(b - a) for place in heights) for a, b in pairwise(run[:3])):
        return []
    return run if heights[run[0]] > 1.12 ** (len(run) - 1) * heights[run[-1]] else []
