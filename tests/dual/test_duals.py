"""Each dual against liblinear or the whole-dual reference, by objectives written out here."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import osqp
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC, LinearSVR

from ilsvm.dual import DualGapWarning, solve_binary, solve_multiclass, solve_regression
from ilsvm.dual import solve as solving
from ilsvm.dual.box import BoxLoss
from ilsvm.dual.design import OwnRows, SharedRows
from ilsvm.dual.problem import Problem
from ilsvm.dual.types import Curvature

TOL = 1e-4
SHAPES = ["plain", "rare", "duplicates", "rank-deficient", "wide", "sparse"]
LIBLINEAR = {"fit_intercept": False, "tol": 1e-7, "max_iter": 200_000, "random_state": 0}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def generate(shape, seed=0):
    """Features, and three noisy linear scores of them."""
    rng = np.random.default_rng(seed)
    F = rng.normal(size=(30, 50) if shape == "wide" else (120, 7))
    if shape == "rank-deficient":
        F = F[:, :3] @ rng.normal(size=(3, 7))
    if shape == "sparse":
        F *= rng.random(F.shape) < 0.4
    scores = F @ rng.normal(size=(F.shape[1], 3)) + rng.normal(size=(len(F), 3))
    if shape == "rare":
        F[:, -1] = 1.0
        scores[:, 0] = -10.0
        scores[:2, 0] = 10.0
    if shape == "duplicates":
        F, scores = np.tile(F[:40], (3, 1)), np.tile(scores[:40], (3, 1))
        scores[:5] *= -1  # some copies disagree
    return F, scores


def given(F, shape):
    return sparse.csr_array(F) if shape == "sparse" else F


def primal(weights, slack, C, loss):
    power = 2 if loss.startswith("squared") else 1
    return 0.5 * np.sum(weights**2) + np.sum(C * np.maximum(slack, 0) ** power)


def class_slack(F, y, weights, cost, offset=0.0):
    scores = F @ weights.T + offset
    return (cost[y] + scores).max(axis=1) - scores[np.arange(len(y)), y]


def assert_optimal(solution, F, ours, reference):
    assert solution.gap <= TOL
    assert solution.objective == pytest.approx(ours)
    np.testing.assert_allclose(solution.weights, solution.multipliers.T @ F, atol=1e-9)
    assert ours * (1 - solution.gap) <= reference * (1 + 1e-12), "the gap must be a true bound"
    assert ours == pytest.approx(reference, rel=2 * TOL)


@pytest.mark.parametrize("solver", ["osqp", "osqp-full", "newton"])
@pytest.mark.parametrize("shape", SHAPES)
class TestAgainstLiblinear:
    @pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
    def test_binary(self, shape, loss, solver):
        F, scores = generate(shape)
        y = np.where(scores[:, 0] > 0, 1, -1)
        found = solve_binary(given(F, shape), y, 0.7, loss=loss, solver=solver)
        peer = LinearSVC(C=0.7, loss=loss, **LIBLINEAR).fit(F, y).coef_[0]
        values = [primal(w, 1 - y * (F @ w), 0.7, loss) for w in (found.weights, peer)]
        assert_optimal(found, F, *values)
        omega = found.multipliers * y
        assert omega.min() >= 0 and (loss != "hinge" or omega.max() <= 0.7)

    @pytest.mark.parametrize("epsilon", [0.0, 0.5])
    @pytest.mark.parametrize("loss", ["epsilon_insensitive", "squared_epsilon_insensitive"])
    def test_regression(self, shape, loss, epsilon, solver):
        F, scores = generate(shape)
        y = scores[:, 0]
        found = solve_regression(given(F, shape), y, 0.7, epsilon, loss=loss, solver=solver)
        peer = LinearSVR(C=0.7, epsilon=epsilon, loss=loss, **LIBLINEAR).fit(F, y).coef_
        values = [primal(w, abs(y - F @ w) - epsilon, 0.7, loss) for w in (found.weights, peer)]
        assert_optimal(found, F, *values)


@pytest.mark.parametrize("solver", ["osqp", "osqp-full", "newton", "coordinate"])
@pytest.mark.parametrize("shape", SHAPES)
def test_multiclass_against_liblinear(shape, solver):
    F, scores = generate(shape)
    y = scores.argmax(axis=1)
    found = solve_multiclass(given(F, shape), y, 0.7, solver=solver)
    peer = LinearSVC(C=0.7, multi_class="crammer_singer", **LIBLINEAR).fit(F, y).coef_
    cost = 1 - np.eye(3)
    values = [primal(w, class_slack(F, y, w, cost), 0.7, "hinge") for w in (found.weights, peer)]
    assert_optimal(found, F, *values)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("solver", ["osqp", "newton", "coordinate"])
def test_multiclass_with_costs_weights_and_offsets_matches_the_whole_dual(solver, loss):
    rng = np.random.default_rng(1)
    F, scores = generate("plain")
    y = scores.argmax(axis=1)
    cost = np.array([[0, 1, 4], [0.2, 0, 0], [3, 2, 0]])
    weights, offset = rng.integers(0, 3, len(y)), rng.normal(size=scores.shape)
    options = {"loss": loss, "cost": cost, "sample_weight": weights, "offset": offset}
    found = solve_multiclass(F, y, 0.5, solver=solver, **options)
    full = solve_multiclass(F, y, 0.5, tol=1e-6, solver="osqp-full", **options)
    values = [
        primal(s.weights, class_slack(F, y, s.weights, cost, offset), 0.5 * weights, loss)
        for s in (found, full)
    ]
    assert_optimal(found, F, *values)


def test_weights_repeat_rows_and_offsets_shift_targets():
    rng = np.random.default_rng(2)
    F, scores = generate("plain")
    counts, offset = rng.integers(0, 4, len(F)), scores[:, 1]
    found = solve_regression(F, scores[:, 0], 1, 0.1, sample_weight=counts, offset=offset)
    repeated = solve_regression(F.repeat(counts, 0), (scores[:, 0] - offset).repeat(counts), 1, 0.1)
    assert found.objective == pytest.approx(repeated.objective, rel=2 * TOL)
    y = np.sign(scores[:, 0])
    found = solve_binary(F, y, 1, offset=offset)
    slack = 1 - y * (F @ found.weights + offset)
    assert found.objective == pytest.approx(primal(found.weights, slack, 1, "hinge"))


@pytest.mark.parametrize("solver", ["osqp", "osqp-full", "newton"])
@pytest.mark.parametrize("squared", [False, True])
def test_a_shared_mean_is_one_svm_on_stacked_features(squared, solver):
    F, scores = generate("plain")
    task, y = np.arange(len(F)) // 40, scores[:, 0]
    loss = BoxLoss(y, np.ones(len(y)), squared=squared, epsilon=0.1)
    found = solving.solve(Problem(OwnRows(F, task, 4, shared_variance=9.0), loss), solver, 1e-6)
    stacked = np.hstack([3 * F, *(F * (task == m)[:, None] for m in range(4))])
    name = "squared_" * squared + "epsilon_insensitive"
    whole = solve_regression(stacked, y, 1, 0.1, tol=1e-6, loss=name)
    parts = whole.weights.reshape(5, -1)
    assert found.objective == pytest.approx(whole.objective, rel=1e-5)
    np.testing.assert_allclose(found.weights, 3 * parts[0] + parts[1:], atol=0.02)


@pytest.fixture(params=["binary", "regression", "multiclass"])
def solve_any(request):
    """One of the three duals, as a function of the features and the options."""
    scores = generate("plain")[1]
    return {
        "binary": partial(solve_binary, y=np.sign(scores[:, 0]), C=1),
        "regression": partial(solve_regression, y=scores[:, 0], C=1, epsilon=0.1),
        "multiclass": partial(solve_multiclass, y=scores.argmax(axis=1), C=1),
    }[request.param]


def test_osqp_gets_a_small_share_of_the_dual_and_is_not_trusted(solve_any, monkeypatch):
    F, sizes, library_solve = generate("plain")[0], [], osqp.OSQP.solve

    def solve_through(solver, factor=1.0):
        """The solution and the size of OSQP's largest problem, its answers being scaled."""

        def watched(self, **options):
            answer = library_solve(self, **options)
            sizes.append(len(answer.x))
            return SimpleNamespace(x=factor * answer.x)

        sizes.clear()
        monkeypatch.setattr(osqp.OSQP, "solve", watched)
        return solve_any(F, tol=1e-6, solver=solver), max(sizes, default=0)

    (found, part), (full, whole) = solve_through("osqp"), solve_through("osqp-full")
    assert 0 < part < 0.4 * whole and solve_through("newton")[1] == 0
    for factor in (np.nan, -3.0):
        unaided = solve_through("osqp", factor)[0]
        assert not np.array_equal(unaided.multipliers, found.multipliers), "OSQP went unused"
        assert unaided.objective == pytest.approx(full.objective, rel=2e-6)
    assert found.objective == pytest.approx(full.objective, rel=2e-6)


