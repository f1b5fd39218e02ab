"""mtgp: a multi-task Gaussian process."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from sklearn.cluster import kmeans_plusplus
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_random_state

from .._tasks import TaskData, TaskRegressor, require_count

_JITTER = 1e-6


class _Cells(NamedTuple):
    """Targets that share a task and an input, merged: their mean and count lose nothing."""

    X: NDArray
    tasks: NDArray
    means: NDArray
    counts: NDArray
    scatter: float  # sum of squares about the cells' means


@dataclass(eq=False, repr=False)
class MultiTaskGPRegressor(TaskRegressor):
    """A Gaussian process with covariance Kᶠ[l, m] · k(x, x′) and a low-rank Kᶠ = LLᵀ.

    Bonilla, Chai and Williams, "Multi-task Gaussian process prediction", NIPS 20 (2008); the
    model is taken from its abstract and from later accounts. k is squared-exponential with a
    length scale per input. L, the length scales and the noise climb the marginal likelihood for
    `max_iter` L-BFGS steps: few, because on School more steps gain nothing on held-out rows.

    With rank R the tasks are mixtures of R latent functions, so the only system solved has size
    R · `n_inducing`. Departures: one noise variance serves all tasks, and k is replaced by its
    Nyström approximation, which is exact up to `n_inducing` distinct inputs.
    """

    rank: int = 2
    n_inducing: int = 100
    max_iter: int = 20
    random_state: Any = None

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        require_count(self, "rank", "n_inducing", "max_iter")
        data = self._read_training(X, y, task)
        rng = check_random_state(self.random_state)
        x_mean, x_range = data.X.mean(axis=0), np.ptp(data.X, axis=0)
        x_range[x_range == 0] = 1.0
        y_mean, y_scale = data.targets.mean(), data.targets.std() or 1.0
        cells = _merge(data, (data.X - x_mean) / x_range, (data.targets - y_mean) / y_scale)
        inducing = np.unique(cells.X, axis=0)
        if len(inducing) > self.n_inducing:
            inducing = kmeans_plusplus(inducing, self.n_inducing, random_state=rng)[0]

        # Start from one function common to all tasks, smooth on the scale of the data.
        loadings = 0.1 * rng.standard_normal((data.n_tasks, self.rank))
        loadings[:, 0] = 1.0
        width = 2 * np.sqrt(cells.X.var(axis=0).sum()) or 1.0
        start = np.r_[loadings.ravel(), np.full(len(x_mean), -np.log(width)), -0.5]
        result = minimize(
            lambda theta: _negative_evidence(theta, cells, inducing, self.rank)[:2],
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=[(-100, 100)] * loadings.size + [(-8, 4)] * (len(x_mean) + 1),
            options={"maxiter": self.max_iter},
        )
        loadings, inverse_lengths, noise = _unpack(result.x, len(x_mean), self.rank)
        self.task_covariance_ = loadings @ loadings.T * y_scale**2
        self.length_scales_ = x_range / inverse_lengths
        self.noise_variance_ = float(noise * y_scale**2)
        self.inducing_ = inducing * x_range + x_mean
        latent = _negative_evidence(result.x, cells, inducing, self.rank)[2]
        self.coef_ = loadings @ latent * y_scale
        self.intercept_ = np.full(data.n_tasks, y_mean)
        self.n_iter_ = result.nit
        return self

    def _features(self, X: NDArray) -> NDArray:
        origin, lengths = self.inducing_[0], self.length_scales_
        return rbf_kernel((X - origin) / lengths, (self.inducing_ - origin) / lengths, gamma=0.5)


def _merge(data: TaskData, X: NDArray, y: NDArray) -> _Cells:
    keys, cell, counts = np.unique(
        np.c_[data.tasks, X[data.rows]], axis=0, return_inverse=True, return_counts=True
    )
    cell = cell.ravel()
    means = np.bincount(cell, y) / counts
    return _Cells(
        keys[:, 1:], keys[:, 0].astype(int), means, counts, np.sum((y - means[cell]) ** 2)
    )


def _unpack(theta: NDArray, n_inputs: int, rank: int) -> tuple[NDArray, NDArray, float]:
    """L, the inverse length scales and the noise variance."""
    loadings, logs = np.split(theta, [-n_inputs - 1])
    return loadings.reshape(-1, rank), np.exp(logs[:-1]), np.exp(logs[-1])


def _negative_evidence(
    theta: NDArray, cells: _Cells, inducing: NDArray, rank: int
) -> tuple[float, NDArray, NDArray]:
    """−log marginal likelihood, its gradient, and the latent functions' kernel weights."""
    loadings, inverse_lengths, noise = _unpack(theta, cells.X.shape[1], rank)
    x, z = cells.X * inverse_lengths, inducing * inverse_lengths
    k_xz, k_zz = rbf_kernel(x, z, gamma=0.5), rbf_kernel(z, gamma=0.5)
    n, size = cells.counts.sum(), len(z)

    # Latent function r is k(x, z) · v_r with v_r ~ N(0, K_zz⁻¹): a linear model in v.
    root_weight = np.sqrt(cells.counts / noise)
    mix = loadings[cells.tasks] * root_weight[:, None]
    design = (mix[:, :, None] * k_xz[:, None, :]).reshape(len(x), -1)
    prior = k_zz + _JITTER * np.eye(size)
    prior_inverse, prior_logdet = _invert(prior)
    covariance, logdet = _invert(np.kron(np.eye(rank), prior) + design.T @ design)
    target = cells.means * root_weight
    v = covariance @ (design.T @ target)
    error = target - design @ v
    latent = v.reshape(rank, size)
    misfit = error @ error + cells.scatter / noise
    value = n * np.log(2 * np.pi * noise) + misfit + np.sum(latent @ prior * latent)
    value += logdet - rank * prior_logdet

    d_design = (design @ covariance - np.outer(error, v)).reshape(len(x), rank, size)
    d_loadings = np.zeros_like(loadings)
    np.add.at(
        d_loadings, cells.tasks, np.einsum("nrp,np->nr", d_design, k_xz) * root_weight[:, None]
    )
    blocks = np.einsum("rprq->pq", covariance.reshape(rank, size, rank, size))
    d_prior = (blocks + latent.T @ latent - rank * prior_inverse) / 2
    d_lengths = _through_kernel(np.einsum("nrp,nr->np", d_design, mix) * k_xz, x, z)
    d_lengths += _through_kernel(d_prior * k_zz, z, z)
    d_noise = (n - misfit - rank * size + np.sum(blocks * prior)) / 2
    return value / 2, np.r_[d_loadings.ravel(), d_lengths, d_noise], latent


def _through_kernel(weight: NDArray, x: NDArray, z: NDArray) -> NDArray:
    """−Σ weight[n, p] · (x[n] − z[p])²: the chain rule to each log inverse length scale."""
    return (
        2 * np.sum(x * (weight @ z), axis=0) - weight.sum(axis=1) @ x**2 - weight.sum(axis=0) @ z**2
    )


def _invert(matrix: NDArray) -> tuple[NDArray, float]:
    """Inverse and log determinant of a positive definite matrix."""
    # Rounding in the largest entries can outweigh the jitter.
    floor = 1e-14 * np.trace(matrix) * np.eye(len(matrix))
    factor = cho_factor(matrix + floor)
    return cho_solve(factor, np.eye(len(matrix))), 2 * np.log(np.diag(factor[0])).sum()
