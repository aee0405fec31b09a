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


class Located(Protocol):
    """One film in a frame, as the locator found it. Its masks are drawn in `view`, which runs along the seam."""

    @property
    def view(self) -> View: ...
    @property
    def film(self) -> Mask: ...
    @property
    def bead(self) -> Mask: ...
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
        in_frame = np.zeros(picture.shape, np.uint8)
        cv2.fillConvexPoly(in_frame, view.from_source(edges_of(pixels.shape)).round().astype(np.int32), (1,))
        film, bead = view.carry(film, coarse), view.carry(bead, coarse)
        return cls(view, picture, film, bead, in_frame)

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
