"""Dual coordinate ascent for Crammer–Singer, with a proximal term on the weights.

Plain coordinate ascent crawls when the features have a few long directions, as codes and a
constant do. A term ½‖μ − μ_last‖² in the metric Σ − I shortens them, and vanishes as the
weights settle. It is centred again after every pass.
"""

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from .crammer_singer import CrammerSingerLoss
from .design import SharedRows
from .problem import Iterate, Problem

_MAX_ROUNDS = 500
_PASSES = 6  # in a round, between two checks of the gap
_AXES = 24
_FIRST_CAP = 60.0


class _Metric:
    """Σ, under which no eigenvalue of Fᵀ diag(costs) F is far above a cap.

    It is a multiple of I outside the leading axes V, so sparse features stay sparse. Rough axes
    cost speed only: any positive definite Σ leaves the solution where it is.
    """

    def __init__(self, F: Matrix, costs: Array, axes: Array | None) -> None:
        iterations = 1
        if axes is None:
            shape = (F.shape[1], min(_AXES, *F.shape))
            axes, iterations = np.random.default_rng(0).standard_normal(shape), 3
        for _ in range(iterations):
            axes = np.linalg.qr(F.T @ (costs[:, None] * (F @ axes)))[0]
        projected = F @ axes
        self._eigenvalues, turn = np.linalg.eigh((projected.T * costs) @ projected)
        self.axes, self._projected = axes @ turn, projected @ turn
        norms = (F**2).sum(axis=1) if sparse.issparse(F) else np.einsum("nk,nk->n", F, F)
        self._squares = self._projected**2
        self._outside = np.maximum(norms - self._squares.sum(axis=1), 0.0)
        # A row of zeros would take an infinite step.
        self._least = np.divide(1e-6, costs, out=np.ones(len(costs)), where=costs > 0)

    def set_cap(self, cap: float) -> None:
        rates = 1 / np.maximum(self._eigenvalues / cap, 1.0)
        self.rate, self._extra = rates[0], rates - rates[0]
        stiffness = np.maximum(self.rate * self._outside + self._squares @ rates, self._least)
        self.for_sweep = (self.rate, self._projected, self._projected * self._extra, stiffness)

    def solve(self, pull: Array) -> Array:
        return self.rate * pull + (pull @ self.axes * self._extra) @ self.axes.T


def ascend(
    problem: Problem, weights: Array, multipliers: Array, width: Array, tol: float
) -> Iterate:
    """Iterate until the relative gap is at most `tol`, or the rounds run out."""
    from ._sweep import sweep  # numba takes a while to import, and most fits do without it

    design, loss = problem.design, problem.loss
    assert isinstance(design, SharedRows) and isinstance(loss, CrammerSingerLoss)
    rows, terms = _as_rows(design.F), loss.for_sweep()
    rng, cap, metric = np.random.default_rng(0), _FIRST_CAP, None
    for _ in range(_MAX_ROUNDS):
        scores, pull = design.scores(weights), design.adjoint(multipliers)
        primal, dual = problem.primal(weights, scores), problem.dual(multipliers, pull)
        iterate = Iterate(weights, multipliers, primal, dual, width)
        if not iterate.gap > tol:
            break
        if metric is None:
            metric = _Metric(design.F, loss.stiffness, design.leading_axes)
            design.leading_axes = metric.axes
        else:  # ½‖μ − Fᵀa‖² is the part of the gap that the proximal term holds open
            held = 0.5 * np.sum((weights - pull) ** 2) / (primal - dual).sum()
            cap *= 1.5 if held > 0.5 else 1 / 1.5 if held < 0.1 else 1.0
        metric.set_cap(cap)

        live, moving = loss.live(scores, multipliers, 0.2 * min(1.0, np.sqrt(10 * iterate.gap)))
        by_row = np.array(multipliers.T, order="C")
        for _ in range(_PASSES):
            start = weights + metric.solve(pull - weights)
            direct, along = start.copy(), np.zeros((len(start), metric.axes.shape[1]))
            order = rng.permutation(moving)
            sweep(order, rows, metric.for_sweep, terms, live, by_row, direct, along)
            weights, pull = direct + along @ metric.axes.T, pull + (direct - start) / metric.rate
        multipliers = loss.feasible(np.ascontiguousarray(by_row.T))
    return iterate


def _as_rows(F: Matrix) -> tuple[Array, Array, Array]:
    """Always the same types, so that the kernel is compiled once."""
    if sparse.issparse(F):
        data, indices, starts = F.data, F.indices, F.indptr
    else:
        data, indices, starts = F.ravel(), [], np.arange(F.shape[0] + 1) * F.shape[1]
    return (
        np.require(data, float, ["C", "W"]),
        np.require(indices, np.int64, ["C", "W"]),
        np.require(starts, np.int64, ["C", "W"]),
    )
