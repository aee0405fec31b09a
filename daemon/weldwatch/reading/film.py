"""One film, laid level at the size at which it is read."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike

from weldwatch.domain import Box, Point
from weldwatch.imaging.arrays import Floats, Mask, Pixels
from weldwatch.imaging.view import View, edges_of

FILM_PX = 600
"""A film's width as it is read. Whatever the film, its letters are about a tenth of that."""
_WIDEST_IN_BEADS = 8
_MOST_PIXELS = 6e6
# A small pipe's film has no edges to go by, and its bead is narrow.
_PIPE_FILM_IN_BEADS, _BESIDE_A_PIPE_IN_BEADS = 10, 7
_BARE_SHARE = 0.25


class Located(Protocol):
    """One film in a frame, as the locator found it. Its masks are drawn in `view`, which runs along the seam."""

    @property
    def view(self) -> View: ...
    @property
    def film(self) -> Mask: ...
    @property
    def bead(self) -> Mask: ...
    @property
    def bead_width_px(self) -> float: ...
    @property
    def is_on_a_pipe(self) -> bool: ...
    @property
    def black(self) -> float: ...
    @property
    def white(self) -> float:
        """The stored values that span the film. They are swapped when the weld is dark."""


@dataclass(frozen=True)
class LevelFilm:
    view: View
    picture: Floats
    """From about 0 to 255, with lead light. The seam runs along its rows."""
    film: Mask
    bead: Mask
    in_frame: Mask

    @classmethod
    def cut(cls, pixels: Pixels, strip: Located) -> "LevelFilm":
        coarse, film, bead = strip.view, strip.film.astype(np.uint8), strip.bead.astype(np.uint8)
        x, y, width, height = cv2.boundingRect(film)
        film_px, bead_px = (np.count_nonzero(each) / max(1, each.any(axis=0).sum()) for each in (film, bead))
        # A detector's picture can be far wider than any film.
        step = max(min(film_px, _WIDEST_IN_BEADS * bead_px) / FILM_PX, (width * height / _MOST_PIXELS) ** 0.5)
        view = View.around(coarse.window(x, y - 2, width, height + 4).corners, step * coarse.step, coarse.angle)
        picture = view.sample(pixels, quick=True)
        picture -= strip.black
        picture *= 255 / (strip.white - strip.black or 1)
        return cls(view, picture, view.carry(film, coarse), view.carry(bead, coarse), _in_frame(view, pixels))

    @classmethod
    def along_a_pipe(cls, pixels: Pixels, strip: Located, *, is_alone: bool) -> "LevelFilm":
        """The pipe runs along its rows. Lead beside a pipe is taken in only if it cannot belong to another."""
        coarse, frame = strip.view, edges_of(pixels.shape).astype(np.float32)
        x, y, width, height = cv2.boundingRect(strip.film.astype(np.uint8))
        beside = round(is_alone * _BESIDE_A_PIPE_IN_BEADS * strip.bead_width_px / coarse.step)
        wanted = coarse.window(x - beside, y - beside, width + 2 * beside, height + 2 * beside).corners
        area, corners = cv2.intersectConvexConvex(wanted.astype(np.float32), frame)
        step = max(_PIPE_FILM_IN_BEADS * strip.bead_width_px / FILM_PX, (area / _MOST_PIXELS) ** 0.5)
        view = View.around(corners[:, 0], step, coarse.angle - np.pi / 2)
        picture, in_frame = view.sample(pixels, quick=True), _in_frame(view, pixels)
        # The bare film and the walls lie outside the strip's own range.
        black, white = np.percentile(picture[::8, ::8], [0.5, 99.5] if strip.black < strip.white else [99.5, 0.5])
        # Without the pipe's own profile, a letter that touches a wall stays whole.
        picture -= np.median(picture[:, ::8], axis=1, keepdims=True) - _BARE_SHARE * (white - black)
        picture *= 255 / (white - black or 1)
        return cls(view, picture, in_frame, view.carry(strip.bead.astype(np.uint8), coarse), in_frame)

    def halved(self) -> "LevelFilm":
        width, height = self.view.width // 2, self.view.height // 2
        x, y = self.view.to_source((0.5, 0.5)).tolist()
        even = np.s_[: 2 * height, : 2 * width]
        return LevelFilm(
            View((x, y), 2 * self.view.step, self.view.angle, width, height),
            cv2.resize(self.picture[even], (width, height), interpolation=cv2.INTER_AREA),
            *(mask[even][::2, ::2].copy() for mask in (self.film, self.bead, self.in_frame)),
        )

    def point(self, point: ArrayLike) -> Point:
        """A point of this picture, in the original."""
        x, y = self.view.to_source(point).tolist()
        return round(x), round(y)

    def box(self, points: ArrayLike) -> Box:
        """The box around points of this picture, in the original."""
        return Box(*cv2.boundingRect(np.maximum(self.view.to_source(points), 0).round().astype(np.int32)))


def _in_frame(view: View, pixels: Pixels) -> Mask:
    corners = view.from_source(edges_of(pixels.shape)).round().astype(np.int32)
    return cv2.fillConvexPoly(np.zeros((view.height, view.width), np.uint8), corners, (1,))
