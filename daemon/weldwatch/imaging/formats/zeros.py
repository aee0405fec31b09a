"""Tells zeros that a copy never filled in from a picture's own black, where no checksum can.

A black surround follows the picture: it fades in, or it frames it from both sides. Lost data follows the
file: it starts in the middle of a row, or cuts straight across the picture.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weldwatch.imaging.formats.page import zeroed

_SHORTEST_HOLE_BYTES = 1024
_PROBES_IN_A_HOLE = 16
# Detectors and scanners leave a few dead rows at the ends.
_DEAD_BORDER_SHARE = 0.02
# One side of a collimated field may have this many times the black of the other.
_MOST_LOPSIDED = 10
# The shallowest film that could have been lost, as a share of the deepest that is left. An unfinished copy loses its
# tail. To lose a film at the head, a hole must both start and end in a margin, which is far less likely.
_SHALLOWEST_AT_TAIL = 0.5
_SHALLOWEST_AT_HEAD = 1
_SHORTEST_TEAR = 8
_EDGE_ROWS = 4
_FADE_ROWS = 10


def check_stream(data: bytes) -> None:
    """Refuses a long run of zero bytes, for codings that never produce one, even from a black picture."""
    # Probing first is far quicker for each of a TIFF's thousands of strips.
    probes = data[:: _SHORTEST_HOLE_BYTES // _PROBES_IN_A_HOLE]
    if bytes(_PROBES_IN_A_HOLE) in probes and bytes(_SHORTEST_HOLE_BYTES) in data:
        raise zeroed()


def check_outside(data: bytes, parts: Iterable[bytes]) -> None:
    """Refuses a long run of zero bytes in a file, unless it lies in one of the parts that may hold such runs."""
    hole = bytes(_SHORTEST_HOLE_BYTES)
    if data.count(hole) > sum(part.count(hole) for part in set(parts)):
        raise zeroed()


def check_rows(samples: NDArray[Any]) -> bool:
    """Refuses uncompressed samples with lost data. Takes them as stored, before any palette or inversion.

    Returns whether they look just as they would after a loss, which a mask that is off centre does too.
    """
    rows = samples.reshape(len(samples), -1)
    is_blank = not rows[min(_EDGE_ROWS, len(rows) - 1) :].any()
    if is_blank or _has_short_hole(rows) or _has_hole_at_an_end(rows):
        raise zeroed()
    return _check_bands(rows, tears=True) or _has_room_for_a_lost_film(rows)


def check_tile_column(samples: NDArray[Any]) -> bool:
    """As `check_rows`, for a column of tiles. It may be all black, and a slanting edge in it looks torn."""
    return _check_bands(samples.reshape(len(samples), -1), tears=False)


def _has_room_for_a_lost_film(rows: NDArray[Any]) -> bool:
    """Looks for black at one end that is deep enough to have held a film.

    Zeros that start in the margin between two films leave no cut edge. A picture that is exactly centred is
    taken as whole, since a loss would hardly leave one.
    """
    lit = _runs(rows.any(axis=1))
    depth = max(stop - start for start, stop in lit)
    # Shallower bands are labels or noise, which may lie in a margin.
    films = [(start, stop) for start, stop in lit if stop - start >= depth / 2]
    black_head, black_tail = lit[0][0], len(rows) - lit[-1][1]
    head_margin, tail_margin = films[0][0], len(rows) - films[-1][1]
    if abs(head_margin - tail_margin) <= len(rows) * _DEAD_BORDER_SHARE:
        return False
    # A wide margin at the head is no proof that the one at the tail was as wide.
    spare_tail = black_tail - min(head_margin, depth / 2)
    return spare_tail > depth * _SHALLOWEST_AT_TAIL or black_head - tail_margin > depth * _SHALLOWEST_AT_HEAD


def _has_short_hole(rows: NDArray[Any]) -> bool:
    """Looks for a hole too short to fill a row: a line of zeros with picture above and below it."""
    length = _SHORTEST_HOLE_BYTES // rows.itemsize
    step = length // _PROBES_IN_A_HOLE
    black = rows[:, ::step] == 0
    lone = black[2:-2] & ~black[:-4] & ~black[4:]
    for y in np.flatnonzero(lone.sum(axis=1) >= _PROBES_IN_A_HOLE - 1) + 2:
        for start, stop in _runs(rows[y] == 0):
            around = rows[[y - 2, y + 2], start:stop]
            if stop - start >= length and np.count_nonzero(around.all(axis=0)) >= 0.9 * length:
                return True
    return False


def _has_hole_at_an_end(rows: NDArray[Any]) -> bool:
    """Looks for a hole in the outer two rows. Two rows further in, a slanting edge is still black; a hole is not."""
    length = _SHORTEST_HOLE_BYTES // rows.itemsize
    return any(
        stop - start >= length and np.count_nonzero(inner[start:stop]) >= 0.9 * (stop - start)
        for end in (rows, rows[::-1])
        for row, inner in zip(end[:2], end[2:], strict=False)
        if row.any()
        for start, stop in _runs(row == 0)
    )


def _check_bands(rows: NDArray[Any], *, tears: bool) -> bool:
    """Refuses whole rows of zeros that cut through the picture, or with `tears` start in the middle of a row.

    Returns whether one sharp border is far deeper than the other.
    """
    bands = _runs(~rows.any(axis=1))
    if not bands:
        return False
    height = len(rows)
    fullest = max(int(np.count_nonzero(row)) for row in rows[:: max(1, height // 200)])
    cut_below, cut_above = [], []
    for start, stop in bands:
        # Each side's rows, the nearest first.
        above, below = rows[:start][::-1], rows[stop:]
        sharp_above, sharp_below = _is_sharp(above, fullest), _is_sharp(below, fullest)
        if (sharp_above and sharp_below) or (tears and (_is_torn(above) or _is_torn(below))):
            raise zeroed()
        if sharp_above:
            cut_below.append((height - start, stop >= height - 1))
        if sharp_below:
            cut_above.append((stop, start <= 1))
    is_lopsided = _is_one_sided(cut_below, cut_above, height) or _is_one_sided(cut_above, cut_below, height)
    if is_lopsided and not (cut_below and cut_above):
        raise zeroed()
    return is_lopsided


def _is_one_sided(cuts: list[tuple[int, bool]], opposite: list[tuple[int, bool]], height: int) -> bool:
    """Tells whether a sharp black border is far deeper than any on the opposite side.

    A cut is its distance from the frame's edge, and whether all of that, but for a torn row, is black.
    """
    allowed = max([height * _DEAD_BORDER_SHARE, *(depth * _MOST_LOPSIDED for depth, _ in opposite)])
    return any(all_black and depth > allowed for depth, all_black in cuts)


def _is_sharp(side: NDArray[Any], fullest: int) -> bool:
    """Tells whether the picture runs up to the band at its full width and brightness."""
    if len(side) == 0:
        return False
    # The very nearest row may be torn.
    near, far = side[:2][-1], side[:_FADE_ROWS][-1]
    lit, light = np.count_nonzero(near), _light(near)
    return bool(lit >= fullest / 2 and light >= _light(far) / 2 and light >= 2 * lit)


def _is_torn(side: NDArray[Any]) -> bool:
    """Tells whether the nearest row is like those behind it up to some point, and zero from there on."""
    if len(side) < _EDGE_ROWS:
        return False
    lit = np.flatnonzero(side[0])
    part = slice(lit[0], lit[-1] + 1)
    second, third, fourth = (np.count_nonzero(row) for row in side[1:_EDGE_ROWS])
    lost = second - np.count_nonzero(side[1, part])
    return bool(
        lost >= _SHORTEST_TEAR + 4 * (abs(second - third) + abs(third - fourth))
        and len(lit) >= max(_SHORTEST_TEAR, 0.9 * np.count_nonzero(side[1, part]))
        and _light(side[0]) >= max(2 * len(lit), 0.8 * _light(side[3, part]))
    )


def _light(row: NDArray[Any]) -> float:
    # Floating-point samples may all lie below 1.
    return float(np.abs(row, dtype=np.float64).sum()) * (65535 if row.dtype.kind == "f" else 1)


def _runs(mask: NDArray[np.bool_] | np.bool_) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
