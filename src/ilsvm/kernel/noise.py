"""A noise level for each of several targets, which share one kernel."""

from dataclasses import replace

import numpy as np

from ilsvm._util.arrays import Matrix

from .covariance import Kernel
from .rows import Rows, spaced

# Few levels, since each one in use costs a solve.
_LEVELS = 4.0 ** np.arange(-2, 4)
_ROWS = 500
_NATS_PER_LEVEL = 2.0  # the price of leaving the common level


def own_noise_levels(kernel: Kernel, rows: Rows, inputs: Matrix) -> Rows:
    """The rows, weighed by the multiple of the noise that suits each output on a sample."""
    if rows.Y.shape[1] == 1:
        return rows
    levels = np.ones(rows.Y.shape[1])
    for known, outputs in rows.patterns():
        members = known[spaced(len(known), _ROWS)]
        X, root = inputs[members], np.sqrt(rows.weights[members, outputs[:1]])[:, None]
        same = False if rows.task is None else rows.task[members, None] == rows.task[members]
        values, vectors = np.linalg.eigh(root * kernel.between(X, X, same=same) * root.T)
        squares = (vectors.T @ (root * rows.Y[np.ix_(members, outputs)])) ** 2
        variances = np.maximum(values, 0.0) + _LEVELS[:, None]
        fit = len(members) * np.log(1 / variances @ squares + 1e-300)
        price = np.log(variances).sum(axis=1) + _NATS_PER_LEVEL * np.abs(np.log2(_LEVELS))
        levels[outputs] = _LEVELS[np.argmin(fit + price[:, None], axis=0)]
    return replace(rows, weights=rows.weights / levels)
