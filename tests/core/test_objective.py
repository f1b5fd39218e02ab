"""The objective's terms against Monte Carlo, and its updates against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import expit

from ilsvm.core.codes import ExampleCodes
from ilsvm.core.evidence.ridge import evidence_cost
from ilsvm.core.families import Encoded, Free
from ilsvm.core.inputs import ScaledInputs, column_moments
from ilsvm.core.latent import Field, Variances
from ilsvm.core.margin import CodeMargin, ProjectionMargin, TaskLayout
from ilsvm.core.objective import Objective
from ilsvm.core.projection import SharedProjection
from ilsvm.core.sticks import Sticks
from ilsvm.dual.box import BoxLoss
from ilsvm.dual.crammer_singer import CrammerSingerLoss
from ilsvm.dual.design import SharedRows

N, D, K, DRAWS = 8, 5, 3, 40_000
FIXED = Variances(noise=0.7, prior=1.3)
# The estimators' floor, 5% of the inputs' variance. Without it a row's λ falls to rounding error.
ESTIMATED = replace(FIXED, estimate_noise=True, estimate_prior=True, noise_floor=0.05 * 1.5**2)
BY_EXAMPLE = replace(ESTIMATED, noise_per_example=True)
all_variances = pytest.mark.parametrize("variances", [FIXED, ESTIMATED, BY_EXAMPLE])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def example(rng):
    X = rng.normal(0.5, 1.5, (N, D))
    return X, ScaledInputs(X, np.zeros(D), np.ones(D)), rng.uniform(0.3, 2, N)


def update(latent, psi, factors, rng):
    """Only the paper's loop gives each example its own λ."""
    if not latent.variances.noise_per_example:
        return latent.fit(psi, factors)
    factors = latent.coordinate_pass(psi, factors or latent.first_factors(psi, rng))
    return latent.estimate_variances(psi, factors)


def assert_mean(samples, value):
    error = samples.std() / np.sqrt(len(samples))
    assert abs(samples.mean() - value) < 4 * error < 0.02 * abs(value)


def draw_gaussian(rng, mean, variance, prior):
    """Draws from q, and log q − log prior at each."""
    draws = mean + np.sqrt(variance) * rng.normal(size=(DRAWS, *mean.shape))
    own = stats.norm.logpdf(draws, mean, np.sqrt(variance))
    return draws, own - stats.norm.logpdf(draws, 0, np.sqrt(prior))


def surprise(X, mean, noise):
    deviation = np.sqrt(np.reshape(noise, (-1, 1)))
    return -stats.norm.logpdf(X, mean, deviation).sum(axis=2)


@all_variances
@pytest.mark.parametrize("pooled", [False, True])
def test_the_projections_term_matches_monte_carlo(rng, pooled, variances):
    X, inputs, weights = example(rng)
    psi = rng.uniform(0.1, 0.9, (D, K))
    latent = SharedProjection(inputs, weights, variances, pooled)
    factors = update(latent, psi, None, rng)
    phi = factors.loadings.T if variances.noise_per_example else X @ psi @ factors.loadings
    w, ratio = draw_gaussian(rng, phi, factors.spread, factors.prior)
    Z = rng.random((DRAWS, D, K)) < psi
    each = surprise(X, np.einsum("sdk,snk->snd", Z, w), factors.noise) + ratio.sum(axis=2)
    assert_mean(each @ weights, factors.value)


@all_variances
@pytest.mark.parametrize("offset", [False, True])
def test_the_codes_term_matches_monte_carlo(rng, offset, variances):
    X, inputs, weights = example(rng)
    psi = rng.uniform(0.1, 0.9, (N, K))
    factors = ExampleCodes(inputs, weights, variances, offset).fit(psi, None)
    W, ratio = draw_gaussian(rng, factors.loadings, factors.spread[:, None], factors.prior)
    Z = rng.random((DRAWS, N, K)) < psi
    samples = surprise(X, Z @ W + factors.offset, factors.noise) @ weights + ratio.sum(axis=(1, 2))
    assert_mean(samples, factors.value)


@pytest.mark.parametrize("count", [1, 3])
def test_the_sticks_term_bounds_monte_carlo(rng, count):
    psi = rng.uniform(0.1, 0.9, (N, count))
    first, second = rng.uniform(2, 9, (2, count))
    sticks = Sticks(1.7, first, second)
    nu = rng.beta(first, second, (DRAWS, count))
    Z, pi = rng.random((DRAWS, N, count)) < psi, np.cumprod(nu, axis=1)[:, None]
    own = (stats.beta.logpdf(nu, first, second) - stats.beta.logpdf(nu, 1.7, 1)).sum(axis=1)
    exact = own + np.log(np.where(Z, psi / pi, (1 - psi) / (1 - pi))).sum(axis=(1, 2))
    # 1 − π_k is a sum of k terms. The bound takes the mean of each one's logarithm first.
    terms = np.log(1 - nu) + np.cumsum(np.log(nu), axis=1) - np.log(nu)
    slack = np.log(1 - pi[:, 0]).mean(axis=0) - np.log(np.cumsum(np.exp(terms.mean(axis=0))))
    assert slack.min() > -1e-12
    assert_mean(exact + (1 - psi).sum(axis=0) @ slack, sticks.divergence(psi))


