"""The kernel model's algebra, against brute force and other libraries."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern

from ilsvm.kernel.covariance import Kernel
from ilsvm.kernel.evidence import Block, Evidence, Geometry
from ilsvm.kernel.landmarks import solve_on_landmarks
from ilsvm.kernel.noise import sparse_noise_level
from ilsvm.kernel.posterior import solve_exactly
from ilsvm.kernel.rows import Observations, merge_rows
from ilsvm.kernel.selection import Objective, Search, descend
from ilsvm.kernel.spread import Spread
from ilsvm.kernel.svm import solve_svms

TERMS = np.array([0.4, 0.7, 0.3, 0.5])


def problem(rows=60, tasks=4, outputs=2, unknown=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X, Y = rng.normal(size=(rows, 3)), rng.normal(size=(rows, outputs))
    Y += np.sin(2 * X[:, :1])
    weights = rng.uniform(0.5, 1.5, (rows, 1)) * (rng.random(Y.shape) >= unknown)
    task = rng.integers(tasks, size=rows) if tasks else None
    terms = TERMS * np.r_[1, [bool(tasks)] * 3]
    kernel = Kernel(
        rng.uniform(0.1, 0.9, (3, 2)), np.array([0.5, 2.0]), np.array([3.0, 1.0]), terms
    )
    return kernel, Observations(X, task, Y, weights)


def covariance(kernel, X, task):
    """The docstring's formula, pair by pair."""
    K = np.empty((len(X), len(X)))
    v = kernel.terms
    for i, j in np.ndindex(K.shape):
        r = np.sqrt(kernel.rates * ((X[i] - X[j]) ** 2 @ kernel.psi))
        smooth = kernel.weights @ ((1 + 3**0.5 * r) * np.exp(-(3**0.5) * r))
        line = (X[i] * X[j]) @ kernel.psi.sum(axis=1)
        K[i, j] = 1 + smooth + v[0] * line
        if task is not None and task[i] == task[j]:
            K[i, j] += v[1] + v[2] * line + v[3] * smooth
    return K


def block(data, convert=np.asarray):
    same = 1.0 * (data.task[:, None] == data.task)
    return Block(convert(data.X), data.Y, data.weights[:, 0], same)


def test_the_evidence_is_the_gaussian_density_at_its_best_scale():
    kernel, data = problem()
    evidence = Evidence(kernel, [Geometry(block(data), kernel.psi)])
    A = covariance(kernel, data.X, data.task) + np.diag(1 / data.weights[:, 0])

    def minus_log_density(scale):
        return -multivariate_normal(cov=scale * A).logpdf(data.Y.T).sum()

    best = minus_log_density(evidence.noise)
    assert_allclose(evidence.value + data.Y.size / 2 * np.log(2 * np.pi * np.e), best)
    assert best < min(minus_log_density(evidence.noise * factor) for factor in (0.95, 1.05))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("leave_one_out", [False, True])
@pytest.mark.parametrize("move_psi", [False, True])
def test_the_gradient_matches_finite_differences(move_psi, leave_one_out, convert):
    kernel, data = problem(rows=30)
    blocks = [
        replace(block(data, convert), scatter=4.0, repeats=6.0),
        block(problem(20, seed=1)[1]),
    ]
    objective = Objective(
        Search(blocks, 0.7, 1.0, 5, leave_one_out=leave_one_out), kernel, move_psi
    )
    start, steps = objective.start, 1e-5 * np.eye(len(objective.start))
    slopes = [(objective(start + s)[0].value - objective(start - s)[0].value) / 2e-5 for s in steps]
    # The sticks take a fixed number of updates, and so are only near their optimum.
    assert_allclose(objective(start)[1], slopes, atol=6e-3 if move_psi else 1e-6, rtol=1e-5)


def test_the_scatter_of_repeated_rows_gives_the_noise_of_the_unmerged_rows():
    kernel, data = problem(rows=20)
    X, task = np.repeat(data.X, 2, axis=0), np.repeat(data.task, 2)
    gap = np.random.default_rng(1).normal(size=data.Y.shape)
    Y = np.stack([data.Y + gap, data.Y - gap], axis=1).reshape(40, 2)
    merged = replace(block(data), weights=np.full(20, 2.0), scatter=2 * (gap**2).sum(), repeats=40)
    squares = np.vdot(Y, np.linalg.solve(covariance(kernel, X, task) + np.eye(40), Y))
    assert_allclose(Evidence(kernel, [Geometry(merged, kernel.psi)]).noise, squares / Y.size)


