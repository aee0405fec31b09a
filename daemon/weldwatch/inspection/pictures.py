"""The overlay of a page and the crop of each indication."""

from collections.abc import Sequence

import cv2
import numpy as np

from weldwatch.domain import Box, Indication, Kind, Polygon
from weldwatch.imaging.arrays import Floats, Pixels, blur, encode_jpeg, stretch, to_bytes
from weldwatch.imaging.view import View, edges_of

Colour = tuple[int, int, int]

_OVERLAY_PX = 1400
_CROP_SIZE = (320, 200)
_CROP_SPAN_MM = (10.0, 40.0)
_SPECKS_PERCENT = 3
# Blue, green, red. They stay apart for colour-blind readers, and every mark also carries its number.
_INSPECTED, _CRACK, _OTHER, _MINOR = (233, 180, 86), (40, 60, 255), (0, 200, 255), (190, 190, 190)


def overlay(
    pixels: Pixels, films: Floats | None, inspected: Sequence[Polygon], indications: Sequence[Indication]
) -> bytes:
    """The page with its flaws marked: upright, and cut to the points in `films` when there are any."""
    frame = edges_of(pixels.shape)
    corners = frame if films is None else np.clip(films, frame[0], frame[2])
    view = View.around(corners, float(np.ptp(corners, axis=0).max()) / _OVERLAY_PX)
    picture = _in_colour(view.sample(pixels, quick=True), 0.5)
    cv2.polylines(picture, [_points(view, outline) for outline in inspected], True, _INSPECTED, 1, cv2.LINE_AA)
    labels: list[Box] = []
    for indication in indications:
        corner = _frame(picture, view, indication.outlines, _colour(indication), 4)
        if indication.relevant:
            _label(picture, str(indication.number), corner, _colour(indication), labels)
    return encode_jpeg(picture, 80)


def crop(pixels: Pixels, indication: Indication, mm_per_px: float) -> bytes:
    return _crop(pixels, indication.box, indication.outlines, _colour(indication), mm_per_px)


def crop_box(pixels: Pixels, box: Box, mm_per_px: float) -> bytes:
    """The crop of a flaw that someone has marked by its box alone."""
    x, y, width, height = box
    corners = (x, y), (x + width, y), (x + width, y + height), (x, y + height)
    return _crop(pixels, box, (corners, ((x + width // 2, y + height // 2),)), _OTHER, mm_per_px)


def _crop(pixels: Pixels, box: Box, outlines: Sequence[Polygon], colour: Colour, mm_per_px: float) -> bytes:
    """A long flaw is shown by the part of it nearest its middle, since the whole would be too small to see."""
    width, height = _CROP_SIZE
    wanted = 1.3 * max(box.width, box.height * width / height)
    span = float(np.clip(wanted, *np.array(_CROP_SPAN_MM) / mm_per_px))
    centre = np.array([box.x + (box.width - 1) / 2, box.y + (box.height - 1) / 2])
    if wanted > 1.3 * span:
        points = np.concatenate(outlines)
        centre = points[np.argmin(np.hypot(*(points - centre).T))]
    reach, size = span / 2 * np.array([1, height / width]), np.array(pixels.shape[::-1])
    centre = np.clip(centre, np.minimum(reach, size / 2), np.maximum(size - reach, size / 2))
    view = View.centred(centre, span / width, 0, width, height)
    levels = _without_specks(blur(view.sample(pixels), 0.7), [_points(view, each) for each in outlines])
    # Most of the bead's own slope is taken out, or it would use up the greys that a faint flaw needs.
    picture = _in_colour(levels - 0.7 * blur(levels, 24), 0.1)
    _frame(picture, view, outlines, colour, 10)
    return encode_jpeg(picture, 75)


def _without_specks(levels: Floats, outlines: Sequence[Pixels]) -> Floats:
    """Holds the levels to those of the flaw and of most of its surroundings, or dust would use up the greys."""
    flaw = cv2.fillPoly(np.zeros(levels.shape, np.uint8), outlines, (1,))
    low, high = np.percentile(levels[::3, ::3], [_SPECKS_PERCENT, 100 - _SPECKS_PERCENT]).tolist()
    least, most, _, _ = cv2.minMaxLoc(levels, flaw)
    return np.clip(levels, min(low, least), max(high, most))


def _in_colour(levels: Floats, clipped_percent: float) -> Pixels:
    low, high = np.percentile(levels[::3, ::3], [clipped_percent, 100 - clipped_percent]).tolist()
    grey = stretch(levels, low, high) if high > low else np.full_like(levels, 255 * (high > 0))
    return cv2.cvtColor(to_bytes(grey), cv2.COLOR_GRAY2BGR)


def _points(view: View, points: Sequence[tuple[int, int]]) -> Pixels:
    return view.from_source(points).round().astype(np.int32)


def _colour(indication: Indication) -> Colour:
    return _MINOR if not indication.relevant else _CRACK if indication.kind is Kind.CRACK else _OTHER


def _frame(picture: Pixels, view: View, outlines: Sequence[Polygon], colour: Colour, gap: int) -> tuple[int, int]:
    """Draws a frame clear of the flaw, so as not to hide it, and returns the frame's top corner."""
    centre, (width, height), angle = cv2.minAreaRect(_points(view, [p for each in outlines for p in each]))
    corners = cv2.boxPoints((centre, (width + 2 * gap, height + 2 * gap), angle)).round().astype(np.int32)
    cv2.polylines(picture, [corners], True, colour, 1 + (colour == _CRACK), cv2.LINE_AA)
    x, y = min(corners.tolist(), key=lambda corner: corner[0] + corner[1])
    return x, y


def _label(picture: Pixels, text: str, corner: tuple[int, int], colour: Colour, taken: list[Box]) -> None:
    """The most serious come first, and a label that would cover one of theirs is left out."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 2)
    x = int(np.clip(corner[0], 0, picture.shape[1] - width - 6))
    box = Box(x, max(corner[1] - height - 8, 0), width + 6, height + 6)
    if any(-box.width < box.x - other.x < other.width and abs(box.y - other.y) < box.height for other in taken):
        return
    taken.append(box)
    cv2.rectangle(picture, box, colour, -1)
    cv2.putText(picture, text, (x + 3, box.y + height + 2), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 2, cv2.LINE_AA)
