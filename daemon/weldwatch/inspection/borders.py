"""Finds the straight lines along which one film in a picture may end and another begin."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from weldwatch.imaging.arrays import Floats, Pixels, components
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection import bands
from weldwatch.inspection.joins import (
    CLOSE_EDGE_PX,
    CLOSE_PX,
    is_a_join,
    jogs,
    may_be_a_join,
    notches,
    squared_up,
    step_along,
)
from weldwatch.inspection.locate import Glance
from weldwatch.inspection.strip import Strip

_SURVEY_PX, _CLOSE_FILM_PX, _CLOSE_EDGE_FILM_PX, _QUICK_STEP = 560, 240, 400, 6
_BLOCKS, _STEEPEST, _MOST_EDGES = 16, 0.12, 12
# In the logarithm of the grey level. A faint edge will do between two beads, but a row of letters has one too.
_FAINT_EDGE, _PLAIN_EDGE, _PLAIN_END, _UNDER_A_FILM = 0.006, 0.06, 0.015, 0.4
# Of a place's length, the share with detail that makes it worth a look, and that makes it a film.
_SOME, _MUCH, _STRETCHES = 0.3, 0.55, 6
_LEAST_IN_PICTURE, _PLAIN_BEAD = 0.15, 0.85
# In shares of the picture's range.
_LEAST_DETAIL, _LIT, _BLACK, _EVEN = 0.012, 0.6, 0.025, 0.012
# In widths of the bead.
_CLEAR_OF_A_BEAD, _SHORTEST_FILM, _NARROWEST_FILM, _TOE = 0.75, 3.0, 3.0, 0.6
# In widths of the film, from its middle. Further out, its outline may have taken in its own edge.
_WELL_INSIDE = 0.3
# The least height of a film's edge over another film, and the least share of it that is sharp.
_CUT, _CUT_AT_A_TOE, _CUT_AT_A_LONE_TOE = (0.3, 0.5), (0.2, 0.75), (1.0, 0.75)


@dataclass(frozen=True)
class Border:
    """A line in the picture."""

    point: Floats
    normal: Floats
    hides_weld: bool = False
    """The films' ends meet here with no bare gap, so one may lie over the other."""
    is_beside_a_film: bool = False
    """What lies on either side has a film's size and detail, whether or not a weld can be found there."""
    may_be_a_flaw: bool = False
    """It is reason to doubt the film, but not to cut it."""

    def past(self, points: Floats) -> Floats:
        """How far points lie after the line. Negative before it."""
        distances: Floats = (points - self.point) @ self.normal
        return distances


def courses(strip: Strip) -> list[Floats]:
    """Points along the middle of each bead, where it was seen."""
    seen = ((track, np.flatnonzero(track.followed)[::4]) for track in strip.tracks)
    return [strip.view.to_source(np.column_stack([columns, track.centre[columns]])) for track, columns in seen]


class Beads(NamedTuple):
    """The beads in a picture, in its own pixels."""

    course: Floats
    """Points along their middles."""
    width_px: float
    angle: float

    @classmethod
    def of(cls, strips: list[Strip]) -> "Beads":
        course = np.concatenate([each for strip in strips for each in courses(strip)])
        return cls(course, min(strip.bead_width_px for strip in strips), strips[0].view.angle)

    @classmethod
    def side_by_side(cls, first: Glance) -> "Beads | None":
        """The long, plain beads that a first look shows. None unless there are several, each a film apart."""
        if not first.films:
            return None
        chance = np.max([bead for _, bead in first.films], axis=0)
        angle, (count, labels) = bands.direction(chance), components(chance > _PLAIN_BEAD)
        along, across = (np.sin(angle), np.cos(angle)), (np.cos(angle), -np.sin(angle))
        beads = [labels == label for label in range(1, count)]
        lengths = [np.ptp(np.argwhere(bead) @ along) for bead in beads]
        beads = [bead for bead, length in zip(beads, lengths, strict=True) if length > max(lengths) / 2]
        if len(beads) < 2:
            return None
        middles = [np.argwhere(depth > 0.7 * depth.max()) for depth in map(bands.depth, beads)]
        width = max(map(bands.band_width, beads))
        # A glare or a row of letters on the same film can pass for a bead, but lies closer.
        if np.diff(sorted(np.mean(each @ across) for each in middles)).min() < _NARROWEST_FILM * width:
            return None
        return cls(first.view.to_source(np.concatenate(middles)[:, ::-1]), width * first.view.step, angle)


