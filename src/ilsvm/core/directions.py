"""Directions in the data from which new features start."""

from collections.abc import Callable

import numpy as np

from ilsvm._util.arrays import Array


def leading_eigenpairs(
    times: Callable[[Array], Array], dimension: int, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The largest eigenpairs of a covariance known by its products, by subspace iteration."""
    basis = rng.standard_normal((dimension, min(dimension, count + 8)))
    for _ in range(3):
        basis = np.linalg.qr(times(basis))[0]
    values, vectors = np.linalg.eigh(basis.T @ times(basis))
    # A reversed view would change its layout, and so its rounding, on the way to another process.
    return values[::-1][:count].copy(), basis @ vectors[:, ::-1][:, :count]


def rotate_towards(
    values: Array, target: Callable[[Array], Array], rng: np.random.Generator, steps: int
) -> Array:
    """Rotate the columns of `values` towards `target` of themselves, by Procrustes fits."""
    count = values.shape[1]
    rotated = values @ np.linalg.qr(rng.standard_normal((count, count)))[0]
    for _ in range(steps):
        left, _, right = np.linalg.svd(values.T @ target(rotated))
        rotated = values @ (left @ right)
    return rotated
