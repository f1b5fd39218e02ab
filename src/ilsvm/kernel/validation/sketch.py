"""Rows as points in a few dimensions, so that a library can find their neighbours."""

from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..prior.covariance import Prior
from ..prior.inputs import PriorRows

# A search compares all pairs of rows in many dimensions, and uses a tree in few.
_MANY_ROWS, _DIMENSIONS, _TREE_DIMENSIONS = 20_000, 48, 12
_LEAST_WITHIN = 0.01  # of an input's squared differences, the share taken to lie within groups


@dataclass(frozen=True)
class Sketch:
    """A sum of one vector for each input: a number's is stretched, and a level's is random."""

    warps: Array  # numbers × knots
    directions: Array  # numbers × dimensions
    levels: list[Array]  # for each category: its levels, and last a new one, × dimensions
    words: Array

    @classmethod
    def of_prior(cls, prior: Prior, rows: PriorRows, ignored: Array, seed: int) -> "Sketch":
        """Distances follow the prior's. `ignored` marks some of the numbers and categories."""
        shares = prior.sizes / prior.sizes.sum()
        # Each column of Z adds to the squared distance. An L1 column's is not squared yet.
        lengths = np.sqrt(np.tensordot(shares, np.diff(prior.warps) ** 2, 1))
        squares = shares @ prior.gaps ** (1 + prior.is_l1[:, None])
        squares[:-1] += prior.intercepts / (prior.sizes.sum() + prior.intercepts.sum())
        return cls._of(lengths, squares, rows, ignored, seed)

    @classmethod
    def of_groups(cls, rows: PriorRows, groups: Array, ignored: Array, seed: int) -> "Sketch":
        """Distances tell the rows' groups apart, as in a diagonal discriminant analysis.

        An input's squared scale is 1 / w − 1 / t, for its mean squared difference w between mates
        and t between any two rows. So an input that varies freely within groups has none.
        """
        order = np.argsort(groups, kind="stable")
        mates = groups[order[1:]] == groups[order[:-1]]

        def differences(a: Array, b: Array) -> Array:
            squares = np.c_[(rows.places[a] - rows.places[b]) ** 2, rows.codes[a] != rows.codes[b]]
            return squares.sum(axis=0) / max(len(a), 1)

        total = differences(np.arange(1, len(rows)), np.arange(len(rows) - 1)) + 1e-12
        within = np.maximum(differences(order[1:][mates], order[:-1][mates]), _LEAST_WITHIN * total)
        # In a category that most rows share, one rare level must not outweigh all else.
        squares, width = (
            np.clip(1 / within - 1 / total, 1e-3 / total, 1 / _LEAST_WITHIN),
            rows.places.shape[1],
        )
        lengths = np.sqrt(squares[:width, None]).repeat(defaults.SEGMENTS, axis=1)
        return cls._of(lengths, np.append(squares[width:], 1 / _LEAST_WITHIN), rows, ignored, seed)

    @classmethod
    def _of(
        cls, lengths: Array, squares: Array, rows: PriorRows, ignored: Array, seed: int
    ) -> "Sketch":
        """From the numbers' segments, and the squared distances of two levels and of two texts."""
        size = _DIMENSIONS if len(rows) <= _MANY_ROWS else _TREE_DIMENSIONS
        rng, width = np.random.default_rng(seed), len(lengths)

        def vectors(count: int, square: float) -> Array:
            found = rng.normal(size=(count, size))
            return found * np.sqrt(square / (found**2).sum(axis=1, keepdims=True))

        counts, of_levels = rows.codes.max(axis=0, initial=0) + 2, squares[:-1] * ~ignored[width:]
        return cls(
            warps=np.c_[np.zeros(width), lengths.cumsum(axis=1)] * ~ignored[:width, None],
            directions=np.eye(width, size) if width <= size else vectors(width, 1.0),
            levels=[vectors(n, square / 2) for n, square in zip(counts, of_levels, strict=True)],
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
