"""Finds the weld that crosses a small pipe. The pipe's walls are seen edge on, and can pass for beads."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import Floats, Mask, blur, hysteresis
from weldwatch.imaging.view import View
from weldwatch.inspection import bands

_NARROWEST_BORE_PX = 12
# The walls' contrast as a share of the whole film's, and the weld's as a share of the walls'.
_LEAST_WALLS, _WELD_HEIGHTS = 0.25, (0.1, 2.5)
# The locator's chance of a bead.
_ON_THE_WELD, _ON_A_WALL, _MOST_IN_A_BORE = 0.5, 0.2, 0.5
# A weld stands this far out from the unevenness of the whole pipe, and of its walls. Beads are never so even.
_OVER_THE_PIPE, _OVER_THE_WALLS = 7, 14
# A piece of pipe is open at its ends, and the rim there is no weld.
_END_SHARE = 0.15


class Pipe(NamedTuple):
    body: Mask
    """From the middle of one wall to that of the other."""
    weld: Floats
    surroundings: Mask
    polarity: Polarity
    across: float
    """The weld's direction, in radians."""


def pipes_with_a_weld(picture: Floats, film: Mask, bead: Floats) -> Iterator[Pipe]:
    """Each pipe that lies on a film and is crossed by a weld. `bead` is the locator's chance of one."""
    film = bands.hull(film) if film.any() else film
    inside, whole = bands.depth(film) > 2, View((0, 0), 1, 0, *picture.shape[::-1])
    if np.count_nonzero(inside) < (2 * _NARROWEST_BORE_PX) ** 2:
        return
    view = _lengthwise(picture, inside)
    along, on_film = view.carry(picture, whole), view.carry(inside.astype(np.float32), whole) > 0.5
    counts = on_film.sum(axis=1)
    usual = np.sort(np.where(on_film, along, np.inf))[np.arange(len(along)), counts // 2]
    profile, rest = np.where(counts > counts.max() / 2, usual, np.nan), np.where(on_film, along - usual[:, None], 0)
    # A mean would count a real bead that only runs across the rows.
    seen = np.percentile(bead := view.carry(bead, whole) * on_film, 65, axis=1)
    for way, polarity in (1, Polarity.WELD_LIGHT), (-1, Polarity.WELD_DARK):
        for rows, bore, walls in _bores(way * profile, seen):
            weld = _weld_across(way * rest, rows, bore, walls)
            on_walls = min(seen[max(rows[0] - 3, 0) : bore[0] + 1].max(), seen[bore[-1] : rows[-1] + 4].max())
            # The locator must see the weld, or else be misled by the walls.
            if weld is not None and weld.any() and (bead[weld].mean() > _ON_THE_WELD or on_walls > _ON_A_WALL):
                aside = np.abs(np.indices(rest.shape)[0] - np.mean(rows)) / len(rows)
                body, weld, surroundings = (
                    film & (whole.carry(each.astype(np.float32), view) > 0.5) for each in (aside < 0.5, weld, aside < 1)
                )
                yield Pipe(body, weld.astype(np.float32), surroundings, polarity, view.angle + np.pi / 2)


def _lengthwise(picture: Floats, film: Mask) -> View:
    """The film's view along its long side, turned a little to where most of its edges run."""
    dy, dx = np.gradient(blur(picture, 1.5))
    # The root keeps a few strong edges, such as those of letters, from deciding.
    weight = film / np.sqrt(np.hypot(dx, dy) + 1e-6)
    angle = bands.along_edges(dy * weight, dx * weight)
    views = (View.around(bands.hull_points(film), 1, angle + turn) for turn in (0, np.pi / 2))
    return max(views, key=lambda view: view.width)


def _bores(profile: Floats, bead: Floats) -> Iterator[tuple[range, Floats, float]]:
    """The rows between each two walls, those of its flat middle, and the walls' contrast. Thick metal is light."""
    below_walls = np.minimum(np.fmax.accumulate(profile), np.fmax.accumulate(profile[::-1])[::-1]) - profile
    for top, bottom in bands.runs(below_walls > 0):
        walls = float(below_walls[top:bottom].max())
        bore = top + np.flatnonzero(below_walls[top:bottom] > walls / 2)
        if (
            len(bore) >= max(_NARROWEST_BORE_PX, (bottom - top) / 2)
            and walls > _LEAST_WALLS * (np.nanmax(profile) - np.nanmin(profile))
            and np.median(bead[bore]) < _MOST_IN_A_BORE
        ):
            yield range(top, bottom), bore, walls


def _weld_across(rest: Floats, rows: range, bore: Floats, walls: float) -> Mask | None:
    """The weld, in a picture from which the pipe itself has been taken away."""
    # Wires and scratches are thinner than a bead, and uneven light is broader.
    thin, broad = (np.ones((1, width), np.uint8) for width in (3, len(rows) // 2 | 1))
    ridges = cv2.morphologyEx(cv2.morphologyEx(rest, cv2.MORPH_OPEN, thin), cv2.MORPH_TOPHAT, broad)
    columns = np.arange(rest.shape[1])
    within = np.abs(columns / len(columns) - 0.5) < 0.5 - _END_SHARE
    across = np.percentile(cv2.dilate(ridges, thin, iterations=2)[bore], 10, axis=0) * within
    height, uneven = float(across.max()), np.percentile(np.abs(rest - cv2.blur(rest, (15, 1))), 60, axis=1)
    least = max(_OVER_THE_PIPE * np.median(uneven[rows]), _OVER_THE_WALLS * uneven[[rows[0], rows[-1]]].max())
    if not max(least, _WELD_HEIGHTS[0] * walls) < height < _WELD_HEIGHTS[1] * walls:
        return None
    near = np.zeros_like(rest)
    near[rows] = within & (np.abs(columns - across.argmax()) < len(rows))
    # Of what is light nearby, the weld is what crosses the whole bore. One side of an ellipse can be much the fainter.
    own_height = np.maximum(cv2.dilate(across[None], thin, iterations=len(rows) // 12), height / 2)
    return hysteresis(near * np.minimum(ridges / own_height, 0.9 + (across > height / 3)), 0.33, 0.95)
