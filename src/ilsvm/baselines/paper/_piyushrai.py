"""piyushrai-1 and piyushrai-2: task weights in an IBP factor subspace."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tasks import require_count
from ._probit import Block, Chain, GibbsClassifier, draw_gaussian, draw_log_beta, draw_variance


@dataclass(eq=False, repr=False)
class PredictorSubspaceClassifier(GibbsClassifier):
    """Task weights Θ = (B ∘ V) A + E, with an Indian buffet prior on the binary B.

    Rai and Daumé, "Infinite predictor subspace models for multitask learning", AISTATS 2010,
    sections 4 and 5. `factorise_inputs=True` is their second model, in which the inputs are
    generated from the same basis B ∘ V. Every variance and the buffet's α are sampled.

    Departures: a probit link replaces the logistic one, so tasks share one Cholesky factor per
    sweep. The buffet is its finite beta-Bernoulli form with `truncation` columns, so new columns
    need no Metropolis step. Inputs and weights have separate noise variances, since their units
    differ. The paper gives no values for its hyperpriors; ours are in `SubspaceChain`.
    """

    factorise_inputs: bool = False
    fit_intercept: bool = True
    truncation: int = 30
    n_sweeps: int = 1000
    random_state: Any = None

    def _start_chain(self, X: NDArray, n_tasks: int, rng: np.random.Generator) -> Chain:
        require_count(self, "truncation")
        inputs = X * np.sqrt(X.shape[1]) if self.factorise_inputs else X[:0]
        return SubspaceChain(inputs, n_tasks, self.truncation, rng)


class SubspaceChain:
    """The sampler's state. `inputs` holds the rows to factorise: none in the first model.

    α ~ Gamma(1, 1). V and Θ's coefficients A have inverse-gamma(2, 1) variances; the inputs'
    coefficients have variance 1. Each input's noise variance is inverse-gamma(2, f), where
    f ~ Gamma(1, 1) is shared by all inputs; Θ and the inputs each have their own f.
    """

    def __init__(
        self, inputs: NDArray, n_tasks: int, truncation: int, rng: np.random.Generator
    ) -> None:
        n_inputs = inputs.shape[1]
        self.inputs, self.rng = inputs, rng
        self.weights = np.zeros((n_tasks, n_inputs))
        self.basis = 0.1 * rng.standard_normal((truncation, n_inputs))  # (B ∘ V)ᵀ
        self.coefficients = np.zeros((n_tasks, truncation))
        self.alpha = self.basis_variance = self.coefficient_variance = 1.0
        # Row 0 belongs to Θ, row 1 to the inputs.
        self.noise, self.noise_rate = np.ones((2, n_inputs)), np.ones((2, 1))

    def step(self, blocks: list[Block], crosses: NDArray) -> None:
        prior = 1 / self.noise[0]
        linear = crosses + self.coefficients @ self.basis * prior
        for block in blocks:
            precision = block.gram + np.diag(prior)
            self.weights[block.tasks] = draw_gaussian(precision, linear[block.tasks].T, self.rng).T

        self.coefficients = self._draw_coefficients(
            self.weights, self.noise[0], self.coefficient_variance
        )
        self.coefficient_variance = draw_variance(self.coefficients, self.rng)
        codes = self._draw_coefficients(self.inputs, self.noise[1], 1.0)
        pairs = [(self.coefficients, self.weights), (codes, self.inputs)]
        grams = np.array([A.T @ A for A, _ in pairs])
        products = np.array([A.T @ data for A, data in pairs])
        self._draw_basis(grams, products)

        squares = np.array([np.einsum("nd,nd->d", data, data) for _, data in pairs])
        residual = squares + np.sum((grams @ self.basis - 2 * products) * self.basis, axis=1)
        counts = np.array([[len(self.weights)], [len(self.inputs)]])
        gamma = self.rng.gamma(2 + counts / 2, size=self.noise.shape)
        # The floor keeps a constant input, which is fitted exactly, from dividing by zero.
        self.noise = np.maximum((self.noise_rate + residual / 2) / gamma, 1e-6)
        rate = 1 + np.sum(1 / self.noise, axis=1, keepdims=True)
        self.noise_rate = self.rng.gamma(1 + 2 * self.noise.shape[1], 1 / rate)

    def _draw_coefficients(self, data: NDArray, noise: NDArray, variance: float) -> NDArray:
        weighted = self.basis / noise
        precision = weighted @ self.basis.T + np.eye(len(self.basis)) / variance
        return draw_gaussian(precision, weighted @ data.T, self.rng).T

    def _draw_basis(self, grams: NDArray, products: NDArray) -> None:
        """Each column of B with V integrated out, then of V; the inputs are independent."""
        truncation, n_inputs = self.basis.shape
        used = np.count_nonzero(self.basis, axis=1)
        log_on, log_off = draw_log_beta(
            self.alpha / truncation + used, 1.0 + n_inputs - used, self.rng
        )
        self.alpha = self.rng.gamma(1 + truncation) / (1 - log_on.mean())
        inverse_noise = 1 / self.noise
        precisions = np.einsum("skk->ks", grams) @ inverse_noise + 1 / self.basis_variance
        log_odds = (log_on - log_off)[:, None] - np.log(precisions * self.basis_variance) / 2
        log_odds += self.rng.logistic(size=self.basis.shape)
        jitter = self.rng.standard_normal(self.basis.shape) / np.sqrt(precisions)
        for k, precision in enumerate(precisions):
            self.basis[k] = 0
            linear = ((products[:, k] - grams[:, k] @ self.basis) * inverse_noise).sum(axis=0)
            mean = linear / precision
            self.basis[k] = (log_odds[k] + linear * mean / 2 > 0) * (mean + jitter[k])
        self.basis_variance = draw_variance(self.basis[self.basis != 0], self.rng)
