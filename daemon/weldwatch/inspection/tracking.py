"""Follows each bead from one end of its film to the other, across stretches where the locator loses it."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, components, hysteresis
from weldwatch.imaging.departure import running_median, shifted_columns
from weldwatch.inspection import bands

_FAINT, _LIKELY, _SURE, _CERTAIN = 0.2, 0.35, 0.6, 0.85
_FRINGE, _UNEVEN, _BESIDE_A_BEAD = 0.8, 0.25, 0.25
_MOST_TRACKS = 4
LONGEST_BRIDGE = 2.0
"""In widths of the bead. Over a gap that is no longer, the band cannot stray from the weld."""
_STATION_PX = 3
# What a step of 0 to 3 rows from one station to the next costs, against a chance of 1 for staying on the bead.
_STEP_COSTS = np.array([0.45, 0.2, 0.06, 0, 0.06, 0.2, 0.45], np.float32)
_SMOOTHED_OVER_BEADS = 5
# A second bead is followed to the film's ends only when this much of it was found.
_SECOND_BEAD_SHARE = 0.5
_BARE_LEVEL = 14
_FLUSH = 0.12
# How far a bead turns aside within one width of it at the most, in widths.
_SHARPEST_TURN = 0.27
_LEAST_WIDTH_QUANTILE = 0.8


@dataclass(frozen=True, kw_only=True)
class Track:
    """One bead's course. Each array has a value for every column of the strip's view."""

    centre: Floats
    width: Floats
    on_metal: Mask
    """Where the weld can be: on the film, and short of the end of the part."""
    followed: Mask
    """Where the locator saw the bead. Elsewhere its course is carried on."""

    @property
    def usual_width(self) -> float:
        return float(np.median(self.width[self.followed]))

    def band(self, height: int) -> Mask:
        """The bead's pixels. It bridges every gap, and goes on a short way past the ends of what was followed."""
        columns, (first, *_, last) = np.arange(len(self.centre)), np.flatnonzero(self.followed).repeat(2)
        reach = LONGEST_BRIDGE * self.usual_width
        along = self.on_metal & (columns >= first - reach) & (columns <= last + reach)
        inside: Mask = (np.abs(np.arange(height)[:, None] - self.centre) < self.width / 2) & along
        return inside


def follow_beads(chance: Floats, film: Mask, levels: Floats) -> tuple[Mask, tuple[Track, ...]]:
    """All of the film's weld metal, and a track for each bead that runs along it, the surest first."""
    found = hysteresis(chance, _LIKELY, _SURE)
    tracks: list[Track] = []
    bead, left = np.zeros_like(found), _long_pieces(found)
    while left.any() and len(tracks) < _MOST_TRACKS:
        track = _follow(chance * (left if tracks else found), film, levels)
        if not track or (tracks and not _is_a_second_bead(track.band(len(film)), chance * left)):
            break
        tracks.append(track)
        bead |= track.band(len(film))
        left &= bands.distance_to(bead) > _BESIDE_A_BEAD * track.usual_width
    # What no track covers is a branch, the end of an ellipse, or a short weld of its own.
    if tracks:
        count, labels = components((chance > _CERTAIN) & ~bead)
        stands_clear = np.bincount(labels[left], minlength=count) > tracks[0].usual_width ** 2 / 2
        bead |= stands_clear[labels] & (labels > 0)
    return bead & film, tuple(tracks)


def _is_a_second_bead(band: Mask, chance: Floats) -> bool:
    return bool((chance[band] > _CERTAIN).sum() > _SECOND_BEAD_SHARE * band.sum())


def _long_pieces(found: Mask) -> Mask:
    count, labels = components(found)
    is_long = np.zeros(count, bool)
    for label in range(1, count):
        piece = labels == label
        is_long[label] = np.hypot(*np.ptp(np.argwhere(piece), axis=0)) > max(30, 2 * bands.band_width(piece))
    kept: Mask = is_long[labels]
    return kept