def test_a_warm_start_keeps_what_it_is_given_and_a_bad_one_does_no_harm(solve_any):
    F = generate("plain")[0]
    first = solve_any(F, tol=1e-7)
    moved = F * (1 + 1e-4 * np.random.default_rng(0).normal(size=F.shape))
    best = solve_any(moved, tol=1e-7).objective
    # So loose a tolerance stops a cold start far from the optimum.
    cold, warm = (solve_any(moved, tol=0.3, init=init).objective for init in (None, first))
    assert warm - best < 0.1 * (cold - best)
    for init in (first, 100 * first.multipliers):
        assert solve_any(moved, init=init).objective == pytest.approx(best, rel=2 * TOL)


@pytest.mark.parametrize("seed", range(15))
def test_gaps_close_across_scales(seed):
    rng = np.random.default_rng(seed)
    F, scores = generate(SHAPES[seed % 5], seed)
    F = F * 10 ** rng.uniform(-2, 1.5, F.shape[1])
    C = 10 ** rng.uniform(-3, 2)
    assert solve_binary(F, np.sign(scores[:, 0]), C).gap <= TOL
    assert solve_regression(F, scores[:, 0] * 10 ** rng.uniform(-2, 2), C, 0.1).gap <= TOL
    assert solve_multiclass(F, scores.argmax(axis=1), C).gap <= TOL


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_newton_steps_are_exact_on_a_kernels_features(form):
    rng = np.random.default_rng(0)
    F = rng.normal(size=(450, 420)) * np.geomspace(10, 0.01, 420)
    F[1] = F[0]
    diagonal, gradient = 3.0 * (np.arange(450) % 3 < 2), rng.normal(size=420)
    step = SharedRows(form(F), 1).newton_direction(
        Curvature(diagonal[None]), gradient[None], np.array([True])
    )
    expected = -np.linalg.solve(np.eye(420) + F.T * diagonal @ F, gradient)
    np.testing.assert_allclose(step[0], expected, atol=1e-6)


