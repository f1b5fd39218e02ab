"""Multiples of the noise that the blocks found, chosen on one larger sample of rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ilsvm._util.arrays import Array, Matrix

from .covariance import Kernel
from .rows import Rows, spaced

# Few levels, since each one in use costs a solve.
_LEVELS = 4.0 ** np.arange(-2, 4)
_ROWS = 500
_NATS_PER_LEVEL = 2.0  # the price of leaving the common level

_SPARSE_LEVELS = 4.0 ** np.arange(5)
_SPARSE_ROWS, _SPARSE_PATTERNS = 1200, 3
_WORTH_RAISING = 1.005  # the ratio of errors below which the lower level stays


def own_noise_levels(kernel: Kernel, rows: Rows, inputs: Matrix) -> Rows:
    """The rows, weighed by the multiple of the noise that suits each of several targets."""
    if rows.Y.shape[1] == 1:
        return rows
    levels = np.ones(rows.Y.shape[1])
    for outputs, values, vectors, Y in _spectra(kernel, rows, inputs, _ROWS):
        variances = values + _LEVELS[:, None]
        fit = len(Y) * np.log(1 / variances @ (vectors.T @ Y) ** 2 + 1e-300)
        price = np.log(variances).sum(axis=1) + _NATS_PER_LEVEL * np.abs(np.log2(_LEVELS))
        levels[outputs] = _LEVELS[np.argmin(fit + price[:, None], axis=0)]
    return replace(rows, weights=rows.weights / levels)


def sparse_noise_level(kernel: Kernel, rows: Rows, inputs: Matrix) -> tuple[float, float]:
    """The multiple of the noise that predicts left-out rows best, and its error there.

    A block of sparse rows has far fewer rows than inputs, so it cannot tell noise from signal.
    More noise also shrinks the scores, so the error is that of their best positive multiple.
    """
    agreement, size, total = np.zeros(len(_SPARSE_LEVELS)), np.zeros(len(_SPARSE_LEVELS)), 0.0
    spectra = islice(_spectra(kernel, rows, inputs, _SPARSE_ROWS), _SPARSE_PATTERNS)
    for _, values, vectors, Y in spectra:
        rotated, squares, total = vectors.T @ Y, vectors**2, total + np.vdot(Y, Y)
        for at, level in enumerate(_SPARSE_LEVELS):
            inverse = 1 / (values + level)[:, None]
            scores = Y - vectors @ (inverse * rotated) / (squares @ inverse)
            agreement[at] += np.vdot(scores, Y)
            size[at] += np.vdot(scores, scores)
    errors = np.maximum(total - np.maximum(agreement, 0.0) ** 2 / (size + 1e-300), 0.0)
    at = int(np.argmax(errors <= _WORTH_RAISING * errors.min()))
    return float(_SPARSE_LEVELS[at]), float(errors[at])


def _spectra(
    kernel: Kernel, rows: Rows, inputs: Matrix, limit: int
) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For outputs that know the same rows: a weighed sample's eigenpairs and targets."""
    for known, outputs in rows.patterns():
        members = known[spaced(len(known), limit)]
        X, root = inputs[members], np.sqrt(rows.weights[members, outputs[:1]])[:, None]
        same = False if rows.task is None else rows.task[members, None] == rows.task[members]
        values, vectors = np.linalg.eigh(root * kernel.between(X, X, same=same) * root.T)
        yield outputs, np.maximum(values, 0.0), vectors, root * rows.Y[np.ix_(members, outputs)]
