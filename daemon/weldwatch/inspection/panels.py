"""Finds every film in a picture of several. The locator misses some when it looks at them all at once."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import Pixels, blur, stretch
from weldwatch.inspection.bands import runs
from weldwatch.inspection.locate import locate
from weldwatch.inspection.strip import Strip
from weldwatch.models.runtime import Networks

_SAMPLES = 400
# Grey levels from 0 to 255. A light box is less even than a scanner's black.
_LIT, _BLACK = 200, 2
_LEAST_DETAIL = 2.5
_NARROWEST_IN_BEADS = 1.5
_MOSTLY = 0.8
# A film fills much of its panel, so the slow last look for a small one is not needed.
_PANEL_LOOKS = 2


def locate_each_film(pixels: Pixels, networks: Networks, polarity: Polarity) -> list[Strip]:
    """Like `locate`, but where bare gaps run between films, each is looked at by itself."""
    strips = locate(pixels, networks, polarity)
    if not strips:
        return strips
    across = int(abs(np.cos(strips[0].view.angle)) > 0.5**0.5)
    panels = _panels(pixels if across else pixels.T, strips, across)

    @cache
    def films_in(start: int, stop: int) -> list[Strip]:
        panel = pixels[start:stop] if across else pixels[:, start:stop]
        return [_moved(each, across, start) for each in locate(panel, networks, polarity, _PANEL_LOOKS)]

    # A dark film can look like several panels. If the others show no weld, the first find stands.
    bead = np.median(strips[0].view.to_source(np.argwhere(strips[0].bead)[:, ::-1])[:, across])
    others = sorted(panels, key=lambda panel: abs(sum(panel) / 2 - bead))[1:]
    if any(films_in(*panel) for panel in others) and sum(bool(films_in(*panel)) for panel in panels) > 1:
        strips = [strip for panel in panels for strip in films_in(*panel)]
    return [strip for strip in strips if not any(_is_part_of(strip, other) for other in strips)]


def _is_part_of(strip: Strip, other: Strip) -> bool:
    """Whether one film has been found twice, and this is the lesser find."""
    own, theirs = (each.film_corners.astype(np.float32) for each in (strip, other))
    area = cv2.contourArea(own)
    return area < cv2.contourArea(theirs) and cv2.intersectConvexConvex(own, theirs)[0] > _MOSTLY * area


def _panels(pixels: Pixels, strips: list[Strip], across: int) -> list[tuple[int, int]]:
    """The rows of each band of the picture that may be a film, with the gaps on both sides of it."""
    along = np.concatenate([strip.film_corners for strip in strips])[:, 1 - across]
    first, last = np.clip([along.min(), along.max()], 0, pixels.shape[1]).astype(int).tolist()
    step = max(max(pixels.shape) // _SAMPLES, 1)
    levels = pixels[::step, first : last + 1 : step]
    levels = stretch(levels, *np.percentile(levels, [1, 99]).tolist())
    low, high = np.percentile(levels, [2, 98], axis=1)
    is_film = (low < _LIT) & (high > _BLACK)
    for strip in strips:
        # A bead that is burnt out looks like a gap. Beads that lie further apart are those of two films, taken for one.
        bead = strip.view.to_source(np.argwhere(strip.bead)[:, ::-1])[:, across] / step
        top, bottom = np.clip(np.percentile(bead, [5, 95]), 0, len(is_film)).astype(int).tolist()
        is_film[top : bottom + 1] |= (bottom - top) * step < 2 * strip.bead_width_px
    narrowest = _NARROWEST_IN_BEADS * min(strip.bead_width_px for strip in strips) / step
    # The dim side of a light box is as dark as a thin film, but nothing shows on it.
    detail = np.abs(blur(levels, 1) - blur(levels, 4)).max(axis=1)
    films = [
        (top, bottom)
        for top, bottom in runs(is_film)
        if bottom - top > narrowest and np.percentile(detail[top:bottom], 75) > _LEAST_DETAIL
    ]
    starts, stops = [0, *(bottom for _, bottom in films)], [*(top for top, _ in films[1:]), len(is_film)]
    return [(start * step, stop * step) for start, stop in zip(starts, stops, strict=False)]


def _moved(strip: Strip, axis: int, by: int) -> Strip:
    x, y = strip.view.origin
    return replace(strip, view=replace(strip.view, origin=(x, y + by) if axis else (x + by, y)))
