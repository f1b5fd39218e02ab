"""The members' weights and the drift, against general optimisers and known truths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear, minimize

from ilsvm.calibration.drift import Drift
from ilsvm.kernel import defaults
from ilsvm.kernel.stacking import Stack, reweigh, stack

NO_FLOOR = np.array([-np.inf])


def members(count=400):
    """Two members that each know a part of the target, and one that misleads."""
    rng = np.random.default_rng(0)
    a, b, noise = rng.uniform(-1, 1, (3, count, 1))
    return (
        5 + np.array([a, b, -a]),
        5 + 0.9 * a + 0.4 * b + noise,
        rng.uniform(0.5, 1.5, (count, 1)),
    )


def test_the_stack_is_a_bounded_ridge_regression_towards_equal_weights():
    means, Y, weights = members()
    means = means[:2]
    found = stack(means, Y, weights, np.zeros(1), NO_FLOOR)
    centre, errors = np.average(Y, weights=weights), Y - found(means)
    root = np.sqrt(weights / np.cov(errors.T, aweights=weights[:, 0], ddof=0))
    ridge = np.sqrt(defaults.EVENNESS)
    F = np.r_[np.hstack((means - centre) * root), ridge * np.eye(2)]
    best = lsq_linear(F, np.r_[((Y - centre) * root)[:, 0], [ridge / 2] * 2], (0, np.inf)).x
    assert_allclose(found.weights[:, 0], best, atol=1e-3)
    assert_allclose(found.base, centre * (1 - best.sum()), atol=1e-2)


def test_a_member_that_misleads_gets_no_weight():
    means, Y, weights = members(20_000)
    means[0] = 5
    found = stack(means, Y, weights, np.zeros(1), NO_FLOOR)
    assert found.weights[2] == 0 and found.weights[1] == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize("power", [1.0, 2.0])
def test_with_a_variance_power_the_stack_minimises_that_deviance(power):
    rng = np.random.default_rng(0)
    means = rng.lognormal(0, 0.8, (2, 50_000, 1))
    Y = (0.7 * means[0] ** 1.3 + 0.2 * means[1]) * rng.gamma(4, 0.25, (50_000, 1))

    def deviance(w):
        mean = np.tensordot(w[:2], means, 1) + w[2]
        return np.mean(mean - Y * np.log(mean) if power == 1 else np.log(mean) + Y / mean)

    found = stack(means, Y, np.ones(Y.shape), np.array([power]), np.array([1e-9]))
    best = minimize(deviance, [0.5, 0.5, 0.1], bounds=[(1e-9, None)] * 3, tol=1e-12).x
    assert_allclose(np.r_[found.weights[:, 0], found.base], best, atol=0.01)


def test_reweighing_solves_its_stated_problem_and_keeps_the_total_and_the_base():
    means, Y, weights = members()
    known, expected = (
        Stack(np.array([[0.5], [0.3]]), np.ones(1), NO_FLOOR),
        np.array([0.2, 0.3, 0.5]),
    )
    alone = 1 + 0.8 * means

    def error(w):
        return np.sum(weights * (np.tensordot(w, alone, 1) - Y) ** 2)

    least = min(map(error, np.eye(3)))
    best = minimize(
        lambda w: defaults.TRUST * error(w) / least + np.sum((w - expected) ** 2),
        expected,
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    ).x
    found = reweigh(means, Y, weights, np.zeros(1), known, expected)
    assert np.abs(best - expected).max() > 0.1
    assert_allclose(found.weights[:, 0], 0.8 * best, atol=2e-3)
    assert found.base == 1


def test_the_drift_of_a_known_growth_is_found_with_its_allowance():
    rng = np.random.default_rng(0)
    usual, horizons, ones = rng.uniform(1, 3, 40_000), rng.random(40_000), np.ones(40_000)
    errors = rng.normal(0, np.sqrt(usual**2 + 2 + 20 * horizons))
    drift = Drift.fit(errors, usual, horizons, ones, usual)
    assert_allclose(drift(np.full(2, 2.0), np.array([0, 1])), 1.5 * np.array([2, 22]), rtol=0.15)
    calm = Drift.fit(rng.normal(0, usual), usual, horizons, ones, usual)
    assert calm(usual, horizons).max() < 0.3
