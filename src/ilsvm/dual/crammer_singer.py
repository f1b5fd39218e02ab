"""The Crammer–Singer loss. Scores and multipliers are classes × rows.

Each row has a multiplier ω ≥ 0 for every wrong class, and A = −ω there, Σω at the true class.
The dual is  max Σ ω·cost − ½‖μ‖²  with Σω ≤ C in each row. Squared slack lifts that bound and
subtracts (Σω)²/(4C).
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array

from .types import Curvature, Subproblem

# OSQP factorises a dense Gram block, so its cost is cubic in this.
_BLOCK_MULTIPLIERS = 300


class CrammerSingerLoss:
    smooth = False  # even squared, the maximum over classes has kinks
    couples_outputs = True
    warm_width = 0.5

    def __init__(
        self, y: Array, C: Array, cost: Array, *, squared: bool, offset: Array | None = None
    ) -> None:
        self.C, self._squared = C, squared
        self._true = (y, np.arange(len(y)))
        self._wrong = np.arange(len(cost))[:, None] != y
        self._margin = np.ascontiguousarray(cost[y].T, dtype=float)
        if offset is not None:
            self._margin += offset - offset[self._true]
        self._per_C = np.divide(1.0, C, out=np.zeros(len(y)), where=C > 0)
        self.scale = float(np.abs(self._margin).mean()) or 1.0

    def primal(self, scores: Array) -> Array:
        slack = self._violation(scores).max(axis=0, keepdims=True)
        return self.C * (slack * slack if self._squared else slack)

    def dual(self, multipliers: Array) -> Array:
        value = -(multipliers * self._margin).sum(axis=0, keepdims=True)
        return value - self._squared * 0.25 * self._per_C * multipliers[self._true] ** 2

    def feasible(self, multipliers: Array) -> Array:
        omega = np.maximum(-multipliers, 0.0) * self._wrong * (self.C > 0)
        if not self._squared:
            omega /= np.maximum(omega.sum(axis=0) * self._per_C, 1.0)
        return self._signed(omega)

    def prox(self, scores: Array, anchor: Array, width: Array) -> Array:
        delta = width.flat[0]
        free = self._violation(scores) / delta - anchor * self._per_C
        free[self._true] = 0.0
        # Michelot's iteration for the level τ in ω/C = max(free − τ, 0).
        support = free > 0
        size = support.sum(axis=0)
        while True:
            total = (free * support).sum(axis=0)
            if self._squared:
                level = total / (size + 2 * delta)
            else:
                level = np.maximum(total - 1.0, 0.0) / np.maximum(size, 1)
            support &= free > level
            size, before = support.sum(axis=0), size
            if np.array_equal(size, before):
                return self._signed((free - level) * support * self.C)

    def curvature(self, multipliers: Array, width: Array) -> Curvature:
        delta = width.flat[0]
        support = multipliers < 0
        size, full = support.sum(axis=0), self._at_bound(multipliers)
        rows = np.flatnonzero(size > full)
        support, size = support[:, rows].astype(float), size[rows]
        # dω = rate · (I − share · 11ᵀ) dv on the support
        share = 1 / (size + 2 * delta) if self._squared else full[rows] / size
        rate = self.C[rows] / delta
        true = (self._true[0][rows], np.arange(len(rows)))
        rated = rate * support
        exact = (support, share, rated)
        typed = {np.float64: exact, np.float32: tuple(part.astype(np.float32) for part in exact)}

        def apply(change: Array) -> Array:
            support, share, rated = typed[change.dtype.type]
            change = (change - change[true]) * support
            change = (change - share * change.sum(axis=0)) * rated
            change[true] = -change.sum(axis=0)
            return change

        diagonal = rated * (1 - share)
        diagonal[true] = rate * size * (1 - share * size)
        return Curvature(np.maximum(diagonal, 0.0), apply, rows)

    def undecided(self, scores: Array, multipliers: Array, reach: Array) -> Array:
        violation = self._violation(scores)
        contenders = violation > violation.max(axis=0) - reach
        contenders |= multipliers < 0
        contenders[self._true] |= ~self._at_bound(multipliers)
        return contenders & self._wrong & (contenders.sum(axis=0) > 1) & (self.C > 0)

    def blocks(self, undecided: Array) -> Iterator[Array]:
        block = np.cumsum(undecided.sum(axis=0)) // _BLOCK_MULTIPLIERS
        for index in np.unique(block):
            yield undecided & (block == index)

    def subproblem(self, multipliers: Array, free: Array) -> Subproblem:
        """`free` must hold every non-zero ω of the rows that it touches."""
        classes, rows = np.nonzero(free & self._wrong)
        touched, row_of = np.unique(rows, return_inverse=True)
        count, n_rows = len(rows), free.shape[1]
        row_sums = sparse.csr_array((np.ones(count), (row_of, np.arange(count))))
        identity = sparse.eye_array(count)
        C = self.C[touched]
        return Subproblem(
            entries=np.r_[classes * n_rows + rows, self._true[0][touched] * n_rows + touched],
            expand=sparse.vstack([-identity, row_sums], format="csr"),
            start=-multipliers[classes, rows],
            gain=self._margin[classes, rows],
            quadratic=row_sums.T @ sparse.diags_array(self._squared * 0.5 / C) @ row_sums,
            constraints=sparse.vstack([identity, row_sums]),
            lower=np.zeros(count + len(C)),
            upper=np.r_[np.full(count, np.inf), np.full(len(C), np.inf) if self._squared else C],
        )

    @property
    def stiffness(self) -> Array:
        """About how much each row's multipliers respond to its scores."""
        return self.C if self._squared else self.C / self.scale

    def for_sweep(self) -> tuple[Array, Array, Array, Array]:
        bounds = np.full(len(self.C), np.inf) if self._squared else self.C
        ridges = self._squared * 0.5 * self._per_C
        return self._true[0].astype(np.int64), self._margin.T.copy(), bounds, ridges

    def live(self, scores: Array, multipliers: Array, reach: float) -> tuple[Array, Array]:
        """The multipliers (rows × classes) that may move soon, and the rows that have any."""
        violation = self._violation(scores)
        live = (violation >= violation.max(axis=0) - reach * self.scale) | (multipliers < 0)
        live[self._true] |= ~self._at_bound(multipliers)
        return live.T.copy(), np.flatnonzero((live.sum(axis=0) > 1) & (self.C > 0))

    def _violation(self, scores: Array) -> Array:
        return self._margin + scores - scores[self._true]

    def _at_bound(self, multipliers: Array) -> Array:
        return (multipliers[self._true] >= self.C * (1 - 1e-9)) & (not self._squared)

    def _signed(self, omega: Array) -> Array:
        signed = -omega
        signed[self._true] = omega.sum(axis=0)
        return signed
