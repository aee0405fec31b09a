"""Reasons why a picture cannot show that a weld is sound."""

from dataclasses import replace

import cv2
import numpy as np

from weldwatch.domain import Scale
from weldwatch.imaging.arrays import Floats, Pixels, blur
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.imaging.view import View
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.strip import Strip
from weldwatch.reasons import Reason, Why

COARSEST_MM_PER_PX = 0.25
_LEAST_SIDE_PX = 64
_MOST_OBLONG = 100
_LEAST_BEAD_PX, _DOUBTFUL_BEAD_PX = 25, 45
_BEAD_MM = (2.0, 80.0)
# In stored levels. Rounding alone leaves under half of this.
_ROUNDING_NOISE = 0.3
_MOST_WORKING_PIXELS = 150e6
_SHARP_EDGE = 1.55
# In the median noise.
_PLAIN_MARKER = 40


def frame_fault(pixels: Pixels) -> Reason | None:
    height, width = pixels.shape
    if min(height, width) < max(_LEAST_SIDE_PX, max(height, width) / _MOST_OBLONG):
        return Why.TOO_SMALL(width=width, height=height)
    return None


def why_no_weld(pixels: Pixels) -> Reason:
    step = max(1, max(pixels.shape) // 400)
    sample = pixels[::step, ::step].astype(np.float32)
    low, high = np.percentile(blur(sample, 1.5), [0.1, 99.9])
    if high - low <= max(0.03 * high, 3):
        return Why.BLANK()
    if max(np.mean(sample == sample.max()), np.mean(sample == sample.min())) > 0.9:
        return Why.WHITE_OR_BLACK()
    white = np.mean(sample == sample.max())
    return Why.NO_WELD_OVEREXPOSED(share=float(white)) if white > 0.1 else Why.NO_WELD()


def scale_fault(strip: Strip, scale: Scale | None, working_mm_per_px: float) -> Reason | None:
    if scale is None and strip.bead_width_px < _LEAST_BEAD_PX:
        return Why.BEAD_TOO_NARROW(bead_px=strip.bead_width_px)
    if working_mm_per_px > COARSEST_MM_PER_PX:
        return Why.TOO_COARSE(mm_per_px=working_mm_per_px, coarsest=COARSEST_MM_PER_PX)
    bead_mm = strip.bead_width_px * working_mm_per_px
    if not _BEAD_MM[0] <= bead_mm <= _BEAD_MM[1]:
        return Why.UNLIKELY_BEAD(mm_per_px=working_mm_per_px, bead_mm=bead_mm)
    area_mm2 = strip.film.size * (strip.view.step * working_mm_per_px) ** 2
    if area_mm2 / OUTLINE_MM_PER_PX**2 > _MOST_WORKING_PIXELS:
        return Why.UNLIKELY_FILM(mm_per_px=working_mm_per_px, area_m2=area_mm2 / 1e6)
    return None


def seam_fault(seam: Seam) -> Reason | None:
    """A fault that leaves nothing worth inspecting."""
    if np.count_nonzero(seam.bead & seam.inspected) < 0.5 * np.count_nonzero(seam.bead) or not seam.bead.any():
        return Why.COVERED()
    if _clipped_share(seam) > 0.5:
        return _exposure_fault(seam)
    return Why.BLURRED() if _is_blurred(seam) else None


def doubts(seam: Seam, scale: Scale | None) -> list[Reason]:
    """Faults that could hide a flaw. The weld is still inspected, but cannot be called clear."""
    polarity = None if seam.strip.polarity_is_sure else Why.POLARITY_UNSURE()
    coarse = scale is None and seam.strip.bead_width_px < _DOUBTFUL_BEAD_PX
    resolution = Why.MAYBE_TOO_COARSE(bead_px=seam.strip.bead_width_px) if coarse else None
    return [fault for fault in (_exposure_fault(seam), polarity, resolution) if fault]


def _exposure_fault(seam: Seam) -> Reason | None:
    share = _clipped_share(seam)
    return Why.CLIPPED(share=share) if share > 0.05 else None


def _clipped_share(seam: Seam) -> float:
    """A flaw cannot show where the picture is at the end of its range and has lost even its grain."""
    bead, levels, grain, inspected = (each[::4, ::4] for each in (seam.bead, seam.picture, seam.grain, seam.inspected))
    clipped = (grain < 0.12) & ((levels > 250) | (levels < 5))
    # A clipped stretch can break the bead's trace. There the whole band stands in for it.
    traced = np.count_nonzero(bead, axis=0) > 0
    between = np.maximum.accumulate(traced) & np.maximum.accumulate(traced[::-1])[::-1]
    weld = bead | (inspected & between & ~traced)
    return np.count_nonzero(clipped & weld) / max(int(weld.sum()), 1)


def _is_blurred(seam: Seam) -> bool:
    """Markers have sharp edges in any good picture. Without markers, blur shows as the loss of the grain."""
    # A coarse picture is judged by its own pixels, since enlarging it looks like blur.
    step = max(seam.view.step, 1.0)
    markers = []
    for view in _marker_views(seam.strip, step):
        marker = view.sample(seam.original)
        # On a faint one, a camera's noise would pass for a sharp edge.
        if np.ptp(smooth := blur(marker, 1.2)) > _PLAIN_MARKER * np.median(np.abs(marker - smooth)[::2, ::2]):
            markers.append(_edge_sharpness(marker))
            if markers[-1] > _SHARP_EDGE:
                return False
    middle = seam.view.window(seam.view.width / 4, 0, seam.view.width // 2, seam.view.height)
    picture = View.around(middle.corners, step, middle.angle).sample(seam.original)
    edges = _edge_sharpness(picture)
    if edges > 1.8:
        return False
    fine, medium, broad = (blur(picture, sigma) for sigma in (1.2, 2.4, 4.0))
    # Where the picture is clipped, there is nothing to lose.
    live = (picture != picture.max()) & (picture != picture.min())
    finest, finer, broader = (np.abs(a - b)[live] for a, b in ((picture, fine), (fine, medium), (medium, broad)))
    if not live.any():
        return True
    has_noise = np.median(finest) > max(0.9 * np.median(finer), _ROUNDING_NOISE)
    if _is_from_a_detector(seam):
        # It has no lens, so it is sharp while its pixels have their noise. Averaging frames leaves only sharp toes.
        return not has_noise and edges <= _SHARP_EDGE
    # A camera's own noise can pass for grain, so the edges must be sharp too.
    has_grain = has_noise or np.median(finer) > 0.9 * np.median(broader)
    return not has_grain or max([*markers, edges]) < (1.42 if markers else 1.16)


def _is_from_a_detector(seam: Seam) -> bool:
    """No film's edges show, and the weld is dark or the picture has more than 8 bits."""
    strip = seam.strip
    return strip.film_width_px is None and (strip.black > strip.white or seam.original.dtype != np.uint8)


def _marker_views(strip: Strip, step: float) -> list[View]:
    """Of the five largest."""
    stats = cv2.connectedComponentsWithStats(strip.markers.astype(np.uint8))[2][1:]
    largest = sorted(stats.tolist(), key=lambda stat: -stat[cv2.CC_STAT_AREA])[:5]
    boxes = (
        strip.view.window(x - 2, y - 2, width + 4, height + 4) for x, y, width, height, area in largest if area > 30
    )
    views = (View.around(box.corners, step, box.angle) for box in boxes)
    return [replace(view, width=min(view.width, 400), height=min(view.height, 300)) for view in views]


def _edge_sharpness(picture: Floats) -> float:
    """How much steeper the strongest edges are before a blur of 4 px: 1 for a soft edge, 3 for a perfect one."""
    fine, broad = (cv2.magnitude(*(cv2.Sobel(blur(picture, s), -1, d, 1 - d) for d in (0, 1))) for s in (1.2, 4.0))
    strongest = broad >= np.percentile(broad[::2, ::2], 99)
    return float(np.median(cv2.dilate(fine, np.ones((5, 5), np.uint8))[strongest] / (broad[strongest] + 1e-6)))
