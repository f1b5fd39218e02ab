"""Inputs that are centred and scaled on the fly, so that sparse ones stay sparse."""

from functools import cached_property

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix


class ScaledInputs:
    """The matrix (X − centre) / scale."""

    def __init__(self, X: Matrix, centre: Array, scale: Array) -> None:
        self.shape: tuple[int, int] = X.shape
        self.is_sparse = sparse.issparse(X)
        if self.is_sparse:
            # A mostly filled column may lie far from zero, and costs little to centre outright.
            filled = np.bincount(X.indices, minlength=len(scale)) > X.shape[0] / 2
            means = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array([centre * filled])
            self.stored = sparse.csr_array((X - means) @ sparse.diags_array(1 / scale))
            self.stored.sort_indices()
            self.shift = centre * ~filled / scale
        else:
            self.stored, self.shift = (X - centre) / scale, np.zeros(len(scale))

    def times(self, right: Array) -> Array:
        product = self.stored @ right
        return product - self.shift @ right if self.is_sparse else product

    def transpose_times(self, right: Array) -> Array:
        product = self.stored.T @ right
        return product - np.outer(self.shift, right.sum(axis=0)) if self.is_sparse else product

    def dense(self) -> Array:
        return self.stored.toarray() - self.shift if self.is_sparse else self.stored

    def with_constant(self, scale: float, constant: float) -> Matrix:
        """The scaled inputs and a constant column. Sparse columns come without their centring."""
        return stack_columns(scale * self.stored, np.full((self.shape[0], 1), constant))

    @cached_property
    def squared_norms(self) -> Array:
        """‖x_n‖² for each row."""
        if not self.is_sparse:
            return np.einsum("nd,nd->n", self.stored, self.stored)
        return (
            (self.stored**2).sum(axis=1) - self.stored @ (2 * self.shift) + self.shift @ self.shift
        )


def stack_columns(left: Matrix, right: Matrix) -> Matrix:
    if sparse.issparse(left) or sparse.issparse(right):
        return sparse.hstack([sparse.csr_array(left), sparse.csr_array(right)], format="csr")
    return np.hstack([left, right])


def stack_rows(top: Matrix, bottom: Matrix) -> Matrix:
    if sparse.issparse(top) or sparse.issparse(bottom):
        return sparse.vstack([sparse.csr_array(top), sparse.csr_array(bottom)], format="csr")
    return np.vstack([top, bottom])


def column_moments(X: Matrix, weights: Array) -> tuple[Array, Array, Array]:
    """Each column's weighted mean, and its second and fourth moments about the mean."""
    share = weights / weights.sum()
    mean = share @ X
    if not sparse.issparse(X):
        squares = (X - mean) ** 2
        return mean, share @ squares, share @ squares**2
    rows = np.repeat(share, np.diff(X.indptr))
    zeros = np.maximum(1 - np.bincount(X.indices, rows, len(mean)), 0.0)
    squares = (X.data - mean[X.indices]) ** 2
    second, fourth = (
        np.bincount(X.indices, rows * squares**power, len(mean)) + zeros * mean ** (2 * power)
        for power in (1, 2)
    )
    return mean, second, fourth
