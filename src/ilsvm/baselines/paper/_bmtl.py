"""bmtl: Bayesian multi-task learning with shared hidden units."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import block_diag
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from .._tasks import TaskRegressor, require_count, whitener


class _Moments(NamedTuple):
    grams: NDArray  # tasks × D × D, the last input being the constant 1
    crosses: NDArray  # tasks × D
    squares: float
    n_targets: int


@dataclass(eq=False, repr=False)
class BayesianMultiTaskRegressor(TaskRegressor):
    """Hidden units that all tasks share, and a learnt Gaussian prior on each task's weights.

    Bakker and Heskes, "Task clustering and gating for Bayesian multitask learning", JMLR 4
    (2003), sections 2 and 3: y = A_mᵀ[Wx, 1] + noise with A_m ~ N(m, Σ). W, m, Σ and the noise
    maximise the marginal likelihood (their equation 3); predictions use the most probable A_m.

    This is their model with linear hidden units and one cluster; they report that more clusters
    did not help on School. Departure: task-level inputs enter as ordinary inputs, not through a
    task-dependent prior mean.
    """

    n_hidden: int = 2
    max_iter: int = 2000

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        require_count(self, "n_hidden", "max_iter")
        data = self._read_training(X, y, task)
        # The likelihood is invariant to whitening, and the optimiser is much faster for it.
        centre, whiten = data.X.mean(axis=0), whitener(data.X)
        inputs = np.c_[(data.X - centre) @ whiten, np.ones(len(data.X))]
        y_mean, y_scale = data.targets.mean(), data.targets.std() or 1.0
        parts = [(inputs[rows], (values - y_mean) / y_scale) for rows, values in data.by_task()]
        moments = _Moments(
            np.array([x.T @ x for x, _ in parts]),
            np.array([x.T @ values for x, values in parts]),
            sum(values @ values for _, values in parts),
            len(data.targets),
        )
        n_hidden = min(self.n_hidden, whiten.shape[1])
        start = _start(moments, n_hidden)
        result = minimize(
            lambda theta: _negative_evidence(theta, moments, n_hidden)[:2],
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=[(None, None)] * (len(start) - 1) + [(-14, 5)],
            options={"maxiter": self.max_iter, "ftol": 1e-10},
        )
        if result.nit >= self.max_iter:
            warnings.warn("bmtl did not converge; raise max_iter.", ConvergenceWarning, 2)
        weights = _negative_evidence(result.x, moments, n_hidden)[2] * y_scale
        self.components_ = (whiten @ _unpack(result.x, n_hidden)[0][:-1, :-1]).T
        self.noise_variance_ = float(np.exp(result.x[-1]) * y_scale**2)
        self.coef_ = weights[:, :-1] @ whiten.T
        self.intercept_ = weights[:, -1] + y_mean - self.coef_ @ centre
        self.n_iter_ = result.nit
        return self


def _start(moments: _Moments, n_hidden: int) -> NDArray:
    """Hidden units along the main directions of separate, well-shrunk ridge fits."""
    size = moments.grams.shape[1]
    separate = np.linalg.solve(moments.grams + size * np.eye(size), moments.crosses[..., None])
    slopes = separate[:, :-1, 0]
    hidden = np.linalg.eigh(slopes.T @ slopes)[1][:, ::-1][:, :n_hidden]
    mean = np.r_[slopes.mean(axis=0) @ hidden, 0.0]
    return np.r_[hidden.ravel(), mean, 0.2 * np.eye(n_hidden + 1).ravel(), 0.0]


def _unpack(theta: NDArray, n_hidden: int) -> tuple[NDArray, NDArray, NDArray, float]:
    """The map from A_m to input weights, m, a square root of Σ, and the noise variance."""
    size = n_hidden + 1
    hidden, mean, root = np.split(theta[:-1], [-size - size**2, -(size**2)])
    hidden = hidden.reshape(len(hidden) // max(n_hidden, 1), n_hidden)
    return block_diag(hidden, 1.0), mean, root.reshape(size, size), np.exp(theta[-1])


def _negative_evidence(
    theta: NDArray, moments: _Moments, n_hidden: int
) -> tuple[float, NDArray, NDArray]:
    """−log marginal likelihood per target, its gradient, and each task's posterior weights."""
    grams, crosses, squares, n = moments
    lift, mean, root, noise = _unpack(theta, n_hidden)
    # A task's input weights are centre + factor · u, with u ~ N(0, I).
    centre, factor = lift @ mean, lift @ root
    projected = grams @ factor
    precision = np.eye(len(mean)) + factor.T @ projected / noise
    covariance = np.linalg.inv(precision)
    u = np.einsum("tij,tj->ti", covariance, (crosses - grams @ centre) @ factor) / noise
    weights = centre + u @ factor.T
    pull = crosses - np.einsum("tij,tj->ti", grams, weights)
    residual = squares - np.sum(weights * (crosses + pull))

    value = n * np.log(2 * np.pi * noise) + residual / noise + np.sum(u**2)
    value += np.linalg.slogdet(precision)[1].sum()
    d_centre = -pull.sum(axis=0) / noise
    d_factor = ((projected @ covariance).sum(axis=0) - pull.T @ u) / noise
    d_lift = np.outer(d_centre, mean) + d_factor @ root.T
    d_noise = (n - residual / noise - u.size + np.einsum("tii->", covariance)) / 2
    gradient = np.r_[
        d_lift[:-1, :-1].ravel(), lift.T @ d_centre, (lift.T @ d_factor).ravel(), d_noise
    ]
    return value / (2 * n), gradient / n, weights