def test_a_gap_left_open_warns(monkeypatch):
    monkeypatch.setattr("ilsvm.dual._screen._MAX_STEPS", 2)
    F, scores = generate("plain")
    with pytest.warns(DualGapWarning, match="duality gap"):
        assert solve_binary(F, np.sign(scores[:, 0]), 1, solver="newton").gap > TOL


@pytest.mark.parametrize(
    ("solve", "change", "message"),
    [
        (solve_binary, {"F": [[np.nan], [1]]}, "F contains NaN"),
        (solve_binary, {"y": [0, 1]}, r"-1 and \+1"),
        (solve_binary, {"y": [1, 1, -1]}, "y has shape"),
        (solve_binary, {"C": 0}, "C must be positive"),
        (solve_binary, {"loss": "log"}, "loss must be"),
        (solve_binary, {"solver": "smo"}, "solver must be"),
        (solve_binary, {"solver": "coordinate"}, "solver must be"),
        (solve_binary, {"sample_weight": [1, -1]}, "not be negative"),
        (solve_regression, {"epsilon": -1}, "epsilon must"),
        (solve_multiclass, {"y": [0, 0.5]}, "whole numbers"),
        (solve_multiclass, {"y": [0, 1], "cost": np.ones((2, 2))}, "zero diagonal"),
    ],
)
def test_bad_arguments_are_named(solve, change, message):
    with pytest.raises(ValueError, match=message):
        solve(**{"F": [[1.0], [2.0]], "y": [1, -1], "C": 1} | change)
