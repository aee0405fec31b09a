"""The size of a pixel. A guess may steer the resampling, but never becomes a reported size."""

import numpy as np

from weldwatch.domain import FilmHints, Scale, ScaleSource
from weldwatch.inspection.strip import Strip
from weldwatch.reasons import Reason, Why

_TYPICAL_BEAD_MM = 16.0
_GUESSES = (0.012, 0.2)
# Two films in one frame lie at one distance. Widths further apart than this are different film sizes.
_SAME_WIDTH = 1.05
_SLACK = 0.1
# An IQI on the source's side of a thick wall is enlarged.
_LEAST_FROM_IQI = 0.85


def known_scale(hints: FilmHints, from_metadata: float | None, strips: list[Strip]) -> Scale | None:
    """The film's scale, if it has one. What a person gave comes before what the file says."""
    if hints.scale:
        return hints.scale
    widths = [strip.film_width_px for strip in strips if strip.film_width_px]
    if hints.film_width_mm and widths and max(widths) < _SAME_WIDTH * min(widths):
        return Scale(mm_per_px=round(hints.film_width_mm / float(np.mean(widths)), 6), source=ScaleSource.FILM_WIDTH)
    return Scale(mm_per_px=from_metadata, source=ScaleSource.METADATA) if from_metadata else None


def scale_doubts(in_use: Scale | None, read: Scale | None) -> list[Reason]:
    """Says so if the film's own lead contradicts the scale in use."""
    if not in_use or not read:
        return []
    from_iqi = read.source is ScaleSource.IQI
    if (_LEAST_FROM_IQI if from_iqi else 1 - _SLACK) <= read.mm_per_px / in_use.mm_per_px <= 1 + _SLACK:
        return []
    return [Why.SCALE_DISAGREES(in_use=in_use.mm_per_px, read=read.mm_per_px, source="IQI" if from_iqi else "belt")]


def working_scale(scale: Scale | None, strip: Strip) -> float:
    return scale.mm_per_px if scale else float(np.clip(_TYPICAL_BEAD_MM / strip.bead_width_px, *_GUESSES))
