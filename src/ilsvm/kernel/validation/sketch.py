"""Rows as points whose distances follow the prior's, so that a library can find neighbours."""

from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array

from ..prior.covariance import Prior
from ..prior.inputs import PriorRows

# A search compares all pairs of rows in many dimensions, and uses a tree in few.
_MANY_ROWS, _DIMENSIONS, _TREE_DIMENSIONS = 20_000, 48, 12


@dataclass(frozen=True)
class Sketch:
    """A sum of one vector for each input: a number's is stretched, and a level's is random."""

    warps: Array  # numbers × knots
    directions: Array  # numbers × dimensions
    levels: list[Array]  # for each category: its levels, and last a new one, × dimensions
    words: Array

    @classmethod
    def of(
        cls, prior: Prior, rows: PriorRows, dates: Array, has_task: bool, rng: np.random.Generator
    ) -> "Sketch":
        """It leaves out the numbers marked as `dates`, and the task: those have validations too."""
        size = _DIMENSIONS if len(rows) <= _MANY_ROWS else _TREE_DIMENSIONS
        shares, width = prior.sizes / prior.sizes.sum(), rows.places.shape[1]
        # Each column of Z adds to the squared distance. An L1 column's is not squared yet.
        lengths = np.sqrt(np.tensordot(shares, np.diff(prior.warps) ** 2, 1))
        lengths[dates] = 0
        squares = shares @ prior.gaps ** (1 + prior.is_l1[:, None])
        squares[:-1] += prior.intercepts / (prior.sizes.sum() + prior.intercepts.sum())
        if has_task:
            squares[-2] = 0

        def vectors(count: int, square: float) -> Array:
            found = rng.normal(size=(count, size))
            return found * np.sqrt(square / (found**2).sum(axis=1, keepdims=True))

        counts = rows.codes.max(axis=0, initial=0) + 2
        return cls(
            warps=np.c_[np.zeros(width), lengths.cumsum(axis=1)],
            directions=np.eye(width, size) if width <= size else vectors(width, 1.0),
            levels=[vectors(n, square / 2) for n, square in zip(counts, squares[:-1], strict=True)],
            words=vectors(0 if rows.words is None else rows.words.shape[1], squares[-1] / 2),
        )

    def __call__(self, rows: PriorRows) -> Array:
        knots, warped = np.arange(self.warps.shape[1]), np.empty(rows.places.shape)
        for number, warp in enumerate(self.warps):
            warped[:, number] = np.interp(rows.places[:, number], knots, warp)
        points = warped @ self.directions
        for codes, vectors in zip(rows.codes.T, self.levels, strict=True):
            points += vectors[np.minimum(codes, len(vectors) - 1)]
        if rows.words is not None:
            points += rows.words @ self.words / np.sqrt(rows.words.power(2).sum(axis=1))[:, None]
        return points
