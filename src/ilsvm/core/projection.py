"""MT-iLSVM's latent model: x_n ~ N(Z w_n, λ_n I), with one D × K projection Z for all tasks."""

import numpy as np
from scipy.linalg import solve_triangular

from ilsvm._util.arrays import Array

from .directions import leading_eigenpairs, rotate_towards
from .inputs import ScaledInputs
from .latent import Factors, Field, Variances, gauss_seidel, gaussian_divergence

_MAX_SCATTER_COLUMNS = 1000
_WORTHWHILE_VARIANCE = 6  # in units of λ


class SharedProjection:
    """`weights` is β times each example's weight. It scales the KL of that example's w_n too.

    `pooled_spread` gives all features one posterior variance, as the paper does. After `fit`,
    `Factors.loadings` is the K × K map from ψᵀx_n to φ_n. In the paper's loop it is the K × D map
    from x_n to φ_n or, once each example has its own λ, Φ itself as K × N.
    """

    def __init__(
        self, inputs: ScaledInputs, weights: Array, variances: Variances, pooled_spread: bool
    ) -> None:
        self._inputs, self._weights, self.variances = inputs, weights, variances
        self._pooled_spread = pooled_spread
        n_rows, self._width = inputs.shape
        self.n_rows = self._width
        self._count = float(weights.sum())
        self._energy = float(weights @ inputs.squared_norms)
        self.size = self._count * self._width
        self._scatter = None
        if self._width <= min(n_rows, _MAX_SCATTER_COLUMNS) and not inputs.is_sparse:
            self._scatter = inputs.transpose_times(weights[:, None] * inputs.stored)

    def fit(self, psi: Array, previous: Factors | None) -> Factors:
        start = previous or self.variances
        noise, prior = float(start.noise), start.prior
        U = _second_moment(psi)
        spread = self._spread(U, noise, prior)
        encoder = np.linalg.inv(U + noise / prior * np.eye(len(U)))
        cross = self._scatter_times(psi) @ encoder  # Σ x φᵀ
        outer = encoder @ (psi.T @ cross)  # Σ φ φᵀ
        return self._factors(psi, encoder, cross, outer, spread, noise, prior, True)

    def first_factors(self, psi: Array, rng: np.random.Generator) -> Factors:
        """Line 3 of the journal's Algorithm 2: q(W) starts as its prior."""
        noise, prior = self.variances.noise, self.variances.prior
        return self._mapped(psi, np.zeros(psi.T.shape), np.full(psi.shape[1], prior), noise, prior)

    def coordinate_pass(self, psi: Array, previous: Factors) -> Factors:
        """Eq. 25 once for each feature in turn, which stops well short of the best Φ."""
        U, noise, prior = _second_moment(psi), previous.noise, previous.prior
        if np.ndim(noise):  # a pass on (U + λ_n/v) φ_n = ψᵀx_n, for every n
            targets, ridges = self._inputs.times(psi).T, noise / prior
            phi = gauss_seidel(U, targets, previous.loadings, lambda k, x: x / (U[k, k] + ridges))
            spread = self._spread(U, np.reshape(noise, (-1, 1)), prior)
            return self._by_example(psi, phi, spread, noise, prior)
        # With one λ the pass is linear in x_n, so it can be made on the map in place of each φ_n.
        lower = np.tril(U) + noise / prior * np.eye(len(U))
        mapping = solve_triangular(lower, psi.T - np.triu(U, 1) @ previous.loadings, lower=True)
        return self._mapped(psi, mapping, self._spread(U, noise, prior), float(noise), prior)

    def estimate_variances(self, psi: Array, previous: Factors) -> Factors:
        """Eqs. 29 and 30, with q(W) held fixed."""
        phi, noise = previous.loadings, previous.noise
        if not (self.variances.estimate_noise and self.variances.noise_per_example):
            return self._mapped(psi, phi, previous.spread, float(noise), previous.prior, True)
        if not np.ndim(noise):
            phi = self._inputs.times(phi.T).T
        spread = np.broadcast_to(previous.spread, phi.T.shape)
        return self._by_example(psi, phi, spread, noise, previous.prior, True)

    def propose(
        self, psi: Array, factors: Factors | None, limit: int, rng: np.random.Generator
    ) -> Array:
        """Groups of inputs that vary together in the residual."""
        start = factors or self.variances
        noise = float(np.mean(start.noise))
        basis = np.linalg.qr(psi)[0]

        def residual_covariance(right: Array) -> Array:
            product = self._scatter_times(right - basis @ (basis.T @ right)) / self._count
            return product - basis @ (basis.T @ product)

        values, vectors = leading_eigenpairs(residual_covariance, self._width, limit, rng)
        # A feature costs ½ log(1 + vU_kk/λ) per example, and gains half its variance over λ.
        count = max(int(np.sum(values > _WORTHWHILE_VARIANCE * noise)), psi.shape[1] == 0)
        if count == 0:
            return np.empty((self._width, 0))
        loadings = vectors[:, :count] * np.sqrt(np.maximum(values[:count], 0.0))
        # Z is not negative, so look for the rotation whose loadings are most nearly so.
        loadings = rotate_towards(loadings, lambda v: np.maximum(v, 0.0) ** 2, rng, steps=20)
        return positive_parts(loadings)

    def removal_costs(self, psi: Array, factors: Factors) -> Array:
        U, noise = _second_moment(psi), float(np.mean(factors.noise))
        encoder = np.linalg.inv(U + noise / factors.prior * np.eye(len(U)))
        explained = (encoder @ (psi.T @ self._scatter_times(psi)) @ encoder).diagonal()
        occam = self._count * np.log1p(factors.prior * U.diagonal() / noise)
        return 0.5 * (explained / (encoder.diagonal() * noise) - occam)

    def _scatter_times(self, right: Array) -> Array:
        if self._scatter is not None:
            return self._scatter @ right
        return self._inputs.transpose_times(self._weights[:, None] * self._inputs.times(right))

    def _spread(self, U: Array, noise: Array | float, prior: float) -> Array:
        usage = np.full(len(U), U.trace() / len(U)) if self._pooled_spread else U.diagonal()
        return 1 / (1 / prior + usage / noise)

    def _mapped(
        self,
        psi: Array,
        mapping: Array,
        spread: Array,
        noise: float,
        prior: float,
        estimate: bool = False,
    ) -> Factors:
        cross = self._scatter_times(mapping.T)
        return self._factors(psi, mapping, cross, mapping @ cross, spread, noise, prior, estimate)

    def _factors(
        self,
        psi: Array,
        loadings: Array,
        cross: Array,
        outer: Array,
        spread: Array,
        noise: float,
        prior: float,
        estimate: bool,
    ) -> Factors:
        U = _second_moment(psi)
        moments = outer + self._count * np.diag(spread)
        residual = self._energy - 2 * np.vdot(psi, cross) + np.vdot(U, moments)
        if estimate and self.variances.estimate_noise:
            noise = max(residual / self.size, self.variances.noise_floor)
        if estimate and self.variances.estimate_prior:
            prior = moments.trace() / (self._count * len(U))
        divergence = gaussian_divergence(outer.diagonal() / self._count, spread, prior).sum()
        value = 0.5 * (self.size * np.log(2 * np.pi * noise) + residual / noise)
        field = Field(cross / noise, moments / noise)
        return Factors(value + self._count * divergence, field, noise, prior, spread, loadings)

    def _by_example(
        self,
        psi: Array,
        loadings: Array,
        spread: Array,
        noise: Array | float,
        prior: float,
        estimate: bool = False,
    ) -> Factors:
        U, phi = _second_moment(psi), loadings.T
        residual = (
            self._inputs.squared_norms
            + np.einsum("nk,nk->n", phi, phi @ U - 2 * self._inputs.times(psi))
            + spread @ U.diagonal()
        )
        if estimate:
            noise = np.maximum(residual / self._width, self.variances.noise_floor)
        if estimate and self.variances.estimate_prior:
            prior = float(self._weights @ (phi**2 + spread).mean(axis=1)) / self._count
        each = 0.5 * (self._width * np.log(2 * np.pi * noise) + residual / noise)
        each += gaussian_divergence(phi**2, spread, prior).sum(axis=1)
        precision = self._weights / noise
        weighted = precision[:, None] * phi
        field = Field(
            self._inputs.transpose_times(weighted), phi.T @ weighted + np.diag(precision @ spread)
        )
        return Factors(float(self._weights @ each), field, noise, prior, spread, loadings)


def positive_parts(directions: Array) -> Array:
    """Columns of ψ that follow the positive entries of each direction."""
    positive = np.maximum(directions, 0.0)
    size = np.sqrt((positive**4).sum(axis=0) / np.maximum((positive**2).sum(axis=0), 1e-300))
    return np.clip(positive / np.maximum(size, 1e-300), 0.02, 0.98)


def _second_moment(psi: Array) -> Array:
    """U = E[ZᵀZ]."""
    U = psi.T @ psi
    np.fill_diagonal(U, psi.sum(axis=0))
    return U
