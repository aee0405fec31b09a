"""Finds the rows of lead letters on a film, cheaply, so that the recogniser sees little else.

Sizes are in pixels of a halved film, which is 300 wide.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, Pixels, components, to_bytes
from weldwatch.reading.film import LevelFilm
from weldwatch.reading.lie import SHAPE_PX, Lie
from weldwatch.reading.plates import Plate, find_plates
from weldwatch.reading.recogniser import LINE_PX

_STROKE_PX, _BAR_PX = 25, 71
_HEIGHTS_PX = (13, 72)
_STROKE_GRAINS, _LETTER_GRAINS = 4, 7.5
_LEAST_GRAINY = 0.2
_SLOPES = np.linspace(-0.06, 0.06, 13)
_MOST_ROWS, _MOST_GLYPHS = 6, 240
# In the recogniser's pixels.
_LETTER_PX, _WIDENING, _GAP_PX, _SHORTEST_PIECE_PX = 22, 0.95, 6, 180
# In heights of a letter.
_PIECE_GAP = 1.5
_PROBES = np.linspace(0, 1, 12)
_ACROSS = np.arange(LINE_PX)[:, None] - (LINE_PX - 1) / 2


class Glyph(NamedTuple):
    """One letter, or several that touch. `x` and `y` are its centre."""

    x: float
    y: float
    width: float
    height: float
    contrast: float
    has_a_bar: bool
    """A long level stroke runs through it, as on an IQI's tag."""

    @property
    def is_one_letter(self) -> bool:
        return 0.3 < self.width / self.height < 0.95


@dataclass(frozen=True, eq=False)
class Line:
    """A row, straightened and with its gaps closed up, for the recogniser."""

    picture: Floats
    x: Floats
    y: Floats
    """Where the middle of each column lies on the film."""
    height: float
    """Of the letters, on the film."""

    def turned(self, lie: Lie) -> "Line":
        """As it reads if the film lies so."""
        way = -1 if lie.backwards else 1
        return replace(self, picture=lie.turned(self.picture), x=self.x[::way], y=self.y[::way])

    def pieces(self) -> list["Line"]:
        """A long line, cut between its words, so that the pieces can be read side by side and tried one by one."""
        gaps = np.diff(self.x)[_SHORTEST_PIECE_PX:-_SHORTEST_PIECE_PX]
        cuts = _SHORTEST_PIECE_PX + 1 + np.flatnonzero(gaps > _PIECE_GAP * self.height)
        if not len(cuts):
            return [self]
        cut = cuts[np.abs(cuts - len(self.x) / 2).argmin()]
        halves = (Line(self.picture[:, at], self.x[at], self.y[at], self.height) for at in (np.s_[:cut], np.s_[cut:]))
        return [piece for half in halves for piece in half.pieces()]


