"""The Gibbs samplers: joint-distribution checks, and recovery of planted weights.

The check is Geweke's. Alternately drawing data given the parameters and running one sweep leaves
the prior invariant only if every conditional is right, so the chain's averages must match those
of independent draws from the prior, which are written out afresh here.
"""

import numpy as np
import pytest

from ilsvm.baselines import MatrixStickBreakingClassifier, PredictorSubspaceClassifier
from ilsvm.baselines.paper._piyushrai import SubspaceChain
from ilsvm.baselines.paper._probit import Block, sweep
from ilsvm.baselines.paper._yaxue import StickChain

N_TASKS, N_INPUTS, TRUNCATION = 3, 2, 3
N_SWEEPS, N_PRIOR = 5000, 50_000
SAMPLERS = [
    MatrixStickBreakingClassifier(n_sweeps=100, random_state=0),
    PredictorSubspaceClassifier(n_sweeps=100, random_state=0),
    PredictorSubspaceClassifier(factorise_inputs=True, n_sweeps=100, random_state=0),
]
every_sampler = pytest.mark.parametrize("model", SAMPLERS, ids=["yaxue", "rai-1", "rai-2"])


def run_with_fresh_data(chain, rng, statistics, redraw=lambda: None):
    """Two blocks of tasks with correlated inputs; also records the intercepts and the fit."""
    designs = [np.array([[1.0, 0.8], [0.5, 0.7], [-1, -0.2]]), np.array([[0.6, 1.0], [1, 0.9]])]
    groups, intercepts, record = [np.array([0, 1]), np.array([2])], np.zeros(N_TASKS), []
    for _ in range(N_SWEEPS):
        blocks = []
        for tasks, X in zip(groups, designs, strict=True):
            mean = chain.weights[tasks] @ X.T + intercepts[tasks, None]
            blocks.append(Block(tasks, X, X.T @ X, np.sign(rng.normal(mean))))
        redraw()
        sweep(chain, blocks, intercepts, rng)
        record.append([*statistics(), np.mean(np.abs(intercepts) < 2)])
    return np.array(record)


def weight_statistics(weights):
    """Bounded, since the priors have heavy tails. The last two axes are tasks and inputs."""
    squashed = np.tanh(weights)
    return [
        np.mean(squashed**2, axis=(-2, -1)),
        np.mean(squashed[..., 0] * squashed[..., 1], axis=-1),
        np.mean(squashed[..., 0, :] * squashed[..., 1, :], axis=-1),
    ]


def assert_same_means(record, prior, rng):
    expected = np.mean([*prior, np.abs(rng.normal(0, 2, N_PRIOR)) < 2], axis=1)
    batches = record.reshape(20, -1, record.shape[1]).mean(axis=1)
    z = (batches.mean(axis=0) - expected) / (batches.std(axis=0, ddof=1) / np.sqrt(20))
    assert np.abs(z).max() < 5, z


@pytest.mark.slow
def test_stick_breaking_sampler_leaves_its_prior_invariant():
    rng = np.random.default_rng(0)
    alpha, beta = rng.exponential(size=(2, N_PRIOR, 1, 1, 1))
    variance = 1 / rng.gamma(2, size=N_PRIOR)
    sticks = rng.beta(1, alpha, (N_PRIOR, N_TASKS, 1, TRUNCATION))
    sticks = sticks * rng.beta(1, beta, (N_PRIOR, 1, N_INPUTS, TRUNCATION))
    sticks[..., -1] = 1
    choices = np.argmax(rng.random(sticks.shape) < sticks, axis=-1)
    atoms = rng.normal(0, np.sqrt(variance)[:, None, None], (N_PRIOR, TRUNCATION, N_INPUTS))

    def statistics(weights, choices, variance, alpha, beta):
        return [
            *weight_statistics(weights),
            np.mean(choices == 0, axis=(-2, -1)),
            np.mean(choices[..., 0, :] == choices[..., 1, :], axis=-1),
            np.mean(choices[..., 0] == choices[..., 1], axis=-1),
            np.log(variance),
            np.exp(-alpha),
            np.exp(-beta),
        ]

    weights = np.take_along_axis(atoms, choices, axis=1)
    prior = statistics(weights, choices, variance, alpha.ravel(), beta.ravel())
    chain = StickChain(N_TASKS, N_INPUTS, TRUNCATION, rng)
    record = run_with_fresh_data(
        chain,
        rng,
        lambda: statistics(chain.weights, chain.choices, chain.variance, *chain.concentrations),
    )
    assert_same_means(record, prior, rng)


