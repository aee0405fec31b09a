import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from weldwatch.evaluation import detection_curve
from weldwatch.evaluation.detection_curve import fit_curve

A50, SLOPE = 2.0, 4.0
A90 = A50 * np.exp(logit(0.9) / SLOPE)


def trials(seed, count):
    rng = np.random.default_rng(seed)
    sizes = np.exp(rng.uniform(np.log(0.5), np.log(20), count))
    return sizes, rng.random(count) < expit(SLOPE * np.log(sizes / A50))


def test_a_known_curve_is_recovered_and_the_bound_agrees_with_walds_on_a_large_sample():
    sizes, hits = trials(0, 3000)
    curve = fit_curve(sizes, hits)
    assert (curve.a50, curve.a90) == pytest.approx((A50, A90), rel=0.08)
    other = LogisticRegression(C=1e9, tol=1e-8).fit(np.log(sizes)[:, None], hits)
    line, rows = np.r_[other.intercept_, other.coef_[0]], np.column_stack([np.ones(3000), np.log(sizes)])
    weights = expit(rows @ line) * expit(-rows @ line)
    at = np.array([1, np.log(curve.a90_95)])
    error = np.sqrt(at @ np.linalg.inv(rows.T @ (weights[:, None] * rows)) @ at)
    assert expit(at @ line - 1.645 * error) == pytest.approx(0.9, abs=0.002)


def test_the_true_a90_lies_below_a90_95_about_19_times_in_20(monkeypatch):
    monkeypatch.setattr(detection_curve, "_POINTS", 7)
    bounds = [fit_curve(*trials(seed, 150)).a90_95 for seed in range(30)]
    assert sum(bound < A90 for bound in bounds) <= 3
    assert np.median(bounds) < 1.5 * A90


@pytest.mark.parametrize(("count", "shown"), [(28, False), (29, True)])
def test_with_no_miss_it_takes_29_flaws_of_one_size(count, shown):
    assert (fit_curve(np.linspace(3, 3.0001, count), [True] * count).lower[-1] >= 0.9) is shown


def test_no_size_is_claimed_that_the_flaws_do_not_bear_out():
    sizes, hits = trials(1, 400)
    assert fit_curve(sizes[:19], hits[:19]) is None
    assert fit_curve(sizes, np.zeros(400, bool)).a90_95 is None
    assert fit_curve(sizes, ~hits).a90_95 is None
    assert fit_curve(sizes, hits & (np.arange(400) % 6 > 0)).a90_95 is None
    assert fit_curve(sizes, sizes > 4).a90_95 == pytest.approx(4.3, abs=0.3)