def test_the_prior_variances_are_the_covariances_diagonal():
    kernel, data = problem(rows=10)
    for task, same in ((None, False), (data.task, True)):
        expected = covariance(kernel, data.X, task).diagonal()
        assert_allclose(kernel.diagonal(data.X, same=same), expected)


def test_the_best_split_has_the_curvature_that_it_claims():
    kernel, data = problem(rows=40)
    one = Kernel(
        kernel.psi[:, :1], kernel.rates[:1], kernel.weights[:1], kernel.terms * [0, 1, 0, 1]
    )

    def value(k):
        return Evidence(k, [Geometry(block(data), k.psi)])

    bend, direction = value(one).best_split(0)
    step = 1e-3 * direction / np.linalg.norm(direction)
    psi = one.psi * (1 + np.outer(step, [1, -1]))
    two = Kernel(psi, one.rates.repeat(2), one.weights.repeat(2) / 2, one.terms)
    assert_allclose((value(two).value - value(one).value) / 1e-6, bend / 2, rtol=1e-2)


@pytest.mark.parametrize("tasks", [0, 4])
@pytest.mark.parametrize("repeats", [False, True])
def test_leave_one_out_scores_equal_refits(tasks, repeats):
    kernel, data = problem(rows=40, tasks=tasks, unknown=0.2)
    if repeats:
        data.X[20:] = data.X[:20]
        data = replace(data, weights=1.0 * (data.weights > 0))
    rows, group = merge_rows(data)
    assert rows.copies != repeats
    found = solve_exactly(kernel, rows, rows.X).leave_one_out(rows, group, data.Y)
    K = covariance(kernel, data.X, data.task)
    weights = data.weights if repeats else rows.weights[group]
    for row, output in np.ndindex(found.shape):
        rest = np.setdiff1d(np.flatnonzero(weights[:, output]), row)
        if repeats and not weights[row, output]:
            continue
        A = K[np.ix_(rest, rest)] + np.diag(1 / weights[rest, output])
        expected = K[row, rest] @ np.linalg.solve(A, data.Y[rest, output])
        assert_allclose(found[row, output], expected, atol=1e-9)


def test_the_posterior_is_scikit_learns_gaussian_process():
    kernel, data = problem(tasks=0, outputs=1)
    kernel = replace(kernel, psi=np.c_[kernel.psi[:, 0], 1 - kernel.psi[:, 0]])
    rows, _ = merge_rows(data)
    oracle = ConstantKernel(1.0) + ConstantKernel(TERMS[0]) * DotProduct(1e-12)
    for psi, rate, weight in zip(kernel.psi.T, kernel.rates, kernel.weights, strict=True):
        oracle += ConstantKernel(weight) * Matern((rate * psi) ** -0.5, nu=1.5)
    process = GaussianProcessRegressor(oracle, alpha=1 / rows.weights[:, 0], optimizer=None)
    new = np.random.default_rng(1).normal(size=(20, 3))
    mean, deviation = process.fit(rows.X, rows.Y[:, 0]).predict(new, return_std=True)

    assert_allclose(
        solve_exactly(kernel, rows, rows.X).expansion.scores(new, None)[:, 0], mean, atol=1e-8
    )
    spread, held_out = Spread.fit(kernel, rows, rows.X, np.array([0]))
    assert_allclose(spread.variance(new, None), 1 + deviation**2, atol=1e-7)
    process.set_params(alpha=process.alpha[1:]).fit(rows.X[1:], rows.Y[1:, 0])
    assert_allclose(held_out, 1 + process.predict(rows.X[:1], return_std=True)[1] ** 2, atol=1e-6)


