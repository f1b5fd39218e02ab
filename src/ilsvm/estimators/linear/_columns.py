"""The columns of a fit: which of them it uses, and in what units."""

from typing import Any

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.inputs import column_moments

_LEAST_ROWS = 10  # to tell how far a column's values reach


def input_units(X: Matrix, weights: Array, scaling: str) -> tuple[Array, Array, float]:
    """Each column's mean and scale, and the mean variance of the scaled columns."""
    size = abs(X).max(axis=0)
    size = size.toarray().ravel() if sparse.issparse(size) else size
    size = np.where(size > 0, size, 1.0)  # so that fourth powers cannot overflow
    mean, second, fourth = column_moments(X @ sparse.diags_array(1 / size), weights)
    varies = second > 1e-26
    second = second * varies
    scale = np.ones(X.shape[1])
    if scaling == "columns":
        # 1.7 standard deviations of a normal column, but the full height of a rare indicator,
        # which standardising would blow up.
        scale = size * np.sqrt(np.divide(fourth, second, out=scale, where=varies))
    if scaling != "none" and varies.any():
        scale = scale * np.sqrt(np.mean(second * (size / scale) ** 2))
        scale = np.where(varies, scale, size)
    return mean * size, scale, float(np.mean(second * (size / scale) ** 2)) or 1.0


def check_same_units(X: Matrix, unlabeled: Matrix) -> None:
    """Far unlabelled rows would set a column's scale, and the fit could no longer use it."""
    if X.shape[0] < _LEAST_ROWS:
        return
    filled = np.flatnonzero((unlabeled != 0).sum(axis=0) > unlabeled.shape[0] / 2)
    own, other = (rows[:, filled] for rows in (X, unlabeled))
    own, other = (rows.toarray() if sparse.issparse(rows) else rows for rows in (own, other))
    mean = own.mean(axis=0)
    distances, usual = np.abs(own - mean), np.median(np.abs(other - mean), axis=0)
    is_far = (np.ptp(own, axis=0) > 0) & (usual > 2 * distances.max(axis=0))
    # A few odd rows do no harm, unless they outweigh all the others.
    is_far &= usual * len(other) ** 0.5 > 3 * np.linalg.norm(distances, axis=0)
    if is_far.any():
        j = is_far.argmax()
        raise ValueError(
            f"The unlabelled rows seem to be in other units: in input {filled[j]}, most lie "
            f"{usual[j]:.3g} or more from the other rows' mean, and those lie within "
            f"{distances[:, j].max():.3g}. In a Pipeline, X_unlabeled skips the earlier steps. "
            "Append these rows to X with NaN targets, or turn on metadata routing and use "
            'Pipeline(transform_input=["X_unlabeled"]).'
        )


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
