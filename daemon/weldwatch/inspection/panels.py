"""Finds every film in a picture of several. The locator misses or joins some when it looks at them all at once.

So the picture is cut along each border that has a weld on both sides, and each panel is looked at by itself.
"""

from dataclasses import replace
from itertools import combinations, islice

import cv2
import numpy as np

from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import Floats, Pixels, components
from weldwatch.imaging.view import edges_of
from weldwatch.inspection.bands import distance_to
from weldwatch.inspection.borders import Beads, Border, Survey, courses
from weldwatch.inspection.locate import glance, locate
from weldwatch.inspection.strip import Strip
from weldwatch.models.runtime import Networks
from weldwatch.reasons import Why

# A film fills much of its panel, so the slow last look for a small one is not needed.
_PANEL_LOOKS = 2
_MOST_TRIED, _MOST_CUTS = 3, 24
_MARGIN, _SECOND_BEAD, _MOSTLY = 0.02, 0.3, 0.8
_ASKEW = np.radians(20)
# In widths of the bead.
_CLEAR_OF_A_BEAD, _CLEAR_OF_A_SEAM, _NEAR_AN_END, _ALIKE = 0.6, 0.9, 8.0, 0.12


def locate_each_film(pixels: Pixels, networks: Networks, polarity: Polarity) -> list[Strip]:
    """Like `locate`, but films that lie close, touch or overlap are parted. Where that fails, `doubts` says so."""
    strips = _Parting(networks, polarity).films(pixels, is_whole=True)
    strips = [strip for strip in strips if not any(_is_part_of(strip, other) for other in strips)]
    # Where one film is in doubt, the next may have been given some of its weld or its lead.
    if any(Why.FILMS_NOT_PARTED() in strip.doubts or _has_beads_apart(strip) for strip in strips):
        return [_doubted(strip, Why.FILMS_NOT_PARTED) for strip in strips]
    return strips


class _Parting:
    def __init__(self, networks: Networks, polarity: Polarity) -> None:
        self._networks, self._polarity = networks, polarity
        self._cuts_left = _MOST_CUTS
        self._backdrop: float | None = None

    def films(self, pixels: Pixels, *, is_whole: bool = False) -> list[Strip]:
        """The films in the whole picture, or in a panel of it."""
        first = glance(pixels, self._networks)
        if first.pipes:
            # Its walls would pass for the edges of films.
            strips = locate(pixels, self._networks, self._polarity, first=first)
            is_one_unseen = sum(strip.is_on_a_pipe for strip in strips) < len(first.pipes)
            return [_doubted(strip, Why.FILMS_NOT_PARTED) for strip in strips] if is_one_unseen else strips
        # Where a first look shows where to cut, a close look at all the films together would be wasted.
        if self._cuts_left and (beads := Beads.side_by_side(first)):
            survey = Survey(pixels, beads)
            if (border := next(survey.side_by_side(), None)) and (parted := self._parted(pixels, survey, border)):
                return parted
        if is_whole:
            strips = locate(pixels, self._networks, self._polarity, first=first)
        else:
            strips = locate(pixels, self._networks, self._polarity, _PANEL_LOOKS, first)
        if not strips:
            return strips
        survey, is_one_unseen = Survey(pixels, Beads.of(strips)), False
        for border in islice(survey.borders(strips), _MOST_TRIED):
            if not self._cuts_left:
                return [_doubted(strip, Why.FILMS_NOT_PARTED) for strip in strips]
            if not border.may_be_a_flaw and (parted := self._parted(pixels, survey, border)):
                return parted
            is_one_unseen |= border.is_beside_a_film
        is_one_unseen = is_one_unseen or survey.shows_more_film(strips)
        is_one_unseen = is_one_unseen or any(survey.shows_an_overlap(each, is_alone=is_whole) for each in strips)
        return [_doubted(strip, Why.FILMS_NOT_PARTED) for strip in strips] if is_one_unseen else strips

    def _parted(self, pixels: Pixels, survey: Survey, border: Border) -> list[Strip]:
        """The films on both sides of a border. None unless each side shows a weld."""
        self._cuts_left -= 1
        self._backdrop = backdrop = survey.backdrop if self._backdrop is None else self._backdrop
        sides = {}
        # The side that is likelier to be bare comes first, which spares looking at the other.
        for way in sorted((-1, 1), key=lambda way: float((way * border.past(survey.beads.course)).max())):
            panel, origin = _panel(pixels, border, way, backdrop)
            sides[way] = found = [_moved(strip, origin) for strip in self.films(panel)]
            # Such a border is only a bead's toe.
            if not found or any(_beads_from(strip, border) < _CLEAR_OF_A_BEAD for strip in found):
                return []
        parted = [_cut_off(strip, border, way) for way in sorted(sides) for strip in sides[way]]
        # A film whose edge comes so close to a bead may lie over some of that weld.
        if any(_is_askew(each, border) or _beads_from(each, border) < _CLEAR_OF_A_SEAM for each in parted):
            parted = [_doubted(each, Why.FILMS_NOT_PARTED) for each in parted]
        if border.hides_weld or any(_runs_on(*pair, border) for pair in combinations(parted, 2)):
            return [_doubted(each, Why.FILM_ENDS_MEET) if _ends_at(each, border) else each for each in parted]
        return parted


