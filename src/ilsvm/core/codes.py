"""iLSVM's latent model: x_n ~ N(m + W z_n, λ_n I), with a binary code z_n for every example."""

from hashlib import blake2b

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from ilsvm._util.arrays import Array, Matrix

from .directions import leading_eigenpairs, rotate_towards
from .inputs import ScaledInputs
from .latent import Factors, Field, Variances, gaussian_divergence, sigmoid

_CODE_SWEEPS = 12


class ExampleCodes:
    """`weights` is β times each example's weight. `Factors.loadings` is Φ, K × D.

    The paper has m = 0. With `fit_offset`, m is a point estimate.
    """

    def __init__(
        self, inputs: ScaledInputs, weights: Array, variances: Variances, fit_offset: bool
    ) -> None:
        self._inputs, self._weights, self.variances = inputs, weights, variances
        self._fit_offset = fit_offset
        self.n_rows, self._width = inputs.shape
        self.size = float(weights.sum()) * self._width

    def fit(self, psi: Array, previous: Factors | None) -> Factors:
        start = previous or self.variances
        precision = self._weights / start.noise
        usage = precision @ psi
        U, cross = self._normal_equations(psi, precision, start.prior)
        offset = np.zeros(self._width)
        if self._fit_offset:
            mean_code = usage / precision.sum()
            offset = self._inputs.transpose_times(precision[:, None])[:, 0] / precision.sum()
            U, cross = U - np.outer(usage, mean_code), cross - np.outer(usage, offset)
        loadings = np.linalg.inv(U) @ cross
        if self._fit_offset:
            offset = offset - mean_code @ loadings
        spread = 1 / (1 / start.prior + usage)
        return self._factors(psi, loadings, offset, spread, start.noise, start.prior, True)

    def coordinate_pass(self, psi: Array, previous: Factors) -> Factors:
        """The journal's eq. 31 once for each feature in turn. It has no offset."""
        noise, prior = previous.noise, previous.prior
        U, cross = self._normal_equations(psi, self._weights / noise, prior)
        loadings = solve_triangular(U, cross - np.triu(U, 1) @ previous.loadings, lower=True)
        offset = np.zeros(self._width)
        return self._factors(psi, loadings, offset, 1 / U.diagonal(), noise, prior, False)

    def estimate_variances(self, psi: Array, previous: Factors) -> Factors:
        """Eqs. 35 and 36, with q(W) held fixed."""
        loadings, offset = previous.loadings, np.asarray(previous.offset)
        return self._factors(
            psi, loadings, offset, previous.spread, previous.noise, previous.prior, True
        )

    def _normal_equations(self, psi: Array, precision: Array, prior: float) -> tuple[Array, Array]:
        """Both sides of the linear system that the best Φ solves."""
        root = np.sqrt(precision)[:, None]
        scaled = root * psi
        U = scaled.T @ scaled
        np.fill_diagonal(U, precision @ psi + 1 / prior)
        return U, self._inputs.transpose_times(root * scaled).T

    def _factors(
        self,
        psi: Array,
        loadings: Array,
        offset: Array,
        spread: Array,
        noise: Array | float,
        prior: float,
        estimate: bool,
    ) -> Factors:
        B, H = code_field(self._inputs, loadings, offset, spread)
        residual = expected_residuals(self._inputs, offset, psi, B, H)
        variances = self.variances
        if estimate and variances.estimate_noise:
            pooled = self._weights @ residual / self.size
            noise = residual / self._width if variances.noise_per_example else pooled
            noise = np.maximum(noise, variances.noise_floor)
        if estimate and variances.estimate_prior:
            prior = float(H.trace() / loadings.size)
        each = 0.5 * (self._width * np.log(2 * np.pi * noise) + residual / noise)
        divergence = gaussian_divergence((loadings**2).mean(axis=1), spread, prior).sum()
        value = float(self._weights @ each + self._width * divergence)
        field = Field(B, H, self._weights / noise)
        return Factors(value, field, noise, prior, spread, loadings, offset)

    def first_factors(self, psi: Array, rng: np.random.Generator) -> Factors:
        """Φ starts at the SVD factors of X, each scaled by its root mean square score."""
        share = (self._weights / self._weights.sum())[:, None]
        values, axes = leading_eigenpairs(
            lambda right: self._inputs.transpose_times(share * self._inputs.times(right)),
            self._width,
            psi.shape[1],
            rng,
        )
        loadings = np.zeros((psi.shape[1], self._width))
        loadings[: len(values)] = (axes * np.sqrt(np.maximum(values, 0.0))).T
        noise, prior = self.variances.noise, self.variances.prior
        spread = np.full(psi.shape[1], prior)
        return self._factors(psi, loadings, np.zeros(self._width), spread, noise, prior, False)

    def propose(
        self, psi: Array, factors: Factors | None, limit: int, rng: np.random.Generator
    ) -> Array:
        """Codes that split the residual's leading directions, turned to be nearly two-valued."""
        loadings = factors.loadings if factors else np.empty((0, self._width))
        offset = np.broadcast_to(factors.offset if factors else 0.0, self._width)
        share = (self._weights / self._weights.sum())[:, None]

        def residual(right: Array) -> Array:
            return self._inputs.times(right) - psi @ (loadings @ right) - offset @ right

        def covariance(right: Array) -> Array:
            weighted = share * residual(right)
            explained = loadings.T @ (psi.T @ weighted) + np.outer(offset, weighted.sum(axis=0))
            return self._inputs.transpose_times(weighted) - explained

        values, axes = leading_eigenpairs(covariance, self._width, limit, rng)
        # A split pays once its direction's variance passes λ/β by more than sampling noise does.
        noise = float(np.mean((factors or self.variances).noise)) / self._weights.mean()
        edge = noise * max(1.5, (1 + np.sqrt(self._width / len(psi))) ** 2)
        count = max(int(np.sum(values > edge)), psi.shape[1] == 0)
        if count == 0:
            return np.empty((len(psi), 0))
        scores = residual(axes[:, :count]) / np.sqrt(np.maximum(values[:count], 1e-300))
        on = _split(rotate_towards(scores, _centred_split, rng, steps=30))
        on ^= on.mean(axis=0) > 0.5  # with an offset z and 1 − z fit alike, and the prior is sparse
        return np.where(on, 0.95, 0.05)

    def removal_costs(self, psi: Array, factors: Factors) -> Array:
        precision = self._weights / factors.noise
        usage = precision @ psi
        U = (psi.T * precision) @ psi
        np.fill_diagonal(U, usage + 1 / factors.prior)
        U -= self._fit_offset * np.outer(usage, usage) / precision.sum()
        explained = (factors.loadings**2).sum(axis=1) / np.linalg.inv(U).diagonal()
        return 0.5 * (explained - self._width * np.log1p(factors.prior * usage))


