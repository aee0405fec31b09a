"""Takes a bead's fingerprint: the light and dark spots that the welder's hand left along it.

Each spot has a size of its own and is described at that size, so the picture's scale, and errors in the bead's width
and course, hardly matter.
"""

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, Pixels, to_bytes
from weldwatch.imaging.departure import shifted_columns
from weldwatch.imaging.view import View
from weldwatch.inspection.strip import Strip
from weldwatch.welds.fingerprints import BEAD_PX, ORDERS, pack_spots

# A short bead has few large spots, so it is looked at more closely.
_BEAD_PX, _BAND_AREA_PX = (24, 48), 28_000
_MOST_SPOTS = 160
# In widths of the bead, like the next two. Lettering, which other films share, lies further out.
_SPOTS_WITHIN = 0.65
_SLOWEST_CHANGE = 0.4
_CONTRAST_OVER = 0.7
# A spot's surroundings, along and across the seam, in radii of the spot.
_REACH = (14.0, 3.5)
_ALONG, _ACROSS = np.linspace(-1, 1, 48), np.linspace(-1, 1, 10)


def fingerprint(pixels: Pixels, strip: Strip) -> bytes:
    """The fingerprint of the strip's first bead."""
    return fingerprint_of_band(*_straightened(pixels, strip))


def fingerprint_of_band(levels: Floats, on_metal: Mask) -> bytes:
    """The same, from a band along the bead's middle that is twice as wide as the bead."""
    usable = cv2.erode(on_metal.astype(np.float32), np.ones((3, 7), np.uint8))
    if not usable.any():
        return b""
    texture, bead_px = _texture(levels, usable), len(levels) / 2
    off_middle = np.abs(np.arange(len(levels)) - (len(levels) - 1) / 2)[:, None]
    finder = cv2.SIFT.create(contrastThreshold=0.005, edgeThreshold=12, enable_precise_upscale=True)
    found = finder.detect(to_bytes(128 + 40 * texture), to_bytes(usable * (off_middle < _SPOTS_WITHIN * bead_px)))
    # Large spots outlast a coarse copy and another film's grain.
    worth = {(*each.pt, each.size / 2): each.response * each.size**0.5 for each in found}
    spots = np.array(sorted(worth, key=worth.__getitem__, reverse=True)[:_MOST_SPOTS], np.float32)
    return pack_spots(spots * BEAD_PX / bead_px, _waves_around(texture, spots)) if len(spots) else b""


def _straightened(pixels: Pixels, strip: Strip) -> tuple[Floats, Mask]:
    track, coarse = strip.tracks[0], strip.view
    width, (first, *_, last) = track.usual_width, np.flatnonzero(track.on_metal | track.followed).repeat(2).tolist()
    bead_px = round(np.clip((_BAND_AREA_PX / 2 * width / (last + 1 - first)) ** 0.5, *_BEAD_PX))
    course = cv2.GaussianBlur(
        track.centre[None].astype(np.float32), (0, 0), 1.5 * width, borderType=cv2.BORDER_REPLICATE
    )[0, first : last + 1]
    around = coarse.window(first, course.min() - width, len(course), round(np.ptp(course) + 2 * width) + 2)
    view = View.around(around.corners, strip.bead_width_px / bead_px, coarse.angle)
    x, y = view.from_source(coarse.to_source(np.column_stack([np.arange(first, last + 1), course]))).T
    top = np.interp(np.arange(view.width), x, y).astype(np.float32) - bead_px + 0.5
    # The film's mask has a bare rim, or it would be drawn on past the picture's edge.
    metal = np.pad(strip.film & ~strip.markers & track.on_metal, 1).astype(np.float32)
    on_metal = view.carry(metal, coarse.window(-1, -1, *metal.shape[::-1]))
    picture = view.carry(strip.picture, coarse) if view.step >= coarse.step else strip.levels(view, pixels)
    levels, on_metal = (shifted_columns(each, top, 2 * bead_px) for each in (picture, on_metal))
    return levels, on_metal > 0.9


def _texture(levels: Floats, usable: Floats) -> Floats:
    """What is left without the bead's even profile, at one contrast throughout."""

    def mean(values: Floats, along: float, across: float) -> Floats:
        size = (int(5 * along) | 1, int(5 * across) | 1)
        total, weight = (cv2.GaussianBlur(each, size, along, sigmaY=across) for each in (values * usable, usable))
        average: Floats = total / (weight + 1e-4)
        return average

    slow, wide = _SLOWEST_CHANGE * len(levels) / 2, _CONTRAST_OVER * len(levels) / 2
    texture = np.log(np.maximum(levels, -20) + 40)
    texture = (texture - mean(texture, slow, 0.1)) * usable
    # IQI wires and the ends of overlapping films cross the whole band, and are alike on every film.
    texture = (texture - np.median(texture, axis=0)) * usable
    contrast = np.sqrt(mean(texture**2, wide, wide))
    even: Floats = texture / (contrast + 0.3 * np.median(contrast[usable > 0]) + 1e-6)
    return even


def _waves_around(texture: Floats, spots: Floats) -> Floats:
    """The strength of each of `ORDERS` of cosine wave around each spot."""
    x, y, radius = spots.T[:, :, None, None]
    places = np.broadcast_arrays(x + radius * _REACH[0] * _ALONG, y + radius * _REACH[1] * _ACROSS[:, None])
    columns, rows = (each.reshape(len(spots), -1).astype(np.float32) for each in places)
    patches = cv2.remap(texture, columns, rows, cv2.INTER_LINEAR).reshape(places[0].shape)
    # Tapered, since the rim of a patch moves most when the spot's radius is misjudged.
    along, across = (
        np.cos(np.pi / 2 * orders[:, None] * (steps + 1)) * np.cos(1.2 * steps)
        for orders, steps in zip(ORDERS.T, (_ALONG, _ACROSS), strict=True)
    )
    waves: Floats = ((across @ patches) * along).sum(axis=2)
    return waves
