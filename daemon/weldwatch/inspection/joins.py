"""Tells where two films meet or overlap with no gap. Pictures are logarithms of grey, with the seam along the rows."""

import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import product

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats

CLOSE_PX = 80, 200
"""The width and height of a close look at a join."""
CLOSE_EDGE_PX = 37
"""The height of a close look at a long edge."""
# The step's height times the bead's misfit. Within one film it was at most 0.3.
_LEAST_BREAK = 0.5
# On a very smooth bead, any change is many times the usual one.
_MOST_MISFIT = 8
# The misfit over the largest one nearby. Within one film only a hole has reached 3.
_SUDDEN, _ASIDE_PX = 3.3, (-12, -6, 6, 12)
_BLACK_HOLE = 0.7
_SLOPES = np.linspace(-0.1, 0.1, 21)
_FILM_EDGE, _STEEPEST = 0.15, 0.12
# In widths of the bead. Where the film fills the picture, the outermost edges may be the bead's or a flaw's.
_NARROWEST_FILM = 2
_LEAST_JOG_PX, _CORNER_PX, _STRAIGHT_PX = 3, 3, 24


def jogs(logs: Floats, bead_px: float) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The points above and below each other at which both long edges of a film jump, and its middle too.

    One film's edges are straight. A label or a clip moves only one of them, and a run-off tab leaves the middle.
    """
    if min(logs.shape) < _STRAIGHT_PX:
        return
    top, bottom = _long_edges(logs)
    for (x1, rise), (x2, other) in product(_jumps(top), _jumps(bottom)):
        height = min(bottom[x2 + aside] - top[x1 + aside] for aside in (-2 * _CORNER_PX, 2 * _CORNER_PX))
        if (
            abs(rise + other) >= 2 * _LEAST_JOG_PX
            and abs(x2 - x1) < _STEEPEST * height
            and height > _NARROWEST_FILM * bead_px
        ):
            yield (x1, top[x1]), (x2, bottom[x2])


def notches(logs: Floats, bead_px: float) -> Iterator[int]:
    """The columns at which either long edge jumps far, as it does at a narrower film or a large label."""
    if min(logs.shape) >= _STRAIGHT_PX:
        yield from (x for edge in _long_edges(logs) for x, rise in _jumps(edge) if abs(rise) > bead_px / 2)


def _long_edges(logs: Floats) -> tuple[Floats, Floats]:
    is_edge = cv2.absdiff(logs[2:], logs[:-2]) > _FILM_EDGE
    return is_edge.argmax(axis=0), len(is_edge) - is_edge[::-1].argmax(axis=0)


def _jumps(edge: Floats) -> Iterator[tuple[int, float]]:
    """The columns at which a line that runs straight on both sides jumps, and how far."""
    edge = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(edge, 3, mode="edge"), 7), axis=1)
    steps = np.abs(np.diff(edge))
    reach = _CORNER_PX + _STRAIGHT_PX
    for x in (reach + np.flatnonzero(steps[reach:-reach] > 1)).tolist():
        near, rise = steps[x - reach : x + reach + 1], edge[x + _CORNER_PX + 1] - edge[x - _CORNER_PX]
        is_a_corner = abs(rise) >= _LEAST_JOG_PX and near[_STRAIGHT_PX:-_STRAIGHT_PX].argmax() == _CORNER_PX
        if is_a_corner and max(near[:_STRAIGHT_PX].max(), near[-_STRAIGHT_PX:].max()) <= 1:
            yield x, rise


def step_along(logs: Floats) -> tuple[float, float]:
    """The rise from top to bottom of a close look at a long edge, and how much of it lies within three rows."""
    blocks = cv2.resize(logs, (16, len(logs)), interpolation=cv2.INTER_AREA)
    rise = float(np.median(blocks[-7:].mean(axis=0) - blocks[:7].mean(axis=0)))
    return rise, float(np.median((np.sign(rise) * (blocks[3:] - blocks[:-3]))[7:-7].max(axis=0)))


def is_a_join(logs: Floats, bead_px: float) -> bool:
    """Whether two films meet in the middle of a `squared_up` look: the step is high and sharp, and the bead breaks.

    The shadow of the next film's cassette is a step too, but under it the bead keeps its profile.
    """
    middle = logs.shape[1] // 2

    def step(start: int, stop: int) -> Floats:
        return cv2.absdiff(logs[:, middle + start], logs[:, middle + stop])

    sharp = np.minimum(step(-2, 2), step(-4, 4)) - np.maximum(step(-6, -2), step(2, 6))
    # A wire or a crack across the bead is as sharp, but it is narrow, and shorter than the overlap of two films.
    lasting = np.minimum(sharp, np.minimum(step(-10, 10), step(-20, 20)))
    height = max(np.percentile(lasting, 60), np.percentile(sharp, 15), 0)
    # A film's end is complete within a few columns, and a shadow's edge is not.
    height *= min(np.median(step(-2, 2) / (step(-6, 6) + 0.01)), 1) ** 2
    if height * _MOST_MISFIT <= _LEAST_BREAK or _hole_depth(logs, bead_px) > _BLACK_HOLE:
        return False
    usual = np.median([_misfit(logs, bead_px, aside) for aside in _ASIDE_PX])
    return bool(height * (_misfit(logs, bead_px, 0) / (usual + 0.001) - 1) > _LEAST_BREAK)


def may_be_a_join(logs: Floats, bead_px: float) -> bool:
    """Whether the bead's profile changes there at once and for good, as it does between films of one density."""
    misfit = cache(partial(_misfit, logs, bead_px))
    # Beyond a wire, the profile is as it was.
    is_sudden = (misfit(0, reach) > _SUDDEN * (misfit(aside) + 0.002) for reach in (2, 4, 7) for aside in _ASIDE_PX)
    return all(is_sudden) and _hole_depth(logs, bead_px) <= 0


