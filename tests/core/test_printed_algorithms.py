"""`inference="2011"` against Algorithms 2 and 3 of the journal paper, written out loop by loop.

Equation numbers are the journal's. The margin first pulls on ψ in the second round, so both run.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import betaln, digamma, expit

from ilsvm import ILSVMClassifier, MTILSVMClassifier, MTILSVMRegressor, load_model
from ilsvm.core.inputs import ScaledInputs
from ilsvm.core.latent import Variances
from ilsvm.core.objective import Objective
from ilsvm.core.projection import SharedProjection
from ilsvm.core.schedules.paper import PaperSchedule
from ilsvm.estimators import _ablations

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore::ilsvm.TruncationWarning"),
    pytest.mark.filterwarnings("ignore:The model predicts the same"),
]

N, TRAIN, D, K = 12, 9, 5, 4
ALPHA, C, EPSILON = 2.0, 0.7, 0.2
SETTINGS = {"inference": "2011", "truncation": K, "alpha": ALPHA, "C": C, "max_iter": 2}
ESTIMATED = {"noise_variance": "estimate", "prior_variance": "estimate"}
rng = np.random.default_rng(0)
X = rng.normal(0.3, 0.5, (N, D)) + np.eye(D)[np.arange(N) % 3]
CLASSES, LABELS = np.arange(TRAIN) % 3, np.sign(rng.normal(size=(TRAIN, 2)))
SITES, TARGETS = np.arange(TRAIN) // 5, X[:TRAIN, 0] + rng.normal(size=TRAIN)


class Naive:
    """What the algorithms share: the sticks, and the two loops."""

    def __init__(self, psi, noise, sweeps=10, pulls=True):
        self.psi, self.noise, self.prior = psi.copy(), noise, 1.0
        self.gamma = np.array([[ALPHA, 1.0]] * K)
        self.sweeps, self.pulls = sweeps, pulls
        self.pull, self.margin, self.history = np.zeros(psi.shape), 0.0, []

    def log_nu(self, k):
        return digamma(self.gamma[k, 0]) - digamma(self.gamma[k].sum())

    def q_and_bound(self, k):  # eq. 24
        first, second, both = digamma([*self.gamma.T, self.gamma.sum(axis=1)])
        logs = np.array([second[m] + sum(first[:m]) - sum(both[: m + 1]) for m in range(k + 1)])
        q = np.exp(logs) / np.exp(logs).sum()
        return q, q @ (logs - np.log(q))

    def log_odds(self, k):
        return sum(self.log_nu(j) for j in range(k + 1)) - self.q_and_bound(k)[1]

    def update_sticks(self):  # eqs. 26 and 32
        q = [self.q_and_bound(m)[0] for m in range(K)]
        on, off = self.psi.sum(axis=0), (1 - self.psi).sum(axis=0)
        for k in range(K):
            later = sum(off[m] * sum(q[m][k + 1 :]) for m in range(k + 1, K))
            own = sum(off[m] * q[m][k] for m in range(k, K))
            self.gamma[k] = ALPHA + sum(on[k:]) + later, 1 + own

    def bound(self):
        total = self.gaussian_terms()
        for k, (first, second) in enumerate(self.gamma):
            total += (first - ALPHA) * self.log_nu(k) - betaln(first, second) - np.log(ALPHA)
            total += (second - 1) * (digamma(second) - digamma(first + second))
            rest, odds = self.q_and_bound(k)[1], self.log_odds(k)
            for p in np.clip(self.psi[:, k], 1e-12, 1 - 1e-12):
                total += p * np.log(p) + (1 - p) * np.log(1 - p) - p * odds - rest
        return total

    def surprise(self, n):
        return self.residual(n) / (2 * self.noise[n]) + D * np.log(2 * np.pi * self.noise[n]) / 2

    def divergence(self, mean, variance):
        ratio = variance / self.prior
        return (mean @ mean / self.prior + len(mean) * (ratio - 1 - np.log(ratio))) / 2

    def run(self, rounds, floor=None):
        for _ in range(rounds):
            before = self.bound() - np.sum(self.pull * self.psi)
            for _ in range(self.sweeps):
                self.update_sticks()
                self.update_loadings()
                self.update_psi()
                bound = self.bound()
                after = bound - np.sum(self.pull * self.psi)
                if abs(after - before) < 1e-3 * abs(bound + self.margin):
                    break
                before = after
            self.solve_dual()
            self.pull *= self.pulls
            if floor:  # eqs. 29 and 30, or 35 and 36
                self.prior = self.mean_square()
                self.noise = [max(self.residual(n) / D, floor) for n in range(len(self.noise))]
            self.history.append(self.bound() + self.margin)
        return self


class Algorithm2(Naive):
    """`tasks` holds each task's training inputs and targets, and `x` all tasks' examples."""

    def __init__(self, psi, noise, x, tasks, regression, **options):
        super().__init__(psi, [noise] * len(x), **options)
        self.x, self.tasks, self.regression = x, tasks, regression
        self.phi, self.sigma = np.zeros((len(x), K)), np.ones(len(x))

    def second_moment(self):
        U = np.zeros((K, K))
        for i, j in product(range(K), repeat=2):
            U[i, j] = sum(self.psi[:, i]) if i == j else self.psi[:, i] @ self.psi[:, j]
        return U

    def residual(self, n):
        x, phi, U = self.x[n], self.phi[n], self.second_moment()
        return x @ x - 2 * x @ self.psi @ phi + phi @ U @ phi + self.sigma[n] * U.trace()

    def gaussian_terms(self):
        each = enumerate(zip(self.phi, self.sigma, strict=True))
        return sum(self.surprise(n) + self.divergence(*q) for n, q in each)

    def mean_square(self):
        return np.mean(self.phi**2 + self.sigma[:, None])

    def update_loadings(self):  # eq. 25
        U = self.second_moment()
        for n, (x, phi, noise) in enumerate(zip(self.x, self.phi, self.noise, strict=True)):
            for k in range(K):
                others = sum(phi[j] * U[k, j] for j in range(K) if j != k)
                phi[k] = (x @ self.psi[:, k] - others) / noise / (1 / self.prior + U[k, k] / noise)
            self.sigma[n] = 1 / (1 / self.prior + U.trace() / K / noise)

    def update_psi(self):  # eq. 27, with σ² for Kσ², and ω in the margin's term
        for d, k in product(range(D), range(K)):
            theta = self.log_odds(k) + self.pull[d, k]
            for x, phi, sigma, noise in zip(self.x, self.phi, self.sigma, self.noise, strict=True):
                others = sum(phi[j] * self.psi[d, j] for j in range(K) if j != k)
                theta -= (sigma + phi[k] ** 2 - 2 * phi[k] * (x[d] - others)) / (2 * noise)
            self.psi[d, k] = expit(theta)

    def solve_dual(self):  # eq. 28
        self.mu, self.pull, self.margin = [], np.zeros((D, K)), 0.0
        for x, y in self.tasks:
            signs, gains = y, np.ones(len(y))
            if self.regression:  # a multiplier for each side of the tube
                x, signs, gains = np.r_[x, x], np.repeat([1, -1], len(y)), np.r_[y, -y] - EPSILON
            omega, mu, value = maximise(signs[:, None] * x @ self.psi, gains)
            for n, d, k in product(range(len(x)), range(D), range(K)):
                self.pull[d, k] += omega[n] * signs[n] * mu[k] * x[n, d]
            self.mu.append(mu)
            self.margin += value


class Algorithm3(Naive):
    def __init__(self, psi, noise, phi, **options):
        super().__init__(psi, [noise] * N, **options)
        self.phi, self.sigma = phi.copy(), np.ones(K)

    def rest(self, n, k):
        return X[n] - sum(self.psi[n, j] * self.phi[j] for j in range(K) if j != k)

    def residual(self, n):
        total = X[n] @ X[n] - 2 * self.psi[n] @ self.phi @ X[n]
        for j, k in product(range(K), repeat=2):
            both = self.psi[n, k] * (1 if j == k else self.psi[n, j])
            total += both * (self.phi[j] @ self.phi[k] + (j == k) * D * self.sigma[k])
        return total

    def gaussian_terms(self):
        return sum(map(self.surprise, range(N))) + sum(map(self.divergence, self.phi, self.sigma))

    def mean_square(self):
        return np.mean(self.phi**2 + self.sigma[:, None])

    def update_loadings(self):  # eq. 31
        for k in range(K):
            weights = [self.psi[n, k] / self.noise[n] for n in range(N)]
            self.sigma[k] = 1 / (1 / self.prior + sum(weights))
            self.phi[k] = self.sigma[k] * sum(weights[n] * self.rest(n, k) for n in range(N))

    def update_psi(self):  # eq. 33
        for n, k in product(range(N), range(K)):
            own = (D * self.sigma[k] + self.phi[k] @ self.phi[k]) / 2
            fit = (self.phi[k] @ self.rest(n, k) - own) / self.noise[n]
            self.psi[n, k] = expit(self.log_odds(k) + fit + self.pull[n, k])

    def solve_dual(self):  # eq. 34, with the 0/1 cost
        pairs, mark = list(product(range(TRAIN), range(3))), np.eye(3)
        rows = [np.outer(mark[CLASSES[n]] - mark[y], self.psi[n]).ravel() for n, y in pairs]
        gains = np.array([float(y != CLASSES[n]) for n, y in pairs])
        sums = {"type": "eq", "fun": lambda omega: omega.reshape(TRAIN, 3).sum(axis=1) - C}
        omega, mu, self.margin = maximise(np.array(rows), gains, sums)
        self.mu, self.pull = mu.reshape(3, K), np.zeros((N, K))
        for (n, y), multiplier in zip(pairs, omega, strict=True):
            self.pull[n] += multiplier * (self.mu[CLASSES[n]] - self.mu[y])


def maximise(rows, gains, constraints=()):
    """ω, μ = ωᵀ rows, and the maximum of ω·gains − ½‖μ‖² over 0 ≤ ω ≤ C."""
    found = minimize(
        lambda omega: (omega @ rows) @ (omega @ rows) / 2 - omega @ gains,
        np.full(len(gains), C / 3),
        jac=lambda omega: rows @ (omega @ rows) - gains,
        method="SLSQP",
        bounds=[(0, C)] * len(gains),
        constraints=constraints,
        options={"ftol": 1e-14, "maxiter": 1000},
    )
    return found.x, found.x @ rows, -found.fun


@pytest.fixture
def starts(monkeypatch):
    """The random states that fits start from. Their duals are solved tightly."""
    seen, rounds, resolve = [], PaperSchedule.rounds, Objective.resolve

    def watched(self, objective, state, rng):
        seen.append(state)
        return rounds(self, objective, state, rng)

    monkeypatch.setattr(PaperSchedule, "rounds", watched)
    monkeypatch.setattr(
        Objective, "resolve", lambda o, state: resolve(replace(o, gap=1e-10), state)
    )
    return seen


def fit_both(kind, cls, starts, settings, rounds=2, **options):
    """The fitted model, and the naive algorithm from the same start."""
    model, variance = cls(**SETTINGS, **settings, random_state=0), X.var(axis=0).mean()
    share, least = (0.1, 0.01) if kind == "classes" else (0.01, 0.001)
    noise, floor = share * variance, least * variance
    if settings != ESTIMATED:  # the default drives ψ to 0 or 1, where no pull would show
        model.set_params(noise_variance=(noise := 0.15 if kind == "classes" else 0.3))
    if kind == "classes":
        model.set_params(include_inputs=False).fit(X[:TRAIN], CLASSES, X_unlabeled=X[TRAIN:])
        naive = Algorithm3(starts[-1].psi, noise, starts[-1].factors.loadings, **options)
    elif kind == "labels":
        model.fit(X[:TRAIN], LABELS > 0, X_unlabeled=X[TRAIN:])
        tasks = [(X[:TRAIN], y) for y in LABELS.T]
        naive = Algorithm2(starts[-1].psi, noise, np.r_[X, X], tasks, False, **options)
    else:
        model.set_params(epsilon=EPSILON).fit(X[:TRAIN], TARGETS, task=SITES, X_unlabeled=X[TRAIN:])
        tasks = [(X[:TRAIN][m == SITES], TARGETS[m == SITES]) for m in range(2)]
        naive = Algorithm2(starts[-1].psi, noise, X, tasks, True, **options)
    return model, naive.run(rounds, floor if settings == ESTIMATED else None)


def distance(model, naive):
    """The largest difference in ψ or μ. iLSVM keeps the codes of its unlabelled rows alone."""
    if isinstance(model, ILSVMClassifier):
        codes = model.transform(X[TRAIN:]) - naive.psi[TRAIN:]
        parts = [
            codes,
            model.feature_usage_ - naive.psi.mean(axis=0),
            model.components_ - naive.phi,
        ]
    else:
        parts = [model.components_.T - naive.psi]
    return max(np.abs(part).max() for part in [*parts, model.latent_coef_ - naive.mu])


CLOSE = 1e-5
MODELS = {"classes": ILSVMClassifier, "labels": MTILSVMClassifier, "sites": MTILSVMRegressor}
PREFIXES = {"classes": "ILSVM", "labels": "MTClassifier", "sites": "MTRegressor"}


@pytest.mark.parametrize("settings", [{}, ESTIMATED], ids=["fixed", "estimated"])
@pytest.mark.parametrize("kind", MODELS)
def test_two_joint_rounds_are_the_printed_ones(kind, settings, starts):
    model, naive = fit_both(kind, MODELS[kind], starts, settings)
    assert distance(model, naive) < CLOSE
    np.testing.assert_allclose(model.objective_history_, naive.history, rtol=CLOSE)


@pytest.mark.parametrize("kind", MODELS)
def test_the_control_lacks_the_pull_and_the_joint_fit_has_it(kind, starts):
    control = getattr(_ablations, f"{PREFIXES[kind]}WithoutPull")
    assert distance(*fit_both(kind, control, starts, {}, pulls=False)) < CLOSE
    assert distance(*fit_both(kind, MODELS[kind], starts, {}, pulls=False)) > 100 * CLOSE


@pytest.mark.parametrize("kind", MODELS)
def test_the_decoupled_baseline_is_one_round_or_one_sweep(kind, starts):
    brief, apart = getattr(_ablations, f"{PREFIXES[kind]}WithOneSweep"), {"joint": False}
    assert distance(*fit_both(kind, MODELS[kind], starts, apart, rounds=1)) < CLOSE
    assert distance(*fit_both(kind, brief, starts, apart, rounds=1, sweeps=1)) < CLOSE


def test_the_start_is_the_printed_one(starts):
    ILSVMClassifier(**SETTINGS | {"truncation": 200, "joint": False}, random_state=0).fit(
        X[:TRAIN], CLASSES, X_unlabeled=X[TRAIN:]
    )
    psi, loadings = starts[0].psi, starts[0].factors.loadings
    assert (psi.mean(), psi.var()) == pytest.approx((0.5, 0.001), rel=0.1)
    _, values, axes = np.linalg.svd(X / np.sqrt(N), full_matrices=False)
    np.testing.assert_allclose(abs(loadings[:D]), abs(values[:, None] * axes), atol=1e-8)
    assert not loadings[D:].any()


def test_a_pass_by_example_over_many_features_matches_the_pass_on_the_map():
    """A λ that the floor holds at one value for all examples must act as a single λ."""
    held = Variances(9.0, 1.0, estimate_noise=True, noise_floor=9.0, noise_per_example=True)
    latent = SharedProjection(ScaledInputs(X, np.zeros(D), np.ones(D)), np.ones(N), held, True)
    psi = np.random.default_rng(1).uniform(0, 0.2, (D, 40))
    single = latent.coordinate_pass(psi, latent.first_factors(psi, rng))
    each = latent.coordinate_pass(psi, latent.estimate_variances(psi, single))
    np.testing.assert_allclose(each.loadings, latent.coordinate_pass(psi, single).loadings @ X.T)


def test_unlabelled_rows_keep_their_codes_in_any_order_or_form_and_in_a_file(tmp_path):
    model = ILSVMClassifier(**SETTINGS, random_state=0)
    model.fit(X[:TRAIN], CLASSES, X_unlabeled=X[TRAIN:]).save(tmp_path / "model.nc")
    found = load_model(tmp_path / "model.nc").transform(sparse.csr_array(X[::-1]))
    np.testing.assert_array_equal(found[: N - TRAIN], model.unlabeled_codes_[::-1])
    assert not np.array_equal(model.transform(X[TRAIN:] + 1e-9), model.unlabeled_codes_)