@pytest.mark.parametrize("closed", [False, True])
def test_stick_updates_descend_to_a_stationary_point(rng, closed):
    psi = rng.uniform(0.1, 0.9, (N, K))
    sticks = Sticks.closed(2.0, psi) if closed else Sticks.prior(2.0, K)
    values = []
    for _ in range(300):
        values.append(sticks.divergence(psi))
        sticks = sticks.update(psi.sum(axis=0), N)
    assert np.diff(values).max() < 1e-10
    for nudge in 0.01 * rng.normal(size=(20, 2, len(sticks.first))):
        nearby = Sticks(2.0, sticks.first + nudge[0], sticks.second + nudge[1])
        assert nearby.divergence(psi) > values[-1]


@all_variances
@pytest.mark.parametrize("model", [SharedProjection, ExampleCodes])
@pytest.mark.parametrize("option", [False, True])
def test_sweeps_and_variance_estimates_never_raise_the_bound(rng, model, option, variances):
    _, inputs, weights = example(rng)
    latent = model(inputs, weights, variances, option)
    psi, sticks = rng.uniform(0.1, 0.9, (latent.n_rows, K)), Sticks.prior(2.0, K)
    factors, values = None, []
    for _ in range(25):
        factors = update(latent, psi, factors, rng)
        values.append(factors.value + sticks.divergence(psi))
        psi = factors.field.sweep(psi, sticks.log_odds)
    assert np.diff(values).max() < 1e-9 and values[-1] < values[0]


def test_a_blocked_sweep_is_one_column_at_a_time(rng):
    root = rng.normal(size=(40, 40)) / 4
    field = Field(rng.normal(size=(N, 40)), root @ root.T, rng.uniform(0.5, 2, N))
    psi, bias = rng.random((2, N, 40))
    expected, H = psi.copy(), field.quadratic
    for k in range(40):
        others = expected @ H[k] - expected[:, k] * H[k, k]
        likelihood = field.weight * (field.linear[:, k] - H[k, k] / 2 - others)
        expected[:, k] = expit(bias[:, k] + likelihood)
    np.testing.assert_allclose(field.sweep(psi, bias), expected, atol=1e-10)


def build(kind, rng):
    X, inputs, weights = example(rng)
    if kind.endswith("sparse"):
        inputs = ScaledInputs(sparse.csr_array(X), X.mean(axis=0), X.std(axis=0))
    settings = dict(weight=3.0, solver="newton", latent_scale=0.6, input_scale=0.2, constant=1.0)
    if kind.startswith("codes"):
        y = np.arange(N - 2) % 3  # the last two rows have no label
        loss = CrammerSingerLoss(y, weights[:-2], 1 - np.eye(3), squared=True)
        labelled = ScaledInputs(X[:-2], np.zeros(D), np.ones(D))
        margin = CodeMargin(inputs=labelled, loss=loss, y=y, n_classes=3, n_rows=N, **settings)
        latent = ExampleCodes(inputs, weights, FIXED, fit_offset=True)
        encoded = kind != "codes"
        family = Encoded(inputs, weights, decay=0.8) if encoded else Free()
        return Objective(latent, margin, family, 2.0, 1e-11), (D + 1 if encoded else N, K)
    task = np.arange(N) // 4 if kind.startswith("own") else None
    labels = np.sign(rng.normal(size=(2, N) if task is None else N))
    loss = BoxLoss(labels, np.ones(labels.shape), squared=True, labels=labels)
    layout = TaskLayout(2, task, 4.0, threads=1)
    margin = ProjectionMargin(inputs=inputs, loss=loss, layout=layout, **settings)
    latent = SharedProjection(inputs, weights, FIXED, pooled_spread=False)
    return Objective(latent, margin, Free(), 2.0, 1e-11), (D, K)


@pytest.mark.parametrize(
    "kind",
    ["matrix", "matrix-sparse", "own", "own-sparse", "codes", "codes-encoded", "codes-sparse"],
)
def test_the_gradient_of_the_whole_objective_matches_finite_differences(rng, kind):
    objective, shape = build(kind, rng)
    state = objective.at(rng.uniform(0.3, 1.2, shape) * (0.3 if shape[0] == D + 1 else 1), None)

    def value(parameters):
        moved = objective.at(parameters, state)
        own = state.sticks.divergence(moved.psi) + objective.family.penalty(parameters)
        return own + moved.factors.value + moved.margin.value

    for move in 1e-4 * rng.normal(size=(3, *shape)):
        difference = (value(state.parameters + move) - value(state.parameters - move)) / 2
        assert np.vdot(objective.gradient(state), move) == pytest.approx(difference, rel=1e-3)


def test_sparse_inputs_act_as_dense_ones(rng):
    X = rng.normal(3, 1, (30, D)) * (rng.random((30, D)) < 0.4)
    weights, right = rng.random(30), rng.normal(size=(30, 2))
    moments = column_moments(X, weights)
    np.testing.assert_allclose(column_moments(sparse.csr_array(X), weights), moments)
    inputs, dense = ScaledInputs(sparse.csr_array(X), *moments[:2]), (X - moments[0]) / moments[1]
    np.testing.assert_allclose(inputs.times(right[:D]), dense @ right[:D])
    np.testing.assert_allclose(inputs.transpose_times(right), dense.T @ right)
    np.testing.assert_allclose(inputs.squared_norms, (dense**2).sum(axis=1))


@pytest.mark.parametrize("noise", [0.3, 1.0, 4.0])
def test_the_evidence_recovers_a_planted_signal_to_noise_ratio(rng, noise):
    F = rng.normal(size=(300, 20))
    target = rng.normal(size=(30, 20)) @ F.T + noise * rng.normal(size=(30, 300))
    cost = evidence_cost(SharedRows(F, 30), target, np.ones(target.shape))
    assert cost == pytest.approx(1 / (2 * noise**2), rel=0.2)
