"""The rows of a fit: the user's, and after them the unlabelled ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import pairwise

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.inputs import stack_rows

_FEW_REPEATS = 0.01


@dataclass(frozen=True)
class Rows:
    X: Matrix
    y: Array  # floats, with NaN for unknown
    weights: Array
    task: Array | None = None  # positions in `tasks_`, and −1 for an unlabelled row

    def __getitem__(self, chosen: Array) -> "Rows":
        task = None if self.task is None else self.task[chosen]
        return Rows(self.X[chosen], self.y[chosen], self.weights[chosen], task)

    def with_unlabeled(self, X: Matrix | None) -> "Rows":
        if X is None:
            return self
        y = np.concatenate([self.y, np.full((X.shape[0], *self.y.shape[1:]), np.nan)])
        task = None if self.task is None else np.r_[self.task, np.full(X.shape[0], -1)]
        return Rows(stack_rows(self.X, X), y, np.r_[self.weights, np.ones(X.shape[0])], task)

    def merged(self) -> "Rows":
        """The distinct rows that have weight, each with its total weight.

        Their order follows from their values. Weights and repeats then lead to the same arithmetic,
        which matters because the search magnifies rounding. Rows that nearly all count once are
        left as they come.
        """
        rows = self if self.weights.all() else self[np.flatnonzero(self.weights)]
        labels = rows.y if rows.task is None else np.c_[rows.y, rows.task]
        keys = [
            blake2b(row + label.tobytes(), digest_size=16).digest()
            for row, label in zip(_row_bytes(rows.X), labels, strict=True)
        ]
        _, first, position = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(position, rows.weights)
        if np.mean(np.abs(totals - 1) > 1e-9) <= _FEW_REPEATS:
            return rows
        return replace(rows[first], weights=totals)

    def by_task(self) -> "Rows":
        if self.task is None or (np.diff(self.task) >= 0).all():
            return self
        return self[np.argsort(self.task, kind="stable")]


def _row_bytes(X: Matrix) -> Iterator[bytes]:
    if not sparse.issparse(X):
        return (row.tobytes() for row in X)
    entries = np.c_[X.indices, X.data]
    return (entries[start:end].tobytes() for start, end in pairwise(X.indptr))
