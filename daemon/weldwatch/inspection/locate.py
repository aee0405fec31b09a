"""Finds each film in a frame, and the bead and the markers on it."""

from collections.abc import Iterator

import cv2
import numpy as np

from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import Floats, Mask, Pixels, blur, disc, hysteresis, sigmoid
from weldwatch.imaging.relief import overview
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection import bands
from weldwatch.inspection.strip import Strip
from weldwatch.models.labels import LOCATOR_MAPS
from weldwatch.models.runtime import Networks

_FILM, _LIGHT, _DARK, _MARKER = (LOCATOR_MAPS.index(name) for name in ("film", "light_bead", "dark_bead", "marker"))
_AS_NEGATIVE = [_FILM, _DARK, _LIGHT, _MARKER]
# The frame's long side at the first look. The later ones are for a narrow bead, or a film that is small.
_FIRST_LOOKS_PX = (256, 512, 1024)
_CLOSE_BEAD_PX = 30
_CLOSE_LOOK_PX = (256, 1536)
# Looks are padded to multiples of this, because TensorFlow keeps memory for every shape that it has seen.
_LOOK_STEP_PX = 64
_SURE_LEAN = 0.35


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
    height, width = picture.shape
    rows, columns = -height % _LOOK_STEP_PX, -width % _LOOK_STEP_PX
    top, left = rows // 2, columns // 2
    channels = np.pad(overview(picture, within), ((top, rows - top), (left, columns - left), (0, 0)))
    logits = (networks.locate(channels) + networks.locate(-channels)[..., _AS_NEGATIVE]) / 2
    logits = cv2.resize(logits, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
    return sigmoid(logits[top : top + height, left : left + width])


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

    lean = {Polarity.WELD_LIGHT: np.inf, Polarity.WELD_DARK: -np.inf}.get(polarity) or _lean_to_light(picture, maps)
    chance = maps[..., _LIGHT if lean > 0 else _DARK]
    bead = bands.long_pieces(chance, hysteresis(chance, 0.35, 0.7))
    if not bead.any():
        return None
    # An open crack can split the bead lengthwise.
    split = np.ones((_CLOSE_BEAD_PX // 4 | 1, 1), np.uint8)
    bead = cv2.morphologyEx(bead.astype(np.uint8), cv2.MORPH_CLOSE, split) > 0
    film = bands.hull((maps[..., _FILM] > 0.5) | bead) & in_frame
    low, high = np.percentile(picture[core], [0.5, 99.5]).tolist()
    width = bands.film_width(picture, film, in_frame)
    return Strip(
        view=view,
        film=film,
        bead=bead & film,
        markers=hysteresis(maps[..., _MARKER], 0.3, 0.7) & film,
        black=low if lean > 0 else high,
        white=high if lean > 0 else low,
        polarity_is_sure=abs(lean) > _SURE_LEAN,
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


def _lean_to_light(picture: Floats, maps: Floats) -> float:
    """Above 0 when thick metal is light. The bead has its say, and so have lead markers, which are thick too."""
    # Not by area: the metal on both sides of a light bead can pass for two wide dark ones, but less surely.
    surest = np.clip(blur(maps, 2.0).max(axis=0), 0.01, 0.999)
    log_odds = np.log(surest / (1 - surest)).mean(axis=0)
    markers, around = maps[..., _MARKER] > 0.5, (maps[..., _MARKER] < 0.2).astype(np.float32)
    background = blur(picture * around, 8) / np.maximum(blur(around, 8), 1e-3)
    lighter = float(np.sign(picture - background)[markers].sum()) / (np.count_nonzero(markers) + 100)
    return float(log_odds[_LIGHT] - log_odds[_DARK]) / 2 + lighter
