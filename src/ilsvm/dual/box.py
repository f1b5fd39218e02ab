"""The binary hinge and ε-insensitive losses, whose multipliers lie in a box.

Both duals are  max  aᵀt − ε‖a‖₁ − ½‖μ‖²  over an interval for each a, with t the target less
any offset. The hinge has ε = 0 and lets a take only its label's sign. Squared slack lifts the
bound |a| ≤ C and subtracts a²/(4C).
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array

from .types import Curvature, Subproblem


class BoxLoss:
    couples_outputs = False
    warm_width = 0.1

    def __init__(
        self,
        target: Array,
        C: Array,
        *,
        squared: bool,
        epsilon: Array | float = 0.0,
        labels: Array | None = None,
    ) -> None:
        """`labels` in ±1 makes this the hinge. An entry whose C is zero takes no part."""
        self.target, self.C, self.epsilon, self.smooth = target, C, epsilon, squared
        self._labels, self._tube = labels, bool(np.any(epsilon))
        bound = np.where(C > 0, np.inf, 0.0) if squared else C
        self._lower = -bound if labels is None else np.where(labels < 0, -bound, 0.0)
        self._upper = bound if labels is None else np.where(labels > 0, bound, 0.0)
        self._ridge = np.divide(0.5, C, out=np.zeros(C.shape), where=squared & (C > 0))
        self.scale = float(np.sum(C * np.abs(target)) / max(C.sum(), 1e-300)) or 1.0

    def primal(self, scores: Array) -> Array:
        slack = np.maximum(self._violation(scores), 0.0)
        return self.C * (slack * slack if self.smooth else slack)

    def dual(self, multipliers: Array) -> Array:
        gain = self.target - 0.5 * self._ridge * multipliers if self.smooth else self.target
        value = multipliers * gain
        return value - self.epsilon * np.abs(multipliers) if self._tube else value

    def feasible(self, multipliers: Array) -> Array:
        return np.minimum(np.maximum(multipliers, self._lower), self._upper)

    def prox(self, scores: Array, anchor: Array, width: Array) -> Array:
        rate = self._rate(width)
        free = rate * (self.target - scores)
        if not self.smooth:
            free += anchor
        if self._tube:
            free = np.sign(free) * np.maximum(np.abs(free) - rate * self.epsilon, 0.0)
        return self.feasible(free)

    def curvature(self, multipliers: Array, width: Array) -> Curvature:
        return Curvature(self._rate(width) * self._inside(multipliers))

    def undecided(self, scores: Array, multipliers: Array, reach: Array) -> Array:
        near = np.abs(self._violation(scores)) < reach
        return (near | self._inside(multipliers)) & (self.C > 0)

    def blocks(self, undecided: Array) -> Iterator[Array]:
        yield undecided

    def subproblem(self, multipliers: Array, free: Array) -> Subproblem:
        entries = np.flatnonzero(free)
        start, target, lower, upper, ridge = (
            values.ravel()[entries]
            for values in (multipliers, self.target, self._lower, self._upper, self._ridge)
        )
        epsilon = np.broadcast_to(self.epsilon, free.shape).ravel()[entries]
        expand = sparse.eye_array(len(entries), format="csr")
        if self._tube:  # a = a⁺ − a⁻ makes ε|a| linear
            expand = sparse.hstack([expand, -expand], format="csr")
            start = np.maximum(expand.T @ start, 0.0)
            lower, upper, ridge = np.zeros(len(start)), np.tile(upper, 2), np.tile(ridge, 2)
        return Subproblem(
            entries,
            expand,
            start,
            gain=expand.T @ target - abs(expand.T) @ epsilon,
            quadratic=sparse.diags_array(ridge),
            constraints=sparse.eye_array(len(start)),
            lower=lower,
            upper=upper,
        )

    def _violation(self, scores: Array) -> Array:
        residual = self.target - scores
        return np.abs(residual) - self.epsilon if self._labels is None else self._labels * residual

    def _rate(self, width: Array) -> Array:
        return self.C * (2.0 if self.smooth else 1.0 / width)

    def _inside(self, multipliers: Array) -> Array:
        inside = (multipliers > self._lower) & (multipliers < self._upper)
        return inside & (multipliers != 0) if self._tube else inside
