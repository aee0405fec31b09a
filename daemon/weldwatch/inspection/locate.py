"""Finds each film in a frame, and the bead and the markers on it."""

from collections.abc import Iterator

import cv2
import numpy as np

from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import Floats, Mask, Pixels, components, disc, hysteresis, sigmoid, stretch
from weldwatch.imaging.relief import overview
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection import bands
from weldwatch.inspection.polarity import judge_polarity
from weldwatch.inspection.strip import Strip
from weldwatch.models.labels import LOCATOR_MAPS
from weldwatch.models.runtime import Networks

_FILM, _LIGHT, _DARK, _MARKER = (LOCATOR_MAPS.index(name) for name in ("film", "light_bead", "dark_bead", "marker"))
_AS_NEGATIVE = [_FILM, _DARK, _LIGHT, _MARKER]
# The frame's long side at the first look. The later ones are for a narrow bead, or a film that is small.
_FIRST_LOOKS_PX = (256, 512, 1024)
_CLOSE_BEAD_PX = 30
_CLOSE_LOOK_PX = (256, 1536)
_MARKER_LOOK_PX = 704
_LETTER_SWING = 35
# Looks are padded to multiples of this, because TensorFlow keeps memory for every shape that it has seen.
_LOOK_STEP_PX = 64


def locate(pixels: Pixels, networks: Networks, polarity: Polarity) -> list[Strip]:
    """The films that show a weld, from the top down."""
    for size in _FIRST_LOOKS_PX:
        view = View.around(edges_of(pixels.shape), max(pixels.shape) / size)
        maps = _look(view.sample(pixels), None, networks)
        found = (_look_closely(pixels, networks, polarity, view, *each) for each in _films_with_a_bead(maps))
        if strips := [strip for strip in found if strip]:
            return strips
    return []


def _look(picture: Floats, within: Mask | None, networks: Networks) -> Floats:
    """The picture and its negative are both shown, so that either gives the same maps with the beads swapped."""
    channels = overview(picture, within)
    return sigmoid((_logits(channels, networks) + _logits(-channels, networks)[..., _AS_NEGATIVE]) / 2)


def _logits(channels: Floats, networks: Networks) -> Floats:
    height, width, _ = channels.shape
    rows, columns = -height % _LOOK_STEP_PX, -width % _LOOK_STEP_PX
    top, left = rows // 2, columns // 2
    logits = networks.locate(np.pad(channels, ((top, rows - top), (left, columns - left), (0, 0))))
    return cv2.resize(logits, None, fx=2, fy=2)[top : top + height, left : left + width]


def _markers(pixels: Pixels, view: View, core: Mask, networks: Networks, *, is_light: bool) -> Mask:
    """Letters are finer than a bead, so they get a closer look of their own."""
    closer = View.around(view.corners, max(view.step * view.width / _MARKER_LOOK_PX, view.step / 2), view.angle)
    closer = closer if closer.step < view.step else view
    channels = overview(closer.sample(pixels), closer.carry(core.astype(np.uint8), view) > 0)
    chance = view.carry(sigmoid(_logits(channels if is_light else -channels, networks)[..., _MARKER]), closer)
    return cv2.morphologyEx(hysteresis(chance, 0.3, 0.7).astype(np.uint8), cv2.MORPH_CLOSE, disc(2)) > 0


def _without_lettering(bead: Mask, markers: Mask, levels: Floats) -> Mask:
    """A row of lead letters is a light band too, but along it the picture swings from dark to light and back."""
    count, labels = components(bead)
    lettered = cv2.dilate(markers.astype(np.uint8), disc(3)) > 0
    swing = np.abs(levels - cv2.blur(levels, (_CLOSE_BEAD_PX, 1)))
    area = np.bincount(labels.ravel(), minlength=count).clip(1)
    share, mean_swing = (np.bincount(labels.ravel(), each.ravel(), count) / area for each in (lettered, swing))
    kept: Mask = bead & ((share < 0.5) & (mean_swing < _LETTER_SWING))[labels]
    return kept


