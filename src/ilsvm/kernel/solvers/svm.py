"""A true SVM in the learned covariance, through the dual solvers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix
from ilsvm.dual import solve_binary, solve_regression

from ..prior.covariance import Prior
from ..problem import Map, Regression
from ..transforms import Link
from .inducing import Basis, Effects, InducingPoints

# From features in units of the noise, standardised targets, their weights, the noise's deviation
# and the output's centre and scale: the features' weights.
Margin = Callable[[Matrix, Array, Array, float, float, float], Array]

# With about one feature for each row, OSQP's dense finish costs far more than the screen alone.
_SOLVER: dict[str, Any] = {"solver": "newton", "tol": 1e-3}
_MOST_NUMBERS = 100_000_000


def hinge(
    F: Matrix, y: Array, weights: Array, deviation: float, centre: float, scale: float
) -> Array:
    """A row that holds both classes enters once as each."""
    rates = np.clip(centre + scale * y, 0, 1).round(12)
    costs = np.r_[weights * rates, weights * (1 - rates)]
    used = np.flatnonzero(costs)
    signs, offsets = np.where(used < len(y), 1, -1), np.full(len(used), 2 * centre - 1)
    found = solve_binary(
        F[used % len(y)], signs, 1.0, sample_weight=costs[used], offset=offsets, **_SOLVER
    )
    return found.weights / (2 * scale or 1.0)


def tube(
    F: Matrix, y: Array, weights: Array, deviation: float, centre: float, scale: float
) -> Array:
    """The ε-insensitive loss, with ε at 0.3 deviations of the noise."""
    return (
        deviation
        * solve_regression(F, y / deviation, 1.0, 0.3, sample_weight=weights, **_SOLVER).weights
    )


def solve_svm(
    prior: Prior, problem: Regression, map_: Map, count: int, margin: Margin, link: Link
) -> InducingPoints:
    known = np.flatnonzero(problem.weights.any(axis=1))
    rows, count = problem.rows[known], min(count, _MOST_NUMBERS // len(known))
    effects = Effects.of(prior, rows) if count < len(known) else Effects(*np.zeros((3, 0), int))
    basis, deviation = Basis(prior, rows[:count], effects, 0.0), np.sqrt(prior.noise)
    F = basis.features(prior.embed(rows)).astype(float)
    if len(effects.categories):
        F = sparse.hstack([sparse.csr_array(F), effects(prior, rows)], format="csr")
    F /= deviation  # so that C is 1

    def solve(output: int) -> Array:
        y, weights = problem.Y[known, output], problem.weights[known, output]
        if not weights.any():
            return np.zeros(F.shape[1])
        return margin(F, y, weights, deviation, link.centre[output], link.scale[output]) / deviation

    return basis.solution(np.column_stack(list(map_(solve, range(problem.Y.shape[1])))))
