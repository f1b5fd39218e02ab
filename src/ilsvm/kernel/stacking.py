"""The weights of the members, from their held-out means. It sees only arrays."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ilsvm._util.arrays import Array

from . import defaults
from .transforms import moments


class Stack(NamedTuple):
    """The blend is base + Σ weight · a member's mean, and no mean is below the floor."""

    weights: Array  # members × outputs
    base: Array
    floor: Array

    @property
    def shares(self) -> Array:
        """Of each member."""
        return self.weights.sum(axis=1) / self.weights.sum()

    def __call__(self, means: Array) -> Array:
        """From members × rows × outputs."""
        terms = self.weights[:, None] * np.maximum(means, self.floor)
        return np.maximum(self.base + terms.sum(axis=0), self.floor)


def stack(
    means: Array,
    Y: Array,
    weights: Array,
    variance_power: Array,
    floor: Array,
) -> Stack:
    """Non-negative least squares of Y on `means`, which is members × rows × outputs.

    A ridge draws the members' weights towards equal ones. Where an output has a `variance_power`,
    its means are positive, and rows are reweighed until the fit minimises that family's deviance.
    """
    count, centre = len(means), moments(Y, weights)[0]
    means, positive = np.maximum(means, floor), variance_power > 0
    gains, origin = np.ones((count, Y.shape[1])), centre * ~positive
    if positive.any():  # the mean of a logarithm falls short of the logarithm of the mean
        relative = positive * weights * means.mean(axis=0) ** (positive * (1 - variance_power))
        gains = ((relative * Y).sum(axis=0) + 1e-300) / ((relative * means).sum(axis=1) + 1e-300)
    terms = np.concatenate(
        [gains[:, None] * means - origin, np.broadcast_to(centre - origin, (1, *Y.shape))]
    )
    even = np.r_[np.full(count, 1 / count), 0.0]
    found, kept = even, np.ones(count + 1, dtype=bool)
    for _ in range(3):
        blend = origin + np.tensordot(found, terms, 1)
        root = _row_scales(Y, blend, weights, variance_power, floor)
        F, y = (terms * root).reshape(count + 1, -1), ((Y - origin) * root).ravel()
        gram, pull = F @ F.T, F @ y
        ridge = defaults.EVENNESS + 1e-12 * gram.trace()
        factor = np.linalg.cholesky((gram + ridge * np.eye(count + 1))[np.ix_(kept, kept)])
        found = np.zeros(count + 1)
        found[kept] = nnls(factor.T, np.linalg.solve(factor, (pull + ridge * even)[kept]))[0]
        kept[:count] = found[:count] >= defaults.LEAST_WEIGHT * found[:count].sum()
    if not found[:count].any():  # leaving a row out moves its score away from it, which misleads
        found[:count] = 1e-3 * even[:count]
    return Stack(
        found[:count, None] * gains, origin * (1 - found.sum()) + found[-1] * centre, floor
    )


def reweigh(
    means: Array, Y: Array, weights: Array, variance_power: Array, known: Stack, expected: Array
) -> Stack:
    """Move the members' shares from the `expected` ones. The `known` total and base stay.

    This suits a few draws, such as the future: they must not set a level or a scale. The shares w
    add up to 1, and minimise  TRUST · (error of w) / (error of the best member) + ‖w − expected‖².
    """
    total, count = known.weights.sum(axis=0), len(means)
    alone = known.base + total * np.maximum(means, known.floor)
    root = _row_scales(Y, np.tensordot(expected, alone, 1), weights, variance_power, known.floor)
    errors = ((alone - Y) * root).reshape(count, -1)
    gram = errors @ errors.T
    gram *= defaults.TRUST / (gram.diagonal().min() + 1e-6 * gram.trace() + 1e-300)
    heavy = 1e3 * (1 + gram.max())  # the penalty on (Σ w − 1)²
    factor = np.linalg.cholesky(gram + np.eye(count) + heavy)
    found = nnls(factor.T, np.linalg.solve(factor, expected + heavy))[0]
    found *= found >= defaults.LEAST_WEIGHT * found.max()
    return known._replace(weights=np.outer(found / found.sum(), total))


def _row_scales(
    Y: Array, blend: Array, weights: Array, variance_power: Array, floor: Array
) -> Array:
    """What turns each error into one of variance about 1. Several outputs count for less each."""
    scales = np.maximum(blend, floor) ** (-variance_power / 2)
    if not (are_indicators := np.isin(Y, (0, 1)).all()):  # one huge row must not set the weights
        sizes = np.abs(Y - np.median(Y, axis=0)) + np.abs(blend - np.median(blend, axis=0))
        most = 3 * np.quantile(sizes, 0.98, axis=0, method="lower")
        scales = np.divide(
            most, sizes, out=scales, where=(sizes > most) & (most > 0) & (variance_power == 0)
        )
    errors = moments(scales * (Y - blend), weights)[1]
    errors = np.sqrt(np.mean(errors**2)) if are_indicators else errors  # labels share a unit
    return scales * np.sqrt(weights / np.sqrt(Y.shape[1])) / np.where(errors > 0, errors, np.inf)
