"""Finds where a film ends along its seam, from the picture itself.

The locator can stop short at a fogged patch, or run on into the light box. Stopping short would leave weld unseen.
"""

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, blur
from weldwatch.imaging.departure import shifted_columns
from weldwatch.inspection.bands import band_width

# A column is blank with this share of the detail that the seam usually shows.
_BLANK = 0.2
# A blank column is off the film when it is this far from the seam's usual level toward white or black.
_OFF_FILM, _STILL_OFF_FILM = 0.75, 0.4
_GLOW_PX = 3
_DIMMEST_LIGHT = 0.7


def columns_on_film(picture: Floats, film: Mask, bead: Mask) -> Mask:
    """Which columns the film spans. `film` and `bead` are the locator's rough masks, with the seam left to right."""
    columns, on_film = np.arange(picture.shape[1]), np.asarray(film.any(axis=0))
    traced = np.flatnonzero(bead.any(axis=0))
    if not traced.size:
        return on_film
    reach = round(band_width(bead))
    middles = (np.arange(len(bead)) @ bead[:, traced]) / bead[:, traced].sum(axis=0)
    centre = cv2.blur(np.interp(columns, traced, middles)[None], (2 * reach + 1, 1))[0]
    band = blur(shifted_columns(picture, centre - reach, 2 * reach + 1), 1.0)
    level = band.mean(axis=0)
    # Uneven light slopes across the band, and is no detail.
    detail = np.ptp(band - np.linspace(band[0], band[-1], len(band)), axis=0)
    blank, usual = detail < _BLANK * np.median(detail[traced]), float(np.median(level[traced]))
    # A light box is the lightest thing near it, but can be much dimmer than its own middle.
    lightest = cv2.dilate(picture.max(axis=0)[None], np.ones((1, 2 * reach + 1), np.uint8))[0]
    white = np.maximum(lightest, _DIMMEST_LIGHT * picture.max())
    toward_end = np.maximum(
        (level - usual) / np.maximum(white - usual, 1), (usual - level) / (usual - picture.min() + 1)
    )
    stop = _end(on_film, blank, toward_end, reach)
    start = len(columns) - _end(on_film[::-1], blank[::-1], toward_end[::-1], reach)
    spanned: Mask = (columns >= start) & (columns < stop)
    return spanned


def _end(on_film: Mask, blank: Mask, toward_end: Floats, reach: int) -> int:
    """The column past the film's last. The film goes on while there is detail, and ends at a sharp edge to a blank."""
    end, off_film = int(np.flatnonzero(on_film)[-1]) + 1, _off_film(blank, toward_end, reach)
    while end < len(blank) and not blank[end] and not off_film[end - reach // 2 : end].all():
        end += 1
    edge = end if off_film[end - 1] else min(end + _GLOW_PX, len(blank))
    while edge > reach and off_film[edge - 1]:
        edge -= 1
    # A weld that burns out gradually is still on the film, and is reported as overexposed.
    near = toward_end[max(edge - reach // 3, 0) : edge + 1]
    is_sharp = len(near) > 1 and near[-1] > _OFF_FILM and near[-1] - near.min() > 0.3
    return min(end, edge - _GLOW_PX) if is_sharp and blank[edge : end + _GLOW_PX].any() else end


def _off_film(blank: Mask, toward_end: Floats, reach: int) -> Mask:
    # Black can give way to the light box's white, with a few greys between them.
    gap = np.ones((1, max(reach // 2, 7) | 1), np.uint8)
    is_off = cv2.morphologyEx((toward_end > _OFF_FILM).astype(np.uint8)[None], cv2.MORPH_CLOSE, gap)[0] > 0
    # Further out, the light box may grow dim.
    is_film = ~is_off & ~(blank & (toward_end > _STILL_OFF_FILM))
    last_off, last_film = (np.maximum.accumulate(each * np.arange(len(blank))) for each in (is_off, is_film))
    beyond: Mask = last_off > last_film
    return beyond
