"""Tells a radiograph of a weld from an ordinary photograph, in which some band or other always looks like a bead."""

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, blur
from weldwatch.imaging.departure import shifted_columns
from weldwatch.inspection.bands import depth, hull_points
from weldwatch.inspection.strip import Strip

# The first is for the bead's mean chance from toe to toe, and the second for its greatest.
_LEAST_CHANCE, _UNMISTAKABLE = 0.7, 0.95
# Any long edge can pass for a bead that is narrower than this share of the frame.
_NARROW = 0.025
# In levels from 0 to 255. Metal is smooth, and brickwork or grass is not.
_MOST_CLUTTER, _LEAST_HEIGHT = 14, 8
_PLAIN_LEAD, _MOSTLY = 2.0, 0.8
# The followed bead's length as a share of the frame's, with lead letters and without.
_SHORTEST_LETTERED, _SHORTEST_BARE = 0.1, 0.45
_RECTANGULAR, _UNBROKEN = 0.88, 0.95


def shows_a_weld(strip: Strip, chance: Floats, from_lead: float, frame: tuple[int, ...]) -> bool:
    """Whether a strip is a radiograph of a weld.

    `chance` is in the strip's view. `from_lead` is the markers' log odds for either polarity.
    """
    track = strip.tracks[0]
    on_bead = (chance * track.band(len(chance)))[:, track.on_metal]
    ridge, across = on_bead.max(axis=0), on_bead.sum(axis=0) / track.width[track.on_metal]
    metal = (depth(strip.film) > 4) & ~strip.markers
    clutter = np.abs(blur(strip.picture, 1) - blur(strip.picture, 2.5))[metal]
    if (
        not (ridge.size and clutter.size)
        or np.median(across) < _LEAST_CHANCE
        or np.percentile(clutter, 75) > _MOST_CLUTTER
    ):
        return False
    if strip.is_on_a_pipe:
        return True
    length = int(track.followed.sum()) * strip.view.step / max(frame)
    # The locator also traces a bead that hardly shows, and only light lead vouches for that.
    if from_lead < _PLAIN_LEAD and _height(strip) < _LEAST_HEIGHT:
        return False
    # Print is dark too, so dark letters vouch only for a bead that was found nearly all along.
    if from_lead >= _PLAIN_LEAD or (from_lead <= -_PLAIN_LEAD and track.followed[track.on_metal].mean() > _MOSTLY):
        return length >= _SHORTEST_LETTERED
    # With no lead, it must be a detector image that a broad bead crosses, or a whole film with an unmistakable bead.
    box = cv2.minAreaRect(hull_points(strip.film))[1]
    is_film = int(strip.film.sum()) >= _RECTANGULAR * box[0] * box[1] and float(np.median(ridge)) >= _UNMISTAKABLE
    is_detector_image = strip.bead_width_px >= _NARROW * max(frame) and _crosses(strip, frame)
    return length >= _SHORTEST_BARE and (is_film or is_detector_image)


def _height(strip: Strip) -> float:
    """How many levels lighter the bead is than the metal on its darker side."""
    track = strip.tracks[0]
    above, middle, below = (
        shifted_columns(strip.picture, track.centre + side * track.width, 1)[0, track.followed]
        for side in (-0.6, 0, 0.6)
    )
    return max(float(np.median(middle - beside)) for beside in (above, below))


def _crosses(strip: Strip, frame: tuple[int, ...]) -> bool:
    track = strip.tracks[0]
    columns = np.flatnonzero(track.followed)[[0, -1]]
    ends = strip.view.to_source(np.column_stack([columns, track.centre[columns]]))
    to_edge = np.minimum(ends, np.array(frame[::-1]) - ends).min(axis=1)
    is_unbroken = track.followed[columns[0] : columns[1] + 1].mean() > _UNBROKEN
    return bool(is_unbroken and (to_edge < strip.bead_width_px / 2).all())
