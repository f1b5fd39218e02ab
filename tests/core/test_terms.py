"""The graph constraint's mathematics, and the gradient check."""

import doctest

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from ilsvm.core import Evaluation, GraphConstraint, Term, TrainingData, check_gradient

N = 24
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 5)) * [1, 10, 1, 100, 1] + 3
WEIGHTS = np.r_[0.0, RNG.uniform(0.5, 2, N - 1)]
GRAPH = RNG.random((N, N)) * (RNG.random((N, N)) < 0.2) + np.eye(N)


def prepared(term, inputs=X):
    data = TrainingData(
        X=inputs,
        y=np.full(N, np.nan),
        task=None,
        sample_weight=WEIGHTS,
        centre=X.mean(axis=0),
        scale=X.std(axis=0),
        projection=False,
        unit=0.1,
    )
    term.prepare(data)
    return term


def value_by_edges(graph, psi, smoothness):
    pairs = [(i, j) for i in range(N) for j in range(N) if i != j]
    shares = np.array([graph[i, j] * WEIGHTS[i] * WEIGHTS[j] for i, j in pairs])
    rough = np.average([np.sum((psi[i] - psi[j]) ** 2) / 2 for i, j in pairs], weights=shares)
    covariance = np.cov(psi[np.ravel(pairs)].T, aweights=shares.repeat(2), bias=True)
    return smoothness * rough - np.log1p(np.linalg.eigvalsh(covariance)).sum()


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_matrix])
def test_the_value_is_a_sum_over_the_edges(form):
    psi = np.random.default_rng(1).random((N, 3))
    term = prepared(GraphConstraint(form(GRAPH), weight=2, smoothness=3))
    assert_allclose(term.evaluate(psi, None).value, 2 * value_by_edges(GRAPH, psi, 3))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_default_graph_joins_the_nearest_scaled_rows_that_have_weight(form):
    distances = np.linalg.norm((X[:, None] - X) / X.std(axis=0), axis=2)
    distances[:, 0] = distances[np.diag_indices(N)] = np.inf
    nearest = distances.argsort(axis=1).argsort(axis=1) < 3
    psi = np.random.default_rng(1).random((N, 3))
    term = prepared(GraphConstraint(n_neighbors=3), form(X))
    assert_allclose(term.evaluate(psi, None).value, value_by_edges(nearest, psi, 5))


@pytest.mark.parametrize("projection", [False, True])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("graph", [None, GRAPH])
def test_the_pull_is_minus_the_gradient(graph, form, projection):
    term = GraphConstraint(graph)
    assert check_gradient(term, form(X), sample_weight=WEIGHTS, projection=projection) < 1e-6


def test_the_first_proposals_cut_between_clusters():
    side = np.arange(N) % 2
    term = prepared(GraphConstraint((side[:, None] == side) * 1.0))
    columns = term.propose(np.empty((N, 0)), None, 6, np.random.default_rng(0))
    assert columns.shape == (N, 6) and (columns[0] == 0.5).all()  # the row without weight
    assert (np.abs(np.corrcoef(side[1:], columns[1:].T)[0]) > 0.8).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"graph": np.ones((5, 5))}, f"shape .5, 5.*{N} rows"),
        ({"graph": -GRAPH}, "negative"),
        ({"graph": GRAPH * np.nan}, "graph contains NaN"),
        ({"graph": np.eye(N)}, "joins no two rows"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"weight": np.nan}, "weight must be above 0"),
        ({"smoothness": "high"}, "smoothness must be above 0"),
    ],
)
def test_a_bad_graph_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        prepared(GraphConstraint(**settings))


class Cubes(Term):
    def __init__(self, spoil):
        self.spoil = spoil

    def evaluate(self, psi, state):
        return Evaluation((psi**3).sum(), self.spoil(-3 * psi**2))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (np.negative, "about -1 times"),
        (lambda pull: pull / 2, "about 0.5 times"),
        (lambda pull: pull * 1.001, "relative error is 0.001"),
        (np.zeros_like, "about 0 times"),
        (lambda pull: pull * (np.arange(N) > 0)[:, None], "not minus the gradient"),
        (np.transpose, "pull of shape"),
        (lambda pull: pull * np.inf, "NaN or infinity"),
    ],
)
def test_the_check_catches_a_wrong_pull(spoil, message):
    assert check_gradient(Cubes(np.asarray), X) < 1e-6
    with pytest.raises(ValueError, match=message):
        check_gradient(Cubes(spoil), X)


def test_the_check_waits_for_a_state_to_settle():
    class SlowMean(Term):
        def evaluate(self, psi, state):
            centre = 0.9 * (state or 5.0) + 0.1 * psi.mean()
            return Evaluation(((psi - centre) ** 2).sum(), 2 * (centre - psi), centre)

    assert check_gradient(SlowMean(), X) < 1e-6


def test_the_example_runs():
    example = doctest.DocTestParser().get_doctest(GraphConstraint.__doc__, {}, "graph", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
