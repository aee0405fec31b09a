"""Whether thick metal is light, as on film, or dark, as on most detector images. The wrong answer hides every flaw."""

import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, blur, components, logit
from weldwatch.inspection.bands import depth
from weldwatch.inspection.tracking import Track

_SURE_LOG_ODDS = 1.0
_LEAST_PLATE_PX = 2
# The most that markers add to the log odds. Dark ones say less, since a pen writes dark on film.
_LIGHT_LEAD, _DARK_LEAD = 4.5, 2.5
_A_LETTER_PX, _A_FEW_LETTERS = 80, 4


def judge_polarity(light_bead: Floats, dark_bead: Floats, from_lead: float) -> tuple[bool, bool]:
    """Whether the weld is light, and whether that is sure, from the locator's chances and the lead's log odds."""
    log_odds = _log_odds_of_a_bead(light_bead) - _log_odds_of_a_bead(dark_bead) + from_lead
    return log_odds > 0, abs(log_odds) > _SURE_LOG_ODDS


def may_be_a_plate(dark_bead: Track, in_frame: Mask) -> bool:
    """Whether a dark bead runs along the frame's edge, as the metal beside the weld does on a tightly cropped film."""
    meets_the_edge = (dark_bead.band(len(in_frame)) & (depth(in_frame) <= _LEAST_PLATE_PX)).max(axis=0)
    return bool(meets_the_edge[dark_bead.followed].mean() > 0.5)


def _log_odds_of_a_bead(chance: Floats) -> float:
    """Not by area: the metal on both sides of a light bead can pass for two wide dark ones, but less surely."""
    surest = np.clip(blur(chance, 2.0).max(axis=0), 0.01, 0.999)
    return float(logit(surest).mean())


def log_odds_from_lead(picture: Floats, chance: Floats) -> float:
    """The markers' log odds that thick metal is light.

    Lead is always thick, while a weld between unequal walls, or one ground flush, can look like a dark bead.
    Each marker has at most the vote of two letters, so that a row of letters outweighs one paper label.
    """
    count, labels = components(chance > 0.5)
    around = (chance < 0.2).astype(np.float32)
    contrast = picture - blur(picture * around, 5) / np.maximum(blur(around, 5), 1e-3)
    marked, contrast = labels[labels > 0], contrast[labels > 0]
    area, net, total = (np.bincount(marked, each, count)[1:] for each in (None, contrast, np.abs(contrast)))
    votes = float((np.minimum(area / _A_LETTER_PX, 2) * net / (total + 1e-6)).sum())
    return (_LIGHT_LEAD if votes > 0 else _DARK_LEAD) * float(np.tanh(votes / _A_FEW_LETTERS))
