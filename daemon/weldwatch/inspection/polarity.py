"""Whether thick metal is light, as on film, or dark, as on most detector images. The wrong answer hides every flaw."""

import numpy as np

from weldwatch.imaging.arrays import Floats, Pixels, blur
from weldwatch.imaging.view import View

_SURE_LOG_ODDS = 0.7


def judge_polarity(
    pixels: Pixels, view: View, picture: Floats, light_bead: Floats, dark_bead: Floats, markers: Floats
) -> tuple[bool, bool]:
    """Whether the weld is light, and whether that is sure. The arrays after `view` are the locator's, in that view."""
    lean = _log_odds_of_a_bead(light_bead) - _log_odds_of_a_bead(dark_bead)
    if _lead_is_light(pixels, view, picture, markers):
        # A weld ground flush between thicker parts looks like a dark bead, but lead is always thick.
        return True, lean > -_SURE_LOG_ODDS
    return lean > 0, abs(lean) > _SURE_LOG_ODDS


def _log_odds_of_a_bead(chance: Floats) -> float:
    """Not by area: the metal on both sides of a light bead can pass for two wide dark ones, but less surely."""
    surest = np.clip(blur(chance, 2.0).max(axis=0), 0.01, 0.999)
    return float(np.log(surest / (1 - surest)).mean())


def _lead_is_light(pixels: Pixels, view: View, picture: Floats, chance: Floats) -> bool:
    """Dark markers say nothing, since a pen writes dark on film."""
    markers, around = chance > 0.5, (chance < 0.2).astype(np.float32)
    if np.count_nonzero(markers) < 60:
        return False
    last = np.array(pixels.shape[::-1]) - 1
    x, y = np.clip(view.to_source(np.argwhere(markers)[:, ::-1]).round(), 0, last).astype(int).T
    if np.mean(pixels[y, x] == pixels[y, x].max()) > 0.1:
        # Text that software burnt in has one exact value, and is white whatever the polarity.
        return False
    background = blur(picture * around, 8) / np.maximum(blur(around, 8), 1e-3)
    return bool((picture - background)[markers].sum() > 0.5 * np.abs(picture - background)[markers].sum())
