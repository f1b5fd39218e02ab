"""Format 1's covariance, and the means and variances that follow from it.

r_k² = ℓ_k Σ_d ψ_dk (x_d − x′_d)²
S = Σ_k w_k (1 + √3 r_k) exp(−√3 r_k)
L = Σ_d (Σ_k ψ_dk) x_d x′_d
k = 1 + S + v₁ L + [t = t′] (v₂ + v₃ L + v₄ S), in units of the noise
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular

from ilsvm._util.arrays import Array, Matrix

_CHUNK_NUMBERS = 500_000


@dataclass(frozen=True)
class Kernel:
    psi: Array
    rates: Array
    weights: Array
    terms: Array

    def between(self, A: Matrix, B: Matrix, own: bool) -> Array:
        """The part that all tasks share, or a task's `own`."""
        smooth, linear = np.zeros((2, 1, 1))
        for psi, rate, weight in zip(self.psi.T, self.rates, self.weights, strict=True):
            products = dense(scaled(A, psi) @ B.T)
            squares = ((A * A) @ psi)[:, None] + (B * B) @ psi - 2 * products
            r = np.sqrt(3 * rate * np.maximum(squares, 0.0))
            smooth, linear = smooth + weight * (1 + r) * np.exp(-r), linear + products
        return self._sum(smooth, linear, own)

    def diagonal(self, A: Matrix, own: bool) -> Array:
        return self._sum(self.weights.sum(), (A * A) @ self.psi.sum(axis=1), own)

    def _sum(self, smooth: Array | float, linear: Array | float, own: bool) -> Array:
        shared, intercepts, slopes, curves = self.terms
        return (
            intercepts + slopes * linear + curves * smooth if own else 1 + smooth + shared * linear
        )


@dataclass(frozen=True)
class Expansion:
    """The first len(coef) centres serve the shared part, and the last len(own_coef) the tasks."""

    kernel: Kernel
    centres: Matrix
    coef: Array
    own_task: Array | None
    own_coef: Array | None

    def scores(self, X: Matrix, task: Array | None, expand: Callable | None) -> Array:
        expand = expand or (lambda rows: rows)
        centres, scores = expand(self.centres), np.empty((X.shape[0], self.coef.shape[1]))
        for part in _chunks(np.arange(X.shape[0]), len(self.coef)):
            scores[part] = (
                self.kernel.between(expand(X[part]), centres[: len(self.coef)], False) @ self.coef
            )
        if self.own_task is None or self.own_coef is None or task is None:
            return scores
        centres = centres[-len(self.own_task) :]
        for name in np.intersect1d(task, self.own_task):
            own = np.flatnonzero(self.own_task == name)
            for part in _chunks(np.flatnonzero(task == name), len(own)):
                scores[part] += (
                    self.kernel.between(expand(X[part]), centres[own], True) @ self.own_coef[own]
                )
        return scores


@dataclass(frozen=True)
class Variance:
    kernel: Kernel
    X: Matrix
    noise: Array
    shared: Array  # the positions in X that serve the shared part
    task: Array | None

    def variance(self, X: Matrix, task: Array | None) -> Array:
        """The noise, plus the shared part and the task's own, each conditioned on a few rows."""
        total = 1 + self._conditional(X, self.shared, own=False)
        for name in () if task is None or self.task is None else np.unique(task):
            rows = np.flatnonzero(task == name)
            total[rows] += self._conditional(X[rows], np.flatnonzero(self.task == name), own=True)
        return total

    def _conditional(self, X: Matrix, given: Array, own: bool) -> Array:
        variance, noise = self.kernel.diagonal(X, own), self.noise
        if not len(given):
            return variance
        if self.task is not None and not own:  # to the shared part, a task's own is noise
            noise = noise + self.kernel.diagonal(self.X, True)
        centres = self.X[given]
        factor = cholesky(
            self.kernel.between(centres, centres, own) + np.diag(noise[given]), lower=True
        )
        for part in _chunks(np.arange(X.shape[0]), len(given)):
            cross = self.kernel.between(X[part], centres, own)
            variance[part] -= (solve_triangular(factor, cross.T, lower=True) ** 2).sum(axis=0)
        return np.maximum(variance, 0.0)


def scaled(A: Matrix, factors: Array) -> Matrix:
    return A @ sparse.diags_array(factors) if sparse.issparse(A) else A * factors


def dense(A: Matrix) -> Array:
    return A.toarray() if sparse.issparse(A) else A


def _chunks(rows: Array, width: int) -> list[Array]:
    return np.array_split(rows, min(len(rows) * width // _CHUNK_NUMBERS + 1, len(rows)))
