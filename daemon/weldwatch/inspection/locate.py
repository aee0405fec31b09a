"""Finds each film in a frame, and the bead and the markers on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import Floats, Mask, Pixels, blur, disc, hysteresis, sigmoid, stretch
from weldwatch.imaging.relief import overview
from weldwatch.imaging.view import View, edges_of
from weldwatch.models.labels import LOCATOR_MAPS
from weldwatch.models.runtime import Networks

_FILM, _LIGHT, _DARK, _MARKER = (LOCATOR_MAPS.index(name) for name in ("film", "light_bead", "dark_bead", "marker"))
# The frame's long side at the first look. The later ones are for a film that is small in the frame.
_FIRST_LOOKS_PX = (384, 768, 192)
_CLOSE_BEAD_PX = 30
_LARGEST_LOOK_PX = 1536
# Looks are padded to multiples of this, because TensorFlow keeps memory for every shape that it has seen.
_LOOK_STEP_PX = 128
_SQUARE_ENOUGH = np.radians(1.0)


@dataclass(frozen=True, kw_only=True)
class Strip:
    """One film, in a coarse view whose x axis runs along the seam. The masks are in that view."""

    view: View
    film: Mask
    bead: Mask
    markers: Mask
    black: float
    white: float
    """The stored values that span the film. They are swapped when the weld is dark."""
    bead_width_px: float
    """In the original's pixels, like the next."""
    film_width_px: float | None
    """None unless both long edges are in the frame."""

    @property
    def film_corners(self) -> Floats:
        """In the original."""
        return self.view.window(*cv2.boundingRect(self.film.astype(np.uint8))).corners

    def levels(self, view: View, pixels: Pixels) -> Floats:
        """Any view of this film, from 0 to 255 with thick metal light."""
        low, high = sorted((self.black, self.white))
        levels = stretch(view.sample(pixels), low, high)
        return levels if self.black < self.white else 255 - levels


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
    height, width = picture.shape
    rows, columns = -height % _LOOK_STEP_PX, -width % _LOOK_STEP_PX
    top, left = rows // 2, columns // 2
    channels = np.pad(overview(picture, within), ((top, rows - top), (left, columns - left), (0, 0)))
    logits = cv2.resize(networks.locate(channels), None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
    return sigmoid(logits[top : top + height, left : left + width])


def _films_with_a_bead(maps: Floats) -> Iterator[tuple[Mask, Floats]]:
    bead = maps[..., _LIGHT] + maps[..., _DARK]
    bead *= hysteresis(bead, 0.25, 0.5)
    count, labels = cv2.connectedComponents(((maps[..., _FILM] > 0.5) | (bead > 0)).astype(np.uint8))
    for film in (labels == label for label in range(1, count)):
        if np.count_nonzero(bead * film) >= 60:
            yield _hull(film), bead * film


def _look_closely(
    pixels: Pixels, networks: Networks, polarity: Polarity, frame: View, outline: Mask, rough_bead: Floats
) -> Strip | None:
    points = frame.to_source(cv2.convexHull(cv2.findNonZero(outline.astype(np.uint8))).reshape(-1, 2))
    angle = _direction(rough_bead)
    extent = View.around(points, 1, angle)
    step = max(
        _width(rough_bead > 0.4) * frame.step / _CLOSE_BEAD_PX,
        max(extent.width, extent.height) / _LARGEST_LOOK_PX,
    )
    step = min(step, max(extent.width, extent.height) / 256)
    # A margin shows the film's edges, where the frame has room for one.
    margin = 0.04 * extent.width * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    padded = np.clip(points[:, None] + margin, -0.5, np.array(pixels.shape[::-1]) - 0.5).reshape(-1, 2)
    view = View.around(padded, step, angle)
    picture = view.sample(pixels)
    expected = view.carry(outline.astype(np.float32), frame) > 0.5
    in_frame = _in_frame(view, pixels.shape)
    core = cv2.erode((expected & in_frame).astype(np.uint8), disc(2)) > 0
    if np.count_nonzero(core) < 100:
        return None
    maps = _look(picture, core, networks)

    # A neighbouring film can reach into the margin. It has its own turn.
    ours = in_frame & (cv2.dilate(expected.astype(np.uint8), disc(4)) > 0)
    light, dark = maps[..., _LIGHT] * ours, maps[..., _DARK] * ours
    if polarity is Polarity.AUTO:
        # Film is the usual case, and the gap between two light beads can pass for a dark one.
        polarity = Polarity.WELD_DARK if (dark**2).sum() > 1.5 * (light**2).sum() else Polarity.WELD_LIGHT
    chance = dark if polarity is Polarity.WELD_DARK else light
    bead = _without_specks(hysteresis(chance, 0.35, 0.75))
    if not bead.any():
        return None
    film = _hull(((maps[..., _FILM] > 0.5) & ours) | bead) & in_frame
    low, high = np.percentile(picture[core], [0.5, 99.5]).tolist()
    return Strip(
        view=view,
        film=film,
        bead=bead,
        markers=(maps[..., _MARKER] > 0.5) & film,
        black=high if polarity is Polarity.WELD_DARK else low,
        white=low if polarity is Polarity.WELD_DARK else high,
        bead_width_px=_width(bead & (chance > 0.5)) * step,
        film_width_px=_film_width(picture, film, in_frame, step),
    )


def _hull(mask: Mask) -> Mask:
    """Films are convex, so a burnt-out or glaring part of one is not lost."""
    filled = np.zeros(mask.shape, np.uint8)
    cv2.fillConvexPoly(filled, cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))), (1,))
    return filled > 0


