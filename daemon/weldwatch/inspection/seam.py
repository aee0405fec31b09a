"""The part of a film that is inspected, at the outliner's scale."""

from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, Pixels, blur, components, disc
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX, local_grain
from weldwatch.imaging.tiles import TILE_MM_PER_PX, TILE_PX
from weldwatch.imaging.view import View
from weldwatch.inspection.bands import depth, hull_points, runs
from weldwatch.inspection.strip import Strip

HEAT_AFFECTED_MM = 4.0
_CONTEXT_MM = 1.5
# A film's cut edge and the glare along it look like a crack.
_FILM_EDGE_MM = 1.2
_LEAD_LEVELS = 12
_LARGEST_TAG_MM = 22


@dataclass(frozen=True, kw_only=True)
class Seam:
    """Every array is in `view`, which runs along the weld. Lengths in it are OUTLINE_MM_PER_PX a pixel."""

    strip: Strip
    original: Pixels
    view: View
    picture: Floats
    grain: Floats
    bead: Mask
    inspected: Mask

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
        picture = strip.levels(view, original)
        off_edge = depth(strip.film) * coarse_mm > _FILM_EDGE_MM + coarse_mm / 2
        inspected = zone & off_edge & ~_certain_markers(strip, original, coarse_mm)
        bead, inspected = (view.carry(mask * np.uint8(255), strip.view) > 127 for mask in (strip.bead, inspected))
        return cls(
            strip=strip,
            original=original,
            view=view,
            picture=picture,
            grain=local_grain(picture),
            bead=bead,
            inspected=inspected,
        )

    def tile(self, point: Floats) -> Floats:
        """The classifier's tile around a point of the view, cut from the original."""
        step = self.view.step * TILE_MM_PER_PX / OUTLINE_MM_PER_PX
        window = View.centred(self.view.to_source(point), step, self.view.angle, TILE_PX, TILE_PX)
        return self.strip.levels(window, self.original)

    def across(self, points: Floats) -> tuple[float, float]:
        """An outline's signed distance from the middle of the nearest bead, and half that bead's width."""
        offsets, halves = [], []
        for x, y in points[np.argsort(points[:, 0])[len(points) // 14 :: -(-len(points) // 7)]].tolist():
            column = self.bead[:, x] if self.bead[:, x].any() else self.inspected[:, x]
            top, bottom = min(runs(column), key=lambda run: max(run[0] - y, y - run[1]))
            offsets.append(y - (top + bottom - 1) / 2)
            halves.append((bottom - top) / 2)
        return median(offsets), median(halves)


def _zone(strip: Strip, coarse_mm: float) -> Mask:
    """The bead and its heat-affected zone. Where the trace stops short of the film's end, the band goes on."""
    bead = strip.bead.copy()
    reach = max(2, round(strip.bead_width_px / strip.view.step))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(bead.astype(np.uint8))
    for label in range(1, count):
        x, width = stats[label, cv2.CC_STAT_LEFT], stats[label, cv2.CC_STAT_WIDTH]
        if width > stats[label, cv2.CC_STAT_HEIGHT]:
            piece, tip = labels[:, x : x + width] == label, min(reach, width)
            bead[:, : x + tip] |= piece[:, :tip].any(axis=1, keepdims=True)
            bead[:, x + width - tip :] |= piece[:, -tip:].any(axis=1, keepdims=True)
    distance = cv2.distanceTransform((~bead).astype(np.uint8), cv2.DIST_L2, 3)
    zone: Mask = (distance * coarse_mm <= HEAT_AFFECTED_MM) & strip.film
    return zone


def _certain_markers(strip: Strip, original: Pixels, coarse_mm: float) -> Mask:
    """A mark on the bead stays in unless it is plainly lead: it could be an open crack, or the glow beside one."""
    count, labels = components(strip.markers)
    area = np.bincount(labels.ravel(), minlength=count)
    off_bead = np.bincount(labels[~strip.bead], minlength=count) / np.maximum(area, 1)
    levels = strip.levels(strip.view, original)
    lighter = np.bincount(labels.ravel(), (levels - blur(levels, 10)).ravel(), minlength=count) / np.maximum(area, 1)
    certain = (off_bead > 0.35) | (lighter > _LEAD_LEVELS)
    covered = np.zeros(labels.shape, np.uint8)
    for label in np.flatnonzero(certain[1:]) + 1:
        # A tag is often traced only in part. Filling out anything larger could cover the weld.
        box = cv2.minAreaRect(hull_points(labels == label))
        if max(box[1]) * coarse_mm < _LARGEST_TAG_MM:
            cv2.fillConvexPoly(covered, cv2.boxPoints(box).round().astype(np.int32), (1,))
        covered[labels == label] = 1
    return cv2.dilate(covered, disc(1.0 / coarse_mm)) > 0
