"""The probability of detection by size, from hits and misses, as MIL-HDBK-1823A fits it.

The log odds of a hit are a straight line in the logarithm of the size. Bounds come from the likelihood ratio.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

from weldwatch.imaging.arrays import Floats

ADVISED_FLAWS = 60
"""The least number that the handbook advises for hits and misses."""
_WANTED, _CONFIDENCE = 0.9, 0.95
_FEWEST_FLAWS, _FEWEST_BEYOND = 20, 5
_POINTS = 40
# Without limits, the fit would run away wherever all misses are smaller than all hits.
_SLOPES, _LOG_ODDS = (0.0, 40.0), (-200.0, 200.0)


@dataclass(frozen=True, kw_only=True)
class DetectionCurve:
    """A size is None unless it lies among those that were tried."""

    sizes: list[float]
    chances: list[float]
    lower: list[float]
    """The one-sided 95% bound on each chance."""
    a50: float | None
    a90: float | None
    a90_95: float | None


def fit_curve(sizes: Sequence[float], hits: Sequence[bool]) -> DetectionCurve | None:
    """Fits the curve. None with too few flaws."""
    if len(sizes) < _FEWEST_FLAWS:
        return None
    x, hit = np.log(sizes), np.array(hits)

    def cost(log_odds: float, slope: float, at: float) -> float:
        return float(-special.log_expit(np.where(hit, 1, -1) * (log_odds + slope * (x - at))).sum())

    middle = float(x.mean())
    best = optimize.minimize(lambda line: cost(line[0], line[1], middle), (0, 1), bounds=(_LOG_ODDS, _SLOPES))
    # Where hits and misses do not overlap, the usual quantile is too bold. That of two degrees of freedom is
    # exact there: it takes 29 hits of 29 to show 90%.
    overlap = x[~hit].max(initial=-np.inf) >= x[hit].min(initial=np.inf)
    allowed = best.fun + (stats.chi2.ppf(2 * _CONFIDENCE - 1, 1) if overlap else stats.chi2.ppf(_CONFIDENCE, 2)) / 2

    def lower_bound(at: float, fitted: float) -> float:
        def excess(log_odds: float) -> float:
            least = optimize.minimize_scalar(lambda slope: cost(log_odds, slope, at), bounds=_SLOPES)
            return float(least.fun - allowed)

        return (
            _LOG_ODDS[0]
            if excess(_LOG_ODDS[0]) < 0
            else float(optimize.brentq(excess, _LOG_ODDS[0], fitted, xtol=0.01))
        )

    grid = np.linspace(x.min(), x.max(), _POINTS)
    fitted = best.x[0] + best.x[1] * (grid - middle)
    lower = np.array([lower_bound(*each) for each in zip(grid, fitted, strict=True)])
    a90_95 = _size_at(grid, lower, _WANTED)
    # A curve of this form always climbs to 100%, also where large flaws go on being missed.
    beyond = hit[x >= np.log(a90_95 or np.inf)]
    return DetectionCurve(
        sizes=np.exp(grid).round(3).tolist(),
        chances=special.expit(fitted).round(4).tolist(),
        lower=special.expit(lower).round(4).tolist(),
        a50=_size_at(grid, fitted, 0.5),
        a90=_size_at(grid, fitted, _WANTED),
        a90_95=a90_95 if len(beyond) >= _FEWEST_BEYOND and beyond.mean() >= _WANTED else None,
    )


def _size_at(grid: Floats, log_odds: Floats, chance: float) -> float | None:
    """The size from which on a chance is reached. It is the smallest one tried, if that reaches it."""
    wanted = special.logit(chance)
    if log_odds[-1] < wanted:
        return None
    short = np.flatnonzero(log_odds < wanted)
    last = slice(short[-1], short[-1] + 2) if short.size else slice(1)
    return round(float(np.exp(np.interp(wanted, log_odds[last], grid[last]))), 2)