@pytest.mark.slow
@pytest.mark.parametrize("n_factorised", [0, 2])
def test_subspace_sampler_leaves_its_prior_invariant(n_factorised):
    rng = np.random.default_rng(0)
    alpha = rng.exponential(size=(N_PRIOR, 1, 1))
    basis_variance, coefficient_variance = 1 / rng.gamma(2, size=(2, N_PRIOR, 1, 1))
    shape = (N_PRIOR, TRUNCATION, N_INPUTS)
    used = rng.random(shape) < rng.beta(alpha / TRUNCATION, 1, (N_PRIOR, TRUNCATION, 1))
    basis = used * rng.normal(0, np.sqrt(basis_variance), shape)
    noise = rng.exponential(size=(N_PRIOR, 2, 1)) / rng.gamma(2, size=(N_PRIOR, 2, N_INPUTS))
    coefficients = rng.normal(0, np.sqrt(coefficient_variance), (N_PRIOR, N_TASKS, TRUNCATION))
    weights = rng.normal(coefficients @ basis, np.sqrt(noise[:, :1]))

    def statistics(weights, basis, noise, *scalars):
        return [
            *weight_statistics(weights),
            np.mean(basis != 0, axis=(-2, -1)),
            np.mean(np.tanh(basis) ** 2, axis=(-2, -1)),
            *np.tanh(noise).mean(axis=-1).T,
            *(np.squeeze(np.tanh(value)) for value in scalars),
        ]

    prior = statistics(weights, basis, noise, alpha, basis_variance, coefficient_variance)
    chain = SubspaceChain(np.zeros((n_factorised, N_INPUTS)), N_TASKS, TRUNCATION, rng)

    def redraw_inputs():
        codes = rng.normal(size=(n_factorised, TRUNCATION))
        chain.inputs = rng.normal(codes @ chain.basis, np.sqrt(chain.noise[1]))

    def current():
        scalars = chain.alpha, chain.basis_variance, chain.coefficient_variance
        return statistics(chain.weights, chain.basis, chain.noise, *scalars)

    assert_same_means(run_with_fresh_data(chain, rng, current, redraw_inputs), prior, rng)


def planted(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(1, 2, (n_rows, 4))
    weights = np.array([[0.5, -0.5, 0, 0.3], [0.5, -0.5, 0, -0.3], [0.5, 0.5, 0, 0.3]])
    return X, (rng.normal(X @ weights.T + [-1, 0, -2]) > 0).astype(float), weights


@every_sampler
def test_planted_weights_are_recovered_despite_unknown_labels(model):
    X, Y, weights = planted(1500)
    Y[::3, 1] = np.nan
    model.fit(X, Y)
    np.testing.assert_allclose(model.coef_, weights, atol=0.1)
    np.testing.assert_allclose(model.intercept_, [-1, 0, -2], atol=0.25)


@every_sampler
def test_no_intercept_means_none(model):
    X, Y, _ = planted(50)
    model = type(model)(**{**model.get_params(), "fit_intercept": False, "n_sweeps": 5})
    assert not model.fit(X, Y).decision_function(np.zeros((1, 4))).any()
    with pytest.raises(ValueError, match="0, 1, or NaN"):
        model.fit(X, 2 * Y - 1)


def test_only_the_second_model_learns_its_basis_from_the_inputs():
    rng = np.random.default_rng(0)
    pattern = np.r_[np.ones(6), np.zeros(6)]
    X = rng.normal(size=(300, 1)) * pattern + 0.1 * rng.normal(size=(300, 12))
    blocks = [Block(np.array([0]), X[:1], np.zeros((12, 12)), np.ones((1, 1)))]
    alignment = []
    for second in (False, True):
        chain = PredictorSubspaceClassifier(second)._start_chain(X / np.sqrt(12), 1, rng)
        for _ in range(100):
            chain.step(blocks, np.zeros((1, 12)))
        share = np.sum((chain.basis @ pattern) ** 2) / 6 / max(np.sum(chain.basis**2), 1e-12)
        alignment.append(share)
    assert alignment[0] < 0.5 and alignment[1] > 0.9