def _is_a_speck(bead: Mask) -> bool:
    """On a film with no weld, an IQI wire can pass for a bead. Even a small pipe's is longer or wider."""
    extent, film = float(np.hypot(*np.ptp(np.argwhere(bead), axis=0))), int(max(bead.shape))
    return extent < 0.12 * film and bands.band_width(bead) < 0.013 * film


def _films_with_a_bead(maps: Floats) -> Iterator[tuple[Mask, Floats]]:
    bead = maps[..., _LIGHT] + maps[..., _DARK]
    bead *= hysteresis(bead, 0.25, 0.5)
    count, labels = cv2.connectedComponents(((maps[..., _FILM] > 0.5) | (bead > 0)).astype(np.uint8))
    for film in (labels == label for label in range(1, count)):
        if np.count_nonzero(bead * film) >= 60:
            # Films are convex, so a burnt-out or glaring part of one is not lost.
            yield bands.hull(film), bead * film


def _look_closely(
    pixels: Pixels, networks: Networks, polarity: Polarity, frame: View, outline: Mask, rough_bead: Floats
) -> Strip | None:
    view = _close_view(pixels.shape, frame, outline, rough_bead)
    picture, in_frame = view.sample(pixels), _in_frame(view, pixels.shape)
    expected = (view.carry(outline.astype(np.float32), frame) > 0.5) & in_frame
    core = bands.depth(expected) > 2
    if np.count_nonzero(core) < 100:
        return None
    maps = _look(picture, core, networks)
    # A neighbouring film can reach into the margin. It has its own turn.
    maps *= (in_frame & (cv2.dilate(expected.astype(np.uint8), disc(4)) > 0))[..., None]

    is_light, is_sure = polarity is Polarity.WELD_LIGHT, True
    if polarity is Polarity.AUTO:
        is_light, is_sure = judge_polarity(
            pixels, view, picture, maps[..., _LIGHT], maps[..., _DARK], maps[..., _MARKER]
        )
    chance = maps[..., _LIGHT if is_light else _DARK] if is_sure else maps[..., [_LIGHT, _DARK]].max(axis=2)
    markers = _markers(pixels, view, core, networks, is_light=is_light)
    low, high = np.percentile(picture[core], [0.5, 99.5]).tolist()
    bead = _without_lettering(hysteresis(chance, 0.35, 0.7), markers, stretch(picture, low, high))
    bead = bands.long_pieces(chance, bead)
    if not bead.any() or _is_a_speck(bead):
        return None
    # An open crack can split the bead lengthwise.
    split = np.ones((_CLOSE_BEAD_PX // 4 | 1, 1), np.uint8)
    bead = cv2.morphologyEx(bead.astype(np.uint8), cv2.MORPH_CLOSE, split) > 0
    film = bands.hull((maps[..., _FILM] > 0.5) | bead) & in_frame
    width = bands.film_width(picture, film, in_frame)
    return Strip(
        view=view,
        film=film,
        bead=bead & film,
        markers=markers & film,
        black=low if is_light else high,
        white=high if is_light else low,
        polarity_is_sure=is_sure,
        bead_width_px=bands.band_width(bead) * view.step,
        film_width_px=width and width * view.step,
    )


def _close_view(shape: tuple[int, ...], frame: View, outline: Mask, rough_bead: Floats) -> View:
    """The film along its seam, with a margin that shows its edges where the frame has room for one."""
    points, angle = frame.to_source(bands.hull_points(outline)), bands.direction(rough_bead)
    extent = View.around(points, 1, angle)
    length = max(extent.width, extent.height)
    step = bands.band_width(rough_bead > 0.4) * frame.step / _CLOSE_BEAD_PX
    step = float(np.clip(step, length / _CLOSE_LOOK_PX[1], length / _CLOSE_LOOK_PX[0]))
    margin = 0.04 * length * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    return View.around(np.clip(points[:, None] + margin, -0.5, np.array(shape[::-1]) - 0.5).reshape(-1, 2), step, angle)


def _in_frame(view: View, shape: tuple[int, ...]) -> Mask:
    source = view.to_source(np.dstack(np.meshgrid(np.arange(view.width), np.arange(view.height))))
    inside: Mask = ((source > -0.5) & (source < np.array(shape[::-1]) - 0.5)).all(axis=2)
    return inside