def _hole_depth(logs: Floats, bead_px: float) -> float:
    """How much darker the bead is on one side than the metal above and below. A hole's rim is as sudden as a join."""
    middle, half = logs.shape[1] // 2, min(math.ceil(bead_px / 3), 80)
    sides = (np.split(logs[:, middle + aside], [100 - half, 100 + half]) for aside in (-4, 4))
    return float(max(min(np.median(above), np.median(below)) - bead.min() for above, bead, below in sides))


def _misfit(logs: Floats, bead_px: float, aside: int, reach: int = 2) -> float:
    """How much of the profile changes this far from the middle column, beyond what another exposure would explain."""
    x, rows = logs.shape[1] // 2 + aside, slice(max(round(100 - bead_px), 10), min(round(100 + bead_px), 190))
    sides = (logs[rows, at : at + 2].mean(axis=1) for at in (x - reach - 1, x + reach))
    one, other = (side - side.mean() for side in sides)
    changes = (a - b * (a @ b) / (b @ b + 1e-9) for a, b in ((one, other), (other, one)))
    # A flaw changes only some of the rows.
    return max(float(np.median(np.abs(change - np.median(change)))) for change in changes)


def squared_up(logs: Floats) -> Floats:
    """A close look around its plainest step near the middle column, sheared so that the step runs straight down."""
    steps = np.sqrt(np.minimum(np.abs(logs[:, 5:-3] - logs[:, 3:-5]), np.abs(logs[:, 8:] - logs[:, :-8])))
    first, rows = logs.shape[1] // 2 - 12, np.arange(0, len(logs), 2)
    starts = first - 4 + np.rint(_SLOPES[:, None] * (rows - (len(logs) - 1) / 2)).astype(int)
    sums = np.lib.stride_tricks.sliding_window_view(steps, 24, axis=1)[rows, starts].sum(axis=1)
    best, column = np.unravel_index(sums.argmax(), sums.shape)
    matrix = np.array([[1, _SLOPES[best], first + column - 20 - _SLOPES[best] * (len(logs) - 1) / 2], [0, 1, 0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.blur(cv2.warpAffine(logs, matrix, (41, len(logs)), flags=flags, borderMode=cv2.BORDER_REPLICATE), (1, 5))
