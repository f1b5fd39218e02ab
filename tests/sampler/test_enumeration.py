"""With three rows, Z has seven kinds of column, so its posterior can be listed."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy import special, stats

from ilsvm.core.latent import Variances
from ilsvm.sampler import codes, projection
from ilsvm.sampler.classes import Labels
from ilsvm.sampler.loadings import Loadings
from ilsvm.sampler.losses import Hinge, SquaredHinge

KINDS = np.array(list(product([0.0, 1.0], repeat=3))[1:])
ALPHA, NOISE, PRIOR, SCALE = 0.3, 0.4, 0.8, 1.3
VARIANCES = Variances(NOISE, PRIOR)
NORMALS = stats.qmc.MultivariateNormalQMC(np.zeros(3), rng=0).random(256).T


def listed():
    """Each Z with up to eight columns, as counts of the kinds, with its log prior and ZZᵀ."""
    lists = (own for K in range(9) for own in combinations_with_replacement(range(7), K))
    counts = np.array([np.bincount(own, minlength=7) for own in lists])
    K, sizes = counts.sum(axis=1), KINDS.sum(axis=1)
    # Griffiths and Ghahramani's α^K exp(−αH) Π (3 − m)! (m − 1)! / 3! / Π K_h!, integrated over α.
    each = np.log(special.factorial(3 - sizes) * special.factorial(sizes - 1) / 6)
    over_alpha = special.gammaln(K + 1) - K * np.log(1 + 1 / 2 + 1 / 3 + 1 / ALPHA)
    log_prior = over_alpha + counts @ each - special.gammaln(counts + 1).sum(axis=1)
    return counts, log_prior, np.einsum("zk,ki,kj->zij", counts, KINDS, KINDS)


def log_normal(covariances, scatter, count):
    inverse, volume = np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]
    return -(count * volume + np.sum(inverse * scatter, axis=(1, 2))) / 2


def normal_points(covariances):
    return np.linalg.cholesky(covariances + 1e-10 * np.eye(3)) @ NORMALS


def worst_error(counts, log_posterior, columns):
    """In standard errors: of the mean count of each kind, and of the chance of each small K."""

    def statistics(counts):
        return np.c_[counts, counts.sum(axis=1, keepdims=True) == np.arange(1, 4)]

    expected = special.softmax(log_posterior) @ statistics(counts)
    drawn = np.array([np.bincount((Z @ [4, 2, 1]).astype(int), minlength=8)[1:] for Z in columns])
    batches = statistics(drawn).reshape(30, -1, len(expected)).mean(axis=1)
    return np.max(np.abs(batches.mean(axis=0) - expected) / (stats.sem(batches) + 1e-3))


def projection_error(loss, joint=True):
    X = np.array([[2, 1.5, 0], [-1, -2, 0.5], [1, 0, -1], [0.3, 1, 1], [-1.5, -1, 0.2]])
    labels = np.array([[1.0, -1, 1, 1, -1], [1, -1, 1, -1, -1]])
    weights, costs = np.array([1, 0.5, 0.2, 0.3, 0.5]), np.full(labels.shape, 0.6)
    costs[1, 2] *= loss is SquaredHinge  # an unknown label, which gives each task its own form
    counts, log_posterior, grams = listed()
    covariances = PRIOR * grams + NOISE * np.eye(3)
    log_posterior += log_normal(covariances, X.T * weights @ X, weights.sum())
    scores = X @ normal_points(SCALE**2 * grams)
    for y, cost in zip(labels[..., None], costs[..., None], strict=True):
        if loss is Hinge:
            logs = -2 * cost * np.maximum(1 - y * scores, 0)
        else:
            logs = special.log_ndtr(np.sqrt(2 * cost) * (y * scores - 1))
        log_posterior += joint * special.logsumexp(logs.sum(axis=1), axis=1)

    model = projection.ProjectionModel(
        np.c_[X, np.ones(5)], None, 2, 1.0, weights, VARIANCES, ALPHA, SCALE, joint, False, False
    )
    chain = projection.ProjectionChain(model, loss(labels, costs), 2, np.random.default_rng(0))
    return worst_error(counts, log_posterior, [chain.sweep() or chain.Z for _ in range(1500)])


def code_error(squared, joint=True):
    X = np.array([[1.5, -1.0], [1.0, -0.5], [-1.5, 1.5]])
    classes, costs, weights = np.array([0, 1, 1]), np.array([1, 1.5, 0.5]), np.array([1, 0.5, 1])
    counts, log_posterior, grams = listed()
    log_posterior += log_normal(PRIOR * (grams + 1) + np.diag(NOISE / weights), X @ X.T, 2)
    lead = normal_points(2 * (SCALE**2 * grams + 2.0**2))  # of class 1 over class 0
    loss = np.maximum(1 - (2 * classes[:, None] - 1) * lead, 0)
    log_posterior += joint * special.logsumexp(-costs @ (loss**2 if squared else 2 * loss), axis=1)

    labels = Labels(classes, costs, 1 - np.eye(2), squared)
    model = codes.CodeModel(X, labels, 1.0, weights, 1.0, VARIANCES, ALPHA, SCALE, joint=joint)
    chain = codes.CodeChain(model, 1, np.random.default_rng(0))
    chain.step = 0.3
    columns = [chain.sweep() or chain.codes.T.copy() for _ in range(1500)]
    return worst_error(counts, log_posterior, columns)


slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("loss", "joint"),
    [
        (Hinge, True),
        pytest.param(SquaredHinge, True, marks=slow),
        pytest.param(Hinge, False, marks=slow),
    ],
)
def test_the_projection_has_the_listed_posterior(loss, joint):
    assert projection_error(loss, joint) < 4


@pytest.mark.parametrize(
    ("squared", "joint"),
    [(True, True), pytest.param(False, True, marks=slow), pytest.param(True, False, marks=slow)],
)
def test_the_codes_have_the_listed_posterior(squared, joint):
    assert code_error(squared, joint) < 4


@slow
def test_flips_that_misjudge_the_inputs_are_caught(monkeypatch):
    flip = projection.flip

    def broken(Z, forms, variances, examples, *rest):
        flip(Z, forms, variances, 3 * examples, *rest)

    monkeypatch.setattr(projection, "flip", broken)
    assert projection_error(Hinge) > 4


@slow
def test_an_evidence_without_its_volume_is_caught(monkeypatch):
    monkeypatch.setattr(Loadings, "_gain", lambda self, row, c: c * row @ row / 2 - 1)
    assert code_error(True) > 4
