"""One film in a frame, as the locator found it."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, Pixels, stretch
from weldwatch.imaging.view import View
from weldwatch.inspection.tracking import Track
from weldwatch.reasons import Reason


@dataclass(frozen=True, kw_only=True)
class Strip:
    """One film in a frame. Its masks are in `view`, which is coarse and whose x axis runs along the seam."""

    view: View
    picture: Floats
    """The `levels` in `view`."""
    film: Mask
    bead: Mask
    tracks: tuple[Track, ...]
    markers: Mask
    black: float
    white: float
    """The stored values that span the film. They are swapped when the weld is dark."""
    polarity_is_sure: bool = True
    bead_width_px: float
    """In the original's pixels, like the next."""
    film_width_px: float | None
    """None unless both long edges are in the frame."""
    is_on_a_pipe: bool = False
    """Whether the weld crosses a small pipe that is seen whole."""
    doubts: tuple[Reason, ...] = ()
    """Why it may not be one whole film."""

    @property
    def film_corners(self) -> Floats:
        """The corners of the film's box, in the original."""
        return self.view.window(*cv2.boundingRect(self.film.astype(np.uint8))).corners

    def levels(self, view: View, pixels: Pixels) -> Floats:
        """Any view of this film, from 0 to 255 with thick metal light."""
        low, high = sorted((self.black, self.white))
        levels = stretch(view.sample(pixels), low, high)
        return levels if self.black < self.white else 255 - levels