def _in_frame(view: View, shape: tuple[int, ...]) -> Mask:
    grid = np.dstack(np.meshgrid(np.arange(view.width), np.arange(view.height)))
    source = view.to_source(grid)
    inside: Mask = ((source > -0.5) & (source < np.array(shape[::-1]) - 0.5)).all(axis=2)
    return inside


def _direction(bead: Floats) -> float:
    """The way most of the bead's edges run, which also holds for an ellipse or two parallel seams."""
    dy, dx = np.gradient(blur(bead, 2.0))
    angle = 0.5 * float(np.arctan2(-2 * (dx * dy).sum(), (dy**2 - dx**2).sum()))
    square = round(angle / (np.pi / 2)) * np.pi / 2
    return square if abs(angle - square) < _SQUARE_ENOUGH else angle


def _width(bead: Mask) -> float:
    """A band's mean distance to its edge is a quarter of its width."""
    distance = cv2.distanceTransform(np.pad(bead, 1).astype(np.uint8), cv2.DIST_L2, 3)
    return max(4 * float(distance.sum()) / max(np.count_nonzero(bead), 1) - 2, 1)


def _without_specks(bead: Mask) -> Mask:
    """A weld is long. A short piece counts only beside a long one."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(bead.astype(np.uint8))
    length = np.hypot(stats[1:, cv2.CC_STAT_WIDTH], stats[1:, cv2.CC_STAT_HEIGHT])
    if count == 1 or length.max() < max(30, 1.8 * _width(bead)):
        return np.zeros_like(bead)
    return np.concatenate([[False], length > 0.08 * length.max()])[labels]


def _film_width(picture: Floats, film: Mask, in_frame: Mask, step: float) -> float | None:
    """Measured between the steepest changes near the two long edges, to a fraction of a pixel."""
    slope, widths = np.abs(np.gradient(picture, axis=0)), []
    for column in np.flatnonzero(film.any(axis=0))[::4]:
        rows = np.flatnonzero(film[:, column])
        if rows[0] >= 4 and rows[-1] < len(film) - 4 and in_frame[[rows[0] - 4, rows[-1] + 4], column].all():
            near = [np.arange(row - 4, row + 5) for row in (rows[0], rows[-1])]
            top, bottom = (np.average(each, weights=slope[each, column] ** 3 + 1e-9) for each in near)
            widths.append(bottom - top)
    if len(widths) < np.count_nonzero(film.any(axis=0)) / 8:
        return None
    # Under perspective, or when the seam crosses the film at a slant, one width is no scale.
    low, middle, high = np.percentile(widths, [25, 50, 75])
    return float(middle * step) if high - low < 0.05 * middle else None