class Lead:
    """What is narrow, light and sharp on a film."""

    def __init__(self, film: LevelFilm) -> None:
        self._picture = picture = to_bytes(cv2.GaussianBlur(film.picture, (3, 3), 0.6) * 0.9 + 12)
        self._film = film.film
        ground = cv2.morphologyEx(picture, cv2.MORPH_OPEN, _square(_STROKE_PX))
        self._relief = relief = (picture - ground) * film.in_frame
        grain = _grain(relief, ground, film.film > film.bead)
        peak = cv2.dilate(relief, _square(9))
        slope = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _square(3))
        solid = (relief > peak // 2) & (relief > _STROKE_GRAINS * grain) & (cv2.dilate(slope, _square(5)) > peak // 3)
        self._peak = cv2.blur(cv2.dilate(relief, _square(13)), (7, 7))
        self.glyphs = _glyphs(solid, relief, grain, film)
        self.length = film.view.width
        self.faintest = _LETTER_GRAINS * float(np.median(grain[::8, ::8]))

    def rows(self) -> list[list[Glyph]]:
        """The glyphs in rows from left to right, the fullest row first."""
        rows: list[list[Glyph]] = []
        left = np.array(sorted(self.glyphs)).reshape(-1, len(Glyph._fields))
        while len(left) and len(rows) < _MOST_ROWS:
            x, y, width, height, *_ = left.T
            # Each glyph proposes a row through itself at each slope, and the others of its size vote.
            off = np.abs(y - y[:, None] - _SLOPES[:, None, None] * (x - x[:, None])) / height[:, None]
            unlike = np.abs(np.log(height / height[:, None]))
            votes = (np.maximum(1 - (off / 0.6) ** 2, 0) * (unlike < 0.3)) @ np.minimum(width / height, 2)
            slope, first = np.unravel_index(np.argmax(votes - np.abs(_SLOPES[:, None])), votes.shape)
            taken = (off[slope, first] < 0.75) & (unlike[first] < 0.7)
            rows.append([Glyph(*each) for each in left[taken].tolist()])
            left = left[~taken]
        # A lone disc or sliver is no writing.
        return [row for row in rows if len(row) > 1 or row[0].is_one_letter or row[0].width > 1.3 * row[0].height]

    def shapes(self, row: list[Glyph]) -> Floats:
        """Each glyph that is one letter, stretched to SHAPE_PX."""
        letters = np.array([glyph for glyph in row if glyph.is_one_letter])
        if not len(letters):
            return np.zeros((0, *SHAPE_PX))
        x, y, width, height, *_ = letters.T[..., None]
        down, along = (
            (places.ravel() + 0.5) / side - 0.5 for places, side in zip(np.indices(SHAPE_PX), SHAPE_PX, strict=True)
        )
        return self.ink(x + width * along, y + height * down, 1).reshape(-1, *SHAPE_PX)

    def plates(self) -> list[Plate]:
        return find_plates(self._picture, self._film)

    def line(self, row: list[Glyph]) -> Line:
        xs, ys, widths, heights, contrasts, _ = np.array(row).T
        height = float(np.percentile(heights, 50, method="nearest"))
        step = height / _LETTER_PX
        x = np.arange((xs - widths / 2).min() - height, (xs + widths / 2).max() + height, step / _WIDENING)
        # Letters are laid one by one, so each is centred. Those that ran into something else follow their neighbours.
        usual = np.abs(np.log(heights / height)) < 0.25
        y = np.interp(x, np.sort(np.r_[(xs - widths / 2)[usual], (xs + widths / 2)[usual]]), ys[usual].repeat(2))
        picture = self.ink(x, y + step * _ACROSS, 0.7 * np.interp(x, xs, contrasts))
        beyond = (np.abs(x[:, None] - xs) - widths / 2).min(axis=1) / height
        inked = (beyond < 0) | ((beyond < 1.6) & ((picture[5:-5] > 0.6).sum(axis=0) >= 2))
        kept = np.convolve(inked, np.ones(_GAP_PX + 1), "same") > 0
        # Two narrow letters that stand close are read as one.
        kept |= np.abs(x[:, None] - xs).min(axis=1) < 0.4 * height
        return Line(picture[:, kept], x[kept], y[kept], height)

    def has_room(self, letter: tuple[float, float], way: float, reach: float) -> bool:
        """Whether no letter can be hidden beside this one, as far as `reach` times `way`, which is its height."""
        x, y = letter
        columns = x + way * (0.6 + (reach - 0.6) * _PROBES)
        # A film's outline takes in a little of what lies beyond it.
        if not abs(way) / 2 < columns[-1] < self.length - abs(way) / 2:
            return False
        # A letter that the picture's edge cuts may be placed just beyond it.
        own = float(cv2.getRectSubPix(self._peak, (1, 1), (x, y))[0, 0])
        ink = self.ink(columns, y + way * 0.7 * (_PROBES[:, None] - 0.5), max(0.5 * own, self.faintest))
        # A letter would reach from top to bottom. An arrow's tip or another row does not.
        return bool(np.mean(ink.max(axis=1) > 0.55) < 0.7)

    def spots(self, places: list[tuple[float, float]], height: float, reach: float) -> Line:
        """Short stretches of a row, side by side, each `reach` to either side of its place. Bare ones are left out."""
        step = height / _LETTER_PX
        offsets = np.arange(-reach, reach, step / _WIDENING)
        x = np.concatenate([x + offsets for x, _ in places])
        y = np.repeat([y for _, y in places], len(offsets))
        picture = self.ink(x, y + step * _ACROSS, 2 * self.faintest)
        picture *= np.tile(np.abs(offsets) < reach - 3 * step, len(places))
        inked_rows = (picture > 0.6).reshape(LINE_PX, len(places), -1).any(axis=2).sum(axis=0)
        inked = np.repeat(inked_rows > _LETTER_PX / 2, len(offsets))
        return Line(picture[:, inked], x[inked], y[inked], height)

    def ink(self, x: Floats, y: Floats, faintest: Floats | float) -> Floats:
        """The film at these places, with all lead made 1 that is not fainter than `faintest`."""
        columns, rows = np.empty((2, *np.broadcast(x, y).shape), np.float32)
        columns[:], rows[:] = x, y
        relief, peak = (cv2.remap(each, columns, rows, cv2.INTER_LINEAR) for each in (self._relief, self._peak))
        ink: Floats = np.clip(1.3 * relief / np.maximum(peak, faintest) - 0.25, 0, 1)
        return ink


def _square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)


