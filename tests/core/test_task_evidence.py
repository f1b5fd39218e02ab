"""The three variances against the Gaussian's own density, and the tasks' Newton systems."""

import numpy as np
import pytest
from scipy import sparse

from ilsvm.core.evidence.tasks import TaskEvidence
from ilsvm.core.inputs import ScaledInputs
from ilsvm.dual.design import OwnRows
from ilsvm.dual.types import Curvature


def planted(rng, sizes, width, shared=2.0, intercepts=0.5, slopes=0.3):
    task = np.arange(len(sizes)).repeat(sizes)
    X = rng.normal(size=(len(task), width)) / np.sqrt(width)
    coef = shared**0.5 * rng.normal(size=width) + slopes**0.5 * rng.normal(size=(len(sizes), width))
    y = np.sum(X * coef[task], axis=1) + intercepts**0.5 * rng.normal(size=len(sizes))[task]
    return X, y + rng.normal(size=len(task)), task


def evidence(X, weights, task, shared=True):
    inputs = ScaledInputs(X, np.zeros(X.shape[1]), np.ones(X.shape[1]))
    return TaskEvidence(inputs, 1.0, weights, task, shared, intercept=True)


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize(("width", "form"), [(4, np.asarray), (60, sparse.csr_array)])
def test_the_deviance_is_that_of_the_repeated_rows_covariance(width, form, shared):
    rng = np.random.default_rng(0)
    X, y, task = planted(rng, [1, 3, 12, 20], width)
    counts, precision = rng.integers(1, 3, len(y)), np.array([1, 2, 0.5, 1])
    found = evidence(form(X), 1.0 * counts, task, shared).fit(y, precision)
    X, y, task = (a.repeat(counts, axis=0) for a in (X, y, task))
    gram = X @ X.T
    covariance = (task[:, None] == task) * (found.task_intercepts + found.task_slopes * gram)
    covariance += shared * (found.shared_intercept + found.shared_slopes * gram)
    covariance += np.diag(1 / precision[task])
    squares = y @ np.linalg.solve(covariance, y)
    volume = np.linalg.slogdet(covariance)[1] + np.log(precision[task]).sum()
    assert found.deviance == pytest.approx(len(y) * np.log(squares) + volume, rel=1e-7)
    assert found.noise == pytest.approx(squares / len(y), rel=1e-7)


def test_planted_variances_are_recovered():
    X, y, task = planted(np.random.default_rng(0), [40] * 150, 30, slopes=0.8)
    found = evidence(X, np.ones(len(y)), task).fit(y)
    assert found.shared_slopes == pytest.approx(2.0, rel=0.5)
    assert found.task_intercepts == pytest.approx(0.5, rel=0.3)
    assert found.task_slopes == pytest.approx(0.8, rel=0.25)
    assert found.noise == pytest.approx(1.0, rel=0.1)


@pytest.mark.parametrize("shared", [0.0, 9.0, np.geomspace(1, 1e4, 24)], ids=["no", "one", "each"])
@pytest.mark.parametrize("sizes", [[30, 0, *[1, 2, 3] * 4], [30, 20, 40]], ids=["small", "large"])
def test_a_newton_direction_solves_the_whole_system(sizes, shared):
    rng = np.random.default_rng(0)
    F, _, task = planted(rng, sizes, 24)
    design = OwnRows(F, task, len(sizes), shared)
    curvature, gradient = rng.random(len(F)) * (F[:, 0] > -0.1), rng.normal(size=design.shape)
    blocks = (np.eye(len(sizes))[task][:, :, None] * F[:, None]).reshape(len(F), -1)
    prior = np.eye(gradient.size) + np.kron(np.ones((len(sizes),) * 2), shared * np.eye(24))
    system = np.linalg.inv(prior) + (blocks.T * curvature) @ blocks
    expected = -np.linalg.solve(system, gradient.ravel()).reshape(design.shape)
    found = design.newton_direction(Curvature(curvature), gradient, np.ones(len(sizes), bool))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    iterated = design.conjugate_gradients(Curvature(curvature), gradient, rtol=1e-10)
    np.testing.assert_allclose(iterated, expected, atol=1e-6)