def infer_codes(
    inputs: ScaledInputs,
    loadings: Array,
    offset: Array,
    spread: Array,
    log_odds: Array,
    precision: float,
) -> Array:
    """Mean-field codes of new rows, with no labels.

    The likelihood is brought in by degrees, which steers clear of poor optima. The sweeps are
    fixed in number, so a row's code does not depend on the rows that come with it.
    """
    B, H = code_field(inputs, loadings, offset, spread)
    psi = np.tile(sigmoid(log_odds), (len(B), 1))
    gentlest = min(precision, 4 / max(np.linalg.eigvalsh(H)[-1], 1e-300))
    for weight in np.geomspace(gentlest, precision, _CODE_SWEEPS):
        psi = Field(B, H, weight).sweep(psi, log_odds)
    return psi


def row_keys(X: Matrix) -> Array:
    """A hash of each row's values, the same whether X is dense or sparse."""
    rows = sparse.csr_array(X, dtype=float, copy=True)
    rows.eliminate_zeros()
    rows.sort_indices()
    entries = np.split(np.c_[rows.indices, rows.data], rows.indptr[1:-1])[: X.shape[0]]
    digests = b"".join(
        blake2b(row.astype("<f8").tobytes(), digest_size=8).digest() for row in entries
    )
    return np.frombuffer(digests, dtype="<i8").copy()


def code_field(
    inputs: ScaledInputs, loadings: Array, offset: Array, spread: Array
) -> tuple[Array, Array]:
    """B = (X − m)Φᵀ and H = E[WᵀW]."""
    B = inputs.times(loadings.T) - loadings @ offset
    return B, loadings @ loadings.T + np.diag(inputs.shape[1] * spread)


def expected_residuals(
    inputs: ScaledInputs, offset: Array, psi: Array, B: Array, H: Array
) -> Array:
    """E‖x_n − m − W z_n‖² for each row."""
    own = H.diagonal()
    distance = inputs.squared_norms - 2 * inputs.times(offset) + offset @ offset
    return distance + psi @ own + np.einsum("nk,nk->n", psi, psi @ (H - np.diag(own)) - 2 * B)


def _split(scores: Array) -> Array:
    """Cut each centred column at the midpoint of its two sides' means."""
    on = scores > 0
    count = np.clip(on.sum(axis=0), 0.5, len(scores) - 0.5)
    total = np.einsum("nk,nk->k", scores, on)
    return scores > 0.5 * (total / count - total / (len(scores) - count))


def _centred_split(scores: Array) -> Array:
    on = _split(scores)
    rate = on.mean(axis=0)
    return (on - rate) / np.sqrt(np.maximum(rate * (1 - rate), 1e-12))
