"""What a fit can do without: empty columns, and repeats of a row."""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

_FEW_REPEATS = 0.01


def used_columns(X: Matrix, most_empty: int) -> Array | None:
    """The columns that are not all zero, or None if at most `most_empty` are."""
    used = np.unique(X.indices[X.data != 0]) if sparse.issparse(X) else X.any(axis=0).nonzero()[0]
    if X.shape[1] - len(used) <= most_empty:
        return None
    return used if len(used) else np.zeros(1, dtype=int)


class PerColumn:
    """A fitted array whose last axis runs over the inputs.

    The model holds it for `used_columns_` alone. Reading it puts `fill` in the other columns.
    """

    def __init__(self, fill: float = 0.0) -> None:
        self._fill = fill

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, model: Any, value: Array) -> None:
        vars(model)[self._name] = value

    def __get__(self, model: Any, owner: type) -> Array:
        if model is None or self._name not in vars(model):
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        held = vars(model)[self._name]
        if model.used_columns_ is None or held.size == 0:
            return held
        width = model.n_features_in_ - (getattr(model, "task_column", None) is not None)
        wide = np.zeros((*held.shape[:-1], width))  # its pages cost nothing until they are written
        if self._fill:
            wide[...] = self._fill
        wide[..., model.used_columns_] = held
        return wide


def merge_repeats(X: Matrix, labels: Array, weights: Array) -> tuple[Array, Array]:
    """The positions of the distinct rows that have weight, and each one's total weight.

    Their order follows from their values. Weights and repeats then lead to the same arithmetic,
    which matters because the search magnifies rounding. Rows that nearly all count once are left
    as they come.
    """
    rows = np.flatnonzero(weights)
    keys = [
        blake2b(row + label.tobytes(), digest_size=16).digest()
        for row, label in zip(_row_bytes(X[rows]), labels[rows], strict=True)
    ]
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(position, weights[rows])
    if np.mean(np.abs(totals - 1) > 1e-9) <= _FEW_REPEATS:
        return rows, weights[rows]
    return rows[first], totals


def _row_bytes(X: Matrix) -> Iterator[bytes]:
    if not sparse.issparse(X):
        return (row.tobytes() for row in X)
    entries = np.c_[X.indices, X.data]
    return (entries[start:end].tobytes() for start, end in pairwise(X.indptr))