class Survey:
    """A small copy of a picture, turned so that its seams run along the rows."""

    def __init__(self, pixels: Pixels, beads: Beads) -> None:
        self._pixels, self.beads = pixels, beads
        # Films are numbered from the top down, or from the left.
        angle = (beads.angle + 0.75 * np.pi) % np.pi - 0.75 * np.pi
        self._view = view = View.around(edges_of(pixels.shape), max(max(pixels.shape) / _SURVEY_PX, 1), angle)
        picture = view.sample(pixels, quick=True)
        self._black, self._white = np.percentile(picture[::4, ::4], [0.5, 99.5]).tolist()
        self._levels = self._in_range(picture)
        self._logs = _logs(self._levels)
        self._bead, self._course = beads.width_px / view.step, view.from_source(beads.course)

    @cached_property
    def backdrop(self) -> float:
        """The stored value of what the films lie on."""
        return float(np.median(np.r_[self._pixels[[0, -1], ::8].ravel(), self._pixels[::8, [0, -1]].ravel()]))

    def borders(self, strips: list[Strip]) -> Iterator[Border]:
        """Those along the seams come first, and then those across them, each kind with the plainest first."""
        yield from self.side_by_side()
        for strip in strips:
            yield from self._end_to_end(strip)

    def shows_more_film(self, strips: list[Strip]) -> bool:
        """Whether something with a film's size and detail lies next to a strip, and is on none of them."""
        boxes = [self._view.from_source(strip.film_corners) for strip in strips]
        for box in boxes:
            along, across = box[1] - box[0], box[3] - box[0]
            length, width, turn = np.hypot(*along), np.hypot(*across), np.arctan2(along[1], along[0])
            # They start some way out, which leaves room for a ruler or a label.
            places = (1.3 * across, length, 0.6 * width), (along * (0.5 + 1.2 * width / length), 2 * width, width)
            for (offset, *size), way in product(places, (-1, 1)):
                view = View.centred(box.mean(axis=0) + way * offset, 1, turn, *(round(each) + 1 for each in size))
                own = view.corners.astype(np.float32)
                is_taken = any(cv2.intersectConvexConvex(own, each.astype(np.float32))[0] > 0 for each in boxes)
                if not is_taken and self._detailed(view) > _MUCH:
                    return True
        return False

    def side_by_side(self) -> Iterator[Border]:
        """The borders along the seams."""
        (x, y), (first, last) = self._course.T, self._columns
        for row, slope, strength in self._edges_along:
            middle, turn = np.array([(first + last) / 2, row]), np.arctan(slope)
            below = y - row - slope * (x - middle[0])
            if np.abs(below).min() < _CLEAR_OF_A_BEAD * self._bead:
                continue
            if below.min() < 0 < below.max():
                yield self._border(middle, turn + np.pi / 2)
            elif strength > _PLAIN_EDGE:
                # The line is about half a film from the bead, so the far half of another film would lie here.
                half = max(float(np.percentile(np.abs(below), 20)), 1.5 * self._bead)
                beyond = middle - (0, np.sign(below[0]) * 1.9 * half)
                if (share := self._detailed(View.centred(beyond, 1, turn, last - first, round(2.2 * half)))) > _SOME:
                    yield self._border(middle, turn + np.pi / 2, is_beside_a_film=share > _MUCH)

    def shows_an_overlap(self, strip: Strip, *, is_alone: bool) -> bool:
        """Whether the long edge of another film runs through a strip: straight, and as sharp as a cut."""
        (first, last), box = self._columns, self._view.from_source(strip.film_corners)
        top, bottom = np.sort(box[:, 1]).reshape(2, 2).mean(axis=1)
        for row, slope, strength in self._edges_along:
            if strength < _PLAIN_EDGE or abs(row - (top + bottom) / 2) > _WELL_INSIDE * (bottom - top):
                continue
            centre, step = self._view.to_source(((first + last) / 2, row)), (bottom - top) / _CLOSE_EDGE_FILM_PX
            turn = self._view.angle + np.arctan(slope)
            close = View.centred(centre, step * self._view.step, turn, round((last - first) / step), CLOSE_EDGE_PX)
            levels = self._in_range(close.sample(self._pixels, quick=True))
            # The outline has taken in some of the light box, and this is the film's own edge.
            if np.median(levels[[0, -1]], axis=1).max() > 0.9 * self._backdrop_level > _LIT:
                continue
            rise, sharp = step_along(_logs(levels))
            aside = np.median(close.from_source(courses(strip)[0])[:, 1] - CLOSE_EDGE_PX / 2) * close.step
            least, share = _CUT
            is_on_the_bead = abs(aside) < _TOE * strip.bead_width_px
            # Under another film, the metal on one side of the bead would be darker.
            if is_on_the_bead and self._step_across_the_bead() < _UNDER_A_FILM:
                continue
            if is_on_the_bead and rise * aside * (strip.white - strip.black) > 0:
                # A machine's weld can have a toe that is as straight, and lighter on the bead's side too.
                least, share = _CUT_AT_A_LONE_TOE if is_alone else _CUT_AT_A_TOE
            if abs(rise) > least and sharp > max(least, share * abs(rise)):
                return True
        return False

    def _step_across_the_bead(self) -> float:
        x, y = self._course.T.astype(np.float32)[..., None]
        above, below = (cv2.remap(self._logs, x, y + way * self._bead, cv2.INTER_NEAREST) for way in (-1, 1))
        return abs(float(np.median(above - below)))

    @property
    def _backdrop_level(self) -> float:
        return float((self.backdrop - self._black) / (self._white - self._black + 1))

    @cached_property
    def _columns(self) -> list[int]:
        """Where the beads start and end."""
        x = self._course[:, 0]
        return [int(np.clip(end, 0, self._view.width)) for end in (x.min(), x.max())]

    @cached_property
    def _edges_along(self) -> list[tuple[int, float, float]]:
        return list(_edges(self._logs[:, slice(*self._columns)]))

    def _end_to_end(self, strip: Strip) -> Iterator[Border]:
        x, y = self._view.from_source(courses(strip)[0]).T
        film = np.sort(self._view.from_source(strip.film_corners)[:, 1])[1:3]
        shortest = _SHORTEST_FILM * self._bead
        (top, bottom), (upper, lower) = (
            np.clip(np.clip(film, y.min() - reach, y.max() + reach), 0, self._view.height).astype(int).tolist()
            for reach in (shortest, self._bead)
        )
        # Near the bead it is surely film, wherever the outline has run. The opening wipes out the IQI's wires.
        band = cv2.morphologyEx(self._logs, cv2.MORPH_OPEN, np.ones((1, 3), np.uint8))[upper:lower]
        first, last = (round(max(row, 0)) for row in film + np.array([-0.3, 0.3]) * np.ptp(film))
        ends = [(column, slope) for column, slope, strength in _edges(band.T) if strength >= _PLAIN_END]
        notched = (column for column in notches(self._logs[first:last], self._bead) if x.min() < column < x.max())
        for column, slope in (*ends, *((column, 0.0) for column in notched)):
            row = y[np.abs(x - column).argmin()]
            point, turn = np.array([column + slope * (row - (upper + lower) / 2), row]), -np.arctan(slope)
            share, length = 1.0, max(np.ptp(x) / 2, shortest)
            if min(column - x.min(), x.max() - column) < shortest:
                beyond = column + np.sign(column - x.mean()) * (shortest + length / 2), (top + bottom) / 2
                if (share := self._detailed(View.centred(beyond, 1, 0, round(length), bottom - top))) < _SOME:
                    continue
            step = (bottom - top) * self._view.step / _CLOSE_FILM_PX
            close = View.centred(self._view.to_source(point), step, self._view.angle + turn, *CLOSE_PX)
            levels = self._in_range(close.sample(self._pixels, quick=step > _QUICK_STEP))
            if (gap := self._gap_in(levels)) is not None:
                middle = self._view.from_source(close.to_source((gap, 99.5)))
                yield self._border(middle, turn, is_beside_a_film=share > _MUCH)
            elif is_a_join(logs := squared_up(_logs(levels)), strip.bead_width_px / step):
                yield self._border(point, turn, hides_weld=True, is_beside_a_film=share > _MUCH)
            elif share > _MUCH and (column, slope) in ends and may_be_a_join(logs, strip.bead_width_px / step):
                # A lead tag on the bead begins as suddenly, and is reported by itself.
                at_the_bead = close.carry(strip.markers.astype(np.uint8), strip.view)[90:110, 30:50]
                if at_the_bead.mean() < _SOME:
                    yield self._border(point, turn, is_beside_a_film=True, may_be_a_flaw=True)
        for (x1, y1), (x2, y2) in jogs(self._logs[first:last], self._bead):
            if x.min() + shortest < x1 < x.max() - shortest:
                halfway = (x1 + x2) / 2, first + (y1 + y2) / 2
                yield self._border(halfway, -np.arctan((x2 - x1) / (y2 - y1)), hides_weld=True)

    def _gap_in(self, levels: Floats) -> float | None:
        """The column of a bare gap near the middle. A black one on a lit box may be a flaw, and does not count."""
        near = levels[30:-30, 28:52]
        level = np.median(near, axis=0)
        # A film that is burnt out or dense shows no edge to it.
        if np.abs(np.diff(_logs(level[None]))).max() <= 0.15:
            return None
        unevenness = np.abs(near - cv2.blur(near, (1, 61))).mean(axis=0)
        is_masked = self._backdrop_level < _BLACK
        # A thick wire on a light film is as bright, but the film beside it takes less than half of the light.
        is_lit = level > max(_LIT, 2 * level.min())
        bare = np.flatnonzero((unevenness < _EVEN) & (is_lit | (is_masked & (level < _BLACK))))
        return 28 + float(np.median(bare)) if len(bare) else None

    def _detailed(self, view: View) -> float:
        """The share of a view's length that shows something like letters or a bead's ripple, and not just an edge."""
        place, frame = view.corners.astype(np.float32), edges_of(self._levels.shape).astype(np.float32)
        if cv2.intersectConvexConvex(place, frame)[0] < _LEAST_IN_PICTURE * view.width * view.height:
            return 0.0
        size, flags = (view.width, view.height), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        columns = cv2.warpAffine(self._detail, view.matrix, size, flags=flags).any(axis=0)
        return fmean(stretch.sum() > 2 for stretch in np.array_split(columns, _STRETCHES))

    @cached_property
    def _detail(self) -> Pixels:
        in_frame = np.zeros(self._levels.shape, np.uint8)
        cv2.fillConvexPoly(in_frame, self._view.from_source(edges_of(self._pixels.shape)).astype(np.int32), (1,))
        detail = cv2.absdiff(cv2.blur(self._levels, (3, 3)), cv2.blur(self._levels, (11, 3))) > _LEAST_DETAIL
        return cv2.morphologyEx(in_frame * detail, cv2.MORPH_OPEN, np.ones((5, 1), np.uint8))

    def _border(self, point: ArrayLike, normal: float, **known: bool) -> Border:
        angle = self._view.angle + normal
        return Border(self._view.to_source(point), np.array([np.cos(angle), np.sin(angle)]), **known)

    def _in_range(self, picture: Floats) -> Floats:
        levels: Floats = np.maximum(picture - self._black, 0) / (self._white - self._black + 1)
        return levels