def _follow(chance: Floats, film: Mask, levels: Floats) -> Track | None:
    rough = bands.band_width(chance > _LIKELY)
    columns, rows = np.arange(chance.shape[1]), np.arange(len(chance))[:, None]
    path = _best_path(cv2.blur(chance**2, (_STATION_PX, round(rough) | 1)))
    chance = chance * (film & (np.abs(rows - path) < rough))
    # Where the locator is sure of the bead, a doubtful fringe is none of it. Where it is unsure, the fringe may be.
    surest = chance.max(axis=0)
    near = (chance > _FRINGE * surest**3) & (chance > _FAINT) & (surest > _LIKELY)
    # A dark flaw can split the bead lengthwise, but the far side of an ellipse is another bead.
    near = cv2.morphologyEx(near.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((round(rough / 5) | 1, 1), np.uint8)) > 0
    stretch = np.cumsum(~near, axis=0)
    near &= stretch == stretch[path.round().astype(int), columns]
    seen = near.sum(axis=0) > 0.3 * rough
    if not seen.any():
        return None
    top, bottom = near.argmax(axis=0), len(near) - near[::-1].argmax(axis=0)
    width = float(np.quantile((bottom - top)[seen], 0.5, method="nearest"))
    # A bead keeps its width, so where the outline bulges or narrows, its middle says little.
    even = seen & (np.abs((bottom - top) / width - 1) < _UNEVEN)
    window = round(_SMOOTHED_OVER_BEADS * width) | 1
    centre = _carried_on(columns[even], running_median((top + bottom - 1)[even] / 2, window // 2 | 1), columns, window)
    widths = np.interp(columns, columns[even], running_median((bottom - top)[even], window))
    # Where it narrows, the locator has more often lost a toe than the welder has laid less.
    widths = np.maximum(widths, np.quantile((bottom - top)[seen], _LEAST_WIDTH_QUANTILE))
    on_film = (film & (np.abs(rows - centre) < widths / 2)).any(axis=0)
    on_metal = on_film & ~_past_the_part(levels, film & (np.abs(rows - centre) < 1.5 * widths), seen)
    followed = seen & ~_flush(levels, centre, width, seen) & ~_swerves(centre, round(width))
    return Track(centre=centre, width=widths, on_metal=on_metal, followed=followed if followed.any() else seen)


def _swerves(centre: Floats, width: int) -> Mask:
    """The columns around each turn that is too sharp for a weld. On one side of it, the locator has strayed."""
    turn = np.zeros_like(centre)
    turn[width:-width] = centre[2 * width :] - 2 * centre[width:-width] + centre[: -2 * width]
    is_sharp = (np.abs(turn) > _SHARPEST_TURN * width).astype(np.uint8)
    around: Mask = cv2.dilate(is_sharp[None], np.ones((1, round(LONGEST_BRIDGE * width) + 3), np.uint8))[0] > 0
    return around


def _flush(levels: Floats, centre: Floats, width: float, seen: Mask) -> Mask:
    """The columns where a bead that stands out elsewhere does not at all. The locator fills those in by itself."""
    reach = max(round(width * 0.75), 3)
    across = cv2.blur(shifted_columns(levels, centre - reach, 2 * reach + 1), (reach | 1, 3))
    height = np.abs(across - np.linspace(across[0], across[-1], len(across))).max(axis=0)
    flush: Mask = height < _FLUSH * np.median(height[seen])
    return flush


def _best_path(score: Floats) -> Floats:
    """The row in each column of the smooth path that gathers the highest score."""
    stations = score[:, ::_STATION_PX].T
    reach, total, steps = len(_STEP_COSTS) // 2, np.zeros(len(score), np.float32), []
    sources = np.clip(np.arange(len(score))[:, None] + np.arange(-reach, reach + 1), 0, len(score) - 1)
    for gain in stations:
        options = total[sources] - _STEP_COSTS
        steps.append(options.argmax(axis=1))
        total = options.max(axis=1) + gain
    rows = [int(total.argmax())]
    for step in steps[:0:-1]:
        rows.append(int(sources[rows[-1], step[rows[-1]]]))
    return np.interp(np.arange(score.shape[1]), np.arange(len(rows)) * _STATION_PX, rows[::-1])


def _carried_on(seen: Floats, centre: Floats, columns: Floats, window: int) -> Floats:
    """Straight across each gap, and past the ends in the direction of the last stretch."""
    line = cv2.blur(np.interp(columns, seen, centre)[None], (window // 4 | 1, 1), borderType=cv2.BORDER_REPLICATE)[0]
    first, last = seen[0], seen[-1]
    reach = min(window, last - first)
    if reach:
        line[:first] += (line[first + reach] - line[first]) / window * (columns[:first] - first)
        line[last:] += (line[last] - line[last - reach]) / window * (columns[last:] - last)
    carried: Floats = line.astype(np.float32)
    return carried


def _past_the_part(levels: Floats, near: Mask, seen: Mask) -> Mask:
    """The columns from where the film is first burnt black beyond an end of the bead: no metal lay there."""
    # A missing stretch of weld is black too, but the metal beside it is not.
    level = np.sort(np.where(near, levels, -np.inf), axis=0)
    level = level[len(level) - 1 - near.sum(axis=0) // 3, np.arange(near.shape[1])]
    beside = np.sort(np.where(near, levels, np.inf), axis=0)[near.sum(axis=0) // 3, np.arange(near.shape[1])]
    bare = near.any(axis=0) & (level < min(_BARE_LEVEL, 0.35 * float(np.median(beside[seen]))))
    before, after = ~np.maximum.accumulate(seen), ~np.maximum.accumulate(seen[::-1])[::-1]
    past: Mask = np.maximum.accumulate(bare & after) | np.maximum.accumulate((bare & before)[::-1])[::-1]
    return past