def _grain(relief: Pixels, ground: Pixels, metal: Mask) -> Floats:
    """The relief of bare film at each place. It grows with the grey level, in a way that each scanner has to itself."""
    seen, level, metal = (each[::3, ::3].ravel() for each in (relief, ground, metal))
    uneven = np.flatnonzero(metal & (seen > 0))
    # Where the grain is under one level, the letters would be all that is measured.
    uneven = uneven[: len(uneven) * (len(uneven) > _LEAST_GRAINY * np.count_nonzero(metal))]
    seen, level = np.append(seen[uneven], np.uint8(1)), np.append(level[uneven], np.uint8(0))
    parts = np.array_split(np.argsort(level, kind="stable"), min(4, len(level)))
    levels, grains = np.array([(level[part].mean(), np.percentile(seen[part], 30)) for part in parts]).T
    return cv2.LUT(ground, np.interp(np.arange(256), levels, grains).astype(np.float32))


def _glyphs(solid: Mask, relief: Pixels, grain: Floats, film: LevelFilm) -> list[Glyph]:
    # Few pixels are solid, so this is several times quicker than OpenCV's own statistics.
    count, labels = components(solid)
    at = np.flatnonzero(solid)
    label, (rows, columns) = labels.ravel()[at] - 1, np.divmod(at, solid.shape[1])
    ends = np.full((4, count - 1), -solid.size)
    for end, places in zip(ends, (-columns, -rows, columns, rows), strict=True):
        np.maximum.at(end, label, places)
    (width, height), (x, y) = ends[2:] + ends[:2] + 1, (ends[2:] - ends[:2]) / 2
    bars = cv2.erode(solid.view(np.uint8), np.ones((1, _BAR_PX), np.uint8))
    area, ink, noise, barred = (np.bincount(label, each.ravel()[at]) for each in (solid, relief, grain, bars))
    middle = np.ceil(y).astype(int), np.ceil(x).astype(int)
    kept = (height >= _HEIGHTS_PX[0]) & (height <= _HEIGHTS_PX[1]) & (area > 2 * height) & (width < 9 * height)
    kept &= (film.film[middle] > film.bead[middle]) & (ends[0] < 0) & (ends[2] < solid.shape[1] - 1)
    kept &= ink > _LETTER_GRAINS * noise
    glyphs = map(Glyph, *(each[kept].tolist() for each in (x, y, width, height, ink / area, barred > 0)))
    return sorted(glyphs, key=lambda glyph: -glyph.contrast)[:_MOST_GLYPHS]
