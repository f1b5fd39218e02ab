"""Coordinate ascent on its own, with no Newton steps to finish for it."""

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn.datasets import load_digits

from ilsvm import ILSVMClassifier
from ilsvm.dual import _coordinate, solve_multiclass
from ilsvm.dual import solve as solving
from ilsvm.dual._sweep import sweep
from ilsvm.dual.design import OwnRows
from ilsvm.dual.types import Curvature


@pytest.fixture
def unaided(monkeypatch):
    monkeypatch.setattr(solving, "screen", lambda *args: pytest.fail("Newton steps were needed"))


def codes(seed=0):
    """Binary features, which share one long direction, and rows of zeros."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 6, 300)
    F = (rng.random((300, 40)) < rng.uniform(0.1, 0.5, (6, 40))[y]).astype(float)
    F[:3] = 0.0
    return F, y


def objectives(F, y, C, cost, found, squared):
    scores, A, rows = F @ found.weights.T, found.multipliers, np.arange(len(y))
    slack = (cost[y] + scores).max(axis=1) - scores[rows, y]
    primal = 0.5 * np.sum(found.weights**2) + C * np.sum(slack ** (1 + squared))
    ridge = squared * np.sum(A[rows, y] ** 2) / (4 * C)
    return primal, -np.sum(A * cost[y]) - 0.5 * np.sum((A.T @ F) ** 2) - ridge


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_a_large_problem_goes_to_coordinate_ascent_and_its_gap_is_true(form, squared, unaided):
    F, y = codes()
    cost = np.random.default_rng(1).uniform(0, 2, (6, 6)) * (1 - np.eye(6))
    found = solve_multiclass(form(F), y, 2.0, cost=cost, loss="squared_" * squared + "hinge")
    primal, dual = objectives(F, y, 2.0, cost, found, squared)
    assert found.solver == "coordinate" and found.objective == pytest.approx(primal)
    assert found.gap == pytest.approx(1 - dual / primal, abs=1e-10) and found.gap <= 1e-4
    own = found.multipliers[np.arange(len(y)), y]
    assert (found.multipliers[y[:, None] != np.arange(6)] <= 0).all()
    assert squared or own.max() <= 2.0 * (1 + 1e-12)
    np.testing.assert_allclose(found.multipliers.sum(axis=1), 0, atol=1e-12)
    assert np.sum((found.weights - found.multipliers.T @ F) ** 2) <= 2 * (primal - dual)


def unsorted(F, dtype=float):
    """Each row's entries in reverse, as scipy's own products can leave them."""
    flipped = sparse.csr_array(F[:, ::-1].astype(dtype))
    parts = (flipped.data, F.shape[1] - 1 - flipped.indices, flipped.indptr)
    return sparse.csr_array(parts, shape=F.shape)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_unsorted_sparse_features_are_solved_and_left_as_they_were(dtype, unaided):
    F, y = codes()
    F *= np.arange(1, 41) / 16
    given = unsorted(F, dtype)
    found = solve_multiclass(given, y, 1.0)
    assert found.objective == pytest.approx(solve_multiclass(F, y, 1.0).objective, rel=1e-4)
    np.testing.assert_array_equal(given.toarray(), F)


def test_a_design_keeps_its_features_when_scipy_sorts_a_view_of_them():
    F = codes()[0] * np.arange(1, 41)
    design = OwnRows(unsorted(F), np.arange(300) // 100, 3)
    design.conjugate_gradients(Curvature(np.ones(300)), np.ones((3, 40)), 0.1)
    np.testing.assert_array_equal(design.F.toarray(), F)


def test_ilsvm_on_sparse_inputs_needs_no_newton_steps(unaided):
    X, y = load_digits(return_X_y=True)
    model = ILSVMClassifier(n_estimators=1, random_state=0).fit(sparse.csr_array(X[::2]), y[::2])
    assert model.solver_ == "coordinate" and model.score(X[1::2], y[1::2]) > 0.95


def test_a_small_problem_stays_with_osqp_and_they_agree():
    F, y = codes()
    small = solve_multiclass(F[:, :20], y, 1.0)
    other = solve_multiclass(F[:, :20], y, 1.0, solver="coordinate")
    assert small.solver == "osqp" and other.objective == pytest.approx(small.objective, rel=1e-4)


def test_unscaled_inputs_converge_and_a_warm_start_has_nothing_to_do(unaided):
    X, y = load_digits(return_X_y=True)
    found = solve_multiclass(X, y, 1.0, tol=1e-3)
    assert found.gap <= 1e-3
    again = solve_multiclass(X, y, 1.0, tol=1e-3, init=found)
    np.testing.assert_array_equal(again.weights, found.weights)


def test_newton_steps_finish_what_the_rounds_leave(monkeypatch):
    monkeypatch.setattr(_coordinate, "_MAX_ROUNDS", 2)
    assert solve_multiclass(*codes(), 1.0).gap <= 1e-4


@pytest.mark.parametrize(("bound", "ridge"), [(0.3, 0.0), (50.0, 0.0), (np.inf, 0.8)])
def test_the_kernel_takes_a_row_to_its_optimum_as_its_numpy_form_does(bound, ridge):
    rng = np.random.default_rng(3)
    f, margins, weights = rng.normal(size=4), rng.random((1, 5)), rng.normal(size=(5, 4))
    before = np.array([0.1, -0.1, 0, 0, 0])
    metric = (1.0, np.zeros((1, 1)), np.zeros((1, 1)), np.array([f @ f]))
    loss = (np.array([0]), margins, np.array([bound]), np.array([ridge]))

    def signed(omega):
        return np.r_[omega.sum(), -omega]

    def minus_dual(omega):
        moved = weights + np.outer(signed(omega) - before, f)
        return 0.5 * (np.sum(moved**2) + ridge * omega.sum() ** 2) - omega @ margins[0, 1:]

    best = optimize.minimize(
        minus_dual,
        np.zeros(4),
        bounds=[(0, None)] * 4,
        constraints=optimize.LinearConstraint(np.ones(4), 0, bound),
        tol=1e-14,
    )
    for kernel in (sweep, sweep.py_func):
        row, direct = before[None].copy(), weights.copy()
        rows, live = _coordinate._as_rows(f[None]), np.ones((1, 5), bool)
        kernel(np.array([0]), rows, metric, loss, live, row, direct, np.zeros((5, 1)))
        np.testing.assert_allclose(row[0], signed(best.x), atol=1e-6)
        np.testing.assert_allclose(direct, weights + np.outer(row[0] - before, f), atol=1e-12)