def test_the_task_terms_are_a_mixed_model():
    mixed = pytest.importorskip("statsmodels.regression.mixed_linear_model")
    rng = np.random.default_rng(0)
    task, x = np.arange(400) // 10, rng.normal(size=(400, 1))
    y = 0.5 * x[:, 0] + rng.normal(0, 0.9, 40)[task] + rng.normal(0, 0.6, 40)[task] * x[:, 0]
    y += rng.normal(size=400)
    design = np.c_[np.ones(400), x]
    free = mixed.MixedLMParams.from_components(np.ones(2), np.eye(2))
    oracle = mixed.MixedLM(y, design, task, design).fit(free=free)
    variances = np.diag(oracle.cov_re) / oracle.scale
    effects = oracle.fe_params + np.array([oracle.random_effects[t] for t in task])

    # With a vast linear variance and no curves, only the intercept's prior differs from REML's.
    y = (y - oracle.fe_params[0])[:, None]
    kernel = Kernel(np.ones((1, 1)), np.ones(1), np.array([1e-9]), np.r_[1e6, variances, 0.0])
    rows, _ = merge_rows(Observations(x, task, y, np.ones((400, 1))))
    scores = solve_exactly(kernel, rows, rows.X).expansion.scores(x, task)[:, 0]
    assert_allclose(scores + oracle.fe_params[0], (effects * design).sum(axis=1), atol=1e-4)

    search = Search([Block(x, y, np.ones(400), 1.0 * (task[:, None] == task))], 1.0, 1.0, 60, 1e-4)
    start = replace(kernel, weights=np.array([0.01]), terms=np.array([1.0, 0.2, 0.2, 0.0]))
    fit = descend(search, start, move_psi=False)
    assert_allclose(fit.kernel.terms[1:3], variances, rtol=0.1)
    assert_allclose(fit.noise, oracle.scale, rtol=0.03)


@pytest.mark.parametrize("tasks", [0, 3])
def test_landmarks_equal_the_exact_solve_when_all_rows_are_landmarks(tasks, monkeypatch):
    monkeypatch.setattr("ilsvm.kernel.landmarks._BATCH_ROWS", 13)  # tasks then span batches
    kernel, data = problem(tasks=tasks, unknown=0.2)
    rows, _ = merge_rows(data)
    exact = solve_exactly(kernel, rows, rows.X)
    found = solve_on_landmarks(kernel, rows, rows.X, 60, np.ones(60, dtype=bool))
    new = problem(tasks=tasks and tasks + 1, seed=5)[1]
    assert_allclose(*(s.expansion.scores(new.X, new.task) for s in (found, exact)), atol=1e-6)
    assert_allclose(found.residuals, exact.residuals, atol=1e-6)
    assert_allclose(found.slack, exact.slack, atol=1e-6)


def test_fewer_landmarks_come_close_and_more_come_closer():
    kernel, data = problem(rows=500, tasks=5)
    rows, _ = merge_rows(data)
    exact = solve_exactly(kernel, rows, rows.X).expansion.scores(data.X, data.task)
    solutions = [
        solve_on_landmarks(kernel, rows, rows.X, n, np.zeros(500, bool)) for n in (30, 250)
    ]
    few, many = (np.std(s.expansion.scores(data.X, data.task) - exact) for s in solutions)
    assert many < few / 2 and many < 0.1 * exact.std()


@pytest.mark.parametrize("tasks", [0, 3])
def test_the_svms_features_carry_the_whole_kernel(tasks):
    """A ridge in the SVM's place must give the exact posterior mean."""
    kernel, data = problem(tasks=tasks)
    rows, group = merge_rows(data)

    def ridge(F, members, output):
        F, weights = sparse.csr_array(F).toarray(), rows.weights[group[members], output]
        gram = F.T * weights @ F + np.eye(F.shape[1])
        return np.linalg.solve(gram, F.T @ (weights * data.Y[members, output]))

    expansion, _ = solve_svms(kernel, rows, rows.X, 60, group, ridge)
    exact = solve_exactly(kernel, rows, rows.X).expansion
    assert_allclose(*(e.scores(data.X + 0.1, data.task) for e in (expansion, exact)), atol=1e-6)


def test_the_sparse_noise_level_and_its_error_equal_refits():
    kernel, data = problem(rows=40)
    kernel = replace(kernel, weights=100 * kernel.weights)  # as if the blocks saw little noise
    rows, _ = merge_rows(data)
    K, weights = covariance(kernel, rows.X, rows.task), rows.weights[:, 0]

    def error(level):
        scores = np.empty(rows.Y.shape)
        for left_out, rest in enumerate(~np.eye(40, dtype=bool)):
            A = K[np.ix_(rest, rest)] + np.diag(level / weights[rest])
            scores[left_out] = K[left_out, rest] @ np.linalg.solve(A, rows.Y[rest])
        P, Y = ((np.sqrt(weights)[:, None] * M).ravel() for M in (scores, rows.Y))
        return np.sum((Y - max(P @ Y, 0) / (P @ P) * P) ** 2)

    level, found = sparse_noise_level(kernel, rows, rows.X)
    assert level > 1 and found == pytest.approx(error(level))
    assert found < 1.006 * min(error(other) for other in (1, 4, 16, 64, 256))
