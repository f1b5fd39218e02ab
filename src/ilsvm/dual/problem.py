"""A design and a loss together, and the duality gap that certifies a solution."""

from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array

from .design import Design
from .types import Loss


@dataclass(frozen=True)
class Iterate:
    """Weights and feasible multipliers, with each task's primal and dual value.

    Coupled tasks are one problem: each then carries the mean of their values.
    """

    weights: Array
    multipliers: Array
    primal: Array
    dual: Array
    width: Array  # how far the screen had narrowed, from which it can resume

    @property
    def gaps(self) -> Array:
        return np.maximum(self.primal - self.dual, 0.0) / np.maximum(self.primal, 1e-300)

    @property
    def gap(self) -> float:
        return float(self.gaps.max())

    @property
    def objective(self) -> float:
        return float(self.primal.sum())


class Problem:
    def __init__(self, design: Design, loss: Loss) -> None:
        self.design, self.loss = design, loss
        self._coupled = loss.couples_outputs or design.coupled

    def total(self, values: Array) -> Array:
        return self._pool(self.design.total(values))

    def inner(self, left: Array, right: Array) -> Array:
        return self._pool(np.einsum("mk,mk->m", left, right))

    def primal(self, weights: Array, scores: Array) -> Array:
        penalty = 0.5 * self.inner(weights, self.design.precision(weights))
        return penalty + self.total(self.loss.primal(scores))

    def dual(self, multipliers: Array, pull: Array) -> Array:
        """`pull` is the design's adjoint applied to the multipliers."""
        penalty = 0.5 * self.inner(pull, self.design.covariance(pull))
        return self.total(self.loss.dual(multipliers)) - penalty

    def certify(self, multipliers: Array, width: Array, weights: Array | None = None) -> Iterate:
        """Project the multipliers and evaluate both objectives. Weights default to Fᵀa."""
        multipliers = self.loss.feasible(multipliers)
        pull = self.design.adjoint(multipliers)
        if weights is None:
            weights = self.design.covariance(pull)
        primal = self.primal(weights, self.design.scores(weights))
        return Iterate(weights, multipliers, primal, self.dual(multipliers, pull), width)

    def best_of(self, old: Iterate, new: Iterate) -> Iterate:
        """Task by task, the better weights and the better multipliers."""
        return Iterate(
            np.where((new.primal <= old.primal)[:, None], new.weights, old.weights),
            np.where(self.design.spread(new.dual >= old.dual), new.multipliers, old.multipliers),
            np.fmin(old.primal, new.primal),
            np.fmax(old.dual, new.dual),
            new.width,
        )

    def _pool(self, values: Array) -> Array:
        n_tasks = self.design.shape[0]
        return np.full(n_tasks, values.sum() / n_tasks) if self._coupled else values
