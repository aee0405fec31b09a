"""Shows the surveyor the whole seam, at a size that goes by the bead's width and not by the film's scale."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, sigmoid
from weldwatch.imaging.departure import BEAD_PX, Departure, survey_channels
from weldwatch.imaging.view import View
from weldwatch.inspection.outlining import FlawMaps, answer_in_windows, pixel_chances
from weldwatch.inspection.seam import Seam, picture_of
from weldwatch.models.labels import BLOCK_PIXELS
from weldwatch.models.runtime import Networks


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What the surveyor saw of a seam. Every array is in `view`."""

    view: View
    seam_view: View
    bead: Mask
    """Without what is not inspected."""
    departure: Departure
    wide: FlawMaps
    """Its chances are those of a wide flaw, and its kinds hold for flaws of any width."""
    any_flaw: Floats
    """The chance of a flaw of any width, at half the resolution."""

    def places(self, points: Floats) -> Floats:
        """The pixels that hold points of the seam's view."""
        moved = self.view.from_source(self.seam_view.to_source(points)).round()
        inside: Floats = np.clip(moved, 0, (self.view.width - 1, self.view.height - 1)).astype(int)
        return inside

    def seam_points(self, strength: Floats, least: float) -> Floats:
        """The points of the seam's view at which `strength` is above `least`."""
        x, y, width, height = cv2.boundingRect((strength > 0).astype(np.uint8))
        corners = self.seam_view.from_source(self.view.window(x - 1, y - 1, width + 2, height + 2).corners)
        low = np.maximum(corners.min(axis=0), 0).astype(int)
        high = np.clip(corners.max(axis=0) + 1, low + 1, None).astype(int)
        window = self.seam_view.window(*low.tolist(), *(high - low).tolist())
        points: Floats = np.argwhere(window.carry(strength.astype(np.float32), self.view) > least)[:, ::-1] + low
        within: Floats = points[(points < (self.seam_view.width, self.seam_view.height)).all(axis=1)]
        return within


def survey(seam: Seam, networks: Networks) -> Survey:
    strip, view = seam.strip, _survey_view(seam)
    picture = picture_of(strip, view, seam.original, seam.on_film)
    bead = view.carry(strip.bead * np.uint8(255), strip.view) > 127
    inspected = view.carry(seam.inspected * np.uint8(255), seam.view) > 127
    centres = []
    for track in strip.tracks:
        course = view.from_source(strip.view.to_source(np.column_stack([np.arange(strip.view.width), track.centre])))
        centres.append(np.interp(np.arange(view.width), *course.T))
    departure = Departure.of(picture, bead, centres)
    channels = survey_channels(picture, bead, departure)
    kinds = networks.kinds["surveyor"]
    logits = answer_in_windows(
        lambda rows, columns: channels[rows, columns],
        networks.survey,
        inspected,
        BLOCK_PIXELS + 1 + len(kinds),
        networks,
    )
    return Survey(
        view=view,
        seam_view=seam.view,
        bead=bead & inspected,
        departure=departure,
        wide=FlawMaps(pixel_chances(logits, inspected), logits[..., BLOCK_PIXELS + 1 :], kinds),
        any_flaw=sigmoid(logits[..., BLOCK_PIXELS]),
    )


def _survey_view(seam: Seam) -> View:
    """As long as the seam's view, with half a bead of parent metal on each side."""
    strip = seam.strip
    x, y, width, height = cv2.boundingRect(strip.bead.astype(np.uint8))
    margin = round(strip.bead_width_px / strip.view.step / 2)
    corners = np.concatenate([strip.view.window(x, y - margin, width, height + 2 * margin).corners, seam.view.corners])
    return View.around(corners, strip.bead_width_px / BEAD_PX, strip.view.angle)
