"""mtrl: multi-task relationship learning."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from .._tasks import TaskRegressor, require_count, require_positive

# Ω is kept invertible by a floor on the singular values of W, as a share of the largest.
_FLOOR = 1e-3
_FLOOR_DECAY = 0.8
_CG_STEPS = 5


@dataclass(eq=False, repr=False)
class TaskRelationshipRegressor(TaskRegressor):
    """Linear regressions tied together by a learnt task covariance Ω.

    Zhang and Yeung, "A convex formulation for learning task relationships in multi-task
    learning", UAI 2010, known here second-hand. With W holding a row per task, it minimises

        Σ_m mean (y − w_mᵀx − b_m)² + alpha/2 · ‖W‖² + coupling/2 · tr(WᵀΩ⁻¹W),   tr Ω = 1,

    by alternating a ridge step in W with Ω ∝ (WWᵀ)^½. Departures: the kernel is linear; the
    ridge step is a few conjugate-gradient steps in the primal, not a dual solve; and Ω has a
    small floor, lowered gradually, because a singular Ω would trap W in its starting subspace.
    """

    alpha: float = 0.01
    coupling: float = 0.01
    tol: float = 1e-4
    max_iter: int = 500

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        require_positive(self, "alpha", "coupling", "tol")
        require_count(self, "max_iter")
        data = self._read_training(X, y, task)
        grams, crosses, x_means, y_means = data.centred_moments()
        weight = 2 / np.bincount(data.tasks)
        grams, crosses = grams * weight[:, None, None], crosses * weight[:, None]
        # In the eigenvectors of the mean Gram matrix, the preconditioner is diagonal.
        axes = np.linalg.eigh(grams.mean(axis=0))[1]
        grams, crosses = axes.T @ grams @ axes, crosses @ axes

        W, floor = np.zeros_like(crosses), 1.0
        omega = _task_covariance(W, floor)
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            previous, W = W, self._ridge_step(W, grams, crosses, *omega)
            floor = max(floor * _FLOOR_DECAY, _FLOOR)
            omega = _task_covariance(W, floor)
            if floor == _FLOOR and np.linalg.norm(W - previous) <= self.tol * np.linalg.norm(W):
                break
        else:
            warnings.warn("mtrl did not converge; raise max_iter.", ConvergenceWarning, 2)
        vectors, values, rest = omega
        self.task_covariance_ = (vectors * (values - rest)) @ vectors.T + rest * np.eye(len(W))
        self.coef_ = W @ axes.T
        self.intercept_ = y_means - np.sum(self.coef_ * x_means, axis=1)
        return self

    def _ridge_step(
        self,
        W: NDArray,
        grams: NDArray,
        crosses: NDArray,
        vectors: NDArray,
        values: NDArray,
        rest: float,
    ) -> NDArray:
        """Move towards the solution of G_m w_m + (alpha · W + coupling · Ω⁻¹W)_m = c_m."""
        inside, outside = (
            self.alpha + self.coupling / values[:, None],
            self.alpha + self.coupling / rest,
        )
        curvature = np.einsum("tdd->d", grams) / len(W)

        def across_tasks(flat: NDArray, on_vectors: Any, elsewhere: Any) -> NDArray:
            V = flat.reshape(W.shape)
            return (vectors @ ((on_vectors - elsewhere) * (vectors.T @ V)) + elsewhere * V).ravel()

        def multiply(flat: NDArray) -> NDArray:
            fit = grams @ flat.reshape(*W.shape, 1)
            return fit.ravel() + across_tasks(flat, inside, outside)

        def precondition(flat: NDArray) -> NDArray:
            return across_tasks(flat, 1 / (inside + curvature), 1 / (outside + curvature))

        system, preconditioner = (
            LinearOperator((W.size, W.size), f, dtype=float) for f in (multiply, precondition)
        )
        solution, _ = cg(
            system, crosses.ravel(), W.ravel(), rtol=1e-10, maxiter=_CG_STEPS, M=preconditioner
        )
        return solution.reshape(W.shape)


def _task_covariance(W: NDArray, floor: float) -> tuple[NDArray, NDArray, float]:
    """Ω as leading eigenvectors, their eigenvalues, and the eigenvalue of all other directions."""
    vectors, singular, _ = np.linalg.svd(W, full_matrices=False)
    rest = floor * singular[0] or 1.0
    values = np.hypot(singular, rest)
    trace = values.sum() + rest * (len(W) - len(values))
    return vectors, values / trace, rest / trace
