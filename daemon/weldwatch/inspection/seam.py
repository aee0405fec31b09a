"""The part of a film that is inspected, at the outliner's scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, Pixels, components, disc
from weldwatch.imaging.cells import CELL_PX, shrunk
from weldwatch.imaging.departure import Departure
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX, local_grain
from weldwatch.imaging.tiles import TILE_MM_PER_PX, TILE_PX
from weldwatch.imaging.view import View
from weldwatch.inspection.bands import depth, distance_to, hull_points, mirror_outside, runs
from weldwatch.inspection.strip import Strip

HEAT_AFFECTED_MM = 4.0
_CONTEXT_MM = 1.5
# A film's cut edge and the glare along it look like a crack.
_FILM_EDGE_MM = 1.2
_FLAWS_A_TILE = 2.2
_LEAD_LEVELS, _BEADS_COMPARED = 12, 3
_LARGEST_TAG_MM = 22
LEAST_COVER = 0.3
"""The share of the bead's width from which a marker on it hides that stretch."""
_MOST_STATIONS, _PIXELS_A_STATION = 7, 100


@dataclass(frozen=True, kw_only=True)
class Seam:
    """The weld, cut out for inspection. Its arrays are in `view`, which runs along it at OUTLINE_MM_PER_PX a pixel."""

    strip: Strip
    original: Pixels
    view: View
    picture: Floats
    grain: Floats
    bead: Mask
    inspected: Mask
    covered: Mask
    """By markers, in the strip's view."""

    @classmethod
    def cut(cls, original: Pixels, strip: Strip, mm_per_px: float) -> "Seam":
        coarse_mm = strip.view.step * mm_per_px
        zone = _zone(strip, coarse_mm)
        x, y, width, height = cv2.boundingRect(zone.astype(np.uint8))
        context = round(_CONTEXT_MM / coarse_mm)
        top, bottom = max(y - context, 0), min(y + height + context, len(zone))
        view = View.around(
            strip.view.window(x, top, width, bottom - top).corners,
            OUTLINE_MM_PER_PX / mm_per_px,
            strip.view.angle,
        )
        view = replace(view, width=view.width + -view.width % CELL_PX, height=view.height + -view.height % CELL_PX)
        on_film = depth(strip.film) * coarse_mm > _FILM_EDGE_MM + coarse_mm / 2
        picture, covered = _picture(strip, view, original, on_film), _certain_markers(strip, zone, coarse_mm)
        inspected = zone & on_film & ~covered
        bead, inspected = (view.carry(mask * np.uint8(255), strip.view) > 127 for mask in (strip.bead, inspected))
        return cls(
            strip=strip,
            original=original,
            view=view,
            picture=picture,
            grain=local_grain(picture),
            bead=bead,
            inspected=inspected,
            covered=covered,
        )

    @cached_property
    def departure(self) -> Departure:
        """It has a pixel for each of the outliner's cells."""
        strip, columns = self.strip, np.arange(self.view.width // CELL_PX)
        courses = (np.column_stack([np.arange(strip.view.width), track.centre]) for track in strip.tracks)
        centres = [
            np.interp(columns, *self.view.from_source(strip.view.to_source(each)).T / CELL_PX) for each in courses
        ]
        bead_cells = strip.bead_width_px / self.view.step / CELL_PX
        return Departure.of(shrunk(self.picture), self.bead[1::CELL_PX, 1::CELL_PX], centres, bead_cells)

    def tile(self, point: Floats, flaw_width: float = 0.0) -> Floats:
        """The classifier's tile around a point of the view, cut from the original."""
        step = self.view.step * self.tile_span(flaw_width) / TILE_PX
        window = View.centred(self.view.to_source(point), step, self.view.angle, TILE_PX, TILE_PX)
        return self.strip.levels(window, self.original)

    def tile_span(self, flaw_width: float = 0.0) -> float:
        """A tile's side in the view: 3.2 mm, or more where the original is coarser or the flaw would fill that."""
        return max(TILE_PX * TILE_MM_PER_PX / OUTLINE_MM_PER_PX, TILE_PX / self.view.step, _FLAWS_A_TILE * flaw_width)

    def in_original(self, view: View, points: Floats) -> Floats:
        """The original's pixels that hold points of a view."""
        last = np.array(self.original.shape[::-1]) - 1
        inside: Floats = np.clip(view.to_source(points).round(), 0, last).astype(np.int32)
        return inside

    def across(self, points: Floats) -> tuple[float, float]:
        """An outline's signed distance from the middle of the nearest bead, and half that bead's width."""
        offsets, halves = [], []
        stride = max(-(-len(points) // _MOST_STATIONS), min(len(points), _PIXELS_A_STATION))
        for x, y in points[np.argsort(points[:, 0])[stride // 2 :: stride]].tolist():
            column = self.bead[:, x] if self.bead[:, x].any() else self.inspected[:, x]
            top, bottom = min(runs(column), key=lambda run: max(run[0] - y, y - run[1]))
            offsets.append(y - (top + bottom - 1) / 2)
            halves.append((bottom - top) / 2)
        return median(offsets), median(halves)


def _picture(strip: Strip, view: View, original: Pixels, on_film: Mask) -> Floats:
    """A view of the film's levels, in which the film's ends do not show."""
    picture = strip.levels(view, original)
    mirror_outside(picture, view.carry(on_film * np.uint8(255), strip.view) > 127)
    return picture


def _zone(strip: Strip, coarse_mm: float) -> Mask:
    """The bead and its heat-affected zone."""
    zone: Mask = (distance_to(strip.bead) * coarse_mm <= HEAT_AFFECTED_MM) & strip.film
    return zone


def _certain_markers(strip: Strip, zone: Mask, coarse_mm: float) -> Mask:
    """The marks that cannot be flaws.

    A dark one in the zone could be a hole or an open crack. On the bead, a faintly light one could be the glow beside
    such a crack, and a small one tungsten.
    """
    count, labels = components(strip.markers)
    area = np.maximum(np.bincount(labels.ravel(), minlength=count), 1)
    off_bead, off_zone = (np.bincount(labels[~each], minlength=count) / area for each in (strip.bead, zone))
    # The bead itself is lighter than what lies beside it, so a mark is compared along the seam.
    along = cv2.blur(strip.picture, (round(_BEADS_COMPARED * strip.bead_width_px / strip.view.step), 1))
    lighter = np.bincount(labels.ravel(), (strip.picture - along).ravel(), minlength=count) / area
    is_beside = np.where(lighter > 0, off_bead > 0.35, off_zone > 0.6)
    covered = np.zeros(labels.shape, np.uint8)
    for label in np.flatnonzero((is_beside | (lighter > _LEAD_LEVELS))[1:]) + 1:
        box = cv2.minAreaRect(hull_points(labels == label))
        if not is_beside[label] and min(box[1]) * strip.view.step < LEAST_COVER * strip.bead_width_px:
            continue
        # A tag is often traced only in part. Filling out anything larger could cover the weld.
        if max(box[1]) * coarse_mm < _LARGEST_TAG_MM:
            cv2.fillConvexPoly(covered, cv2.boxPoints(box).round().astype(np.int32), (1,))
        covered[labels == label] = 1
    return cv2.dilate(covered, disc(1.0 / coarse_mm)) > 0
