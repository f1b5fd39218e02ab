"""The regression baselines against dense formulas, other solvers and planted parameters."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.optimize import approx_fprime, minimize
from scipy.stats import multivariate_normal
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from ilsvm.baselines import (
    BayesianMultiTaskRegressor,
    MixedEffectsRegressor,
    MultiTaskGPRegressor,
    SingleTaskRidge,
    TaskRelationshipRegressor,
)
from ilsvm.baselines.paper import _bmtl, _mtgp

REGRESSORS = [
    SingleTaskRidge(),
    BayesianMultiTaskRegressor(),
    MultiTaskGPRegressor(random_state=0),
    TaskRelationshipRegressor(),
    MixedEffectsRegressor(),
]
every_regressor = pytest.mark.parametrize("model", REGRESSORS, ids=lambda m: type(m).__name__)


def planted(n_tasks, n_rows, n_inputs, seed=0):
    """Tasks of uneven size whose weights lie in one plane; the noise variance is 0.25."""
    rng = np.random.default_rng(seed)
    plane = rng.normal(size=(2, n_inputs))
    weights = rng.normal(1, 1, (n_tasks, 2)) @ plane
    task = rng.integers(n_tasks, size=n_tasks * n_rows)
    X = rng.normal(1, 1, (len(task), n_inputs))
    y = np.sum(X * weights[task], axis=1) + rng.normal(size=n_tasks)[task]
    return X, y + 0.5 * rng.normal(size=len(y)), task, weights


def test_stl_is_a_ridge_per_task():
    X, y, task, _ = planted(3, 10, 4)
    predicted = SingleTaskRidge(2.0).fit(X, y, task).predict(X, task)
    for rows in (task == m for m in range(3)):
        np.testing.assert_allclose(
            predicted[rows], Ridge(2.0).fit(X[rows], y[rows]).predict(X[rows])
        )


def test_bmtl_evidence_is_the_gaussian_density_and_has_the_right_gradient():
    X, y, task, _ = planted(3, 6, 3)
    parts = [(np.c_[X, np.ones(len(X))][task == m], y[task == m]) for m in range(3)]
    moments = _bmtl._Moments(
        np.array([x.T @ x for x, _ in parts]), np.array([x.T @ v for x, v in parts]), y @ y, len(y)
    )
    theta = np.random.default_rng(0).normal(size=6 + 3 + 9 + 1)
    lift, mean, root, noise = _bmtl._unpack(theta, 2)
    density = sum(
        multivariate_normal.logpdf(
            v, x @ lift @ mean, x @ lift @ root @ root.T @ lift.T @ x.T + noise * np.eye(len(v))
        )
        for x, v in parts
    )
    value, gradient, _ = _bmtl._negative_evidence(theta, moments, 2)
    assert value == pytest.approx(-density / len(y))
    numeric = approx_fprime(theta, lambda t: _bmtl._negative_evidence(t, moments, 2)[0], 1e-7)
    np.testing.assert_allclose(gradient, numeric, rtol=1e-3, atol=1e-4)


def test_bmtl_recovers_the_hidden_units_and_the_noise():
    X, y, task, weights = planted(60, 15, 8)
    model = BayesianMultiTaskRegressor().fit(X, y, task)
    assert subspace_angles(model.components_.T, weights[:2].T).max() < 0.05
    assert model.noise_variance_ == pytest.approx(0.25, rel=0.15)
    assert np.abs(model.coef_ - weights).mean() < 0.1


def test_mtgp_evidence_is_the_gaussian_density_and_has_the_right_gradient():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(5, 2))
    X, task, y = points[rng.integers(5, size=30)], rng.integers(3, size=30), rng.normal(size=30)
    cells = _mtgp._merge(SingleTaskRidge()._read_training(X, y, task), X, y)
    theta = rng.normal(size=6 + 2 + 1)
    loadings, inverse_lengths, noise = _mtgp._unpack(theta, 2, 2)
    covariance = loadings[task] @ loadings[task].T * rbf_kernel(X * inverse_lengths, gamma=0.5)
    density = multivariate_normal.logpdf(y, cov=covariance + noise * np.eye(30))
    assert _mtgp._negative_evidence(theta, cells, points, 2)[0] == pytest.approx(-density, rel=1e-4)
    for inducing in (points, points[:3]):
        numeric = approx_fprime(
            theta, lambda t, z=inducing: _mtgp._negative_evidence(t, cells, z, 2)[0], 1e-6
        )
        gradient = _mtgp._negative_evidence(theta, cells, inducing, 2)[1]
        np.testing.assert_allclose(gradient, numeric, rtol=1e-3, atol=1e-3)


def test_mtgp_finds_opposed_tasks_and_predicts_as_the_dense_process():
    rng = np.random.default_rng(0)
    X, task = rng.uniform(-3, 3, (90, 2)), np.arange(90) % 3
    y = np.sin(X[:, 0]) * np.array([1, 1, -1])[task] + 0.1 * rng.normal(size=90)
    model = MultiTaskGPRegressor(rank=1, max_iter=60, random_state=0).fit(X, y, task)
    assert model.task_covariance_[0, 1] > 0 > model.task_covariance_[0, 2]
    assert model.length_scales_[1] > 5 * model.length_scales_[0]
    kernel = model.task_covariance_[np.ix_(task, task)]
    kernel *= rbf_kernel(X / model.length_scales_, gamma=0.5)
    dense = kernel @ np.linalg.solve(kernel + model.noise_variance_ * np.eye(90), y - y.mean())
    np.testing.assert_allclose(model.predict(X, task), dense + y.mean(), atol=2e-3)


@pytest.mark.parametrize(("n_tasks", "n_inputs"), [(6, 3), (3, 5)])
def test_mtrl_minimises_the_equivalent_trace_norm_problem(n_tasks, n_inputs):
    X, y, task, _ = planted(n_tasks, 12, n_inputs)

    def objective(theta):
        W, b = theta[n_tasks:].reshape(n_tasks, -1), theta[:n_tasks]
        errors = (y - np.sum(X * W[task], axis=1) - b[task]) ** 2 / np.bincount(task)[task]
        return errors.sum() + 0.1 / 2 * np.sum(W**2) + 0.2 / 2 * np.linalg.norm(W, "nuc") ** 2

    model = TaskRelationshipRegressor(alpha=0.1, coupling=0.2).fit(X, y, task)
    best = minimize(objective, np.random.default_rng(0).normal(size=n_tasks * (n_inputs + 1))).fun
    assert objective(np.r_[model.intercept_, model.coef_.ravel()]) == pytest.approx(best, rel=2e-3)
    omega, outer = model.task_covariance_, model.coef_ @ model.coef_.T
    np.testing.assert_allclose(
        omega @ omega, outer / np.linalg.norm(model.coef_, "nuc") ** 2, atol=0.01
    )


def test_mixed_effects_matches_statsmodels_own_fitted_values():
    from statsmodels.regression.mixed_linear_model import MixedLM

    X, y, task, _ = planted(12, 15, 3)
    y += 5 * np.cos(task)
    expected = MixedLM(y, np.c_[X, np.ones(len(X))], task).fit().fittedvalues
    predicted = MixedEffectsRegressor(0).fit(X, y, task).predict(X, task)
    np.testing.assert_allclose(predicted, expected, atol=0.01)


# Two of the three planted variances are zero, where statsmodels reports no convergence.
@pytest.mark.filterwarnings("ignore:The mixed model did not converge")
def test_mixed_effects_finds_the_slope_that_varies():
    rng = np.random.default_rng(0)
    X, task, slopes = rng.normal(size=(600, 5)), np.arange(600) % 20, rng.normal(size=20)
    y = 3 * X[:, 0] + slopes[task] * X[:, 3] + 0.3 * rng.normal(size=600)
    model = MixedEffectsRegressor(2).fit(X, y, task)
    np.testing.assert_allclose(model.coef_[:, 3], slopes, atol=0.2)


@every_regressor
def test_a_matrix_with_gaps_equals_tasks_with_their_own_rows(model):
    X, y, task, _ = planted(4, 15, 3)
    X = np.c_[X, np.ones(len(X)), X[:, 0]]  # a constant and a duplicate column
    Y = np.where(task[:, None] == np.arange(4), y[:, None], np.nan)
    names = np.array(list("abcd"))[task]
    expected = model.fit(X, y, names).predict(X, names)
    np.testing.assert_allclose(model.fit(X, Y).predict(X)[np.arange(len(X)), task], expected)
    assert np.corrcoef(expected, y)[0, 1] > 0.8


@every_regressor
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_constant_inputs_or_targets_and_one_row_tasks(model):
    X, y, task, _ = planted(4, 8, 3)
    task[0] = 9
    assert np.isfinite(model.fit(0 * X, y, task).predict(X, task)).all()
    assert model.fit(X, np.full(len(y), 2.0), task).predict(X, task) == pytest.approx(2)


def test_a_task_without_targets_gets_the_mean_model():
    X, y, _, _ = planted(2, 10, 3)
    model = SingleTaskRidge().fit(X, np.c_[y, np.full(20, np.nan), 3 * y])
    with pytest.warns(UserWarning, match="no training targets"):
        predicted = model.predict(X)
    np.testing.assert_allclose(predicted[:, 1], 2 * predicted[:, 0])


def test_bad_input_is_named():
    X, y, task, _ = planted(2, 10, 3)
    with pytest.raises(ValueError, match="task="):
        SingleTaskRidge().fit(X, y, task).predict(X)
    with pytest.raises(ValueError, match="not both"):
        SingleTaskRidge().fit(X, np.c_[y, y], task)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        SingleTaskRidge().fit(X, y, task[1:])
    with pytest.raises(ValueError, match="no known target"):
        SingleTaskRidge().fit(X, y * np.nan)
    with pytest.raises(ValueError, match="alpha must be positive"):
        SingleTaskRidge(0).fit(X, y)
    with pytest.raises(ValueError, match="rank must be an integer"):
        MultiTaskGPRegressor(rank=1.5).fit(X, y)