def _logs(levels: Floats) -> Floats:
    """On a logarithmic scale, the edge between two dark films is as plain as any."""
    return cv2.log(levels + 0.05)


def _edges(logs: Floats) -> Iterator[tuple[int, float, float]]:
    """The sharp, straight edges that run most of the way along the rows: each one's middle row, slope and strength."""
    height, width = logs.shape
    if min(height, width) < _BLOCKS:
        return
    # A row of letters has straight edges too, so they are wiped out first.
    blocks = cv2.resize(cv2.erode(logs, np.ones((1, 9), np.uint8)), (_BLOCKS, height), interpolation=cv2.INTER_AREA)
    rise = np.gradient(blocks, axis=0)
    sharp = cv2.blur(np.abs(rise - cv2.blur(rise, (1, 11))), (1, 3))
    slopes = np.linspace(-_STEEPEST, _STEEPEST, 2 * round(_STEEPEST * width / 4) + 1)
    shifts = np.rint(slopes[:, None] * (np.arange(_BLOCKS) - (_BLOCKS - 1) / 2) * width / _BLOCKS).astype(int)
    reach = int(shifts.max())
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(sharp.T, ((0, 0), (reach, reach))), height, axis=1)
    strength = np.sort(shifted[np.arange(_BLOCKS), shifts + reach], axis=1)[:, 3:8].mean(axis=1)
    best = strength.max(axis=0)
    for _ in range(_MOST_EDGES):
        row = int(best.argmax())
        if best[row] < _FAINT_EDGE:
            return
        yield row, float(slopes[strength[:, row].argmax()]), float(best[row])
        best[max(row - 6, 0) : row + 7] = 0
