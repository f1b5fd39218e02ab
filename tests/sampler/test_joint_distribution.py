"""Geweke's test: sweeps in turn with fresh data keep the joint distribution of the model.

Each short run of successive conditionals starts at a draw of its own from the prior, so the runs
are independent. A pseudo-likelihood is at most 1, and serves as the chance of keeping a draw.
"""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

from ilsvm.core.latent import Variances
from ilsvm.sampler import codes, losses, normals, projection
from ilsvm.sampler.classes import Labels

pytestmark = pytest.mark.slow

ALPHA, WIDTH, RUNS, STEPS = 0.8, 0.6, 400, 4
VARIANCES = Variances(0.7, 0.5, estimate_noise=True, estimate_prior=True)


@pytest.fixture(autouse=True)
def narrow_priors(monkeypatch):
    """Huge scales would pin the chain to its start, where no fault shows."""
    monkeypatch.setattr(normals, "PRIOR_WIDTH", WIDTH)


def buffet(n_rows, rng):
    """Customers take each dish by its popularity, and then new ones."""
    alpha, Z = rng.exponential(ALPHA), np.zeros((n_rows, 0))
    for row in range(n_rows):
        Z[row] = rng.random(Z.shape[1]) < Z.sum(axis=0) / (row + 1)
        Z = np.c_[Z, np.eye(n_rows)[:, [row] * rng.poisson(alpha / (row + 1))]]
    return Z


def variances(rng):
    noise, prior = np.array([VARIANCES.noise, VARIANCES.prior]) * rng.lognormal(0, WIDTH, 2) ** 2
    return {"noise": noise, "prior": prior}


def kept(propose, rng):
    while True:
        value, chance = propose()
        if rng.random() < chance:
            return value


def worst_drift(case):
    """The largest change in the mean of a statistic, in standard errors."""
    rng, changes = np.random.default_rng(0), []

    def joint():
        state = case.prior(rng)
        data, chance = case.data(state, rng)
        return (state, data), chance

    for _ in range(RUNS):
        state, data = kept(joint, rng)
        before = case.statistics(state, data)
        for step in range(STEPS):
            if step:
                data = kept(lambda state=state: case.data(state, rng), rng)
            state = case.sweep(state, data, rng)
        changes.append(np.subtract(case.statistics(state, data), before))
    return np.max(np.abs(np.mean(changes, axis=0)) / (stats.sem(changes) + 1e-12))


class Projection:
    """Three inputs and two tasks. Regressions have their own rows, and every kind of weight."""

    def __init__(self, loss):
        self.loss, self.regression = loss, loss in ("normal", "tube")
        self.task = np.array([0, 0, 1, 1]) if self.regression else None
        self.n_rows, self.cost, self.epsilon = (
            4 if self.regression else 2,
            0.3,
            0.4 * (loss == "tube"),
        )

    def prior(self, rng):
        Z, more = buffet(3, rng).T, self.regression
        shapes = {"latent": (2, len(Z)), "inputs": (2, 3 * more), "constant": (2, 1)}
        shapes |= {"shared inputs": (1, 3), "shared constant": (1, 1)} if more else {}
        scales = {kind: rng.lognormal(0, WIDTH) for kind in shapes}
        weights = {kind: rng.normal(0, scales[kind], shape) for kind, shape in shapes.items()}
        sigma = rng.lognormal(0, WIDTH, 1)
        return SimpleNamespace(Z=Z, scales=scales, weights=weights, sigma=sigma, **variances(rng))

    def scores(self, state, X):
        w = state.weights
        if not self.regression:
            return w["latent"] @ state.Z @ X.T / 2 + w["constant"]
        slopes = w["latent"] @ state.Z + w["inputs"] + w["shared inputs"]
        every = slopes @ X.T / 2 + w["constant"] + w["shared constant"]
        return every[self.task, np.arange(len(X))][None]

    def data(self, state, rng):
        X = rng.normal(0, state.prior**0.5, (self.n_rows, len(state.Z))) @ state.Z
        X += rng.normal(0, state.noise**0.5, X.shape)
        f = self.scores(state, X)
        signs = rng.choice([-1.0, 1.0], f.shape)
        if self.loss == "normal":
            return (X, rng.normal(f, state.sigma)), 1
        if self.loss == "tube":
            inside = rng.random(f.shape) < self.epsilon / (self.epsilon + state.sigma)
            beyond = self.epsilon + rng.exponential(state.sigma, f.shape)
            return (
                X,
                f + signs * np.where(inside, rng.uniform(0, self.epsilon, f.shape), beyond),
            ), 1
        if self.loss == "hinge":
            return (X, signs), np.exp(-2 * self.cost * np.maximum(1 - signs * f, 0).sum())
        return (X, signs), special.ndtr((2 * self.cost) ** 0.5 * (signs * f - 1)).prod()

    def sweep(self, state, data, rng):
        (X, y), more = data, self.regression
        f, ones = self.scores(state, X), np.ones(y.shape)
        if more:
            loss = losses.Errors(y, ones, ones, self.epsilon * ones, self.loss == "normal")
            loss.noise = state.sigma.copy()
        elif self.loss == "hinge":
            loss = losses.Hinge(y, self.cost * ones)
        else:
            loss, root = losses.SquaredHinge(y, self.cost * ones), (2 * self.cost) ** 0.5
            tail = rng.random(y.shape) * special.ndtr(root * (y * f - 1))
            loss._latent = root * y * f - special.ndtri(tail)
        X = np.c_[X, np.ones(len(X))]
        model = projection.ProjectionModel(
            X, self.task, 2, 0.5, X[:, -1], VARIANCES, ALPHA, include_inputs=more, shared_mean=more
        )
        chain = projection.ProjectionChain(model, loss, 0, rng)
        vars(chain).update(vars(state), scores=f)
        chain.sweep()
        chain.sigma = loss.noise if more else state.sigma
        return SimpleNamespace(**{name: getattr(chain, name) for name in vars(state)})

    def statistics(self, state, data):
        (X, y), Z = data, state.Z
        f, sizes = self.scores(state, X), Z.sum(axis=1)
        fit = np.abs(y - f).mean() / state.sigma[0] if self.regression else np.tanh(y * f).mean()
        covariance = state.prior * Z.T @ Z + state.noise * np.eye(3)
        return [
            *(np.sum(sizes == size) for size in (1, 2, 3)),
            *np.log([state.noise, state.prior, *state.sigma, *state.scales.values()]),
            *(np.abs(state.weights[kind]).sum() / scale for kind, scale in state.scales.items()),
            *(fit, np.sum(X @ np.linalg.inv(covariance) * X)),
        ]