def _panel(pixels: Pixels, border: Border, way: int, backdrop: float) -> tuple[Pixels, Floats]:
    """What lies on one side of a border, with bare backdrop beyond it, and where that picture starts."""
    reach, along = 2 * max(pixels.shape), np.array([-border.normal[1], border.normal[0]])

    def half(way: int, margin: float = 0) -> Floats:
        corners = [a * along + b * way * border.normal for a, b in ((-1, 0), (1, 0), (1, 1), (-1, 1))]
        points: Floats = border.point - margin * way * border.normal + reach * np.array(corners)
        return points

    wanted, frame = half(way, _MARGIN * min(pixels.shape)), edges_of(pixels.shape)
    kept = cv2.intersectConvexConvex(wanted.astype(np.float32), frame.astype(np.float32))[1]
    x, y, width, height = cv2.boundingRect(np.maximum(kept, 0))
    panel = pixels[y : y + height, x : x + width].copy()
    cv2.fillConvexPoly(panel, (half(-way) - (x, y)).round().astype(np.int32), (backdrop,))
    return panel, np.array([x, y])


def _course(strip: Strip) -> Floats:
    return np.concatenate(courses(strip))


def _beads_from(strip: Strip, border: Border) -> float:
    """How far a bead's middle runs from the border, in its own widths."""
    return float(np.median(np.abs(border.past(_course(strip)))) / strip.bead_width_px)


def _is_askew(strip: Strip, border: Border) -> bool:
    """Whether its seam runs neither along the border nor square to it. The locator has then followed something else."""
    turn = strip.view.angle - np.arctan2(border.normal[1], border.normal[0])
    return bool(abs(np.sin(2 * turn)) > np.sin(2 * _ASKEW))


def _ends_at(strip: Strip, border: Border) -> bool:
    return bool(np.abs(border.past(_course(strip))).min() < _NEAR_AN_END * strip.bead_width_px)


def _runs_on(one: Strip, other: Strip, border: Border) -> bool:
    """Whether two beads look like one across a gap, which may then be a bar of lead or a burnt-out stretch."""
    first, second = (points[np.abs(border.past(points)).argmin()] for points in (_course(one), _course(other)))
    _, aside = one.view.from_source(first) - one.view.from_source(second)
    unlike = max(abs(aside) * one.view.step, abs(one.bead_width_px - other.bead_width_px))
    return bool(unlike < _ALIKE * one.bead_width_px)


def _cut_off(strip: Strip, border: Border, way: int) -> Strip:
    """The strip, less whatever reaches over the border."""
    view = strip.view
    own = way * border.past(view.places) > 0
    tracks = tuple(
        replace(track, on_metal=track.on_metal & (track.band(view.height) <= own).all(axis=0))
        if abs(border.normal @ view.matrix[:, 0]) > view.step / 2
        else track
        for track in strip.tracks
    )
    return replace(strip, film=strip.film & own, bead=strip.bead & own, markers=strip.markers & own, tracks=tracks)


def _has_beads_apart(strip: Strip) -> bool:
    """Whether a second bead runs beside the first, and neither meets it nor bows back as an ellipse's far side does."""
    count, labels = components(strip.bead)
    if count < 3 or strip.is_on_a_pipe:
        return False
    first = np.isin(labels, labels[strip.bead & strip.tracks[0].band(len(labels))])
    gap = distance_to(first)
    is_near = gap < _CLEAR_OF_A_BEAD * min(track.usual_width for track in strip.tracks)
    apart = strip.bead & ~np.isin(labels, labels[is_near])
    gaps = np.where(apart, gap, np.inf).min(axis=0)[apart.any(axis=0)]
    if len(gaps) <= max(_SECOND_BEAD * first.any(axis=0).sum(), 5):
        return False
    start, *between, end = map(np.median, np.array_split(gaps, 5))
    return bool(max(start, end) > _MOSTLY * max(between))


def _is_part_of(strip: Strip, other: Strip) -> bool:
    """Whether one film has been found twice, and this is the lesser find."""
    own, theirs = (each.film_corners.astype(np.float32) for each in (strip, other))
    area = cv2.contourArea(own)
    return area < cv2.contourArea(theirs) and cv2.intersectConvexConvex(own, theirs)[0] > _MOSTLY * area


def _doubted(strip: Strip, why: Why) -> Strip:
    return strip if why() in strip.doubts else replace(strip, doubts=(*strip.doubts, why()))


def _moved(strip: Strip, by: Floats) -> Strip:
    x, y = (strip.view.origin + by).tolist()
    return replace(strip, view=replace(strip.view, origin=(x, y)))