class Codes:
    """Four rows, of which one has no label, and three classes with uneven margins."""

    margins = np.array([[0, 1, 2], [0.5, 0, 1], [1, 1, 0]])
    costs, scales = np.array([0.3, 0.2, 0.3, 0]), (3.0, 2.0, 2.0)

    def __init__(self, real):
        self.real = real

    def prior(self, rng):
        Z = buffet(4, rng)
        Z, found = Z * rng.normal(size=Z.shape) if self.real else Z, variances(rng)
        W = rng.normal(0, found["prior"] ** 0.5, (1 + Z.shape[1], 2))
        sizes = {"latent": Z.shape[1], "inputs": 2 * self.real, "constant": 1}
        pairs = zip(sizes.items(), self.scales, strict=True)
        weights = {kind: rng.normal(0, scale, (size, 3)) for (kind, size), scale in pairs}
        return SimpleNamespace(codes=Z, offset=W[0], W=W[1:], weights=weights, **found)

    def scores(self, state, X):
        w = state.weights
        return state.codes @ w["latent"] + X[:, : 2 * self.real] / 4 @ w["inputs"] + w["constant"]

    def losses(self, state, X, y):
        f = self.scores(state, X)
        return np.max(f + self.margins[y], axis=1) - f[np.arange(4), y]

    def data(self, state, rng):
        X = rng.normal(state.offset + state.codes @ state.W, state.noise**0.5)
        loss = self.losses(state, X, y := rng.integers(3, size=4))
        return (X, y), np.exp(-self.costs @ (2 * loss if self.real else loss**2))

    def sweep(self, state, data, rng):
        X, y = data
        labels = Labels(y, self.costs, self.margins, not self.real)
        model = codes.CodeModel(
            X, labels, 0.25, np.ones(4), 1.0, VARIANCES, ALPHA, 3.0, self.real, True, self.real
        )
        chain = codes.CodeChain(model, 1, rng)
        vars(chain).update(vars(state), scores=self.scores(state, X), step=0.2)
        chain.sweep()
        chain._move_entries()  # last, or the draw of the weights would hide its faults
        return SimpleNamespace(**{name: getattr(chain, name) for name in vars(state)})

    def statistics(self, state, data):
        users, errors = (
            np.count_nonzero(state.codes, axis=0),
            data[0] - state.offset - state.codes @ state.W,
        )
        return [
            *(np.sum(users == size) for size in (1, 2, 3, 4)),
            *np.log([state.noise, state.prior]),
            *(np.abs(part).sum() for part in (state.codes, state.W, *state.weights.values())),
            *(np.sum(errors**2) / state.noise, self.losses(state, *data)[:3].sum()),
        ]


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "normal", "tube"])
def test_the_projections_chain_keeps_the_joint_distribution(loss):
    assert worst_drift(Projection(loss)) < 4


@pytest.mark.parametrize("real", [False, True])
def test_the_codes_chain_keeps_the_joint_distribution(real):
    assert worst_drift(Codes(real)) < 4


def test_a_wrong_mixture_for_the_hinge_is_caught(monkeypatch):
    augment = losses.augment_hinge

    def broken(scores, sign, threshold, cost, rng):
        return augment(scores, sign, threshold, 2 * cost, rng)

    monkeypatch.setattr(losses, "augment_hinge", broken)
    assert worst_drift(Projection("hinge")) > 4


def test_entries_that_ignore_their_labels_are_caught(monkeypatch):
    move = codes.move_entries

    def broken(*arguments):
        *first, labels, rng = arguments
        move(*first, labels._replace(costs=0 * labels.costs), rng)

    monkeypatch.setattr(codes, "move_entries", broken)
    assert worst_drift(Codes(True)) > 4
